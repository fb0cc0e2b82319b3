// What a run found, as plain data. Times are in milliseconds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clbench/cases.hpp"

namespace clpix::bench {

/// A time whose spread is a greater share of its median is unreliable.
constexpr double most_spread = 0.2;
/// Times within this factor count as equal.
constexpr double least_difference = 1.1;

/// A figure, which is only as reliable as the times that it comes from.
struct Estimate {
  double value = 0;
  bool is_reliable = true;
};

inline Estimate operator/(Estimate a, Estimate b) {
  return {a.value / b.value, a.is_reliable && b.is_reliable};
}

struct Timing {
  double median = 0;
  double spread = 0;  ///< The interquartile range.
  double min = 0;
  int samples = 0;

  /// Fewer than three samples have no spread to go by.
  bool is_reliable() const { return samples >= 3 && spread <= most_spread * median; }
  Estimate estimate() const { return {median, is_reliable()}; }
};

struct KernelTime {
  std::string name;
  int launches = 0;
  double ms = 0;
};

enum class Status { verified, skipped, failed };

struct CaseResult {
  Case job;  ///< As it was run, without its pixels.
  Tuning settings;
  Status status = Status::verified;
  std::string reason;  ///< Why it was skipped or failed. Nothing below is set then.

  std::optional<Size> scaled_from;
  Timing wall;
  std::vector<KernelTime> kernels;
  std::optional<double> device_ms;
  std::optional<Estimate> upload_ms;
  std::optional<Estimate> download_ms;
  std::optional<double> gb_per_s;
  std::optional<double> ceiling_share;
  std::optional<double> error;
  std::uint64_t peak_device_bytes = 0;
  std::uint64_t digest = 0;  ///< Of all output images, if asked for.

  Estimate ms_per_megapixel() const {
    return wall.estimate() / Estimate{static_cast<double>(reference::area(job.size)) / 1e6};
  }
};

struct Ratio {
  Comparison names;
  Tuning settings;
  Estimate time;
};

/// The device against the host's own cores, for one operation and one place of the data.
struct Gain {
  Estimate ms;  ///< At the largest size.
  Estimate at_largest;
  /// The least side from which the device wins at every size tried.
  std::optional<int> pays_from;
  bool is_start_reliable = true;  ///< All of those wins are.
  /// The same, counting only wins that are reliable and by more than the least difference.
  std::optional<int> surely_from;
};

struct Worth {
  std::string name;
  int largest_side = 0;
  Estimate host_ms;
  Gain on_device, pinned, ordinary;
};

struct FirstResult {
  std::string state;
  double context_ms = 0;
  double first_ms = 0;
  double processor_ms = 0;  ///< Of the first result.
  double warm_ms = 0;
  std::uint64_t compiled = 0;
  std::uint64_t loaded = 0;
  std::uint64_t driver_cached = 0;
};

/// New processes, one after the other, that begin with nothing cached.
struct RunSeries {
  std::string name;
  std::vector<FirstResult> runs;
};

/// The first result of a case, with nothing cached.
struct ColdStart {
  std::string name;
  std::string data;
  FirstResult run;
};

struct Startup {
  std::string data;
  std::vector<FirstResult> states;
  std::vector<RunSeries> series;
  std::vector<ColdStart> cold = {};
};

struct SideTimes {
  int side = 0;
  Estimate automatic;
  Estimate fft;
  std::optional<Estimate> direct;
  std::optional<Estimate> fused;
};

struct ShiftTime {
  int window = 0;
  int margin = 0;
  std::size_t count = 0;  ///< Of windows.
  Estimate ms;

  /// The products are those of direct sums: each pixel of each window at each shift.
  Estimate ps_per_product() const {
    const double root = window * (2.0 * margin + 1);
    return ms / Estimate{static_cast<double>(count) * root * root / 1e9};
  }
};

/// Windows of one size, searched and spaced by half of that, on one kind of pixels.
struct ShiftTypeTime {
  int window = 0;
  std::string pixels;
  Estimate ms;
  Estimate slowdown;  ///< Against plain u8.
  double work = 1;    ///< The slowdown that its bytes or its holes explain.
};

/// In each list, one thing grows from entry to entry.
struct ShiftSweep {
  std::string data;
  std::vector<ShiftTime> windows, margins;
  std::vector<ShiftTime> counts;  ///< Two, or none if the picture is too low.
  std::vector<ShiftTypeTime> types;
};

struct LayoutTime {
  std::string name;
  int width = 0;
  int offset = 0;
  Estimate ms;
  Estimate slowdown;  ///< Per pixel, against the case's own width at offset 0.
};

/// A case with one thing changed that users vary.
struct VariantTime {
  std::string name;
  std::string change;
  Estimate ms;
  Estimate slowdown;  ///< Per pixel, against the case as it is.
  double work = 1;    ///< The slowdown that the extra work explains.
};

struct Sweep {
  std::string data;
  std::vector<SideTimes> sides;
  std::vector<LayoutTime> layouts;
  std::vector<VariantTime> variants;
  ShiftSweep shifts;
  std::vector<std::string> cliffs;
};

struct TunedSetting {
  std::string name;
  int before = 0;
  int after = 0;
  double speedup = 1;
  std::vector<std::string> refused;  ///< Values that gave a wrong result or none, with the reason.
};

struct CheckFailure {
  std::string label;
  std::string fault;
  std::vector<std::string> kernels;  ///< Those most likely at fault.
  std::string avoided_by;            ///< The first path that gets it right, if any does.
};

struct CheckedPath {
  Tuning settings;  ///< Where it differs from those in force.
  std::size_t cases = 0;
  std::vector<CheckFailure> failures;

  std::string name() const;
};

struct Report {
  DeviceInfo device;
  int host_cores = 0;
  Tuning tuning;
  std::optional<double> copy_gb_per_s;
  std::optional<double> ceiling_gb_per_s;
  std::vector<CaseResult> cases;
  std::vector<Ratio> ratios;
  std::vector<Worth> worth;
  std::optional<Startup> startup;
  std::optional<Sweep> sweep;
  std::optional<std::vector<TunedSetting>> tuned;
  std::vector<CheckedPath> checked;  ///< By --check, which does nothing else.
};

void print_text(const Report& report, bool with_kernels);
void print_json(const Report& report);

/// "name=1 other=2"
std::string describe(const Tuning& settings);
/// Three significant digits, or more for a whole part that needs them.
std::string figure(double value);

}  // namespace clpix::bench
