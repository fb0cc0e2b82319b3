#include "clbench/measure.hpp"

#include <algorithm>
#include <chrono>
#include <new>
#include <string_view>

namespace clpix::bench {
namespace {

constexpr std::size_t fewest_samples = 3;
/// Runs that have taken this long are sample enough, however few.
constexpr double patience_ms = 20'000;
constexpr std::size_t most_samples = 10'000;
/// A case is not halved below this side.
constexpr int least_side = 32;

Timing summarise(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  const auto quantile = [&](double share) {
    const double place = share * static_cast<double>(times.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    const double above = times[std::min(below + 1, times.size() - 1)];
    return times[below] + (place - static_cast<double>(below)) * (above - times[below]);
  };
  return {quantile(0.5), quantile(0.75) - quantile(0.25), times.front(),
          static_cast<int>(times.size())};
}

double total_ms(const std::vector<KernelTime>& kernels) {
  double total = 0;
  for (const KernelTime& kernel : kernels) total += kernel.ms;
  return total;
}

/// The run with the median device time.
std::vector<KernelTime> typical_profile(Rig& rig, const Job& job, const Timing& wall) {
  std::vector<std::vector<KernelTime>> runs(std::clamp(wall.samples / 4, 1, 21));
  for (auto& run : runs) run = rig.profile(job);
  std::sort(runs.begin(), runs.end(),
            [](const auto& a, const auto& b) { return total_ms(a) < total_ms(b); });
  return runs[runs.size() / 2];
}

/// What moving a case's images from and to ordinary memory would add. This overwrites the inputs.
void time_transfers(const Fixture& fixture, CaseResult& result) {
  if (fixture.inputs().empty() || !fixture.inputs().front().on_device()) return;
  const ImageView& input = fixture.inputs().front().device;
  result.upload_ms =
      sample(0, [&] { upload(fixture.queue(), fixture.picture(), input).wait(); }).estimate();
  if (fixture.outputs().empty()) return;
  const ViewShape& shape = fixture.outputs().front().shape();
  const Pixels copy{shape.size(), shape.format()};
  const auto fetch_all = [&] {
    for (const Operand& output : fixture.outputs())
      download(fixture.queue(), output.device, copy).wait();
  };
  result.download_ms = sample(0, fetch_all).estimate();
}

std::uint64_t digest_of(const Fixture& fixture) {
  std::uint64_t digest = 0;
  for (const Operand& output : fixture.outputs()) {
    const Pixels pixels = fixture.read_all(output);
    const std::string_view bytes{reference::row<char>(pixels, 0), bytes_of(pixels)};
    digest = 31 * digest + std::hash<std::string_view>{}(bytes);
  }
  return digest;
}

void check_and_time(const Session& session, Rig& rig, Extras extras, CaseResult& result) {
  TimedFixture fixture{rig, result.job};
  // Compilers print what they think of the baselines' programs, and clFFT prints their source.
  std::optional<tools::MutedLibraries> muted;
  if (!session.is_verbose) muted.emplace();
  const Job job = result.job.prepare(fixture);
  const auto run = [&] {
    job.run(rig.queue(), {});
    if (fixture.job().host_threads == 0) rig.queue().finish();
  };
  run();
  muted.reset();
  const Verdict verdict = job.check();
  if (!verdict.fault.empty()) throw std::runtime_error("wrong result: " + verdict.fault);
  result.error = verdict.error;
  if (extras == Extras::digest) result.digest = digest_of(fixture);

  result.wall = sample(session.seconds, run);
  result.peak_device_bytes = fixture.device_bytes() + rig.runtime().scratch().peak_bytes;
  if (job.traffic != 0)
    result.gb_per_s = static_cast<double>(job.traffic) / result.wall.median / 1e6;
  if (extras != Extras::details) return;
  result.kernels = typical_profile(rig, job, result.wall);
  if (!result.kernels.empty()) result.device_ms = total_ms(result.kernels);
  time_transfers(fixture, result);
}

void scale_until_it_fits(const Session& session, Rig& rig, Extras extras, CaseResult& result) {
  for (;; result.job = scaled(result.job, 0.5)) {
    const bool smallest = std::max(result.job.size.width, result.job.size.height) <= least_side;
    try {
      return check_and_time(session, rig, extras, result);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::out_of_memory || smallest) throw;
    } catch (const std::bad_alloc&) {
      if (smallest) throw;
    }
    if (!result.scaled_from) result.scaled_from = result.job.size;
    rig.runtime().release_scratch();
  }
}

}  // namespace

std::unique_ptr<Rig> Session::rig(const Tuning& settings) const {
  RuntimeOptions own = options;
  for (const auto& [name, value] : settings) own.tuning[name] = value;
  // The last quarter is the library's default scratch budget.
  const std::uint64_t memory = max_memory.value_or(runtime.device().global_memory);
  return std::make_unique<Rig>(runtime, own, memory / 4 * 3);
}

double elapsed_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

Timing sample(double seconds, const std::function<void()>& work) {
  std::vector<double> times;
  double total = 0;
  do {
    total += times.emplace_back(elapsed_ms(work));
  } while ((total < 1000 * seconds && times.size() < most_samples) ||
           (total < patience_ms && times.size() < fewest_samples));
  return summarise(times);
}

CaseResult measure(const Session& session, Rig& rig, Case job, Extras extras) {
  session.progress.set_label(job.name + ", " + describe_data(job));
  std::size_t& budget = job.match.scratch_budget;
  if (session.max_memory && (budget == 0 || budget > *session.max_memory / 4)) {
    budget = *session.max_memory / 4;
  }
  CaseResult result;
  result.job = std::move(job);
  try {
    scale_until_it_fits(session, rig, extras, result);
  } catch (const Skipped& skip) {
    result.status = Status::skipped;
    result.reason = skip.what();
  } catch (const std::exception& error) {
    result.status = result.job.foreign ? Status::skipped : Status::failed;
    result.reason = error.what();
  }
  result.job.picture = result.job.pattern_picture = {};
  return result;
}

CaseResult measure_or_throw(const Session& session, Rig& rig, const Case& job) {
  CaseResult result = measure(session, rig, job);
  if (result.status == Status::verified) return result;
  throw std::runtime_error(job.name + " on " + describe_data(job) + ": " + result.reason);
}

}  // namespace clpix::bench
