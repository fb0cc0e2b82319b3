#include "match/bounds/bound_plan.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// In nanoseconds on one compute unit: an H100's, or a core's with PoCL and AVX2.
struct Rates {
  double sample;    ///< Of the image, for its tables.
  double core;      ///< For each patch and size of template,
  double patch;     ///< and each patch and job, at the coarsest level.
  double block;     ///< For each block of a listed patch.
  double window;    ///< For each window that is scored,
  double scored;    ///< each of its bytes,
  double term;      ///< and each sample of a sum that takes a pass of its own.
  double launches;  ///< For each block.
  /// The most that a level may take before a census, as a share of the exhaustive search's time.
  /// The census adds a wait, which matters more on a GPU.
  double level_share;
};
constexpr Rates gpu_rates{0.2, 6, 4, 0.5, 400, 0.2, 0.6, 14, 0.5};
constexpr Rates cpu_rates{0.25, 10, 7, 1, 250, 0.12, 1.5, 14, 0.015};
/// On the host: for each window that is scored, and each sample of a template that is not prepared.
constexpr double window_nanoseconds = 10, table_nanoseconds = 10;

/// The most that the work before any survivor may take, as a share of the exhaustive search's time.
/// A failure wastes that, but only prepared templates can remember it.
constexpr double prepared_share = 0.6, borrowed_share = 0.2;
/// On a GPU, a census must be able to save the time of this many launches.
constexpr double census_launches = 200;

/// Kernels index the tables with 32 bits, and a CPU's planes should not leave its caches far
/// behind.
constexpr std::size_t largest_table = 256 * mib;
constexpr int most_in_an_axis = 60000;
/// Lists hold a patch's column and row in 16 bits each.
constexpr int longest_block = PATCH << 15;
constexpr std::size_t most_tiles = 2048, most_seeded_hits = 256;

/// On one compute unit.
double window_time(const SampleEncoding& samples, const TemplateShape& shape, const Rates& rates) {
  const double of_type = samples.is_float ? 5 : element_of(samples.format) == Element::u8 ? 1 : 2;
  double of_pixel = shape.weighted ? 0 : rates.scored * of_type * samples.channels;
  for (const Sum& sum : list_sums(samples, shape, Engine::direct))
    of_pixel += is_summed_alone(samples, sum) ? rates.term * sum.channels : 0;
  return of_pixel * static_cast<double>(area(shape.size)) + rates.window;
}

Size core_size(const SampleEncoding& samples, Size pattern) {
  const Rect core = widest_core(samples, pattern);
  return {core.width, core.height};
}

/// Halves the block until its buffers fit. False if it would be smaller than the templates.
bool fit_block(BoundPlan& plan, const Problem& problem, std::size_t jobs, std::size_t room,
               std::size_t largest) {
  for (plan.block = plan.map;;) {
    const Rect part = plan.part_of({0, 0, plan.block.width, plan.block.height}, problem.image);
    const Size reach{part.width, part.height};
    const std::size_t tables = area({reach.width / PATCH + 35, reach.height / PATCH + 3}) *
                               (problem.samples.channels + 2) * sizeof(cl_ulong);
    const std::size_t losses =
        area({plan.block.width / PATCH + 16, plan.block.height / PATCH + 1}) * jobs * sizeof(float);
    const std::size_t pixels = problem.streams ? area(reach) : 0;
    const std::size_t input = pixels * pixel_bytes(problem.samples.format);
    if (std::max({tables, losses, input}) <= largest && tables + losses + input + pixels <= room &&
        std::max(plan.block.width, plan.block.height) <= longest_block) {
      return true;
    }
    const bool is_wide = plan.block.width > 2 * plan.block.height;
    int& side = is_wide ? plan.block.width : plan.block.height;
    side = divide_up(side, 2);
    if (side < std::max(is_wide ? plan.widest.width : plan.widest.height, 32)) return false;
  }
}

/// Up to 64 tiles for each hit, and enough that several hits lie in tiles of their own. A GPU's
/// group is slow on a large tile, so a large map has more there.
Size tile_for(const Bounding& bounding, Size pattern, std::size_t top, std::size_t jobs, bool gpu) {
  const std::size_t most = std::max<std::size_t>(gpu ? bounding.size / 4096 : 0, 64);
  const std::size_t for_each = std::clamp<std::size_t>(256 / jobs, 8, most);
  const auto side = static_cast<int>(std::sqrt(bounding.size / for_each));
  Size tile{side, side};
  if (top > 1)
    tile = {std::min(side, pattern.width / PATCH), std::min(side, pattern.height / PATCH)};
  tile = {round_up(std::max(tile.width, 1), 16), std::max(tile.height, 4)};
  while (bounding.size / area(tile) > std::min(for_each * top, most_tiles))
    tile.height < tile.width ? tile.height *= 2 : tile.width *= 2;
  return tile;
}

}  // namespace

