#include "shifts/windows.hpp"

#include <algorithm>
#include <cmath>

#include "match/arguments.hpp"
#include "runtime/basics.hpp"
#include "shifts/interpolator.hpp"

namespace clpix {

using namespace detail;

namespace {

constexpr int widest_search = 1000;
constexpr int furthest_guess = 1 << 24;  // A float holds every whole number up to here.
constexpr std::size_t most_windows = std::size_t{1} << 28;

Size on_both_axes(int across, std::optional<int> down) {
  return {across, down.value_or(across)};
}

void check_search(Size search) {
  for (const int margin : {search.width, search.height}) {
    if (margin >= 1 && margin <= widest_search) continue;
    reject("the search margin must be from 1 to " + std::to_string(widest_search) + ", not " +
           std::to_string(margin));
  }
}

void check_guess(double dx, double dy) {
  if (std::abs(dx) <= furthest_guess && std::abs(dy) <= furthest_guess) return;
  reject("a guess may be at most " + std::to_string(furthest_guess) + " pixels");
}

}  // namespace

WindowJobs detail::listed(std::vector<Job> table, Size search, bool masked) {
  const auto order_of = [](const Job& job) {
    return std::tuple(size_class(size_of(job)), job.width, job.height);
  };
  const auto before = [&](const Job& a, const Job& b) {
    return size_of(a) != size_of(b) && order_of(a) < order_of(b);
  };
  if (!std::is_sorted(table.begin(), table.end(), before))
    std::stable_sort(table.begin(), table.end(), before);
  JobRuns runs;
  int atlas = 0;
  Rect reach = region_of(table[0], search);
  for (std::size_t i = 0; i < table.size(); ++i) {
    const Size size = size_of(table[i]), last = i > 0 ? size_of(table[i - 1]) : size;
    if (size != last && size_class(size) != size_class(last)) ++atlas;
    append_job(runs, table[i], masked, atlas);
    reach = bounds_of(reach, region_of(table[i], search));
  }
  return {std::move(table), {}, std::make_shared<const JobRuns>(std::move(runs)), reach};
}

Size shift_grid(Size image, const ShiftOptions& options) {
  const Size window = on_both_axes(options.window, options.window_y);
  const Size search = on_both_axes(options.search, options.search_y);
  const Size step = on_both_axes(options.step, options.step_y);
  check_search(search);
  const auto along = [&](int Size::*axis, const char* name) {
    if (window.*axis < 1)
      reject("the window's side must be at least 1, not " + std::to_string(window.*axis));
    if (step.*axis < 1) reject("the step must be at least 1, not " + std::to_string(step.*axis));
    const std::int64_t needed = std::int64_t{window.*axis} + 2 * std::int64_t{search.*axis};
    if (needed > image.*axis) {
      reject("a window of " + std::to_string(window.*axis) + " with a search margin of " +
             std::to_string(search.*axis) + " needs " + std::to_string(needed) + " pixels " + name +
             ", and does not fit the image of " + to_string(image));
    }
    return static_cast<int>((image.*axis - needed) / step.*axis + 1);
  };
  return {along(&Size::width, "across"), along(&Size::height, "down")};
}

Windows::Windows(const ViewShape& image, const ShiftOptions& options)
    : options_(options),
      window_(on_both_axes(options.window, options.window_y)),
      search_(on_both_axes(options.search, options.search_y)),
      step_(on_both_axes(options.step, options.step_y)),
      grid_(options.windows.empty() ? shift_grid(image.size(), options) : Size{}),
      count_(options.windows.empty() ? area(grid_) : options.windows.size()) {
  check_search(search_);
  if (count_ > most_windows) {
    reject("there are " + std::to_string(count_) + " windows, and a call takes " +
           std::to_string(most_windows));
  }
  if (std::max(image.width(), image.height()) > INT32_MAX / 4)
    reject("the images are too large for shifts");
  if (options.windows.empty()) check_template_size(image.format(), window_, "window");
  for (std::size_t i = 0; i < options.windows.size(); ++i) {
    const Rect r = options.windows[i];
    if (r.width < 1 || r.height < 1 || r.x < 0 || r.y < 0 || r.x > image.width() - r.width ||
        r.y > image.height() - r.height) {
      reject("window " + std::to_string(i) + ", " + to_string(Size{r.width, r.height}) + " at (" +
             std::to_string(r.x) + ", " + std::to_string(r.y) +
             "), is empty or does not fit the image of " + to_string(image.size()));
    }
    check_template_size(image.format(), {r.width, r.height}, "window");
  }
  if (options.guesses.size() > 1 && options.guesses.size() != count_) {
    reject("there are " + std::to_string(count_) + " windows but " +
           std::to_string(options.guesses.size()) + " guesses");
  }
  for (const Point guess : options.guesses) check_guess(guess.x, guess.y);
  if (options.earlier.empty()) return;
  if (!options.guesses.empty()) reject("give either guesses or an earlier field, not both");
  const Interpolator earlier(options.earlier);
  if (earlier.is_empty()) reject("the earlier field has no shift that is ok or filled");
  expected_.resize(count_);
  for (std::size_t i = 0; i < count_; ++i) {
    expected_[i] = earlier.at(centre_of(window(i)));
    check_guess(expected_[i].dx, expected_[i].dy);
  }
}

Rect Windows::guessed(std::size_t index) const {
  const Rect own = window(index);
  Point guess;
  if (!options_.guesses.empty()) guess = options_.guesses[options_.guesses.size() > 1 ? index : 0];
  if (!expected_.empty()) {
    guess = {static_cast<int>(std::lround(expected_[index].dx)),
             static_cast<int>(std::lround(expected_[index].dy))};
  }
  return {own.x + guess.x, own.y + guess.y, own.width, own.height};
}

Job Windows::job(std::size_t index, Point corner) const {
  const Rect own = window(index), centre = guessed(index);
  Job job = make_job(static_cast<int>(index), {own.x - corner.x, own.y - corner.y},
                     {own.width, own.height});
  job.left = centre.x - search_.width - corner.x;
  job.top = centre.y - search_.height - corner.y;
  return job;
}

WindowJobs Windows::jobs(std::size_t first, std::size_t count, bool masked) const {
  if (!options_.windows.empty() || options_.guesses.size() > 1 || !expected_.empty() ||
      step_.width != step_.height) {
    std::vector<Job> table(count);
    for (std::size_t i = 0; i < count; ++i) table[i] = job(first + i, {});
    return listed(std::move(table), search_, masked);
  }
  WindowJobs jobs;
  jobs.grid.first = job(0, {});
  jobs.grid.across = grid_.width;
  jobs.grid.step = step_.width;
  jobs.grid.start = static_cast<int>(first);
  JobRuns runs;
  append_job(runs, jobs.grid.first, masked, 0);
  runs[0].count = static_cast<int>(count);
  jobs.runs = std::make_shared<const JobRuns>(std::move(runs));
  // From the start of the first one's row to the end of the last one's, unless that is one row.
  const std::size_t across = grid_.width, last = first + count - 1;
  const bool is_one_row = first / across == last / across;
  jobs.reach = bounds_of(
      region_of(job(is_one_row ? first : first / across * across, {}), search_),
      region_of(job(is_one_row ? last : last / across * across + across - 1, {}), search_));
  return jobs;
}

WindowJobs Windows::jobs(const std::vector<std::size_t>& indices, Point corner, bool masked) const {
  std::vector<Job> table(indices.size());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    table[i] = job(indices[i], corner);
    table[i].index = static_cast<int>(i);
  }
  return listed(std::move(table), search_, masked);
}

}  // namespace clpix
