// The typical cases of every operation, reaching OpenCL only through the library, on any context.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cases/case.hpp"

namespace clpix::test {

struct Job {
  std::string name;
  /// Orders its calls by events alone. Returns what is wrong with the result, or nothing.
  std::function<std::string(const Queue&)> run;
};

Job job_of(const cases::Case& described);

const std::vector<Job>& jobs();

void expect_all_jobs_right(const Queue& on);

/// The shared options, changed so that even small transfers take the way through pinned memory,
/// bands and threads.
RuntimeOptions staging_options();

}  // namespace clpix::test
