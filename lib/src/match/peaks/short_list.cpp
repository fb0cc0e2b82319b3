#include "match/peaks/short_list.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr std::size_t records_in_first_read = 256, fewest_shortened = 128;

Size size_of(const Search& search) {
  return {search.right - search.left, search.bottom - search.top};
}

[[noreturn]] void distrust(const Chain& chain) {
  throw Error(ErrorKind::opencl, chain.runtime().device.name +
                                     " returned a list of candidates that cannot be right; its "
                                     "driver may be at fault");
}

}  // namespace

ShortList::ShortList(Chain& chain, const Problem& problem, const std::vector<Job>& jobs,
                     std::size_t templates, const FindOptions& options)
    : chain_(chain),
      problem_(problem),
      jobs_(jobs),
      templates_(templates),
      options_(options),
      bucket_words_(search_bytes(problem.budget) / 8 / sizeof(uint)),
      capacity_(search_bytes(problem.budget) * 3 / 4 / sizeof(Record)),
      buckets_(chain.scratch(bucket_words_ * sizeof(uint))),
      list_(chain.scratch((capacity_ + 1) * sizeof(Record))) {}

void ShortList::begin(Rankings& rankings, bool stepwise) {
  rankings_ = &rankings;
  stepwise_ = stepwise;
  searched_ = 0;
  // A shortened list serves one ranking.
  const std::size_t wanted = rankings.wanted();
  const bool shortens = !stepwise && wanted >= fewest_shortened && wanted <= capacity_ / 16 &&
                        (!options_.per_template || templates_ == 1);
  shortened_ = shortens ? 2 * wanted + 4 * records_in_first_read : 0;
  if (shortened_ > capacity_ / 4) shortened_ = 0;
}

void ShortList::start_pass(const Pass&, const IoBuffers& io) {
  if (io.cells != 0) cells_ = chain_.scratch(io.cells);
}

/// For each ranking. None if there is no room for them; then everything above the floor is listed.
std::size_t ShortList::bucket_count() const {
  const std::size_t room = bucket_words_ / (options_.per_template ? templates_ : 1);
  return rankings_->wanted() <= room ? rankings_->wanted() : 0;
}

void ShortList::prepare_buffers() {
  const std::size_t buckets = bucket_count() * (options_.per_template ? templates_ : 1);
  if (buckets != 0) chain_.clear(buckets_, buckets * sizeof(uint));
  chain_.clear(list_, sizeof(Place));
}

Search ShortList::search_for(const Step& step) const {
  const Method method = problem_.samples.method;
  const Rect windows = step.windows;
  const Point origin{step.pass->frame.origin.x + windows.x, step.pass->frame.origin.y + windows.y};
  Rect wanted = step.batch.run.wanted;
  if (wanted.width == 0) wanted = {origin.x, origin.y, windows.width, windows.height};
  return {std::max(wanted.x - origin.x, 0),
          std::max(wanted.y - origin.y, 0),
          std::min(wanted.x + wanted.width - origin.x, windows.width),
          std::min(wanted.y + wanted.height - origin.y, windows.height),
          0,
          origin.x,
          origin.y,
          windows.x != 0,
          windows.y != 0,
          lower_is_better(method),
          options_.overlap < 1,
          floor_of(options_, method),
          {INT_MAX, 0, 0},
          static_cast<uint>(bucket_count()),
          options_.per_template,
          static_cast<uint>(capacity_ - shortened_),
          static_cast<uint>(shortened_)};
}

void ShortList::take(const Step& step) {
  const Portion whole{search_for(step), step.batch.run.count};
  if (size_of(whole.search).width <= 0 || size_of(whole.search).height <= 0) return;
  if (searched_ == 0) prepare_buffers();
  searched_ += area(size_of(whole.search)) * step.batch.count();
  stepwise_ ? step_through(step, whole) : enqueue(step, whole);
}

bool ShortList::end() {
  return stepwise_ || searched_ == 0 || read_list(searched_);
}

void ShortList::enqueue(const Step& step, const Portion& portion) {
  const auto run = [&](const char* name, const auto&... more) {
    Kernel& kernel = chain_.kernel(find_recipe, name);
    const Grid grid{kernel.group_size * cell_count(size_of(portion.search), chain_.settings()),
                    static_cast<std::size_t>(portion.jobs)};
    chain_.run(kernel, grid, step.batch.jobs(), step.target.scores, portion.search, cells_,
               buckets_, more...);
  };
  run("find_best");
  run("find_gather", step.target.covers, list_);
}

void ShortList::step_through(const Step& step, const Portion& whole) {
  for (std::vector<Portion> pending{whole}; !pending.empty();) {
    Portion portion = pending.back();
    pending.pop_back();
    raise_floor(step, portion);
    enqueue(step, portion);
    const Size size = size_of(portion.search);
    const bool is_complete = read_list(area(size) * portion.jobs);
    chain_.clear(list_, sizeof(uint));
    if (is_complete) continue;
    // A candidate that is counted again could fill two buckets, and set the bar too high.
    portion.search.buckets = 0;
    Portion later = portion;
    if (portion.jobs > 1) {
      portion.jobs /= 2;
      later.jobs -= portion.jobs;
      later.search.first_job += portion.jobs;
    } else if (size.height > 1) {
      later.search.top = portion.search.bottom -= size.height / 2;
    } else {
      later.search.left = portion.search.right -= size.width / 2;
    }
    pending.insert(pending.end(), {later, portion});
  }
}

void ShortList::raise_floor(const Step& step, Portion& portion) {
  if (options_.per_template && portion.jobs > 1) return;
  const Job& job = jobs_[step.batch.run.first + portion.search.first_job];
  const Match* worst = rankings_->worst_kept(job.index);
  if (worst == nullptr) return;
  portion.search.floor = key_of(worst->score, problem_.samples.method);
  portion.search.tie = {static_cast<int>(worst->template_index), worst->x, worst->y};
}

bool ShortList::read_list(std::size_t most) {
  const std::size_t wanted = rankings_->wanted();
  if (shortened_ != 0) {
    Search search{};
    search.lower_is_better = lower_is_better(problem_.samples.method);
    search.capacity = static_cast<uint>(capacity_ - shortened_);
    search.shortened = static_cast<uint>(shortened_);
    Kernel& kernel = chain_.kernel(find_recipe, "find_shorten");
    chain_.run(kernel, {kernel.group_size * chain_.runtime().device.compute_units}, search,
               static_cast<cl_uint>(wanted), list_);
  }
  auto records = chain_.fetch<Record>(
      list_, 1 + (shortened_ != 0 ? shortened_ : std::min(capacity_, records_in_first_read)));
  const std::size_t count = static_cast<uint>(records[0].place.index);
  if (count > most) distrust(chain_);
  if (count > capacity_ - shortened_) return false;
  const std::size_t best = shortened_ != 0 ? static_cast<uint>(records[0].place.x) : 0;
  const bool suffices = best <= shortened_ && best >= std::min(wanted, count);
  const std::size_t first = suffices ? 1 : 1 + shortened_, end = first + (suffices ? best : count);
  if (end > records.size()) records = chain_.fetch<Record>(list_, end);
  for (std::size_t i = first; i < end; ++i) {
    const Match candidate = to_match(records[i], problem_.samples.method, options_.subpixel);
    if (candidate.template_index >= templates_ || std::isnan(candidate.score)) distrust(chain_);
    rankings_->add(candidate);
  }
  return true;
}

}  // namespace clpix::detail
