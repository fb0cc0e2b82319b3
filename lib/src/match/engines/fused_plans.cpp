// The fused engine's candidates: its tiles, their layout in memory and their time.
#include <algorithm>
#include <cmath>

#include "match/engines/fused_engine.hpp"
#include "runtime/basics.hpp"
#include "shared/search.h"

namespace clpix::detail {
namespace {

constexpr std::size_t most_samples = 1 << 16;  // See cl/match/fused.cl.
constexpr int cpu_words = 48 * 1024;           // What stays in a core's own cache.

/// The least value from `least` on that leaves this remainder.
int with_remainder(int least, int remainder, int divisor) {
  return least + ((remainder - least) % divisor + divisor) % divisor;
}

/// Pitches on a GPU are those that put a warp's accesses on different banks.
FusedLayout layout_for(const FusedKind& kind, bool masked, Size tile, Size piece) {
  const int channels = kind.samples.channels;
  const bool matrix = kind.products == PRODUCTS_MATRIX;
  FusedLayout l{};
  l.method = static_cast<int>(kind.samples.method);
  l.channels = channels;
  l.masked = masked || kind.samples.partial;
  l.columns = tile.width;
  l.rows = tile.height;
  l.piece_width = piece.width;
  l.piece_height = piece.height;
  l.pixel_rows = tile.height + round_up(piece.height, 4) - 1;
  l.weight_rows = WEIGHT_MARGIN + round_up(piece.height + (matrix ? 3 : 0), 4);
  if (kind.gpu_shapes) {
    l.pixel_words = tile.width / 4 + divide_up(piece.width, 4);
    l.pixel_pitch = matrix ? with_remainder(channels * l.pixel_words, 8, 16)
                           : with_remainder(channels * l.pixel_words, divide_up(tile.width, 16), 8);
    l.weight_columns = 1 + (matrix ? 2 * divide_up(piece.width + 3, 8) : divide_up(piece.width, 4));
    l.plane_pitch = matrix ? round_up(tile.width, 8) + 2 : tile.width + 1;
  } else {
    l.plane_pitch = round_up(tile.width, 16);
    l.pixel_words = round_up(l.plane_pitch + piece.width, 16);
    l.pixel_pitch = with_remainder(channels * l.pixel_words, 16, 32);
    l.weight_columns = 1 + 2 * divide_up(piece.width, 4);
  }
  l.weights = (l.pixel_rows + (kind.gpu_shapes ? 0 : 1)) * l.pixel_pitch;
  l.planes = round_up(l.weights + (channels + l.masked) * l.weight_columns * l.weight_rows, 16);
  // The last column of a mask with holes ends with a margin too.
  if (kind.samples.partial) l.planes += 16;
  l.squares = kind.squares_plane;
  l.products = kind.products_plane;
  l.plane_size = l.plane_pitch * tile.height;
  l.totals = l.planes + (l.products + 1) * l.plane_size;
  // The matrix instruction reads whole squares of windows, beyond what was loaded.
  const int rows_read = matrix ? round_up<int>(tile.height, MATRIX_TILE) + l.weight_rows : 0;
  const int bitmaps =
      kind.samples.partial ? (l.pixel_rows + piece.height) * hole_pitch(l.pixel_words) : 0;
  l.words = round_up(std::max(l.totals + FUSED_TOTALS + bitmaps, rows_read * l.pixel_pitch), 16);
  return l;
}

/// Of one group on one compute unit, for one job.
struct TileTime {
  TileTime(const Planner& planner, const FusedKind& kind, const FusedLayout& l, Size pattern) {
    const FusedRates rates = planner.costs.fused(kind.products);
    const Size piece{l.piece_width, l.piece_height};
    const Size windows{std::min(l.columns, planner.frame.map.width),
                       std::min(l.rows, planner.frame.map.height)};
    const bool matrix = kind.products == PRODUCTS_MATRIX;
    const Size unit = matrix ? Size{MATRIX_TILE, MATRIX_TILE} : Size{kind.gpu_shapes ? 4 : 8, 4};
    const Size taps = matrix ? Size{round_up(piece.width + 3, 8), round_up(piece.height + 3, 4)}
                             : Size{round_up(piece.width, kind.gpu_shapes ? 4 : 2),
                                    round_up(piece.height, 4) + 2};
    const auto pieces = static_cast<double>(
        area({divide_up(pattern.width, piece.width), divide_up(pattern.height, piece.height)}));
    const auto padded = static_cast<double>(
        area({round_up(windows.width, unit.width), round_up(windows.height, unit.height)}));
    const auto outputs = static_cast<double>(area(windows));
    const bool has_boxes = l.masked == 0 || kind.samples.partial;
    const int loads = !has_boxes && l.squares < l.products ? 3 : 1;
    const int correlations = loads + (!has_boxes && l.squares > 0 ? 1 : 0);
    const double pixels =
        1.0 * l.channels * (l.columns + piece.width) * l.pixel_rows * loads * pieces;
    const bool keeps_pixels = loads * pieces == 1;
    own = rates.job + outputs * rates.score + (keeps_pixels ? 0 : pixels * rates.pixel) +
          pieces * l.channels *
              (4.0 * l.weight_columns * l.weight_rows * rates.pixel +
               correlations * padded * static_cast<double>(area(taps)) * rates.product);
    shared = (keeps_pixels ? pixels * rates.pixel : 0) +
             (has_boxes ? pieces * outputs * l.channels * rates.box : 0);
    // Both bitmaps are read in words of 32, and each hole in them costs about as much as a word.
    if (kind.samples.partial) {
      own += outputs * static_cast<double>(area(pattern)) *
             (1 / 32.0 + planner.problem.hole_share) * rates.pixel;
    }
  }

