// A pattern whose period exceeds the search shows each window only one repeat, so a whole island of
// fits can agree and still be a period off. A few windows of each island, the probes, are therefore
// sought again in the 24 searches that surround their own.
#include "runtime/basics.hpp"
#include "shifts/field_fits.hpp"

namespace clpix::detail {
namespace {

/// The probes of an island: at first, and if those leave it in doubt.
constexpr std::size_t few_probes = 3, many_probes = 32;
/// Islands with a smaller share of the fits than one in this many are not probed.
constexpr std::size_t most_islands = 200;
constexpr std::ptrdiff_t rivals_per_probe = 3;
/// A peak that scores this much less than the probe's own needs no fit.
constexpr float hopeless_gap = 0.2F;

using Island = std::vector<std::uint32_t>;

/// The fits of a probe from its rivals.
struct Probe {
  std::uint32_t window;
  std::size_t island;
  std::vector<Fit> rivals = {};
};

/// Adds a probe's own search, and those around it that the image has room for.
void add_searches(const FieldFits& field, std::uint32_t probe, ShiftOptions& options) {
  const Size search = field.input.windows.search(), image = field.input.second.image.size();
  const Rect window = field.input.windows.window(probe);
  const Motion& own = field.windows[probe].fit.motion;
  const auto guesses_along = [&](float shift, int start, int side, int margin, int whole) {
    std::vector<int> guesses{static_cast<int>(std::lround(shift))};
    for (const int steps : {-2, -1, 1, 2}) {
      // Searches overlap, so that each peak is off the rim of one.
      const int guess = guesses[0] + steps * (2 * margin - 1), first = start + guess - margin;
      if (std::min(first + side + 2 * margin, whole - first) >= options.min_cover * side)
        guesses.push_back(guess);
    }
    return guesses;
  };
  const auto across = guesses_along(own.dx, window.x, window.width, search.width, image.width);
  for (const int y : guesses_along(own.dy, window.y, window.height, search.height, image.height)) {
    for (const int x : across) options.guesses.push_back({x, y});
  }
  options.windows.resize(options.guesses.size(), window);
}

/// Blocks.
void fit_rivals(FieldFits& field, const Queue& queue, std::vector<Probe>& probes) {
  if (probes.empty()) return;
  const FieldInput& input = field.input;
  ShiftOptions options;
  options.search = input.windows.search().width;
  options.search_y = input.windows.search().height;
  options.refine = false;
  options.min_cover = input.options.min_cover;
  options.nodata = input.options.nodata;
  options.engine = input.options.engine;
  options.scratch_budget = field.fitter.share_budget();
  std::vector<std::ptrdiff_t> ends;  // Of each probe's searches.
  for (const Probe& probe : probes) {
    add_searches(field, probe.window, options);
    ends.push_back(static_cast<std::ptrdiff_t>(options.windows.size()));
  }
  std::vector<Shift> peaks = shifts(queue, input.first, input.second, options);

  std::vector<FitRequest> requests;
  std::vector<Probe*> owners;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const auto first = peaks.begin() + (i == 0 ? 0 : ends[i - 1]);
    const Motion& own = field.windows[probes[i].window].fit.motion;
    const float least = first->score - hopeless_gap;
    const auto is_no_rival = [&](const Shift& peak) {
      return peak.status != ShiftStatus::ok || peak.score < least ||
             squared(peak.dx - own.dx, peak.dy - own.dy) < 9;
    };
    const auto end = std::remove_if(first, peaks.begin() + ends[i], is_no_rival);
    std::stable_sort(first, end, [](const Shift& a, const Shift& b) { return a.score > b.score; });
    for (auto peak = first; peak != end && peak - first < rivals_per_probe; ++peak) {
      requests.push_back(
          {probes[i].window, {peak->dx, peak->dy, own.dudx, own.dudy, own.dvdx, own.dvdy}});
      owners.push_back(&probes[i]);
    }
  }
  const std::vector<Fit> fits = field.fitter.fit(requests);
  for (std::size_t i = 0; i < fits.size(); ++i) {
    if (!are_within(fits[i].motion, field.windows[owners[i]->window].fit.motion, 2))
      owners[i]->rivals.push_back(fits[i]);
  }
}

/// What an island's probes say.
struct Votes {
  int probes = 0;
  int leading = 0;  ///< They fit better than noise could make a repeat differ,
  int unique = 0;   ///< and these beat every rival.
  int beaten = 0;   ///< A rival beats them.
};

std::vector<Votes> count_votes(const FieldFits& field, const std::vector<Probe>& probes,
                               std::size_t islands) {
  std::vector<Votes> all(islands);
  for (const Probe& probe : probes) {
    const Fit& own = field.windows[probe.window].fit;
    bool leads = true, is_unique = true, is_beaten = false;
    for (const Fit& rival : probe.rivals) {
      leads &= beats(own, rival) || rival.correlation < 0.8F * own.correlation;
      is_unique &= beats(own, rival);
      is_beaten |= is_plausible(rival) && beats(rival, own);
    }
    Votes& votes = all[probe.island];
    ++votes.probes;
    votes.leading += leads ? 1 : 0;
    votes.unique += is_unique ? 1 : 0;
    votes.beaten += is_beaten ? 1 : 0;
  }
  return all;
}

/// A guess says which repeat is meant, unless the image's rim may have cut that from the search.
bool is_guessed(const FieldFits& field, const Island& island) {
  const FieldInput& input = field.input;
  if (input.options.guesses.empty() && input.options.earlier.empty()) return false;
  const Size search = input.windows.search(), image = input.second.image.size();
  return std::any_of(island.begin(), island.end(), [&](std::uint32_t i) {
    const Rect place = input.windows.guessed(i);
    return place.x >= search.width && place.x + place.width + search.width <= image.width &&
           place.y >= search.height && place.y + place.height + search.height <= image.height;
  });
}

/// The window with the most evidence in each of a few parts of the island.
void add_few_probes(const FieldFits& field, const Island& island, std::size_t number,
                    std::vector<Probe>& probes) {
  const std::size_t parts = std::min(divide_up(island.size(), std::size_t{16}), few_probes);
  const auto start_of_part = [&](std::size_t part) {
    return island.begin() + static_cast<std::ptrdiff_t>(island.size() * part / parts);
  };
  const auto by_evidence = [&](std::uint32_t a, std::uint32_t b) {
    return field.windows[a].fit.evidence < field.windows[b].fit.evidence;
  };
  for (std::size_t part = 0; part < parts; ++part) {
    probes.push_back(
        {*std::max_element(start_of_part(part), start_of_part(part + 1), by_evidence), number});
  }
}

/// Windows of every contrast, since those that break a pattern mostly have the least or the most.
void add_many_probes(const FieldFits& field, Island island, std::size_t number,
                     std::vector<Probe>& probes) {
  std::stable_sort(island.begin(), island.end(), [&](std::uint32_t a, std::uint32_t b) {
    return field.windows[a].fit.contrast < field.windows[b].fit.contrast;
  });
  const std::size_t count = std::min(island.size(), many_probes);
  for (std::size_t i = 0; i < count; ++i)
    probes.push_back(
        {island[i * (island.size() - 1) / std::max<std::size_t>(count - 1, 1)], number});
}

}  // namespace

