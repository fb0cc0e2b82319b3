// The work behind each case, with the check of its result.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "clbench/stage.hpp"

namespace clpix::bench {

struct Verdict {
  Verdict(std::string what_is_wrong = {}) : fault(std::move(what_is_wrong)) {}

  std::string fault;  ///< Empty if the result is right.
  /// Of an approximate engine: the largest error, as a share of the largest score.
  std::optional<double> error;
};

struct Job {
  /// Does or enqueues the work. Any event serves only to time work that the library cannot trace.
  std::function<Event(const Queue&)> run;
  /// Compares the result of the first run with the reference code's.
  std::function<Verdict()> check;
  /// The bytes that must be read and written, where that is what limits the work; else 0.
  std::uint64_t traffic = 0;
};

/// The case does not apply to this build or this picture.
class Skipped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

Prepare copy_job, gray_job, add_job, minmax_job, lbp_job, histogram_job;
Prepare match_job, find_job;
Prepare boost_add_job, boost_minmax_job, clfft_job;

/// What the add cases add.
constexpr int addend = 100;

/// Compares `output` with `expected(part)` on some whole rows and some whole columns, the borders
/// among them. That meets every row and column at a small part of the cost of all pixels.
Verdict check_strips(const Stage& stage, const Operand& output,
                     const std::function<Pixels(Rect part)>& expected);

}  // namespace clpix::bench
