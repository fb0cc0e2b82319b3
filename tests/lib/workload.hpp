// One call of each operation on fixed views, for tests of how the runtime behaves.
#pragma once

#include "support/matching.hpp"

namespace clpix::test {

class Workload {
 public:
  Workload(const Queue& on, std::uint64_t seed);

  /// Upload, gray, add, LBP and two matches, ordered only by their events. Does not block.
  WaitList enqueue(const Queue& on, const WaitList& wait = {}) const;
  /// Runs the operations that return host values, and checks every result.
  void check(const Queue& on, const WaitList& done) const;

 private:
  Pixels picture_, brighter_, pattern_;
  Guarded colour_, gray_, codes_, fft_map_, direct_map_;
  Matcher fft_, direct_;
};

}  // namespace clpix::test
