// What the engines have in common: each takes a batch of jobs on a block of the image, and gives
// their scores.
#pragma once

#include <map>
#include <mutex>

#include "match/engines/term_image.hpp"
#include "match/plan/planner.hpp"

namespace clpix::detail {

struct Block {
  Rect windows;     ///< In the pass's map.
  TermImage image;  ///< The pixels that they reach.
  Point corner;     ///< Of the first window in that image; negative where it overhangs.
  Size reach;       ///< From there to the end of the last window.
  /// Changes with the pixels or their unit, so that an engine knows what it can use again.
  int serial = 0;

  Size size() const { return {windows.width, windows.height}; }
};

/// Each job's rows follow those of the one before.
struct ScoreTarget {
  ImageView scores;
  ImageView covers = {};  ///< Optional, for partial windows.
  /// Instead, for an engine plan that `parts_maps`: each job's own.
  std::vector<ImageView> maps = {};
  /// Instead, for an engine plan that `gives_best`: a Best for each job, from this number on.
  cl_mem bests = nullptr;
  int first_best = 0;
};

class Scorer {
 public:
  virtual ~Scorer() = default;
  virtual void score(const Block& block, const JobBatch& batch, const ScoreTarget& target) = 0;
};

/// What an engine has made from a Matcher's templates for one pass, and may use again.
struct Kept {
  std::mutex making;
  bool is_made = false;
  std::map<std::vector<int>, cl::Buffer> buffers;
};

/// It outlives the scorer.
struct ScorerSetup {
  Chain& chain;
  const Problem& problem;
  /// All jobs of a run, with no block.
  std::function<JobBatch(const JobRun&)> batch_of;
  Kept* kept = nullptr;
};

/// One piece of one channel of a sum. Their correlations add up to it.
struct PieceChannel {
  Rect piece;  ///< Of the templates.
  int image_channel, template_channel;
  bool first, last;
};

std::vector<PieceChannel> list_piece_channels(const SampleEncoding& samples, const Sum& sum,
                                              Size pattern, Size piece);

}  // namespace clpix::detail
