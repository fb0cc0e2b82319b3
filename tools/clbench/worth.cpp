#include <algorithm>

#include "clbench/host_code.hpp"
#include "clbench/studies.hpp"

namespace clpix::bench {
namespace {

constexpr int least_side = 64;
/// Beyond this, direct sums on the host take seconds and tell nothing new.
constexpr int largest_match_side = 2048;

/// The faster of one thread and all cores.
double host_ms(const Session& session, Rig& rig, Case job) {
  job.memory = Memory::ordinary;
  job.host_threads = 1;
  const double alone = measure_or_throw(session, rig, job).wall.median;
  job.host_threads = host_cores();
  return std::min(alone, measure_or_throw(session, rig, job).wall.median);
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
      gain->at_largest = next.host_ms / result.wall.median;
      gain->pays_from =
          gain->at_largest > 1 ? std::optional{gain->pays_from.value_or(side)} : std::nullopt;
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
