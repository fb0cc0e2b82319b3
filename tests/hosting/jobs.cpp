#include "jobs.hpp"

#include "support/checks.hpp"
#include "support/trial.hpp"

namespace clpix::test {

Job job_of(const cases::Case& described) {
  return {label(described), [described](const Queue& on) {
            Trial trial{on, described};
            trial.run(on, trial.load(on));
            return trial.fault();
          }};
}

const std::vector<Job>& jobs() {
  static const std::vector<Job> all = [] {
    std::vector<Job> list;
    for (const cases::Description& operation : cases::all_descriptions()) {
      for (const cases::Case& typical : operation.typical) {
        list.push_back(job_of(typical));
        list.back().name.insert(0, operation.name + ": ");
      }
    }
    return list;
  }();
  return all;
}

void expect_all_jobs_right(const Queue& on) {
  for (const Job& job : jobs()) EXPECT_EQ(job.run(on), "") << job.name;
}

RuntimeOptions staging_options() {
  RuntimeOptions options = runtime_options();
  options.tuning["zero_copy"] = 0;
  options.tuning["transfer_band_kib"] = 1;
  return options;
}

}  // namespace clpix::test
