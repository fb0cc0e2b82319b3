// Checking and timing one case.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "clbench/fixture.hpp"
#include "common/console.hpp"

namespace clpix::bench {

/// What the whole run shares.
struct Session {
  Runtime runtime;
  RuntimeOptions options;
  /// Set if the user limits the device's memory.
  std::optional<std::uint64_t> max_memory;
  /// How long each case is sampled. All but the slowest run at least three times.
  double seconds = 0;
  tools::ProgressDisplay& progress;
  bool is_verbose = false;

  /// A new runtime, with these settings over the session's.
  std::unique_ptr<Rig> rig(const Tuning& settings = {}) const;
};

/// What to gather beside the wall time.
enum class Extras { none, digest, details };

double elapsed_ms(const std::function<void()>& work);
/// Times the work for about so long.
Timing sample(double seconds, const std::function<void()>& work);

/// Runs the case once, checks the result and only then times it. A case too large for the device
/// is halved until it fits. Faults of the case are returned, not thrown.
CaseResult measure(const Session& session, Rig& rig, Case job, Extras extras = Extras::none);

/// The same for a study that cannot go on without the result: a fault is thrown.
CaseResult measure_or_throw(const Session& session, Rig& rig, const Case& job);

}  // namespace clpix::bench
