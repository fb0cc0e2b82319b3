#include "match/bounds/window_scorer.hpp"

#include <algorithm>
#include <climits>
#include <cstring>

#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr int plane_rows = 8;

int job_count(const Problem& problem) {
  return problem.runs->back().first + problem.runs->back().count;
}

struct ListPlan : SumEnginePlan {
  ListPlan(const Problem& problem, std::size_t room) {
    engine = Engine::direct;
    planes_bytes = room * planes_per_job(problem) * sizeof(uint);
    totals_room = job_count(problem);
    totals_bytes = totals_room * detail::totals_bytes(problem.runs->back().shape.weighted);
  }
  std::unique_ptr<Scorer> start(const ScorerSetup&) const override { return nullptr; }
};

cl_uint word_of(const Sum& sum) {
  return sum.image_term << LISTED_IMAGE_TERM | sum.template_term << LISTED_TEMPLATE_TERM |
         sum.channel << LISTED_CHANNEL | sum.channels << LISTED_CHANNELS |
         sum.planes.digits << LISTED_DIGITS | sum.planes.first << LISTED_PLANE;
}

}  // namespace

const PinnedBlock* visible_list(Chain& chain, std::size_t head_bytes, std::size_t count) {
  constexpr std::size_t bytes = 16 * kib;  // One size, so that one block serves every search.
  return head_bytes + count * sizeof(Window) <= bytes ? chain.host_visible(bytes) : nullptr;
}

WindowScorer::WindowScorer(Chain& chain, const Problem& problem, const JobList& list,
                           const BoundPlan& plan, const BoundTables& tables)
    : SumScorer({chain, problem, {}}, ListPlan(problem, plan.scored_room)),
      whole_(problem),
      jobs_(list),
      plan_(plan),
      listed_(chain.scratch(plan.quick_windows * sizeof(Window))),
      floors_(chain.scratch(job_count(problem) * sizeof(uint))),
      scores_(chain.scratch(plan.scored_room * sizeof(float))),
      kept_(chain.scratch((plan.window_room + 1) * sizeof(Window))) {
  // The totals of floats depend on the image's unit, and weights have totals of another kind.
  if (!samples_.is_float && !problem.runs->back().shape.weighted)
    use_totals(tables.rows, tables.first_total);
}

std::vector<Window> WindowScorer::score_all(const TermImage& part,
                                            const std::vector<Window>& windows) {
  std::vector<Window> scored;
  for (std::size_t first = 0; first < windows.size(); first += plan_.quick_windows) {
    WindowList list{listed_, 0, std::min(plan_.quick_windows, windows.size() - first), {}};
    list.of_jobs.resize(job_count(whole_));
    std::vector<Window> some(&windows[first], &windows[first] + list.count);
    for (Window& window : some) window.slot = static_cast<int>(list.of_jobs[window.job]++);
    if (const PinnedBlock* visible = visible_list(chain_, 0, list.count)) {
      list.buffer = visible->buffer();
      std::memcpy(visible->data(), some.data(), list.count * sizeof(Window));
    } else {
      chain_.send(some, listed_);
    }
    if (list.of_jobs.size() == 1 && list.count <= plan_.scored_room) {
      // A lone job's scores are in the list's order, which saves the launch that gathers them.
      const PinnedBlock* visible = visible_list(chain_, 0, list.count);
      cl_mem scores = visible != nullptr ? visible->buffer() : scores_;
      enqueue_list(part, list, {scores});
      const std::vector<float> values = chain_.fetch<float>(scores, list.count);
      for (Window& window : some) window.value = values[window.slot];
    } else {
      enqueue_list(part, list, {scores_, list.buffer});
      some = chain_.fetch<Window>(list.buffer, list.count);
    }
    scored.insert(scored.end(), some.begin(), some.end());
  }
  return scored;
}

std::vector<Window> WindowScorer::score_above(const TermImage& part, const WindowList& list,
                                              std::vector<uint> floors) {
  for (std::size_t job = 0; job < floors.size(); ++job) {
    if (list.of_jobs[job] == 0) floors[job] = 0;
  }
  chain_.clear(kept_, sizeof(Window));
  enqueue_list(part, list, {scores_, kept_, chain_.send(std::move(floors), floors_)});
  // The first window's slot counts the others.
  std::vector<Window> kept =
      chain_.fetch<Window>(kept_, 1 + std::min(list.count, plan_.few_windows));
  const std::size_t count = std::min<std::size_t>(static_cast<uint>(kept[0].slot), list.count);
  if (count >= kept.size()) kept = chain_.fetch<Window>(kept_, 1 + count);
  return {&kept[0] + 1, &kept[0] + 1 + count};
}

