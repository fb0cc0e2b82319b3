#include "locate/scan.hpp"

#include "locate/scores.hpp"
#include "match/plan/costs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// The score by which a peak may fall short of its neighbours in angle and scale.
constexpr float peak_tolerance = 0.02F;
/// Of a search by signs. Fewer would only be found on a pattern that repeats.
constexpr std::size_t positions_per_peak = 16;

const Recipe& search_recipe_of(const LevelPlan& plan) {
  if (plan.measure == Measure::signs) return sign_search_recipe;
  return plan.is_by_edges() ? edge_search_recipe : search_recipe;
}

}  // namespace

int search_reach(const Part& part, const OctavePlan& octave) {
  return 2 + static_cast<int>(
                 std::ldexp(part.radius() * octave.scales.high, -octave.search.image_level));
}

std::size_t most_scanned_products(const Chain& chain) {
  return 4 * Costs(chain.runtime().device, true).most_products();
}

cl_mem empty_list(Chain& chain, std::size_t most) {
  cl_mem list = chain.scratch((1 + most) * sizeof(uint));
  chain.clear(list, sizeof(uint));
  return list;
}

Searcher::Searcher(Chain& chain, const SearchContext& context, std::size_t index)
    : chain_(chain),
      context_(context),
      index_(index),
      search_(context.searches[index]),
      plan_(search_.octave.search),
      confirmation_(search_.octave.confirmation),
      level_(context.features.at(features_of(plan_))) {}

/// For each trial.
std::size_t Searcher::taps(const LevelPlan& plan) const {
  return area({plan.points.count, plan.measure == Measure::gray ? level_.shape.channels : 1});
}
std::size_t Searcher::work() const {
  return taps(plan_) + (confirmation_ ? taps(*confirmation_) / positions_per_peak : 0);
}

void Searcher::for_each_block(Rect centres, const TakeBlock& take) const {
  const Rect all = positions_in(centres);
  if (all.width <= 0 || all.height <= 0) return;
  const Size trials{static_cast<int>(search_.trials.angles.size()),
                    static_cast<int>(search_.trials.scales.size())};
  const int most = static_cast<int>(std::clamp<std::size_t>(
      context_.budget / 4 / (taps(confirmation_.value_or(plan_)) * sizeof(cl_float4)), 1, 4096));
  const int angles = std::min(trials.width, most), scales = std::min(trials.height, most / angles);
  // A score takes up to four bytes, with the lists of peaks.
  const std::size_t most_scores =
      std::min({context_.budget / 8, most_scanned_products(chain_) / work(), 32 * mib});
  const int positions = static_cast<int>(most_scores) / (angles * scales);
  const int width =
      std::min(round_up<int>(all.width, LEVEL_MARGIN),
               std::max(positions / std::min(all.height, 32) / LEVEL_MARGIN, 1) * LEVEL_MARGIN);
  const int height = std::max(positions / width, 1);

  std::size_t done = 0;
  const auto work = static_cast<double>(area(trials) * area({all.width, all.height}));
  for (int s = 0; s < trials.height; s += scales) {
    for (int a = 0; a < trials.width; a += angles) {
      const TrialRange range{a, std::min(angles, trials.width - a), s,
                             std::min(scales, trials.height - s)};
      for (int y = 0; y < all.height; y += height) {
        for (int x = 0; x < all.width; x += width) {
          const Size size{std::min(width, all.width - x), std::min(height, all.height - y)};
          done += area({range.angles, range.scales}) * area(size);
          ScanBlock block = block_of(range, {all.x + x, all.y + y, size.width, size.height});
          if (block.shape.width > 0 && block.shape.height > 0)
            take(std::move(block), static_cast<double>(done) / work);
        }
      }
    }
  }
}

