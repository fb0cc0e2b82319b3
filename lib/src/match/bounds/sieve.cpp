#include "match/bounds/sieve.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "match/programs.hpp"
#include "runtime/basics.hpp"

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
      tallies_(chain.scratch(sizeof(Tally) * (jobs_ + 1) + sizeof(Window) * plan.window_room)),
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

  const std::size_t turns = divide_up<std::size_t>(jobs_, gpu ? 32 : 128);
  chain_.run(chain_.kernel(bounds_recipe, "bound_coarsely"),
             {gpu ? bounding_.size : bounding_.size / bounding_.pitch, turns}, bounding_,
             tables_.rows, tables_.row_count, sums_, static_cast<cl_int>(jobs_),
             static_cast<cl_int>(divide_up(jobs_, turns)), losses_);
}

// On a GPU a team shares a patch, unless the level is small and many patches may come.
void Sieve::refine(Refining refining, cl_mem patches, cl_mem kept, cl_mem seeds) {
  std::size_t items = divide_up<std::size_t>(refining.most_taken, 16);
  refining.team = 1;
  if (chain_.settings().gpu_shapes != 0) {
    const bool is_crowded = refining.level == 1 && refining.keep != KEEP_SEEDS && jobs_ > 4;
    if (!is_crowded) refining.team = 1 << log_blocks(refining.level, plan_.widest.height / PATCH);
    items = std::size_t{refining.most_taken} * refining.team;
  }
  refining.room = static_cast<uint>(plan_.patch_room);
  refining.window_room = static_cast<uint>(plan_.window_room);
  chain_.run(chain_.kernel(bounds_recipe, "bound_finely"), {items, jobs_}, bounding_, tables_.rows,
             tables_.row_count, sums_, refining, patches, kept, tallies_, seeds);
}

// A faulty device may return anything.
bool Sieve::is_in_block(const Window& window) const {
  if (window.job < 0 || static_cast<std::size_t>(window.job) >= jobs_) return false;
  const BoundJob& job = tables_.jobs[window.job].job;
  return window.x >= 0 && window.x < std::min(bounding_.width - job.width + 1, bounding_.columns) &&
         window.y >= 0 && window.y < std::min(bounding_.height - job.height + 1, bounding_.rows) &&
         !std::isnan(window.value);
}

std::vector<Window> Sieve::seeds() {
  const std::size_t tiles = plan_.tiles_in(bounding_);
  Kernel& pick = chain_.kernel(bounds_recipe, "pick_seeds");
  chain_.run(pick, {pick.group_size * tiles, jobs_}, bounding_, losses_,
             cl_int2{{plan_.tile.width, plan_.tile.height}}, static_cast<cl_uint>(plan_.patch_room),
             patches_[0]);
  const PinnedBlock* visible = chain_.host_visible(tiles * jobs_ * sizeof(Window));
  cl_mem out = visible != nullptr ? visible->buffer() : tallies_;
  Refining refining{};
  refining.level = std::min(plan_.finest_level, 2);
  refining.keep = KEEP_SEEDS;
  refining.most_taken = static_cast<uint>(tiles);
  refine(refining, patches_[0], nullptr, out);
  std::vector<Window> seeds = chain_.fetch<Window>(out, tiles * jobs_);
  const auto is_none = [&](const Window& seed) { return !is_in_block(seed); };
  seeds.erase(std::remove_if(seeds.begin(), seeds.end(), is_none), seeds.end());
  return seeds;
}

std::vector<Window> Sieve::survivors(Limits& most_losses) {
  std::vector<Tally> tallies(jobs_ + 1);
  for (std::size_t i = 0; i < jobs_; ++i) tallies[i].most_loss = most_losses[i].value_or(-INFINITY);
  chain_.send(tallies, tallies_);

  std::vector<uint> most_kept;  // By each step.
  for (int level = 1; level <= plan_.finest_level; ++level)
    most_kept.push_back(static_cast<uint>(plan_.most.patches.at(level)));
  most_kept.push_back(static_cast<uint>(plan_.most.windows));
  Kernel& list = chain_.kernel(bounds_recipe, "list_patches");
  chain_.run(list, {list.group_size * divide_up<uint>(bounding_.size, LISTED_PATCHES), jobs_},
             bounding_, losses_, tallies_, most_kept[0], static_cast<cl_uint>(plan_.patch_room),
             patches_[0]);
  for (int level = 1; level <= plan_.finest_level; ++level) {
    const Keep keep = level < plan_.finest_level ? KEEP_PATCHES : KEEP_WINDOWS;
    refine({level, level, 0, keep, most_kept[level - 1], most_kept[level], 0, 0},
           patches_.at((level - 1) % 2), patches_.at(level % 2), nullptr);
  }

  // The windows follow the tallies, and the first read takes as many as there usually are.
  const std::size_t head = tallies.size() * sizeof(Tally);
  const std::size_t usual = std::min(plan_.window_room, 256 + 32 * jobs_);
  std::vector<char> bytes = chain_.fetch<char>(tallies_, head + usual * sizeof(Window));
  std::memcpy(tallies.data(), bytes.data(), head);
  const std::size_t count = tallies.back().counts[0];
  if (getenv("BDEBUG")) for (std::size_t i = 0; i < std::min<size_t>(jobs_,12); ++i) { fprintf(stderr,"job %zu loss %.3g/%.3g:",i,tallies[i].most_loss,tables_.jobs[i].energies.centred); for (size_t k=0;k<most_kept.size();++k) fprintf(stderr," %u/%u",tallies[i].counts[k],most_kept[k]); fprintf(stderr,"\n");} //DEBUG
  bool has_lost_any = false;
  for (std::size_t i = 0; i < jobs_; ++i) {
    const bool fits = std::equal(most_kept.begin(), most_kept.end(), std::begin(tallies[i].counts),
                                 std::greater_equal<>());
    // If the list has overflowed, those that took more than their part of it go.
    const bool crowds = count > plan_.window_room &&
                        tallies[i].counts[plan_.finest_level] > plan_.window_room / jobs_;
    if ((!fits || crowds) && std::exchange(most_losses[i], std::nullopt)) has_lost_any = true;
  }
  if (count > plan_.window_room) {
    if (has_lost_any) return survivors(most_losses);
    most_losses.assign(jobs_, std::nullopt);
    return {};
  }
  if (count == 0) return {};
  if (count > usual) bytes = chain_.fetch<char>(tallies_, head + count * sizeof(Window));
  std::vector<Window> windows(count);
  std::memcpy(windows.data(), bytes.data() + head, count * sizeof(Window));
  const auto is_lost = [&](const Window& window) {
    return !is_in_block(window) || !most_losses[window.job];
  };
  windows.erase(std::remove_if(windows.begin(), windows.end(), is_lost), windows.end());
  return windows;
}

}  // namespace clpix::detail
