// A pair of clFFT plans for one size of tile, which have passed a known-answer check.
#pragma once

#include <clFFT.h>

#include <optional>

#include "runtime/chain.hpp"

namespace clpix::detail {

class ClfftPlan {
 public:
  explicit ClfftPlan(Size tile) : tile_(tile) {}

  /// Plans and checks, and blocks, unless that is done.
  void prepare(RuntimeState& runtime);
  /// A plan owns a buffer, so it serves one call at a time: this one must be able to follow the
  /// last, with no wait for another queue.
  bool can_follow(const Chain& chain) const;
  /// Of the temporary buffer that both transforms take.
  std::size_t spare_bytes() const { return spare_bytes_; }

  /// From reals to the half spectrum, and back, scaled. The way back destroys its input.
  void forward(Chain& chain, cl_mem reals, cl_mem spectrum, cl_mem spare);
  void backward(Chain& chain, cl_mem spectrum, cl_mem reals, cl_mem spare);

 private:
  struct Handle {
    Handle() = default;
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle();

    /// False once the application has called clfftTeardown: the id is then void, or another plan's.
    bool is_ours() const;

    clfftPlanHandle id = 0;
    cl_context context = nullptr;
    clfftDirection unused_way = CLFFT_FORWARD;
  };

  void bake(Chain& chain, Handle& plan, bool to_spectrum);
  void run(Chain& chain, const Handle& plan, clfftDirection way, cl_mem from, cl_mem to,
           cl_mem spare);
  bool gives_known_answer(Chain& chain);

  Size tile_;
  Handle forward_, backward_;
  std::size_t spare_bytes_ = 0;
  bool checked_ = false;
  cl::CommandQueue last_queue_;
  std::optional<Event> last_use_ = Event{};  // Unknown after a failure.
};

/// A prepared plan for the chain alone, until the pointer dies. A wrong answer is remembered.
std::shared_ptr<ClfftPlan> borrow_clfft_plan(const Chain& chain, Size tile);

}  // namespace clpix::detail
