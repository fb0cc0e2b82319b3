// The typical cases of every operation on the device, for tests of how the runtime behaves.
#pragma once

#include "support/trial.hpp"

namespace clpix::test {

class Workload {
 public:
  /// Workloads with different seeds have different pictures.
  Workload(const Queue& on, std::uint64_t seed);

  /// Uploads the inputs and starts the cases that return no value, ordered only by their events.
  /// Does not block.
  WaitList enqueue(const Queue& on, const WaitList& wait = {});
  /// Runs the cases that return values, and checks every result.
  void check(const Queue& on, const WaitList& done);

 private:
  std::vector<std::pair<std::string, std::shared_ptr<Trial>>> trials_;
};

}  // namespace clpix::test
