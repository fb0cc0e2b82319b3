#include "match/bounds/sieve.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "match/programs.hpp"
#include "runtime/basics.hpp"
#include "runtime/quirks.hpp"

namespace clpix::detail {
namespace {

/// A census counts in this share of the time of a job's exhaustive search.
constexpr double census_unit = 0x1p-24;

Bounding first_bounding(const Problem& problem, const BoundPlan& plan) {
  const Rect part = plan.part_of({0, 0, plan.block.width, plan.block.height}, problem.image);
  return lay_out_bounds(problem.samples, {part.width, part.height}, plan.block);
}

}  // namespace

Sieve::Sieve(Chain& chain, const Problem& problem, const BoundPlan& plan, const BoundTables& tables)
    : chain_(chain),
      problem_(problem),
      plan_(plan),
      tables_(tables),
      jobs_(tables.jobs.size()),
      bounding_(first_bounding(problem, plan)),
      sums_(chain.scratch(sizeof(cl_ulong) * bounding_.sums.size * bounding_.sums.planes)),
      losses_(chain.scratch(sizeof(float) * bounding_.size * jobs_)),
      tallies_(chain.scratch(head_bytes() + sizeof(Window) * plan.window_room)),
      patches_{chain.scratch(sizeof(uint) * plan.patch_room * jobs_),
               chain.scratch(sizeof(uint) * plan.patch_room * jobs_)} {}

void Sieve::load(const TermImage& part, Size windows) {
  bounding_ = lay_out_bounds(problem_.samples, part.pixels.size(), windows);
  bounding_.field = part.unit.field;
  bounding_.sums.is_narrow = plan_.is_narrow ? 1 : 0;
  const PatchSums& sums = bounding_.sums;
  const bool gpu = chain_.settings().gpu_shapes != 0;
  Kernel& rows = chain_.kernel({bound_pixels_recipe, part.element()}, "patch_sums");
  chain_.run(rows, {rows.group_size * (sums.down + 1)}, part.samples(), sums, sums_);
  Kernel& columns = chain_.kernel(bounds_recipe, "sum_columns");
  const int strips = divide_up<int>(sums.across + 1, gpu ? GPU_SCAN_COLUMNS : CPU_SCAN_COLUMNS);
  chain_.run(columns, {columns.group_size * strips, static_cast<std::size_t>(sums.planes)}, sums,
             sums_);
}

void Sieve::bound(bool only_for_census) {
  const bool gpu = chain_.settings().gpu_shapes != 0;
  row_step_ = only_for_census ? 8 : 1;
  const std::size_t turns = divide_up<std::size_t>(jobs_, gpu ? GPU_COARSE_JOBS : 128);
  chain_.run(
      chain_.kernel(bounds_recipe, "bound_coarsely"),
      {gpu ? bounding_.size : divide_up<uint>(bounding_.size / bounding_.pitch, row_step_), turns},
      bounding_, tables_.rows, tables_.row_count, sums_, static_cast<cl_int>(jobs_),
      static_cast<cl_int>(divide_up(jobs_, turns)), row_step_, losses_);
}

void Sieve::refine(Refining refining, cl_mem patches, cl_mem kept, cl_mem tallies, cl_mem census) {
  const bool gpu = chain_.settings().gpu_shapes != 0;
  const Size widest{plan_.widest.width / PATCH + 2, plan_.widest.height / PATCH + 2};
  // On a GPU a team shares a patch, unless the level is small and many patches may come.
  const bool is_crowded =
      refining.level == 1 && refining.keep != KEEP_SEEDS && jobs_ > most_teamed_jobs;
  refining.team = gpu && !is_crowded ? 1 << log_blocks(refining.level, widest.height - 3) : 1;
  refining.split = plan_.is_sparse ? std::clamp<int>(PATCH_GROUP / refining.team, 1, 4) : 1;
  refining.team *= refining.split;
  refining.room = static_cast<uint>(plan_.patch_room);
  refining.window_room = static_cast<uint>(plan_.window_room);

  // Most lists are far from full, so groups take several turns, as far as their loops stay short.
  const std::size_t turns =
      divide_up<std::size_t>(refining.most_taken, gpu ? PATCH_GROUP / refining.team : 16);
  const std::size_t of_turn = block_count(refining.level, widest) / refining.team + 64;
  const std::size_t units = chain_.runtime().device.compute_units;
  const std::size_t groups = std::max(divide_up(units * (jobs_ > 1 ? 32 : 2), jobs_),
                                      gpu ? turns * of_turn / (4 * quirks::longest_loop) : 4);
  Kernel& kernel = chain_.kernel(bounds_recipe, "bound_finely");
  chain_.run(kernel, {std::min(groups, turns) * kernel.group_size, jobs_}, bounding_, tables_.rows,
             tables_.row_count, sums_, refining, patches, kept, tallies, census);
}

std::vector<Window> Sieve::checked(std::vector<Window> windows) const {
  const auto is_none = [&](const Window& window) {
    if (window.job < 0 || static_cast<std::size_t>(window.job) >= jobs_) return true;
    const BoundJob& job = tables_.jobs[window.job].job;
    return window.x < 0 ||
           window.x >= std::min(bounding_.width - job.width + 1, bounding_.columns) ||
           window.y < 0 ||
           window.y >= std::min(bounding_.height - job.height + 1, bounding_.rows) ||
           std::isnan(window.value);
  };
  windows.erase(std::remove_if(windows.begin(), windows.end(), is_none), windows.end());
  return windows;
}

WindowList Sieve::list_of(std::size_t count, std::vector<std::size_t> of_jobs) const {
  return {tallies_, static_cast<cl_uint>(head_bytes() / sizeof(uint)), count, std::move(of_jobs)};
}

std::vector<Window> Sieve::seeds() {
  const std::size_t tiles = plan_.tiles_in(bounding_);
  Kernel& pick = chain_.kernel(bounds_recipe, "pick_seeds");
  chain_.run(pick, {pick.group_size * tiles, jobs_}, bounding_, losses_,
             cl_int2{{plan_.tile.width, plan_.tile.height}}, static_cast<cl_uint>(plan_.patch_room),
             patches_[0]);
  Refining refining{};
  refining.level = std::min(plan_.finest_level, 2);
  refining.keep = KEEP_SEEDS;
  refining.most_taken = static_cast<uint>(tiles);
  const PinnedBlock* visible = visible_list(chain_, head_bytes(), tiles * jobs_);
  cl_mem out = visible != nullptr ? visible->buffer() : tallies_;
  refine(refining, patches_[0], nullptr, out, nullptr);
  fetched_ = chain_.fetch<char>(out, head_bytes() + tiles * jobs_ * sizeof(Window));
  return fetch(list_of(tiles * jobs_, {}));
}

std::vector<Tally> Sieve::run_levels(Limits& most_losses, const Allowance& allowance,
                                     std::vector<Census> censuses) {
  std::vector<Tally> tallies(jobs_ + 1);
  for (std::size_t i = 0; i < jobs_; ++i) tallies[i].most_loss = most_losses[i].value_or(-INFINITY);
  chain_.send(tallies, tallies_);
  const bool is_sample = !censuses.empty() && censuses[0].is_sample != 0;
  cl_mem census =
      censuses.empty() ? nullptr : censuses_ = chain_.send(std::move(censuses), censuses_);

  std::vector<uint> most_kept;  // By each step.
  for (int level = plan_.first_level; level <= plan_.finest_level; ++level)
    most_kept.push_back(static_cast<uint>(allowance.patches.at(level)));
  most_kept.push_back(static_cast<uint>(allowance.windows));
  Kernel& list = chain_.kernel(bounds_recipe, "list_patches");
  // Few patches would leave a GPU idle, so each group then takes fewer.
  const bool gpu = chain_.settings().gpu_shapes != 0;
  const cl_uint run = gpu && bounding_.size * jobs_ < mib ? 512 : 4096;
  chain_.run(list, {list.group_size * divide_up(bounding_.size, run), jobs_}, bounding_, losses_,
             tallies_, most_kept[0], static_cast<cl_uint>(plan_.patch_room), run, patches_[0],
             census);
  const int last = plan_.steps();
  for (int step = 1; step <= last; ++step) {
    refine({plan_.first_level + step - 1, step, 0, 0, step < last ? KEEP_PATCHES : KEEP_WINDOWS,
            most_kept[step - 1], most_kept[step], 0, 0},
           patches_.at((step - 1) % 2), patches_.at(step % 2), tallies_,
           is_sample ? census : nullptr);
  }

  fetched_ = chain_.fetch<char>(tallies_, head_bytes() + plan_.few_windows * sizeof(Window));
  std::memcpy(tallies.data(), fetched_.data(), head_bytes());
  for (std::size_t i = 0; i < jobs_; ++i) {
    if (!std::equal(most_kept.begin(), most_kept.end(), std::begin(tallies[i].counts),
                    std::greater_equal<>())) {
      most_losses[i].reset();
    }
  }
  return tallies;
}

WindowList Sieve::survivors(Limits& most_losses, const Allowance& allowance,
                            const std::vector<bool>& skip, const std::vector<bool>& skipped) {
  std::vector<Census> censuses;
  for (const bool skips : skip) {
    Census& census = censuses.emplace_back(empty_census());
    if (skips) std::copy(skipped.begin(), skipped.end(), std::begin(census.tiles));
  }
  const Limits before = most_losses;
  const std::vector<Tally> tallies = run_levels(most_losses, allowance, std::move(censuses));
  const std::size_t count = tallies.back().counts[0];
  std::vector<std::size_t> of_jobs(jobs_);
  for (std::size_t i = 0; i < jobs_; ++i) {
    const std::size_t own = tallies[i].counts[plan_.steps()];
    // If the list has overflowed, those that took more than their part of it go.
    if (count > plan_.window_room && own > plan_.window_room / jobs_) most_losses[i].reset();
    of_jobs[i] = most_losses[i] ? own : 0;
  }
  const auto is_lost = [](std::optional<float> limit) { return !limit; };
  if (std::all_of(most_losses.begin(), most_losses.end(), is_lost)) return list_of(0, of_jobs);
  if (count <= plan_.window_room) return list_of(count, std::move(of_jobs));
  if (!std::equal(before.begin(), before.end(), most_losses.begin(),
                  [&](auto a, auto b) { return is_lost(a) == is_lost(b); })) {
    return survivors(most_losses, allowance, skip, skipped);
  }
  most_losses.assign(jobs_, std::nullopt);
  return list_of(0, std::vector<std::size_t>(jobs_));
}

Census Sieve::empty_census() const {
  const Size patches{static_cast<int>(bounding_.pitch),
                     static_cast<int>(bounding_.size / bounding_.pitch)};
  Census census{};
  for (census.log_side = 5;; ++census.log_side) {
    census.across = divide_up(patches.width, 1 << census.log_side);
    if (census.across * divide_up(patches.height, 1 << census.log_side) <= CENSUS_TILES)
      return census;
  }
}

std::vector<Rect> Sieve::tiles(Rect block) const {
  const int side = PATCH << empty_census().log_side;
  std::vector<Rect> tiles = list_blocks({block.width, block.height}, {side, side}, false);
  for (Rect& tile : tiles) tile = {block.x + tile.x, block.y + tile.y, tile.width, tile.height};
  return tiles;
}

std::vector<std::vector<double>> Sieve::census(Limits& most_losses) {
  // No one patch of the sample may stand for much of the time.
  const auto in_units = [](double price, double most) {
    return static_cast<uint>(std::min(price * CENSUS_STEP, most) / census_unit) + 1;
  };
  const std::vector<Rect> all = tiles({0, 0, bounding_.columns, bounding_.rows});
  const double of_tile = static_cast<double>(area({all[0].width, all[0].height})) /
                         static_cast<double>(area(plan_.map));
  std::vector<Census> censuses(jobs_, empty_census());
  for (std::size_t i = 0; i < jobs_; ++i) {
    const Prices& prices = plan_.prices_of(problem_, static_cast<int>(i));
    Census& census = censuses[i];
    census.is_sample = 1;
    census.row_step = row_step_;
    census.most = static_cast<uint>(8 * of_tile / census_unit);
    for (int step = 0; step < plan_.steps(); ++step)
      census.costs[step] = in_units(prices.patch.at(plan_.first_level + step), 0.1);
    census.costs[plan_.steps()] = in_units(prices.window, 0.1 / PHASES);
  }
  Allowance allowance = plan_.most;
  for (std::size_t& patches : allowance.patches)
    patches = std::min(patches / CENSUS_STEP + 16, plan_.patch_room);
  run_levels(most_losses, allowance, std::move(censuses));

  std::vector<std::vector<double>> costs;
  for (const Census& census : chain_.fetch<Census>(censuses_, jobs_)) {
    for (double& cost : costs.emplace_back(&census.tiles[0], &census.tiles[0] + all.size()))
      cost *= census_unit;
  }
  return costs;
}

std::vector<Window> Sieve::fetch(const WindowList& list) {
  if (list.count == 0) return {};
  const std::size_t bytes = list.count * sizeof(Window);
  if (fetched_.size() < head_bytes() + bytes)
    fetched_ = chain_.fetch<char>(tallies_, head_bytes() + bytes);
  std::vector<Window> windows(list.count);
  std::memcpy(windows.data(), &fetched_[head_bytes()], bytes);
  return checked(std::move(windows));
}

}  // namespace clpix::detail