Bounding lay_out_bounds(const SampleEncoding& samples, Size part, Size windows) {
  // A product's core may reach beyond the image, and a CPU's vector beyond the last patch.
  PatchSums sums{part.width / PATCH + 2,
                 part.height / PATCH + 2,
                 0,
                 0,
                 samples.channels,
                 samples.channels + (samples.is_float ? 2 : 1),
                 0};
  sums.pitch = round_up(sums.across + 1, 16) + 16;
  sums.size = sums.pitch * (sums.down + 1);
  const uint pitch = round_up(divide_up<int>(windows.width, PATCH), 16);
  return {sums,
          loss_of(samples.method),
          has_means(samples.method),
          static_cast<int>(INT32_MAX / (2 * samples.bound * PHASES * samples.channels)),
          0,
          part.width,
          part.height,
          windows.width,
          windows.height,
          pitch,
          pitch * divide_up<int>(windows.height, PATCH)};
}

Rect BoundPlan::part_of(Rect windows, Size image) const {
  return {windows.x, windows.y, std::min(windows.width + widest.width - 1, image.width - windows.x),
          std::min(windows.height + widest.height - 1, image.height - windows.y)};
}

std::size_t BoundPlan::tiles_in(const Bounding& bounding) const {
  if (tile == Size{}) return 0;
  const auto pitch = static_cast<int>(bounding.pitch);
  return area({divide_up(pitch, tile.width),
               divide_up(static_cast<int>(bounding.size) / pitch, tile.height)});
}

bool is_summed_alone(const SampleEncoding& samples, const Sum& sum) {
  return sum.is_weighted() || (sum.image_term == TERM_PRESENT && samples.has_holes);
}

int planes_per_job(const Problem& problem) {
  // A batch of several sizes needs the digits of its largest.
  JobRun all = problem.runs->front();
  for (const JobRun& run : *problem.runs) extend(all, run);
  all.shape.masked = true;
  all.shape.weighted = false;
  const int plain = plane_count(list_sums(problem.samples, all.shape, Engine::direct), 1);
  all.shape.weighted = problem.runs->back().shape.weighted;
  return std::max(plain, plane_count(list_sums(problem.samples, all.shape, Engine::direct), 1));
}

