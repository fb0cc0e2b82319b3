// The sink of a search for one hit, where the engine gives each job's best window itself.
#pragma once

#include "match/peaks/ranking.hpp"
#include "match/run/pipeline.hpp"

namespace clpix::detail {

class BestList : public Sink {
 public:
  BestList(Chain& chain, const Problem& problem, const Plan& plan, const std::vector<Job>& jobs,
           const FindOptions& options);

  void begin(Rankings& rankings) { rankings_ = &rankings; }
  void aim(Step& step) override;
  void take(const Step& step) override;
  /// Reads what has gathered, and blocks if there is any. It must precede any other wait.
  void end();

 private:
  /// Whose best windows some records of the buffer hold, and the corner of that block's first.
  struct Slot {
    int index;
    Point origin;
    int records;
  };

  Chain& chain_;
  const Problem& problem_;
  const std::vector<Job>& jobs_;
  uint floor_;
  std::size_t capacity_ = 0;
  cl_mem on_device_ = nullptr;
  cl_mem buffer_ = nullptr;  // That, or memory that the host can read with no transfer.
  std::vector<Slot> slots_;
  std::size_t used_ = 0;  // Records.
  Rankings* rankings_ = nullptr;
};

}  // namespace clpix::detail
