#include "workload.hpp"

#include "support/checks.hpp"

namespace clpix::test {

Workload::Workload(const Queue& on, std::uint64_t seed) {
  for (const cases::Description& operation : cases::all_descriptions()) {
    for (cases::Case job : operation.typical) {
      if (job.memory != cases::Memory::device) continue;
      if (job.picture.data() == nullptr) job.picture = noise(job.size, job.format, seed);
      trials_.emplace_back(operation.name + ": " + label(job),
                           std::make_shared<Trial>(on, job, Placement::odd));
    }
  }
}

WaitList Workload::enqueue(const Queue& on, const WaitList& wait) {
  WaitList done;
  for (const auto& [name, trial] : trials_) {
    const WaitList loaded = trial->load(on, wait);
    if (trial->returns_a_value()) {
      done.insert(done.end(), loaded.begin(), loaded.end());
    } else {
      done.push_back(trial->run(on, loaded));
    }
  }
  return done;
}

void Workload::check(const Queue& on, const WaitList& done) {
  for (const auto& [name, trial] : trials_) {
    SCOPED_TRACE(name);
    if (trial->returns_a_value()) trial->run(on, done);
    EXPECT_EQ(trial->fault(), "");
  }
}

}  // namespace clpix::test