std::optional<BoundPlan> plan_bounds(const Problem& problem, const FindOptions& options,
                                     const Plan& exhaustive, const DeviceInfo& device,
                                     const Settings& settings) {
  const SampleEncoding& samples = problem.samples;
  const JobRuns& runs = *problem.runs;
  const std::size_t jobs = runs.back().first + runs.back().count;
  const bool has_seeds = options.top != 0 && options.top <= most_seeded_hits;
  if (problem.engine != Engine::automatic || samples.partial || samples.tiered ||
      (!has_seeds && !options.threshold) || jobs > most_in_an_axis) {
    return {};
  }
  const Costs costs(device, settings.gpu_shapes != 0);
  const Rates& rates = settings.gpu_shapes != 0 ? gpu_rates : cpu_rates;
  const double available = settings.bound_cost_percent == 0
                               ? HUGE_VAL
                               : exhaustive.nanoseconds * 100 / settings.bound_cost_percent;
  const double share = problem.prepared ? prepared_share : borrowed_share;
  if (rates.launches * costs.launch() > share * available) return {};

  BoundPlan plan;
  const Frame frame(problem, runs);
  plan.map = frame.map;
  plan.widest = frame.widest;
  std::size_t table_bytes = 0, template_samples = 0;
  for (const JobRun& run : runs) {
    const Size core = core_size(samples, run.shape.size);
    if (core == Size{}) continue;
    plan.finest_level = std::max(plan.finest_level, finest_level(core));
    for (int level = 0; level <= finest_level(core); ++level)
      table_bytes += (ROW_BLOCKS + block_count(level, core)) * PHASES * sizeof(float) * run.count;
    template_samples += area(run.shape.size) * samples.channels * run.count;
  }
  const std::size_t largest = std::min<std::uint64_t>(device.max_allocation, largest_table);
  const std::size_t eighth = std::min(problem.budget / 8, largest);
  if (table_bytes == 0 || table_bytes > eighth ||
      !fit_block(plan, problem, jobs, problem.budget / 2, largest)) {
    return {};
  }

  const std::vector<Rect> blocks = list_blocks(plan.map, plan.block, false);
  double pixels = 0;
  for (const Rect block : blocks) {
    const Rect part = plan.part_of(block, problem.image);
    pixels += static_cast<double>(area({part.width, part.height}));
  }
  const double patches = static_cast<double>(area(plan.map)) / PHASES;
  const double passes = blocks.size() > 1 && has_seeds ? 2 : 1;
  const auto count = static_cast<double>(jobs);
  double before_survivors =
      passes *
          (pixels * samples.channels * rates.sample +
           patches * (static_cast<double>(runs.size()) * rates.core + count * rates.patch)) /
          costs.units() +
      static_cast<double>(blocks.size()) * rates.launches * costs.launch();
  if (problem.streams && settings.zero_copy == 0)
    before_survivors +=
        passes * pixels * static_cast<double>(pixel_bytes(samples.format)) * costs.upload();
  if (!problem.prepared)
    before_survivors += static_cast<double>(template_samples) * table_nanoseconds;
  if (before_survivors > share * available) return {};
  // Few jobs leave a GPU idle, so their levels are slow beside its exhaustive search.
  const bool is_thin = settings.gpu_shapes != 0 && jobs <= most_teamed_jobs;
  if (before_survivors > 0.12 * available) plan.loosest_limit = is_thin && !has_seeds ? 0.4 : 0.55;
  // The less there is to gain, the closer a seed must be to a copy.
  plan.loosest_seed =
      std::min(plan.loosest_limit, is_thin ? 0.03 * available / before_survivors : 1);
  // A census costs a CPU little. The limit is that of a score of 0.8.
  if (settings.gpu_shapes == 0) plan.tried_limit = 0.36;

  const Rect first = plan.part_of(blocks[0], problem.image);
  const Bounding bounding = lay_out_bounds(samples, {first.width, first.height}, plan.block);
  plan.is_sparse = settings.gpu_shapes != 0 && options.top == 1 && jobs == 1;
  // Taking a whole number near the mean off the samples adds less than 1 to their mean square.
  plan.is_narrow = settings.gpu_shapes == 0 &&
                   area({plan.widest.width + 2 * PATCH, plan.widest.height + 2 * PATCH}) <=
                       INT32_MAX / (samples.bound * samples.bound + 1) / samples.channels;
  if (plan.is_sparse) plan.first_level = std::min(plan.finest_level, 2);
  if (has_seeds)
    plan.tile = tile_for(bounding, plan.widest, options.top, jobs, settings.gpu_shapes != 0);
  plan.patch_room = std::min<std::size_t>(bounding.size, eighth / (2 * jobs * sizeof(uint)));
  plan.window_room = std::min<std::size_t>(eighth / 4 / sizeof(Window), 1 << 17);
  plan.few_windows = std::min(plan.window_room, 128 + 8 * jobs);
  plan.quick_windows = std::clamp<std::size_t>(
      costs.most_products() / 32 / samples.channels / area(plan.widest), 1, plan.window_room);
  const std::size_t scored_bytes = (planes_per_job(problem) + 1) * sizeof(uint);
  plan.scored_room =
      std::min<std::size_t>(eighth / 4 / scored_bytes, jobs << 12) / scored_step * scored_step;
  if (plan.window_room == 0 || plan.patch_room < plan.tiles_in(bounding) || plan.scored_room == 0 ||
      plan.window_room < jobs * plan.tiles_in(bounding) ||
      jobs * (sizeof(Tally) + sizeof(Census) + WEIGHTED_TOTALS * sizeof(cl_long)) + 8 * kib >
          eighth) {
    return {};
  }

  // Giving up on a job costs some launches too.
  const double of_job = available / count + 4 * costs.launch();
  const double leeway = std::min(std::sqrt(count), 2.0);  // The other jobs may make up for one.
  const auto up_to = [](double wanted, std::size_t room) {
    return static_cast<std::size_t>(std::min(wanted, static_cast<double>(room)));
  };
  plan.is_forced = settings.bound_cost_percent == 0;
  plan.job_nanoseconds = exhaustive.nanoseconds / count;
  if (settings.gpu_shapes != 0)
    plan.fewest_for_census = up_to(census_launches * costs.launch() / of_job, jobs) + 1;
  const double level_share = is_thin ? 0.2 : rates.level_share;
  const auto allow = [&](std::size_t& most, double wanted, std::size_t room) {
    most = std::max(most, up_to(wanted, room));
  };
  for (const JobRun& run : runs) {
    Prices& prices = plan.of_runs.emplace_back();
    for (int level = 1; level < BOUND_LEVELS; ++level) {
      const std::size_t of_patch = block_count(level, core_size(samples, run.shape.size)) + 32;
      const double each =
          static_cast<double>(of_patch) * rates.block * (is_thin ? 2 : 1) / costs.units();
      prices.patch.at(level) = each / plan.job_nanoseconds;
      const double patches_in_time = leeway * of_job / each;
      allow(plan.at_once.patches.at(level), level_share * patches_in_time + 16, plan.patch_room);
      allow(plan.most.patches.at(level), patches_in_time + 16, plan.patch_room);
    }
    const double window = window_time(samples, run.shape, rates) / costs.units();
    prices.window = (window + window_nanoseconds) / plan.job_nanoseconds;
    prices.most_windows = up_to(of_job / (window + window_nanoseconds), plan.window_room);
    const double windows = leeway * leeway * static_cast<double>(prices.most_windows);
    // The seeds' bar can be low, so more windows may be listed than will be scored.
    const double listed = options.top == 1 ? 0.01 * of_job / window_nanoseconds : 0;
    const bool takes_all = settings.gpu_shapes != 0 || plan.is_forced;
    allow(plan.at_once.windows,
          std::max(takes_all ? windows : 0.4 * of_job / (window + window_nanoseconds), listed),
          plan.window_room);
    allow(plan.most.windows, std::max(windows, listed), plan.window_room);
    plan.window_cost = std::max(plan.window_cost, window / costs.launch());
  }
  return plan;
}

}  // namespace clpix::detail
