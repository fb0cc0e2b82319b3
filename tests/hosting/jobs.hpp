// Small uses of every operation that reach OpenCL only through the library, on any context.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "clpix/clpix.hpp"

namespace clpix::test {

struct Job {
  std::string name;
  /// Orders its calls by events alone. Returns what is wrong with the result, or nothing.
  std::function<std::string(const Queue&)> run;
};

const std::vector<Job>& jobs();

/// Apart from the others, because clFFT is wrong on some drivers.
Job clfft_job();

void expect_all_jobs_right(const Queue& on);

/// The shared options, changed so that even small transfers take the way through pinned memory,
/// bands and threads.
RuntimeOptions staging_options();

/// Out of order wherever the device offers it.
Queue unordered_queue(const Runtime& on);

}  // namespace clpix::test
