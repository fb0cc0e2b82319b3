// What a run found, as plain data. Times are in milliseconds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clbench/cases.hpp"

namespace clpix::bench {

struct Timing {
  double median = 0;
  double spread = 0;  ///< The interquartile range.
  double min = 0;
  int samples = 0;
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
  std::optional<double> upload_ms;
  std::optional<double> download_ms;
  std::optional<double> gb_per_s;
  std::optional<double> copy_share;
  std::optional<double> error;
  std::uint64_t peak_device_bytes = 0;
  std::uint64_t digest = 0;  ///< Of all output images, if asked for.

  double ms_per_megapixel() const {
    return wall.median * 1e6 / static_cast<double>(reference::area(job.size));
  }
};

struct Ratio {
  Comparison names;
  Tuning settings;
  double value = 0;
};

/// The device against the host's own cores, for one operation and one place of the data.
struct Gain {
  double at_largest = 0;
  /// The least side from which the device wins at every size tried.
  std::optional<int> pays_from;
};

struct Worth {
  std::string name;
  int largest_side = 0;
  double host_ms = 0;
  Gain on_device, pinned, ordinary;
};

struct FirstResult {
  std::string state;
  double context_ms = 0;
  double first_ms = 0;
  double warm_ms = 0;
  std::uint64_t compiled = 0;
  std::uint64_t loaded = 0;
};

struct Startup {
  std::string data;
  std::vector<FirstResult> states;
};

struct SideTimes {
  int side = 0;
  double automatic = 0;
  double fft = 0;
  std::optional<double> direct;
};

struct LayoutTime {
  std::string name;
  int width = 0;
  int offset = 0;
  double ms = 0;
  double slowdown = 0;  ///< Per pixel, against the case's own width at offset 0.
};

struct Sweep {
  std::string data;
  std::vector<SideTimes> sides;
  std::vector<LayoutTime> layouts;
  std::vector<std::string> cliffs;
};

struct TunedSetting {
  std::string name;
  int before = 0;
  int after = 0;
  double speedup = 1;
  std::vector<std::string> refused;  ///< Values that gave a wrong result or none, with the reason.
};

struct Report {
  DeviceInfo device;
  int host_cores = 0;
  Tuning tuning;
  std::optional<double> copy_gb_per_s;
  std::vector<CaseResult> cases;
  std::vector<Ratio> ratios;
  std::vector<Worth> worth;
  std::optional<Startup> startup;
  std::optional<Sweep> sweep;
  std::optional<std::vector<TunedSetting>> tuned;
};

void print_text(const Report& report, bool with_kernels);
void print_json(const Report& report);

/// "name=1 other=2"
std::string describe(const Tuning& settings);
/// Three significant digits, or more for a whole part that needs them.
std::string figure(double value);

}  // namespace clpix::bench
