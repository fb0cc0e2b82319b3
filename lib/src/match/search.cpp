// The device lists the best K candidates or a few more, and the host suppresses overlaps among
// them. If too few hits are left, the search runs again with a larger K.
//
// Normally all patches append to one list, which is read once at the end. If it overflows, the
// search runs again "stepwise": it reads the list after each patch, halves any patch that still
// overflows, and raises the bar as it goes.
#include "match/search.hpp"

#include <algorithm>
#include <climits>
#include <limits>

#include "match/hits.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t records_in_first_read = 256;

/// As `Search` in cl/find.cl.
struct Search {
  Size size;
  cl_int left, top, right, bottom;
  Point origin;
  cl_int pattern, lower_is_better, peaks_only;
  cl_uint floor;
  Point tie;
  cl_uint classes, first_class, capacity;
};

std::size_t cell_count(const Chain& chain, Size size) {
  return area({divide_up(size.width, 256),
               divide_up(size.height, chain.settings().gpu_shapes != 0 ? 8 : 32)});
}

/// The best candidates of each contest: of all templates together, or of each alone.
class ShortList {
 public:
  ShortList(Chain& chain, const Problem& problem, const Plan& plan, const FindOptions& options)
      : chain_(chain),
        options_(options),
        method_(problem.samples.method),
        contests_(options.per_template ? problem.patterns.size() : 1),
        class_words_(search_bytes(problem.budget) / 8 / sizeof(cl_uint)),
        capacity_(search_bytes(problem.budget) * 3 / 4 / sizeof(Candidate)),
        cells_(chain.scratch(cell_count(chain, plan.block) * sizeof(cl_uint))),
        classes_(chain.scratch(class_words_ * sizeof(cl_uint))),
        list_(chain.scratch((capacity_ + 1) * sizeof(Candidate))) {}

  /// Fills every contest with its best `wanted`, in order. False if the list overflowed.
  bool collect(Scorer& scorer, std::size_t wanted, bool stepwise, const Progress& progress) {
    wanted_ = wanted;
    for (auto& contest : contests_) contest.clear();
    if (class_count() != 0)
      chain_.clear(classes_, class_count() * contests_.size() * sizeof(cl_uint));
    chain_.clear(list_, sizeof(cl_uint));
    scorer.run([&](const Patch& patch) { return scorer.buffer_for(patch); },
               [&](const Patch& patch, const ImageView& scores) {
                 const Search whole = search_in(patch);
                 if (whole.left >= whole.right || whole.top >= whole.bottom) return;
                 stepwise ? step_through(scores, whole) : enqueue(scores, whole);
               },
               progress);
    if (!stepwise && !take_list()) return false;
    for (auto& contest : contests_) std::sort(contest.begin(), contest.end(), Better{method_});
    return true;
  }

  const std::vector<std::vector<Candidate>>& contests() const { return contests_; }

 private:
  std::size_t contest_of(std::size_t pattern) const { return options_.per_template ? pattern : 0; }

  /// None if there is no room for them; then everything above the floor is listed.
  std::size_t class_count() const {
    return wanted_ <= class_words_ / contests_.size() ? wanted_ : 0;
  }

  /// Blocks overlap by two, and each searches up to the middle of that.
  Search search_in(const Patch& patch) const {
    const Rect r = patch.rect;
    const auto first = [](int start, int map) { return start == 0 ? 0 : map - start <= 2 ? 2 : 1; };
    const auto end = [](int start, int length, int map) {
      return length - (start + length < map ? 1 : 0);
    };
    const std::size_t index = patch.pattern.index;
    return {{r.width, r.height},
            first(r.x, patch.map.width),
            first(r.y, patch.map.height),
            end(r.x, r.width, patch.map.width),
            end(r.y, r.height, patch.map.height),
            {r.x, r.y},
            static_cast<cl_int>(index),
            lower_is_better(method_),
            options_.overlap < 1,
            options_.threshold ? key_of(*options_.threshold, method_) : 1,
            {INT_MAX, INT_MAX},
            static_cast<cl_uint>(class_count()),
            static_cast<cl_uint>(class_count() * contest_of(index)),
            static_cast<cl_uint>(capacity_)};
  }

  void enqueue(const ImageView& scores, const Search& search) {
    Kernel& best = chain_.kernel({match_find}, "find_best");
    const Grid grid{best.group_size *
                    cell_count(chain_, {search.right - search.left, search.bottom - search.top})};
    chain_.run(best, grid, scores, search, cells_, classes_);
    chain_.run(chain_.kernel({match_find}, "find_gather"), grid, scores, search, cells_, classes_,
               list_);
  }