void Searcher::enqueue(const ScanBlock& block, cl_mem list, std::size_t most) const {
  const std::size_t held = chain_.scratch_count(), count = block.trials.size();
  const SearchBlock& shape = block.shape;
  cl_mem trials = chain_.send(block.trials);
  cl_mem scores = chain_.scratch(block.scores() * sizeof(cl_ushort));
  const auto scoring = [&](const LevelPlan& plan) {
    return std::tuple(make_taps(plan, trials, count), plan.points.count,
                      static_cast<float>(least_on_level(context_.set, plan, search_.threshold)),
                      static_cast<float>(search_.part.least_rough_cover()));
  };
  const int rows = chain_.settings().gpu_shapes == 0 ? CPU_SEARCH_ROWS
                   : plan_.measure == Measure::signs ? GPU_SIGN_ROWS
                                                     : GPU_SEARCH_ROWS;
  const auto items = [&](int width, int strip, int height) {
    return Grid{items_for(chain_, round_up<int>(width, strip), height), count};
  };
  chain_.run(chain_.kernel(search_recipe_of(plan_), "search"),
             items(shape.pitch, SEARCHED_STRIP, divide_up(shape.height, rows)), level_.arguments(),
             shape, trials, scoring(plan_), scores);

  const auto list_peaks = [&](float tolerance, const auto& into) {
    chain_.run(chain_.kernel(search_recipe, "list_peaks"),
               items(shape.pitch / LISTED_RUN, LISTED_STRIP, shape.height), shape, scores,
               tolerance, into);
  };
  const auto result =
      std::tuple(static_cast<uint>(block.first_score), static_cast<uint>(most), list);
  if (confirmation_) {
    cl_mem found = empty_list(chain_, block.most_peaks());
    // Most of these peaks are chance, which could hide a part in a neighbouring trial.
    list_peaks(1, std::tuple(0U, static_cast<uint>(block.most_peaks()), found));
    Kernel& kernel = chain_.kernel(search_recipe, "confirm_peaks");
    chain_.run(
        kernel,
        {std::min(block.most_peaks(), kernel.group_size * chain_.runtime().reduction_groups())},
        context_.image[plan_.image_level].arguments(), shape, scoring(*confirmation_), found,
        result);
  } else {
    list_peaks(peak_tolerance, result);
  }
  chain_.return_scratch(held);
}

/// The positions of `area` at which a part can have any cover.
Rect Searcher::positions_in(Rect area) const {
  const int reach = search_reach(search_.part, search_.octave);
  const auto along = [&](int start, int length, int whole) {
    const int first = static_cast<int>(std::floor(std::ldexp(start, -plan_.image_level)));
    const int last = static_cast<int>(std::ceil(std::ldexp(start + length, -plan_.image_level)));
    return std::pair(std::max(first, -reach), std::min(last + 1, whole + reach));
  };
  const auto [left, right] = along(area.x, area.width, level_.shape.width);
  const auto [top, bottom] = along(area.y, area.height, level_.shape.height);
  return {left, top, right - left, bottom - top};
}

ScanBlock Searcher::block_of(TrialRange range, Rect positions) const {
  std::vector<Trial> trials = list_trials(range, positions);
  const Rect used = crop(trials, positions);
  return {index_,
          range,
          {used.x, used.y, used.width, used.height, round_up<int>(used.width, LEVEL_MARGIN),
           range.angles, range.scales, static_cast<int>(plan_.polarity)},
          std::move(trials)};
}

/// The least and greatest corner of a posed outline's bounds, each moved inwards by `doubt`.
std::pair<Position, Position> Searcher::bounds_of(const Outline& outline, double angle,
                                                  double scale, double doubt) const {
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
std::pair<Position, Position> Searcher::clearance(double angle, double scale) const {
  const Part& part = search_.part;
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
std::vector<Trial> Searcher::list_trials(TrialRange range, Rect positions) const {
  const auto first = [](double edge, int least) {
    return std::max(static_cast<int>(std::ceil(-edge)), least);
  };
  const auto last = [](double edge, int whole, int end) {
    return std::min(static_cast<int>(std::floor(whole - 1 - edge)), end - 1);
  };
  std::vector<Trial> trials;
  for (int s = 0; s < range.scales; ++s) {
    for (int a = 0; a < range.angles; ++a) {
      const double angle = search_.trials.angles[range.first_angle + a];
      const double scale = search_.trials.scales[range.first_scale + s];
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
Rect Searcher::crop(std::vector<Trial>& trials, Rect positions) {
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

cl_mem Searcher::make_taps(const LevelPlan& plan, cl_mem trials, std::size_t count) const {
  const Part& part = search_.part;
  const Points points = plan.points;
  cl_mem table = chain_.scratch(count * taps(plan) * sizeof(cl_float4));
  const auto run = [&](const auto&... own) {
    chain_.run(chain_.kernel(search_recipe_of(plan), "make_taps"),
               {items_for(chain_, points.count, 1), count, taps(plan) / points.count}, own...,
               part.points, points.first, points.count, trials, level_.shape, table);
  };
  const auto [x, y] = part.centre(plan.template_level);
  const cl_float2 centre{{static_cast<float>(x), static_cast<float>(y)}};
  if (plan.measure == Measure::edges) {
    run(static_cast<int>(plan.polarity));
  } else if (plan.measure == Measure::signs) {
    run(plan.detail.arguments(), centre);
  } else {
    run(part.levels[plan.template_level].arguments(), centre, as_float4(plan.content.means));
  }
  return table;
}

}  // namespace clpix::detail
