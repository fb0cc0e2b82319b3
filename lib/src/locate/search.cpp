#include "locate/search.hpp"

#include "locate/scores.hpp"
#include "locate/trials.hpp"
#include "match/plan/costs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// The score by which a peak may fall short of its neighbours in angle and scale.
constexpr float peak_tolerance = 0.02F;
/// The peaks that one transfer brings with their number.
constexpr std::size_t usual_peaks = 16383;

/// Some of an octave's trials.
struct TrialRange {
  int first_angle, angles, first_scale, scales;

  std::size_t count() const { return area({angles, scales}); }
};

class Searcher {
 public:
  Searcher(Chain& chain, const SearchContext& context)
      : chain_(chain),
        context_(context),
        trials_(plan_trials(context.octave, context.angles, context.set.options)),
        plan_(context.octave.search),
        level_(context.searched),
        taps_each_(area({plan_.points.count, plan_.is_by_edges() ? 1 : level_.shape.channels})) {
    plan_.misfit += trials_.misfit;
  }

  /// The angles, and the scales.
  Size trial_counts() const {
    return {static_cast<int>(trials_.angles.size()), static_cast<int>(trials_.scales.size())};
  }

  std::size_t most_trials() const {
    return std::clamp<std::size_t>(context_.budget / 4 / (taps_each_ * sizeof(cl_float4)), 1, 4096);
  }

  /// The scores and the list of their peaks take three bytes each.
  std::size_t most_scores() const {
    const std::size_t products = Costs(chain_.runtime().device, true).most_products();
    return std::min({context_.budget / 8, products * 4 / taps_each_, 32 * mib});
  }

  /// The positions of `area` at which a part can have any cover.
  Rect positions_in(Rect area) const {
    const int reach = search_reach(context_.part, context_.octave);
    const auto along = [&](int start, int length, int whole) {
      const int first = static_cast<int>(std::floor(std::ldexp(start, -plan_.image_level)));
      const int last = static_cast<int>(std::ceil(std::ldexp(start + length, -plan_.image_level)));
      return std::pair(std::max(first, -reach), std::min(last + 1, whole + reach));
    };
    const auto [left, right] = along(area.x, area.width, level_.shape.width);
    const auto [top, bottom] = along(area.y, area.height, level_.shape.height);
    return {left, top, right - left, bottom - top};
  }

  std::vector<PoseCandidate> run(TrialRange range, Rect positions) const {
    std::vector<Trial> trials = list_trials(range, positions);
    const Rect used = crop(trials, positions);
    if (used.width <= 0 || used.height <= 0) return {};
    const SearchBlock block{used.x,
                            used.y,
                            used.width,
                            used.height,
                            round_up<int>(used.width, LEVEL_MARGIN),
                            range.angles,
                            range.scales,
                            static_cast<int>(plan_.polarity)};
    const std::size_t held = chain_.scratch_count();
    const std::vector<uint> peaks = find_peaks(block, std::move(trials));
    chain_.return_scratch(held);

    std::vector<PoseCandidate> candidates(peaks.size());
    for (std::size_t i = 0; i < peaks.size(); ++i) {
      const int index = static_cast<int>(peaks[i]), row = index / block.pitch;
      const int trial = row / block.height;
      candidates[i] = {std::ldexp(block.x + index % block.pitch, plan_.image_level),
                       std::ldexp(block.y + row % block.height, plan_.image_level),
                       trials_.angles[range.first_angle + trial % range.angles],
                       trials_.scales[range.first_scale + trial / range.angles]};
    }
    return candidates;
  }

 private:
  /// The least and greatest corner of a posed outline's bounds, each moved inwards by `doubt`.
  std::pair<Position, Position> bounds_of(const Outline& outline, double angle, double scale,
                                          double doubt) const {
    Position low{HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL};
    for (const Position point : posed(outline, {}, angle, std::ldexp(scale, -plan_.image_level))) {
      low = {std::min(low.x, point.x + doubt), std::min(low.y, point.y + doubt)};
      high = {std::max(high.x, point.x - doubt), std::max(high.y, point.y - doubt)};
    }
    return {low, high};
  }