  void step_through(const ImageView& scores, const Search& whole) {
    for (std::vector<Search> pending{whole}; !pending.empty();) {
      Search search = pending.back();
      pending.pop_back();
      raise_floor(search);
      enqueue(scores, search);
      const bool complete = take_list();
      chain_.clear(list_, sizeof(cl_uint));
      if (complete) continue;
      // A candidate that is counted again could fill two classes, and set the bar too high.
      search.classes = 0;
      Search later = search;
      if (search.bottom - search.top > 1) {
        later.top = search.bottom = (search.top + search.bottom) / 2;
      } else {
        later.left = search.right = (search.left + search.right) / 2;
      }
      pending.insert(pending.end(), {later, search});
    }
  }

  void raise_floor(Search& search) const {
    const std::vector<Candidate>& contest = contests_[contest_of(search.pattern)];
    if (contest.size() < wanted_) return;
    const Candidate& worst = contest.back();
    search.floor = key_of(worst.score(), method_);
    search.tie = {worst.x, worst.y};
    if (const auto pattern = static_cast<cl_uint>(search.pattern); pattern != worst.pattern) {
      search.tie = pattern < worst.pattern ? Point{INT_MAX, INT_MAX} : Point{};
    }
  }

  /// Afterwards a full contest has its worst candidate last.
  bool take_list() {
    auto records = chain_.fetch<Candidate>(list_, 1 + std::min(capacity_, records_in_first_read));
    const std::size_t count = records[0].pattern;
    if (count > capacity_) return false;
    if (count >= records.size()) records = chain_.fetch<Candidate>(list_, 1 + count);
    for (std::size_t i = 1; i <= count; ++i) {
      contests_[contest_of(records[i].pattern)].push_back(records[i]);
    }
    for (auto& contest : contests_) {
      if (contest.size() < wanted_) continue;
      const auto worst = contest.begin() + static_cast<std::ptrdiff_t>(wanted_ - 1);
      std::nth_element(contest.begin(), worst, contest.end(), Better{method_});
      contest.resize(wanted_);
    }
    return true;
  }

  Chain& chain_;
  const FindOptions& options_;
  Method method_;
  std::vector<std::vector<Candidate>> contests_;
  std::size_t wanted_ = 0;
  std::size_t class_words_;
  std::size_t capacity_;
  cl_mem cells_, classes_, list_;
};

std::size_t times_up_to_unlimited(std::size_t count, std::size_t factor) {
  return count > unlimited / factor ? unlimited : count * factor;
}

/// Enough candidates that a second pass is rare. It costs more where the image is streamed.
std::size_t first_guess(const FindOptions& options, bool streams) {
  if (options.top == 0) return unlimited;
  if (options.top == 1 || options.overlap >= 1) return options.top;
  return std::max<std::size_t>(times_up_to_unlimited(options.top, streams ? 64 : 8), 64);
}

}  // namespace

std::vector<Match> search(Chain& chain, Scorer& scorer, const TemplateSet& templates,
                          const Problem& problem, const Plan& plan, const FindOptions& options,
                          const Progress& progress) {
  const Method method = problem.samples.method;
  std::vector<Size> sizes(templates.patterns.size());
  for (const Pattern& pattern : templates.patterns) sizes[pattern.index] = pattern.shape.size;
  // Progress never falls, and reaches 1 only when no further pass can follow.
  double reported = 0;
  const Progress rising = [&](double done) {
    if (done < 1 && progress) progress(reported = std::max(reported, done));
  };

  ShortList list(chain, problem, plan, options);
  std::vector<Candidate> hits;
  bool stepwise = problem.streams;
  for (std::size_t wanted = first_guess(options, problem.streams);;) {
    if (!list.collect(scorer, wanted, stepwise, rising)) {
      stepwise = true;
      continue;
    }
    hits.clear();
    bool enough = true;
    for (const std::vector<Candidate>& contest : list.contests()) {
      const std::vector<Candidate> kept = suppress(contest, sizes, options);
      enough = enough && (kept.size() == options.top || contest.size() < wanted);
      hits.insert(hits.end(), kept.begin(), kept.end());
    }
    if (enough) break;
    wanted = times_up_to_unlimited(wanted, 16);
  }
  if (progress) progress(1);

  std::sort(hits.begin(), hits.end(), Better{method});
  std::vector<Match> matches;
  matches.reserve(hits.size());
  for (const Candidate& hit : hits) matches.push_back(to_match(hit, method, options.subpixel));
  return matches;
}

}  // namespace clpix::detail