Repeats find_repeats(FieldFits& field, const Queue& queue) {
  const std::vector<Island> islands = field.islands(true);
  const std::size_t holding = field.count_holding();
  std::vector<Probe> probes;
  for (std::size_t i = 0; i < islands.size(); ++i) {
    if (most_islands * islands[i].size() > holding && !is_guessed(field, islands[i]))
      add_few_probes(field, islands[i], i, probes);
  }
  fit_rivals(field, queue, probes);
  std::vector<Votes> votes = count_votes(field, probes, islands.size());

  probes.clear();
  for (std::size_t i = 0; i < islands.size(); ++i) {
    if (votes[i].leading < votes[i].probes) add_many_probes(field, islands[i], i, probes);
  }
  fit_rivals(field, queue, probes);
  votes = count_votes(field, probes, islands.size());

  const auto is_in_doubt = [&](std::size_t i) {
    const Votes& of = votes[i];
    return of.unique <= of.beaten && 2 * of.leading < of.probes;
  };
  Repeats repeats;
  for (std::size_t i = 0; i < islands.size(); ++i) {
    if (is_in_doubt(i))
      repeats.windows.insert(repeats.windows.end(), islands[i].begin(), islands[i].end());
  }
  // If most fits repeat, so will those that were not probed, and they would spread.
  if (2 * repeats.windows.size() > holding) {
    for (const Island& island : islands) {
      if (most_islands * island.size() <= holding)
        repeats.windows.insert(repeats.windows.end(), island.begin(), island.end());
    }
  }
  for (const Probe& probe : probes) {
    if (!is_in_doubt(probe.island) || votes[probe.island].beaten == 0) continue;
    repeats.starts.push_back({probe.window, field.windows[probe.window].fit.motion});
    for (const Fit& rival : probe.rivals) repeats.starts.push_back({probe.window, rival.motion});
  }
  return repeats;
}

}  // namespace clpix::detail
