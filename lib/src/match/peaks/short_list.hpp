// The sink of a search: the device lists the best K candidates, or a few more.
//
// Normally all steps append to one list, which is read once at the end. "Stepwise", it is read
// after each step, any step that overflows it is halved, and the bar rises as it goes.
#pragma once

#include "match/peaks/ranking.hpp"
#include "match/run/pipeline.hpp"

namespace clpix::detail {

class ShortList : public Sink {
 public:
  /// `jobs` are for some of a number of `templates`.
  ShortList(Chain& chain, const Problem& problem, const std::vector<Job>& jobs,
            std::size_t templates, const FindOptions& options);

  /// Starts to fill `rankings`.
  void begin(Rankings& rankings, bool stepwise);
  void start_pass(const Pass& pass, const IoBuffers& io) override;
  void take(const Step& step) override;
  /// Blocks. False if the list overflowed.
  bool end();

 private:
  /// Some jobs of a batch, and some of their windows.
  struct Portion {
    Search search;
    int jobs;
  };

  Search search_for(const Step& step) const;
  std::size_t bucket_count() const;
  void prepare_buffers();
  void enqueue(const Step& step, const Portion& portion);
  void step_through(const Step& step, const Portion& whole);
  void raise_floor(const Step& step, Portion& portion);
  /// `most` is the number of windows that were searched.
  bool read_list(std::size_t most);

  Chain& chain_;
  const Problem& problem_;
  const std::vector<Job>& jobs_;
  std::size_t templates_;
  const FindOptions& options_;
  std::size_t bucket_words_;
  std::size_t capacity_;
  std::size_t shortened_ = 0;  // The part of that which is for the best of the list, if any.
  cl_mem buckets_, list_;
  cl_mem cells_ = nullptr;
  Rankings* rankings_ = nullptr;
  bool stepwise_ = false;
  std::size_t searched_ = 0;  // Windows, since begin().
};

}  // namespace clpix::detail