  /// How far a trial must stay from the image's first and last pixels. A part that may overhang
  /// must touch the image. Otherwise the template, or at least its core, must lie inside, as far as
  /// a coarse pose can tell. Positions at the edge are slow to score, and the core is already drawn
  /// tightly, so it gets less benefit of the doubt.
  std::pair<Position, Position> clearance(double angle, double scale) const {
    const Part& part = context_.part;
    if (context_.set.overhangs()) {
      const auto [low, high] = bounds_of(part.core.outline, angle, scale, 0);
      return {high, low};
    }
    const auto [low, high] = bounds_of(part.outline, angle, scale, 2.5);
    const auto [core_low, core_high] = bounds_of(part.core.outline, angle, scale, 1.5);
    return {{std::max(low.x, core_low.x), std::max(low.y, core_low.y)},
            {std::min(high.x, core_high.x), std::min(high.y, core_high.y)}};
  }

  /// Their positions are the level's.
  std::vector<Trial> list_trials(TrialRange range, Rect positions) const {
    const auto first = [](double edge, int least) {
      return std::max(static_cast<int>(std::ceil(-edge)), least);
    };
    const auto last = [](double edge, int whole, int end) {
      return std::min(static_cast<int>(std::floor(whole - 1 - edge)), end - 1);
    };
    std::vector<Trial> trials;
    for (int s = 0; s < range.scales; ++s) {
      for (int a = 0; a < range.angles; ++a) {
        const double angle = trials_.angles[range.first_angle + a];
        const double scale = trials_.scales[range.first_scale + s];
        const auto [low, high] = clearance(angle, scale);
        trials.push_back({static_cast<float>(scale * plan_.ratio() * std::cos(angle)),
                          static_cast<float>(scale * plan_.ratio() * std::sin(angle)),
                          first(low.x, positions.x), first(low.y, positions.y),
                          last(high.x, level_.shape.width, positions.x + positions.width),
                          last(high.y, level_.shape.height, positions.y + positions.height)});
      }
    }
    return trials;
  }

  /// The bounds of the trials' positions, from whose corner those then count.
  static Rect crop(std::vector<Trial>& trials, Rect positions) {
    Point first{positions.x + positions.width, positions.y + positions.height};
    Point end{positions.x, positions.y};
    for (const Trial& trial : trials) {
      if (trial.left > trial.right || trial.top > trial.bottom) continue;
      first = {std::min(first.x, trial.left), std::min(first.y, trial.top)};
      end = {std::max(end.x, trial.right + 1), std::max(end.y, trial.bottom + 1)};
    }
    for (Trial& trial : trials) {
      const bool is_empty = trial.left > trial.right || trial.top > trial.bottom;
      trial.left -= first.x;
      trial.top -= first.y;
      trial.right = is_empty ? -1 : trial.right - first.x;
      trial.bottom -= first.y;
    }
    return {first.x, first.y, end.x - first.x, end.y - first.y};
  }

  void make_taps(cl_mem trials, std::size_t count, int polarity, cl_mem taps) const {
    const int points = plan_.points.count;
    const Grid grid{items_for(chain_, points, 1), count, taps_each_ / points};
    if (plan_.is_by_edges()) {
      return chain_.run(chain_.kernel(edge_search_recipe, "make_taps"), grid, plan_.points.buffer,
                        points, trials, level_.shape, polarity, taps);
    }
    const Position centre = context_.part.centre(plan_.template_level);
    chain_.run(chain_.kernel(search_recipe, "make_taps"), grid,
               context_.part.levels[plan_.template_level].arguments(),
               cl_float2{{static_cast<float>(centre.x), static_cast<float>(centre.y)}},
               as_float4(plan_.content.means), plan_.points.buffer, points, trials,
               level_.shape.pitch, taps);
  }

