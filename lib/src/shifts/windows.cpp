#include "shifts/windows.hpp"

#include <algorithm>

#include "match/arguments.hpp"
#include "runtime/basics.hpp"

namespace clpix {

using namespace detail;

namespace {

constexpr int widest_search = 1000;
constexpr int furthest_guess = 1 << 24;  // A float holds every whole number up to here.
constexpr std::size_t most_windows = std::size_t{1} << 28;

void check_search(int search) {
  if (search >= 1 && search <= widest_search) return;
  reject("the search margin must be from 1 to " + std::to_string(widest_search) + ", not " +
         std::to_string(search));
}

Size size_of(const Job& job) {
  return {job.width, job.height};
}

WindowJobs listed(std::vector<Job> table, bool masked) {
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
  for (std::size_t i = 0; i < table.size(); ++i) {
    const Size size = size_of(table[i]), last = i > 0 ? size_of(table[i - 1]) : size;
    if (size != last && size_class(size) != size_class(last)) ++atlas;
    append_job(runs, table[i], masked, atlas);
  }
  return {std::move(table), {}, std::make_shared<const JobRuns>(std::move(runs))};
}

}  // namespace

Size shift_grid(Size image, const ShiftOptions& options) {
  check_search(options.search);
  if (options.window < 1)
    reject("the window's side must be at least 1, not " + std::to_string(options.window));
  if (options.step < 1) reject("the step must be at least 1, not " + std::to_string(options.step));
  const std::int64_t needed = std::int64_t{options.window} + 2 * std::int64_t{options.search};
  if (needed > std::min(image.width, image.height)) {
    reject("a window of " + std::to_string(options.window) + " with a search margin of " +
           std::to_string(options.search) + " needs " + std::to_string(needed) +
           " pixels on each side, and does not fit the image of " + to_string(image));
  }
  return {static_cast<int>((image.width - needed) / options.step + 1),
          static_cast<int>((image.height - needed) / options.step + 1)};
}

Windows::Windows(const ViewShape& image, const ShiftOptions& options)
    : options_(options),
      grid_(options.windows.empty() ? shift_grid(image.size(), options) : Size{}),
      count_(options.windows.empty() ? area(grid_) : options.windows.size()) {
  check_search(options.search);
  if (count_ > most_windows) {
    reject("there are " + std::to_string(count_) + " windows, and a call takes " +
           std::to_string(most_windows));
  }
  if (std::max(image.width(), image.height()) > INT32_MAX / 4)
    reject("the images are too large for shifts");
  if (options.windows.empty())
    check_template_size(image.format(), {options.window, options.window}, "window");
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
  if (!options.guesses.empty() && options.guesses.size() != count_) {
    reject("there are " + std::to_string(count_) + " windows but " +
           std::to_string(options.guesses.size()) + " guesses");
  }
  for (const Point guess : options.guesses) {
    if (std::min(guess.x, guess.y) < -furthest_guess ||
        std::max(guess.x, guess.y) > furthest_guess) {
      reject("a guess may be at most " + std::to_string(furthest_guess) + " pixels");
    }
  }
}

Rect Windows::window(std::size_t index) const {
  if (!options_.windows.empty()) return options_.windows[index];
  const auto number = static_cast<int>(index);
  return {options_.search + number % grid_.width * options_.step,
          options_.search + number / grid_.width * options_.step, options_.window, options_.window};
}

Rect Windows::guessed(std::size_t index) const {
  const Rect own = window(index);
  const Point guess = options_.guesses.empty() ? Point{} : options_.guesses[index];
  return {own.x + guess.x, own.y + guess.y, own.width, own.height};
}

Job Windows::job(std::size_t index, Point corner) const {
  const Rect own = window(index), centre = guessed(index);
  Job job = make_job(static_cast<int>(index), {own.x - corner.x, own.y - corner.y},
                     {own.width, own.height});
  job.left = centre.x - options_.search - corner.x;
  job.top = centre.y - options_.search - corner.y;
  return job;
}

WindowJobs Windows::jobs(std::size_t first, std::size_t count, bool masked) const {
  if (!options_.windows.empty() || !options_.guesses.empty()) {
    std::vector<Job> table(count);
    for (std::size_t i = 0; i < count; ++i) table[i] = job(first + i, {});
    return listed(std::move(table), masked);
  }
  WindowJobs jobs;
  jobs.grid.first = job(0, {});
  jobs.grid.across = grid_.width;
  jobs.grid.step = options_.step;
  jobs.grid.start = static_cast<int>(first);
  JobRuns runs;
  append_job(runs, jobs.grid.first, masked, 0);
  runs[0].count = static_cast<int>(count);
  jobs.runs = std::make_shared<const JobRuns>(std::move(runs));
  return jobs;
}

WindowJobs Windows::jobs(const std::vector<std::size_t>& indices, Point corner, bool masked) const {
  std::vector<Job> table(indices.size());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    table[i] = job(indices[i], corner);
    table[i].index = static_cast<int>(i);
  }
  return listed(std::move(table), masked);
}

}  // namespace clpix
