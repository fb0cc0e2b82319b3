// A match as the planner sees it: sizes and kinds, but no pixels.
#pragma once

#include <memory>
#include <vector>

#include "match/model/sums.hpp"
#include "shared/fused.h"

namespace clpix::detail {

/// Consecutive jobs. In a problem they have one size; in a batch, `shape` holds each of theirs.
struct JobRun {
  TemplateShape shape;  ///< With the most pixels that any has.
  std::uint64_t fewest_pixels = 0;
  int atlas = 0;  ///< The image that holds their templates. Those of one atlas are alike in size.
  int first = 0;
  int count = 0;
  /// Unless it is empty, a search wants only the windows whose corners lie here.
  Rect wanted = {};
};

using JobRuns = std::vector<JobRun>;

/// Joins a job, or more, to the run that it follows.
void extend(JobRun& run, const JobRun& next);

bool want_the_same(const JobRun& a, const JobRun& b);

/// The one that holds this job.
const JobRun& run_of(const JobRuns& runs, int job);

/// Where the scores go.
enum class Goal {
  maps,    ///< To a map for each template.
  search,  ///< To a list of hits. Blocks overlap, so that each window has its neighbours.
  best,    ///< The same, but only each template's best window is wanted.
  tables,  ///< To a buffer of the call's own, where a kernel takes each job's whole map.
  stack,   ///< To one buffer that holds every map, for a search that the device does alone.
};

struct Problem {
  SampleEncoding samples;
  std::shared_ptr<const JobRuns> runs;
  Size image;
  Engine engine = Engine::automatic;
  std::size_t budget = 0;
  Goal goal = Goal::maps;
  /// The templates will be used again, so their spectra are worth keeping.
  bool prepared = false;
  /// The image, and any map, are on the host and pass through buffers.
  bool streams = false;
  bool streams_mask = false;
  Extent extent = Extent::valid;  ///< Of maps.
  double min_cover = 1;
  /// Unless empty, each job has this many windows, at a place of its own.
  Size own_windows = {};
  Rect own_reach = {};    ///< The pixels of all those windows. It may pass the image's edges.
  double hole_share = 1;  ///< Roughly, of those pixels and the templates'. It only guides the plan.
  Products products = PRODUCTS_MATRIX;  ///< The fastest that have not failed their check.

  bool searches() const { return goal == Goal::search || goal == Goal::best; }
  /// Whether windows reach beyond the image's edges.
  bool overhangs() const {
    return goal == Goal::maps ? extent != Extent::valid : goal != Goal::tables && min_cover < 1;
  }
};

bool operator==(const Problem& a, const Problem& b);

/// The windows of some templates, as if the image were padded so that none overhangs. If the runs
/// want only some, it has those and their neighbours.
struct Frame {
  Frame(const Problem& problem, const JobRuns& runs);

  Size widest;   ///< The smallest size that holds every template.
  Point origin;  ///< The corner of the first window, in the image.
  Size padded;   ///< The image from there to the end of the last window.
  Size blank;    ///< The padding that it has on both sides.
  Size map;      ///< The largest of the maps, which may be empty.

  Size map_of(Size pattern) const;
  /// The pixels that the windows of a block cover.
  Size reach_of(Rect block) const;

 private:
  bool own_windows_;
};

/// The blocks that cover `map`, in row order. With `rim` they overlap by two.
std::vector<Rect> list_blocks(Size map, Size block, bool rim);

/// The share as the kernels take it. A window needs ceil(pixels share / 2^32) pixels that count.
std::uint32_t fixed_share(double min_cover);

}  // namespace clpix::detail
