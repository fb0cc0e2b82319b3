// Cuts one coarse search into launches: the host's side of cl/locate/scan.cl and peaks.cl.
#pragma once

#include "locate/search.hpp"

namespace clpix::detail {

/// Some of an octave's trials.
struct TrialRange {
  int first_angle, angles, first_scale, scales;
};

/// The positions and trials of one launch.
struct ScanBlock {
  std::size_t search;
  TrialRange range;
  SearchBlock shape;
  std::vector<Trial> trials;
  std::size_t first_score = 0;  ///< Among those of the blocks that share a list of peaks.

  std::size_t scores() const { return trials.size() * area({shape.pitch, shape.height}); }
  std::size_t most_peaks() const {
    return trials.size() * area({shape.pitch / 2, divide_up(shape.height, 2)});
  }
};

/// The products of a score and a tap that a display's watchdog allows in one launch.
std::size_t most_scanned_products(const Chain& chain);

/// A list of peaks, with room for `most` entries.
cl_mem empty_list(Chain& chain, std::size_t most);

/// Cuts one search into blocks, and enqueues them.
class Searcher {
 public:
  using TakeBlock = std::function<void(ScanBlock, double)>;

  Searcher(Chain& chain, const SearchContext& context, std::size_t index);

  /// The taps that a score may take.
  std::size_t work() const;
  /// Calls `take(block, share of the search that it completes)`. Blocks do not overlap. A position
  /// at a block's edge meets fewer rivals, which can only add peaks.
  void for_each_block(Rect centres, const TakeBlock& take) const;
  /// Adds the block's peaks to a `list` that has room for `most`.
  void enqueue(const ScanBlock& block, cl_mem list, std::size_t most) const;

 private:
  std::size_t taps(const LevelPlan& plan) const;
  Rect positions_in(Rect area) const;
  ScanBlock block_of(TrialRange range, Rect positions) const;
  std::pair<Position, Position> bounds_of(const Outline& outline, double angle, double scale,
                                          double doubt) const;
  std::pair<Position, Position> clearance(double angle, double scale) const;
  std::vector<Trial> list_trials(TrialRange range, Rect positions) const;
  static Rect crop(std::vector<Trial>& trials, Rect positions);
  cl_mem make_taps(const LevelPlan& plan, cl_mem trials, std::size_t count) const;

  Chain& chain_;
  const SearchContext& context_;
  std::size_t index_;
  const OctaveSearch& search_;
  const LevelPlan& plan_;
  const std::optional<LevelPlan>& confirmation_;
  const Level& level_;
};

}  // namespace clpix::detail
