#include "match/bounds/window_scorer.hpp"

#include <algorithm>
#include <climits>
#include <cstring>

#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// Beyond those of any method: four channels, with weights and in parts.
constexpr std::size_t most_sums = 64;
constexpr int plane_rows = 8;

struct ListPlan : SumEnginePlan {
  ListPlan(const Problem& problem, std::size_t room) {
    const JobRun& last = problem.runs->back();
    engine = Engine::direct;
    planes_bytes = room * planes_per_job(problem) * sizeof(uint);
    totals_room = last.first + last.count;
    totals_bytes = totals_room * detail::totals_bytes(last.shape.weighted);
  }
  std::unique_ptr<Scorer> start(const ScorerSetup&) const override { return nullptr; }
};

}  // namespace

WindowScorer::WindowScorer(Chain& chain, const Problem& problem, const JobList& list,
                           std::size_t room)
    : SumScorer({chain, problem, {}}, ListPlan(problem, room)),
      whole_(problem),
      list_(list),
      room_(room),
      listed_(chain.scratch(room * sizeof(ListedWindow) + most_sums * sizeof(ListedSum))),
      scores_(chain.scratch(room * sizeof(float))) {}

void WindowScorer::score_windows(const TermImage& part, Point corner,
                                 std::vector<Window>& windows) {
  for (auto first = windows.begin(); first != windows.end();)
    first = score_batch(part, corner, first, windows.end());
}

WindowScorer::Iterator WindowScorer::score_batch(const TermImage& part, Point corner,
                                                 Iterator first, Iterator end) {
  JobRun run = run_of(*whole_.runs, first->job);
  run.first = first->job;
  const std::size_t most_samples =
      Costs(chain_.runtime().device, true).most_products() / 32 / samples_.channels;
  std::size_t slots = scored_step;
  batch_.clear();
  for (auto window = first; window != end; ++window) {
    const JobRun& own = run_of(*whole_.runs, window->job);
    const int job = window->job - run.first;
    const int slot = window != first && window[-1].job == window->job ? batch_.back().slot + 1 : 0;
    const std::size_t needed = std::max(slots, round_up<std::size_t>(slot + 1, scored_step));
    if (own.atlas != run.atlas || own.shape.masked != run.shape.masked ||
        needed * (job + 1) > room_ || batch_.size() * area(run.shape.size) > most_samples) {
      break;
    }
    slots = needed;
    batch_.push_back({job, slot, window->x - corner.x, window->y - corner.y});
  }
  // The totals are made for all jobs between the first and the last.
  const int count = batch_.back().job + 1;
  for (const JobRun* next = &run_of(*whole_.runs, run.first);
       next->first + next->count < run.first + count;) {
    extend(run, *++next);
  }
  run.count = count;

  const Size map{static_cast<int>(slots) / plane_rows, plane_rows};
  JobBatch batch = list_.batch_of(run);
  batch.params.columns = map.width;
  batch.params.rows = batch.params.map_rows = map.height;
  batch.params.right = batch.params.bottom = INT_MAX / 2;
  // Unused slots are scored too, which is too much to send across a bus one by one.
  const PinnedBlock* visible = count == 1 ? chain_.host_visible(slots * sizeof(float)) : nullptr;
  cl_mem out = visible != nullptr ? visible->buffer() : scores_;
  score({{0, 0, map.width, map.height}, part, {}, {}}, batch,
        {{out, {map.width, map.height * count}, Format::gray32f}});
  const std::vector<float> scores = chain_.fetch<float>(out, slots * count);
  for (const ListedWindow& listed : batch_) first++->value = scores[listed.job * slots + listed.slot];
  return first;
}

void WindowScorer::enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) {
  const bool gpu = chain_.settings().gpu_shapes != 0;
  const TemplateShape& shape = batch.run.shape;
  std::vector<char> list(batch_.size() * sizeof(ListedWindow) + to.sums.size() * sizeof(ListedSum));
  std::memcpy(list.data(), batch_.data(), batch_.size() * sizeof(ListedWindow));
  char* next = list.data() + batch_.size() * sizeof(ListedWindow);
  std::vector<Sum> sums = to.sums;
  const auto alone = std::partition(sums.begin(), sums.end(), [&](const Sum& sum) {
                       return is_summed_alone(samples_, sum);
                     }) -
                     sums.begin();
  for (const Sum& sum : sums) {
    const ListedSum listed{sum.image_term, sum.template_term, sum.channel, sum.channels, sum.planes};
    std::memcpy(std::exchange(next, next + sizeof listed), &listed, sizeof listed);
  }
  chain_.send(std::move(list), listed_);

  Kernel& kernel = chain_.kernel({bound_pixels_recipe, block.image.element()}, "window_sums");
  const std::size_t columns =
      std::min(kernel.group_size, std::size_t{1} << log2_up(shape.size.width));
  const std::size_t pieces =
      std::min(divide_up<std::size_t>(area(shape.size), gpu ? 32 * kernel.group_size : 1 << 17),
               divide_up<std::size_t>(shape.size.height, kernel.group_size / columns));
  if (pieces > 1)
    chain_.clear(to.buffer, bytes_of(to.planes, plane_count(to.sums, batch.run.count)));
  const TermArguments templates = batch.templates.term(0, TERM_VALUE);
  chain_.run(kernel, {kernel.group_size * pieces * batch_.size(), static_cast<std::size_t>(alone) + (shape.weighted ? 0 : 1)},
             block.image.term(0, TERM_VALUE), batch.templates.pixels, batch.templates.mask,
             std::get<TermParams>(templates), batch.jobs(), listed_,
             static_cast<cl_int>(batch_.size()), static_cast<cl_int>(alone), static_cast<cl_int>(sums.size()), static_cast<cl_int>(pieces),
             static_cast<cl_int>(columns), to.buffer, to.planes);
}

}  // namespace clpix::detail
