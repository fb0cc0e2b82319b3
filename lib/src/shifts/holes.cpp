#include "shifts/holes.hpp"

#include <cmath>

#include "input/tiles.hpp"
#include "runtime/basics.hpp"
#include "shifts/field.hpp"

namespace clpix::detail {
namespace {

constexpr int cell_side = 16;

/// The holes in a part of an image, cell by cell.
class HoleMap {
 public:
  HoleMap(const TermImage& image, Rect wanted)
      : image_(image), part_(widened(wanted, 0, image.pixels.size())) {
    if (image.mask.buffer() == nullptr && !image.screens) return;
    cells_ = {divide_up(part_.width, cell_side), divide_up(part_.height, cell_side)};
  }

  /// The bytes that enqueue_marks() writes, and add_up() then reads.
  std::size_t marks() const { return area(cells_); }

  void enqueue_marks(Chain& chain, cl_mem buffer, cl_ulong first) const {
    if (marks() == 0) return;
    Kernel& kernel = chain.kernel({shifts_recipe, image_.element()}, "mark_holes");
    chain.run(kernel, {marks() * kernel.group_size}, image_.part(part_).term(0, TERM_VALUE),
              cell_side, cells_.width, buffer, first);
  }

  void add_up(const cl_uchar* mark) {
    if (marks() == 0) return;
    pitch_ = cells_.width + 1;
    totals_.resize(pitch_ * (cells_.height + 1));
    for (std::size_t row = pitch_; row < totals_.size(); row += pitch_) {
      std::uint32_t in_row = 0;
      for (std::size_t at = row + 1; at < row + pitch_; ++at)
        totals_[at] = totals_[at - pitch_] + (in_row += *mark++);
    }
  }

  /// The share of holes in the cells that `rect` meets. It is 1 if `rect` leaves the part.
  double share_in(Rect rect) const {
    const Point corner{rect.x - part_.x, rect.y - part_.y};
    const Point end{corner.x + rect.width, corner.y + rect.height};
    if (corner.x < 0 || corner.y < 0 || end.x > part_.width || end.y > part_.height) return 1;
    if (totals_.empty()) return 0;
    const Point first{corner.x / cell_side, corner.y / cell_side};
    const Point last{divide_up(end.x, cell_side), divide_up(end.y, cell_side)};
    const auto in_row = [&](std::size_t row) {
      return totals_[row * pitch_ + last.x] - totals_[row * pitch_ + first.x];
    };
    const std::size_t cells = area({last.x - first.x, last.y - first.y});
    return (in_row(last.y) - in_row(first.y)) / static_cast<double>(cells * cell_side * cell_side);
  }

 private:
  const TermImage& image_;
  Rect part_;
  Size cells_;
  std::size_t pitch_ = 0;
  std::vector<std::uint32_t> totals_;  // Of the cells above and to the left. Empty: no holes.
};

}  // namespace

NearHoles jobs_near_holes(Chain& chain, const WindowJobs& jobs, Size search, const TermImage& first,
                          const TermImage& second, std::size_t most) {
  const auto window_of = [](const Job& job) { return Rect{job.x, job.y, job.width, job.height}; };
  Rect windows = window_of(jobs.job(0));
  for (const Job& job : jobs.table) windows = bounds_of(windows, window_of(job));
  if (jobs.table.empty()) {
    const Job last = jobs.job(jobs.count() - 1);
    windows = bounds_of(windows, {0, last.y, first.pixels.width(), last.height});
  }
  HoleMap of_first(first, windows), of_second(second, jobs.reach);
  if (const std::size_t bytes = of_first.marks() + of_second.marks(); bytes != 0) {
    const std::size_t held = chain.scratch_count();
    cl_mem buffer = chain.scratch(bytes);
    of_first.enqueue_marks(chain, buffer, 0);
    of_second.enqueue_marks(chain, buffer, of_first.marks());
    const std::vector<cl_uchar> marks = chain.fetch<cl_uchar>(buffer, bytes);
    chain.return_scratch(held);
    of_first.add_up(marks.data());
    of_second.add_up(marks.data() + of_first.marks());
  }
  std::vector<int> numbers;
  double shares = 0;
  for (int i = 0; i < jobs.count() && numbers.size() <= most; ++i) {
    const Job job = jobs.job(i);
    const double share =
        of_first.share_in(window_of(job)) + of_second.share_in(region_of(job, search));
    if (share > 0) numbers.push_back(i);
    shares += share / 2;
  }
  NearHoles near;
  // A power of two lets like pictures share a plan.
  if (!numbers.empty())
    near.share = std::exp2(std::round(std::log2(shares / static_cast<double>(numbers.size()))));
  if (numbers.size() > most) return near;
  near.jobs.emplace().reserve(numbers.size());
  for (const int number : numbers) near.jobs->push_back(jobs.job(number));
  return near;
}

}  // namespace clpix::detail