  double own;
  double shared;  ///< By the jobs of a group, if they have one size and place.
};

double estimate(const Planner& planner, const FusedKind& kind, const FusedEnginePlan& engine_plan) {
  const auto [x, y] = planner.count(engine_plan.blocking, engine_plan.tile);
  const double tiles = x.steps * y.steps;
  double work = 0, longest = 0;
  for (const JobRun& run : planner.runs) {
    const TileTime time(planner, kind, *lay_out(kind, run.shape, engine_plan.tile), run.shape.size);
    const int together = std::min(engine_plan.jobs_per_group, run.count);
    work += tiles * run.count * (time.own + time.shared / together);
    longest = std::max(longest, time.own * together + time.shared);
  }
  const Costs& costs = planner.costs;
  // A launch ends with its last group, which may run alone.
  return work / costs.units() +
         x.blocks * y.blocks * planner.batches(engine_plan) *
             ((engine_plan.bests_bytes != 0 ? 2 : 1) * costs.launch() + longest);
}

void consider(Planner& planner, const FusedKind& kind, const TemplateShape& widest, Size tile) {
  const std::optional<FusedLayout> layout = lay_out(kind, widest, tile);
  if (!layout || (kind.samples.partial && !is_one_piece(*layout, widest.size))) return;
  FusedEnginePlan engine_plan;
  engine_plan.engine = Engine::fused;
  engine_plan.mixes_sizes = true;
  engine_plan.gives_best = planner.problem.goal == Goal::best;
  engine_plan.products = kind.products;
  engine_plan.tile = tile;
  const auto workspace = [&] {
    const std::size_t tiles = area(engine_plan.blocking.tiles) * engine_plan.blocking.jobs;
    const bool is_few = planner.job_count() == 1 &&
                        engine_plan.blocking.block == planner.frame.map && tiles <= 1024;
    engine_plan.bests_per_job = is_few ? static_cast<int>(tiles) : 1;
    engine_plan.bests_bytes =
        engine_plan.memory.add(engine_plan.gives_best && !is_few ? tiles * sizeof(Best) : 0);
    engine_plan.memory.add(engine_plan.gives_best ? sizeof(Best) * engine_plan.blocking.jobs *
                                                        engine_plan.bests_per_job
                                                  : 0);
    if (kind.gpu_shapes) {
      const bool packs = engine_plan.blocking.jobs > 1 && planner.problem.own_windows == Size{} &&
                         is_one_piece(*layout, widest.size);
      const std::size_t words = layout->planes - layout->weights + 16 + FUSED_TOTALS;
      engine_plan.slots_bytes =
          engine_plan.memory.add(packs ? engine_plan.blocking.jobs * words * sizeof(uint) : 0);
      return;
    }
    // Smaller templates may have larger pieces, up to the whole.
    const int words = planner.runs.size() == 1 ? layout->words : cpu_words;
    engine_plan.slots = std::min(tiles, static_cast<std::size_t>(4 * planner.costs.units()));
    engine_plan.slots_bytes = engine_plan.memory.add(engine_plan.slots * words * sizeof(uint));
  };
  const std::size_t samples = area(widest.size) * kind.samples.channels * (widest.masked ? 4 : 1);
  const std::size_t speed = kind.samples.partial               ? 1
                            : kind.products == PRODUCTS_MATRIX ? 32
                            : kind.products == PRODUCTS_PACKED ? 4
                                                               : 1;
  std::size_t most_points =
      planner.costs.most_products() * speed / std::max<std::size_t>(samples, 256);
  // A job's windows of its own cannot be cut into blocks, so many are left to the direct engine.
  if (planner.problem.goal == Goal::tables && area(planner.frame.map) > most_points) return;
  if (!engine_plan.gives_best) most_points = std::min(most_points, planner.wanted_points());
  if (!planner.fit(engine_plan, tile, area(tile), most_points, planner.job_count(), workspace))
    return;

  // Groups share their pixels among as many jobs as leaves the device enough of them.
  const double groups =
      static_cast<double>(area(engine_plan.blocking.tiles)) * engine_plan.blocking.jobs;
  const double most_together =
      std::min(32.0, static_cast<double>(speed << 17) / static_cast<double>(samples));
  if (planner.problem.own_windows == Size{}) {
    const double wanted = std::min(groups / (32 * planner.costs.units()), most_together);
    const int together = std::clamp(static_cast<int>(wanted), 1, engine_plan.blocking.jobs);
    engine_plan.jobs_per_group =
        divide_up(engine_plan.blocking.jobs, divide_up(engine_plan.blocking.jobs, together));
  }
  engine_plan.nanoseconds = estimate(planner, kind, engine_plan);
  planner.submit(engine_plan);
}

/// Lengths of a tile on one axis: some usual ones, and those that cut the map evenly.
std::vector<int> tile_sides(int map, int longest) {
  std::vector<int> sides;
  for (int side = 8; side <= longest; side *= 2) {
    sides.push_back(round_up(divide_up(map, divide_up(map, side)), 4));
    if (side < map) sides.push_back(side);
  }
  if (map < longest + longest / 4) sides.push_back(round_up(map, 4));
  std::sort(sides.begin(), sides.end());
  sides.erase(std::unique(sides.begin(), sides.end()), sides.end());
  return sides;
}

}  // namespace

FusedKind::FusedKind(const SampleEncoding& its_samples, bool has_gpu_shapes, Products its_products)
    : samples(its_samples), gpu_shapes(has_gpu_shapes), products(its_products) {
  if (samples.partial) return;  // fused_holes.cl makes all three sums for every method.
  // Each sum has one plane, whatever the template.
  const std::vector<Sum> sums = list_sums(samples, {}, Engine::fused);
  const auto after_values = std::find_if(sums.begin(), sums.end(), [](const Sum& sum) {
    return sum.image_term == TERM_SQUARE || sum.is_product();
  });
  squares_plane = after_values->planes.first;
  products_plane = sums.back().planes.first;
}

std::optional<FusedLayout> lay_out(const FusedKind& kind, const TemplateShape& shape, Size tile) {
  const int room = !kind.gpu_shapes                   ? cpu_words
                   : kind.products == PRODUCTS_MATRIX ? FUSED_MATRIX_WORDS
                                                      : FUSED_WORDS;
  for (Size pieces{1, 1};;) {
    const Size piece{divide_up(shape.size.width, pieces.width),
                     divide_up(shape.size.height, pieces.height)};
    const FusedLayout layout = layout_for(kind, shape.masked, tile, piece);
    if (layout.words <= room) return layout;
    if (std::max(piece.width, piece.height) <= 4) return {};
    int& more = piece.width > 2 * piece.height || piece.height <= 4 ? pieces.width : pieces.height;
    more += 1 + more / 4;
  }
}

void plan_fused(Planner& planner) {
  const SampleEncoding& samples = planner.problem.samples;
  JobRun all = planner.runs.front();
  for (const JobRun& run : planner.runs) {
    extend(all, run);
    all.shape.masked = all.shape.masked || run.shape.masked;
  }
  const bool mends_holes =
      planner.gpu_shapes() && samples.partial && samples.own_windows && samples.channels == 1;
  if (element_of(samples.format) != Element::u8 || (samples.has_holes && !mends_holes) ||
      area(all.shape.size) * samples.channels > most_samples) {
    return;
  }
  const FusedKind kind{samples, planner.gpu_shapes(),
                       std::min(planner.problem.products, planner.settings.products)};
  for (const int width : tile_sides(planner.frame.map.width, kind.gpu_shapes ? 64 : 256)) {
    for (const int height : tile_sides(planner.frame.map.height, 64)) {
      consider(planner, kind, all.shape, {width, height});
    }
  }
}

}  // namespace clpix::detail
