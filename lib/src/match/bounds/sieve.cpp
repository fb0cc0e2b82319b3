#include "match/bounds/sieve.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "match/programs.hpp"
#include "runtime/basics.hpp"
#include "runtime/quirks.hpp"

namespace clpix::detail {
namespace {

Bounding first_bounding(const Problem& problem, const BoundPlan& plan) {
  const Rect part = plan.part_of({0, 0, plan.block.width, plan.block.height}, problem.image);
  return lay_out_bounds(problem.samples, {part.width, part.height}, plan.block);
}

}  // namespace

Sieve::Sieve(Chain& chain, const Problem& problem, const BoundPlan& plan, const BoundTables& tables)
    : chain_(chain),
      samples_(problem.samples),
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
  bounding_ = lay_out_bounds(samples_, part.pixels.size(), windows);
  bounding_.field = part.unit.field;
  const PatchSums& sums = bounding_.sums;
  const bool gpu = chain_.settings().gpu_shapes != 0;
  Kernel& rows = chain_.kernel({bound_pixels_recipe, part.element()}, "patch_sums");
  chain_.run(rows, {rows.group_size * (sums.down + 1)}, part.samples(), sums, sums_);
  Kernel& columns = chain_.kernel(bounds_recipe, "sum_columns");
  const int strips = divide_up<int>(sums.across + 1, gpu ? GPU_SCAN_COLUMNS : CPU_SCAN_COLUMNS);
  chain_.run(columns, {columns.group_size * strips, static_cast<std::size_t>(sums.planes)}, sums,
             sums_);

  const std::size_t turns = divide_up<std::size_t>(jobs_, gpu ? GPU_COARSE_JOBS : 128);
  chain_.run(chain_.kernel(bounds_recipe, "bound_coarsely"),
             {gpu ? bounding_.size : bounding_.size / bounding_.pitch, turns}, bounding_,
             tables_.rows, tables_.row_count, sums_, static_cast<cl_int>(jobs_),
             static_cast<cl_int>(divide_up(jobs_, turns)), losses_);
}

void Sieve::refine(Refining refining, cl_mem patches, cl_mem kept) {
  const bool gpu = chain_.settings().gpu_shapes != 0;
  const Size widest{plan_.widest.width / PATCH + 2, plan_.widest.height / PATCH + 2};
  // On a GPU a team shares a patch, unless the level is small and many patches may come.
  const bool is_crowded = refining.level == 1 && refining.keep != KEEP_SEEDS && jobs_ > 4;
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
             tables_.row_count, sums_, refining, patches, kept, tallies_);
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

WindowList Sieve::seeds() {
  const std::size_t tiles = plan_.tiles_in(bounding_);
  Kernel& pick = chain_.kernel(bounds_recipe, "pick_seeds");
  chain_.run(pick, {pick.group_size * tiles, jobs_}, bounding_, losses_,
             cl_int2{{plan_.tile.width, plan_.tile.height}}, static_cast<cl_uint>(plan_.patch_room),
             patches_[0]);
  Refining refining{};
  refining.level = std::min(plan_.finest_level, 2);
  refining.keep = KEEP_SEEDS;
  refining.most_taken = static_cast<uint>(tiles);
  refine(refining, patches_[0], nullptr);
  fetched_.clear();
  return list_of(tiles * jobs_, std::vector(jobs_, tiles));
}

WindowList Sieve::survivors(Limits& most_losses) {
  std::vector<Tally> tallies(jobs_ + 1);
  for (std::size_t i = 0; i < jobs_; ++i) tallies[i].most_loss = most_losses[i].value_or(-INFINITY);
  chain_.send(tallies, tallies_);

  std::vector<uint> most_kept;  // By each step.
  for (int level = plan_.first_level; level <= plan_.finest_level; ++level)
    most_kept.push_back(static_cast<uint>(plan_.most.patches.at(level)));
  most_kept.push_back(static_cast<uint>(plan_.most.windows));
  Kernel& list = chain_.kernel(bounds_recipe, "list_patches");
  chain_.run(list, {list.group_size * divide_up<uint>(bounding_.size, LISTED_PATCHES), jobs_},
             bounding_, losses_, tallies_, most_kept[0], static_cast<cl_uint>(plan_.patch_room),
             patches_[0]);
  const int last = plan_.finest_level - plan_.first_level + 1;
  for (int step = 1; step <= last; ++step) {
    refine({plan_.first_level + step - 1, step, 0, 0, step < last ? KEEP_PATCHES : KEEP_WINDOWS,
            most_kept[step - 1], most_kept[step], 0, 0},
           patches_.at((step - 1) % 2), patches_.at(step % 2));
  }

  fetched_ = chain_.fetch<char>(tallies_, head_bytes() + plan_.few_windows * sizeof(Window));
  std::memcpy(tallies.data(), fetched_.data(), head_bytes());
  const std::size_t count = tallies.back().counts[0];
  std::vector<std::size_t> of_jobs(jobs_);
  bool has_lost_any = false;
  for (std::size_t i = 0; i < jobs_; ++i) {
    const bool fits = std::equal(most_kept.begin(), most_kept.end(), std::begin(tallies[i].counts),
                                 std::greater_equal<>());
    // If the list has overflowed, those that took more than their part of it go.
    const bool crowds =
        count > plan_.window_room && tallies[i].counts[last] > plan_.window_room / jobs_;
    if ((!fits || crowds) && std::exchange(most_losses[i], std::nullopt)) has_lost_any = true;
    of_jobs[i] = most_losses[i] ? tallies[i].counts[last] : 0;
  }
  if (count <= plan_.window_room) return list_of(count, std::move(of_jobs));
  if (has_lost_any) return survivors(most_losses);
  most_losses.assign(jobs_, std::nullopt);
  return list_of(0, std::vector<std::size_t>(jobs_));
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