  /// Their indices among the block's scores, in order.
  std::vector<uint> find_peaks(const SearchBlock& block, std::vector<Trial> trials) const {
    const std::size_t count = trials.size();
    const std::size_t most = count * area({block.pitch / 2, divide_up(block.height, 2)});
    cl_mem table = chain_.send(std::move(trials));
    cl_mem taps = chain_.scratch(count * taps_each_ * sizeof(cl_float4));
    cl_mem scores = chain_.scratch(count * area({block.pitch, block.height}) * sizeof(cl_ushort));
    cl_mem list = chain_.scratch((1 + most) * sizeof(uint));
    chain_.clear(list, sizeof(uint));

    make_taps(table, count, block.polarity, taps);
    const int rows = chain_.settings().gpu_shapes != 0 ? GPU_SEARCH_ROWS : CPU_SEARCH_ROWS;
    chain_.run(chain_.kernel(plan_.is_by_edges() ? edge_search_recipe : search_recipe, "search"),
               {items_for(chain_, block.pitch, divide_up(block.height, rows)), count},
               level_.arguments(), block, table, taps, plan_.points.count,
               static_cast<float>(least_on_level(context_.set, plan_, context_.threshold)),
               static_cast<float>(context_.part.least_rough_cover()), scores);
    chain_.run(chain_.kernel(search_recipe, "list_peaks"),
               {items_for(chain_, block.pitch, block.height), count}, block, scores, peak_tolerance,
               list);

    std::vector<uint> peaks = chain_.fetch<uint>(list, 1 + std::min(most, usual_peaks));
    const std::size_t found = std::min<std::size_t>(peaks[0], most);
    if (found > usual_peaks) peaks = chain_.fetch<uint>(list, 1 + found);
    peaks.erase(peaks.begin());
    peaks.resize(found);
    std::sort(peaks.begin(), peaks.end());
    return peaks;
  }

  Chain& chain_;
  const SearchContext& context_;
  Trials trials_;
  LevelPlan plan_;
  const Level& level_;
  std::size_t taps_each_;
};

}  // namespace

int search_reach(const Part& part, const OctavePlan& octave) {
  return 2 + static_cast<int>(
                 std::ldexp(part.radius() * octave.scales.high, -octave.search.image_level));
}

// Blocks do not overlap. A position at a block's edge meets fewer rivals, which can only add peaks.
void search(Chain& chain, const SearchContext& context, Rect area,
            const std::function<void(std::vector<PoseCandidate>, double)>& take) {
  const Searcher searcher(chain, context);
  const Rect all = searcher.positions_in(area);
  if (all.width <= 0 || all.height <= 0) return take({}, 1);
  const Size trials = searcher.trial_counts();
  const int most = static_cast<int>(searcher.most_trials());
  const int angles = std::min(trials.width, most), scales = std::min(trials.height, most / angles);
  const int positions = static_cast<int>(searcher.most_scores()) / (angles * scales);
  const int width =
      std::min(round_up<int>(all.width, LEVEL_MARGIN),
               std::max(positions / std::min(all.height, 32) / LEVEL_MARGIN, 1) * LEVEL_MARGIN);
  const int height = std::max(positions / width, 1);

  std::size_t done = 0;
  const auto work =
      static_cast<double>(detail::area(trials) * detail::area({all.width, all.height}));
  for (int s = 0; s < trials.height; s += scales) {
    for (int a = 0; a < trials.width; a += angles) {
      const TrialRange range{a, std::min(angles, trials.width - a), s,
                             std::min(scales, trials.height - s)};
      for (int y = 0; y < all.height; y += height) {
        for (int x = 0; x < all.width; x += width) {
          const Size size{std::min(width, all.width - x), std::min(height, all.height - y)};
          done += range.count() * detail::area(size);
          take(searcher.run(range, {all.x + x, all.y + y, size.width, size.height}),
               static_cast<double>(done) / work);
        }
      }
    }
  }
}

}  // namespace clpix::detail
