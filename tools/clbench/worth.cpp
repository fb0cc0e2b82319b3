#include <algorithm>
#include <map>

#include "clbench/host_code.hpp"
#include "clbench/studies.hpp"
#include "reference/pointwise.hpp"

namespace clpix::bench {
namespace {

constexpr int least_side = 64;
/// Beyond this, direct sums on the host take seconds and tell nothing new.
constexpr int largest_match_side = 2048;

/// Replaces the library's call in a case by plain host code on the same images.
Job by_host_code(Job work, const Fixture& fixture) {
  const Case& job = fixture.job();
  const HostView in = fixture.inputs().front().host;
  const HostView out = fixture.outputs().empty() ? HostView{} : fixture.outputs().front().host;
  const int threads = job.host_threads;
  const auto extremes = std::make_shared<MinMax>();
  const std::map<std::string, std::function<void()>> codes{
      {"gray", [=] { host_gray(in, out, threads); }},
      {"add", [=] { host_add(out, addend, threads); }},
      {"minmax", [=] { *extremes = host_minmax(in, threads); }},
      {"lbp", [=] { host_lbp(in, out, threads); }},
      {"match", [=, &job] { host_match(in, job.pattern_picture, out, threads); }}};
  work.run = [code = codes.at(job.operation)](const Queue&, const WaitList&) {
    code();
    return Event{};
  };
  if (job.operation != "minmax") return work;
  work.check = [=]() -> Verdict {
    const std::string got = reference::describe(*extremes);
    return got == reference::describe(reference::minmax(in)) ? "" : got;
  };
  return work;
}

/// The faster of one thread and all cores.
Estimate host_ms(const Session& session, Rig& rig, Case job) {
  job.prepare = [library = job.prepare](Fixture& fixture) {
    return by_host_code(library(fixture), fixture);
  };
  if (job.pattern.width != 0) job.pattern_picture = reference::noise(job.pattern, job.format, 2);
  job.memory = Memory::ordinary;
  job.host_threads = 1;
  const Timing alone = measure_or_throw(session, rig, job).wall;
  job.host_threads = host_cores();
  const Timing together = measure_or_throw(session, rig, job).wall;
  return (alone.median < together.median ? alone : together).estimate();
}

Worth study(const Session& session, Rig& rig, const Case& base, int largest_side) {
  Worth worth;
  worth.name = base.name;
  for (int side = least_side; side <= std::max(largest_side, least_side); side *= 2) {
    Case job = resized(base, {side, side});
    Worth next = worth;
    next.largest_side = side;
    next.host_ms = host_ms(session, rig, job);
    for (const auto& [memory, gain] :
         {std::pair{Memory::device, &next.on_device}, std::pair{Memory::pinned, &next.pinned},
          std::pair{Memory::ordinary, &next.ordinary}}) {
      job.memory = memory;
      const CaseResult result = measure_or_throw(session, rig, job);
      if (result.scaled_from) return worth;
      gain->ms = result.wall.estimate();
      const Estimate factor = gain->at_largest = next.host_ms / gain->ms;
      const auto extend = [side](std::optional<int>& from, bool wins) {
        from = wins ? std::optional{from.value_or(side)} : std::nullopt;
      };
      gain->is_start_reliable = factor.is_reliable && (gain->is_start_reliable || !gain->pays_from);
      extend(gain->pays_from, factor.value > 1);
      extend(gain->surely_from, factor.is_reliable && factor.value > least_difference);
    }
    worth = next;
  }
  return worth;
}

}  // namespace

std::vector<Worth> study_worth(const Session& session, int largest_side) {
  Session brief = session;
  brief.seconds /= 25;
  const auto rig = session.rig();
  std::vector<Worth> worth;
  for (const char* name : {"gray", "add", "minmax", "lbp"}) {
    worth.push_back(study(brief, *rig, case_named(name), largest_side));
  }
  worth.push_back(
      study(brief, *rig, case_named("match-16"), std::min(largest_side, largest_match_side)));
  return worth;
}

}  // namespace clpix::bench
