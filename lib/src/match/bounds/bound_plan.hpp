// Whether a search tries the bounds, in what blocks, and when it gives up. Nothing here needs a
// device.
#pragma once

#include "match/bounds/template_table.hpp"
#include "match/plan/plan.hpp"

namespace clpix::detail {

/// The most survivors that a job may have.
struct Allowance {
  /// Patches that each level takes, and then windows to score.
  std::array<std::size_t, BOUND_LEVELS> patches{};
  std::size_t windows = 0;
};

/// What a survivor costs, as a share of the time of its job's exhaustive search.
struct Prices {
  std::array<double, BOUND_LEVELS> patch{};  ///< At each level.
  double window = 0;
  std::size_t most_windows = 0;  ///< With more, that search would be the quicker.
};

/// Scoring a tile whole takes about this many times its share of the map.
constexpr double tile_overhead = 1.5;

/// On a GPU, the first level of so few jobs gives each patch a team of work-items.
constexpr std::size_t most_teamed_jobs = 4;

/// How the tables and the planes of losses lie, for a part of the image.
Bounding lay_out_bounds(const SampleEncoding& samples, Size part, Size windows);

struct BoundPlan {
  Size map;                               ///< The largest.
  Size widest;                            ///< The smallest size that holds every template.
  Size block;                             ///< In windows.
  int first_level = 1, finest_level = 1;  ///< After the coarsest.
  /// So few patches are expected on a GPU that a level costs only its launch and its longest chain.
  bool is_sparse = false;
  bool is_narrow = false;         ///< See PatchSums.
  Size tile;                      ///< In patches. Each gives each job a seed. Empty for no seeds.
  std::size_t patch_room = 0;     ///< In each job's two lists.
  std::size_t window_room = 0;    ///< In the list of all jobs.
  std::size_t few_windows = 0;    ///< They cost no more to read than their count.
  std::size_t quick_windows = 0;  ///< The most for one launch, which must not run for long.
  std::size_t scored_room = 0;    ///< The slots of all jobs that are scored at once.
  Allowance at_once, most;        ///< Before a census, and after it.
  std::size_t fewest_for_census = 1;  ///< Jobs that exceed `at_once`. Fewer are given up.
  std::vector<Prices> of_runs;
  double job_nanoseconds = 0;  ///< Of one job's exhaustive search.
  bool is_forced = false;      ///< The tuning asks for bounds and areas whatever they cost.
  /// Of scoring one window of the largest template, over that of a launch.
  double window_cost = 0;
  /// The search is given up if most jobs' limits are above this share of the loss of an unrelated
  /// window.
  double loosest_limit = 1;
  /// Seeds are scored only if enough of them have least losses below this share.
  double loosest_seed = 1;
  /// Limits below this share of the template's energy are tried all the same.
  double tried_limit = 0;

  /// For a limit that turns out too loose for `is_sparse`.
  void expect_many() {
    is_sparse = false;
    first_level = 1;
  }
  /// The levels that a list of patches goes through.
  int steps() const { return finest_level - first_level + 1; }
  const Prices& prices_of(const Problem& problem, int job) const {
    return of_runs[&run_of(*problem.runs, job) - problem.runs->data()];
  }
  /// The pixels that the windows of a block reach.
  Rect part_of(Rect windows, Size image) const;
  std::size_t tiles_in(const Bounding& bounding) const;
};

/// Empty if the problem has no bound, or `exhaustive` leaves too little to gain.
std::optional<BoundPlan> plan_bounds(const Problem& problem, const FindOptions& options,
                                     const Plan& exhaustive, const DeviceInfo& device,
                                     const Settings& settings);

/// Whether a window's sum takes a pass of its own over the pixels. The others share one.
bool is_summed_alone(const SampleEncoding& samples, const Sum& sum);

/// The planes that hold the exact sums of one job's windows.
int planes_per_job(const Problem& problem);

/// A job's windows are scored in multiples of this many, which fill whole planes.
constexpr std::size_t scored_step = 128;

}  // namespace clpix::detail