// A batch is the jobs of one atlas, with masks or without, from one that has windows to another.
void WindowScorer::enqueue_list(const TermImage& part, const WindowList& list, Outputs outputs) {
  list_ = &list;
  outputs_ = outputs;
  const auto most_jobs = static_cast<int>(plan_.scored_room / scored_step);
  std::optional<JobRun> batch;
  for (const JobRun& run : *whole_.runs) {
    for (int job = run.first; job < run.first + run.count; ++job) {
      if (list.of_jobs[job] == 0) continue;
      if (batch && (batch->atlas != run.atlas || batch->shape.masked != run.shape.masked ||
                    job - batch->first >= most_jobs)) {
        enqueue_batch(part, *std::exchange(batch, std::nullopt));
      }
      if (!batch) batch.emplace(run).first = job;
      extend(*batch, run);
      batch->count = job + 1 - batch->first;
    }
  }
  if (batch) enqueue_batch(part, *batch);
}

void WindowScorer::enqueue_batch(const TermImage& part, const JobRun& run) {
  const auto counts = list_->of_jobs.begin() + run.first;
  const std::size_t most = *std::max_element(counts, counts + run.count);
  const std::size_t slots = std::min(round_up(most, scored_step),
                                     plan_.scored_room / run.count / scored_step * scored_step);
  const Size map{static_cast<int>(slots) / plane_rows, plane_rows};
  JobBatch batch = jobs_.batch_of(run);
  batch.params.columns = map.width;
  batch.params.rows = batch.params.map_rows = map.height;
  batch.params.right = batch.params.bottom = INT_MAX / 2;
  for (std::size_t first = 0; first < most; first += slots) {
    listing_ = {list_->first_word, static_cast<uint>(list_->count), run.first,
                run.count,         static_cast<int>(first),         static_cast<int>(slots)};
    score({{0, 0, map.width, map.height}, part, {}, {}}, batch,
          {{outputs_.scores, {map.width, map.height * run.count}, Format::gray32f}});
    if (outputs_.kept == nullptr) continue;
    const bool gpu = chain_.settings().gpu_shapes != 0;
    chain_.run(chain_.kernel(bounds_recipe, "keep_scores"),
               {divide_up<std::size_t>(list_->count, gpu ? 1 : CPU_KEPT_RUN)}, list_->buffer,
               listing_, outputs_.floors, outputs_.scores, cl_int{lower_is_better(samples_.method)},
               outputs_.kept);
  }
}

void WindowScorer::enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) {
  Kernel& kernel = chain_.kernel({bound_pixels_recipe, block.image.element()}, "window_sums");
  const Size size = batch.run.shape.size;
  const std::size_t columns = std::min(kernel.group_size, std::size_t{1} << log2_up(size.width));
  const std::size_t most_pixels = chain_.settings().gpu_shapes == 0 ? 1 << 17
                                  : area(size) < mib                ? 32 * kernel.group_size
                                                                    : 128 * kernel.group_size;
  const std::size_t pieces =
      std::min(divide_up(area(size), most_pixels),
               divide_up<std::size_t>(size.height, kernel.group_size / columns));
  if (pieces > 1)
    chain_.clear(to.buffer, bytes_of(to.planes, plane_count(to.sums, batch.run.count)));

  std::vector<Sum> sums = to.sums;
  const auto is_alone = [&](const Sum& sum) { return is_summed_alone(samples_, sum); };
  std::partition(sums.begin(), sums.end(), is_alone);
  const TermArguments templates = batch.templates.term(0, TERM_VALUE);
  // Only weights make more sums than one launch takes, and those are each summed alone.
  for (std::size_t first = 0; first < sums.size(); first += LISTED_SUMS) {
    cl_uint16 words{};
    cl_int count = 0, alone = 0;
    for (; count < LISTED_SUMS && first + count < sums.size(); ++count) {
      words.s[count] = word_of(sums[first + count]);
      alone += is_alone(sums[first + count]) ? 1 : 0;
    }
    const WindowSumming summing{count, alone, sums[0].planes.per_job, static_cast<int>(pieces),
                                static_cast<int>(columns)};
    chain_.run(kernel,
               {kernel.group_size * pieces * list_->count,
                static_cast<std::size_t>(std::min(alone + 1, count))},
               block.image.term(0, TERM_VALUE), batch.templates.pixels, batch.templates.mask,
               std::get<TermParams>(templates), batch.jobs(), list_->buffer, listing_,
               outputs_.floors, summing, words, to.buffer, to.planes);
  }
}

}  // namespace clpix::detail
