// The parts of a search that the engines score whole, beside those that bounds settle.
#pragma once

#include "match/run/source.hpp"
#include "match/run/templates.hpp"

namespace clpix::detail {

/// Rectangles of windows, by their corners in the image. No two overlap.
class Areas {
 public:
  /// If the problem's windows overhang, the areas begin with all those and their neighbours.
  explicit Areas(const Problem& problem);

  /// Adds these windows and their neighbours, so that no window outside the areas needs their
  /// scores to be a peak. Rectangles are joined where that is cheaper to score.
  void add(Rect windows);
  /// Whether add() would add nothing.
  bool covers(Rect windows) const;
  bool contains(int x, int y) const;
  std::vector<Rect> list() const;

 private:
  Rect with_neighbours(Rect windows) const;

  Size widest_;
  std::vector<Rect> rim_;
  Rect inner_;  // What the rim leaves.
  std::vector<Rect> within_;
};

/// A list of jobs for the exhaustive search. A template may have several, for different areas.
struct Leftovers {
  /// Adds the templates' jobs with these numbers, for each area. An empty area is the whole map.
  void add(const TemplateSet& templates, const std::vector<int>& numbers,
           const std::vector<Rect>& areas);
  Problem problem(Problem whole) const;
  /// The planner's estimate. Infinite if they do not fit the budget.
  double nanoseconds(RuntimeState& runtime, const Problem& whole) const;

  std::vector<Job> jobs;
  JobRuns runs;
};

/// A search with `min_cover` below 1, in two parts. A window that lies inside the image and meets
/// no hole scores the same as with a `min_cover` of 1, which is quicker and has bounds.
struct CoverSplit {
  Problem problem;  ///< With a `min_cover` of 1,
  Scene scene;      ///< and its image.
  Areas areas;      ///< They hold all other windows.
  Leftovers in_areas;
};

/// Empty unless the problem has partial windows, and few enough. Blocks if it may have holes.
std::optional<CoverSplit> split_by_cover(Chain& chain, const Problem& problem,
                                         const TemplateSet& templates, const Scene& scene);

}  // namespace clpix::detail
