#include "match/plan.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <optional>

#include "match/costs.hpp"
#include "match/primes.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// The direct engine takes templates in pieces of this side squared, to bound its kernels' time.
constexpr int direct_piece = 96;
/// Kernels index planes with 32 bits.
constexpr std::size_t largest_buffer = 2047 * mib;
/// Some devices limit the second and third axes of a launch to 65535.
constexpr int longest_block = 60000;

/// One way to tile one axis.
struct Axis {
  int log_length, piece, pieces, step;
};

std::vector<Axis> list_axes(int pattern, int outputs, int least_log, int most_log) {
  std::vector<Axis> axes;
  for (int log = least_log; log <= most_log; ++log) {
    const int length = 1 << log;
    const int step = length - pattern + 1;
    if (step >= std::min(outputs, 3)) axes.push_back({log, pattern, 1, step});
    if (step >= outputs) break;
    if (pattern > length / 2) {
      const int pieces = divide_up(pattern, std::max(length / 2, length - outputs + 1));
      const int piece = divide_up(pattern, pieces);
      axes.push_back({log, piece, divide_up(pattern, piece), length - piece + 1});
    }
  }
  return axes;
}

/// The work for one piece of every template, counted over all their sums.
struct Demand {
  Demand(const Problem& problem, Engine engine) {
    std::array<int, 6> digits_by_term{};
    std::array<int, 6> channels_by_term{};
    Size boxed;
    for (const PatternShape& pattern : problem.patterns) {
      const std::vector<Sum> sums = list_sums(problem.samples, pattern, engine);
      planes = std::max(planes, plane_count(sums));
      int mask_digits = 0;
      for (const Sum& sum : sums) {
        if (sum.weight == Weight::box) continue;
        const auto term = static_cast<std::size_t>(sum.term);
        digits_by_term[term] = std::max(digits_by_term[term], sum.planes.digits);
        channels_by_term[term] = problem.samples.channels;
        products += sum.planes.digits * sum.channels;
        outputs += sum.planes.digits;
        taps.at(sum.planes.digits - 1) += static_cast<double>(area(pattern.size)) * sum.channels;
        stagings += sum.channels;
        if (sum.weight == Weight::mask) mask_digits = std::max(mask_digits, sum.planes.digits);
      }
      template_spectra += mask_digits + sums.back().planes.digits * problem.samples.channels;
      const std::vector<ColumnSum> columns = list_column_sums(sums, pattern.size.height);
      if (columns.empty()) continue;
      column_terms = static_cast<int>(columns.size());
      column_planes =
          std::max(column_planes, columns.back().planes.first + columns.back().planes.digits);
      boxes += pattern.size != boxed ? 1 : 0;
      boxed = pattern.size;
    }
    image_spectra = std::inner_product(digits_by_term.begin(), digits_by_term.end(),
                                       channels_by_term.begin(), 0);
  }

  int planes = 0;
  int products = 0;  ///< Of spectra.
  int outputs = 0;   ///< Inverse transforms.
  int image_spectra = 0;
  int template_spectra = 0;
  int stagings = 0;
  std::array<double, 3> taps{};  ///< Of the direct engine, by digits.
  int boxes = 0;
  int column_terms = 0;
  int column_planes = 0;
};

class Planner {
 public:
  Planner(const Problem& problem, Engine engine, const DeviceInfo& device, const Settings& settings)
      : problem_(problem),
        engine_(engine),
        settings_(settings),
        costs_(device, settings.gpu_shapes != 0),
        demand_(problem, engine),
        pattern_(widest_of(problem.patterns)),
        map_(map_size(problem.image, narrowest_of(problem.patterns))),
        buffer_limit_(std::min<std::uint64_t>(device.max_allocation, largest_buffer)) {}

  std::optional<Plan> best() {
    if (engine_ == Engine::direct) {
      const auto axis = [](int pattern, int longest) {
        const int pieces = divide_up(pattern, longest);
        return Axis{4, divide_up(pattern, pieces), pieces, 16};
      };
      const Axis x = axis(pattern_.width, direct_piece), y = axis(pattern_.height, direct_piece);
      consider(x, y, false, false);
      // A thin template needs fewer pieces if they are long.
      constexpr int taps = direct_piece * direct_piece;
      if (x.pieces > y.pieces) consider(axis(pattern_.width, taps / y.piece), y, false, false);
      if (y.pieces > x.pieces) consider(x, axis(pattern_.height, taps / x.piece), false, false);
      return best_;
    }
    // The GPU's kernels need 256 columns and 8192 points. clFFT plans each size slowly, so it gets
    // few of them.
    const bool gpu = settings_.gpu_shapes != 0;
    const bool clfft = engine_ == Engine::clfft;
    const int most = clfft ? 12 : longest_transform_log2;
    const auto across = list_axes(pattern_.width, map_.width, gpu || clfft ? 8 : 5, most);
    const auto down = list_axes(pattern_.height, map_.height, clfft ? 8 : 5, most);
    for (const Axis& x : across) {
      for (const Axis& y : down) {
        if (clfft &&
            std::max(x.log_length, y.log_length) > std::min(x.log_length, y.log_length) + 1 &&
            best_) {
          continue;
        }
        const bool keep = problem_.prepared && !clfft;
        if (!keep || !consider_sharing(x, y, true)) consider_sharing(x, y, false);
      }
    }
    return best_;
  }

  std::size_t least_bytes() const { return least_bytes_; }

 private:
  bool consider_sharing(const Axis& x, const Axis& y, bool keep) {
    const bool can_share = x.pieces * y.pieces == 1 && demand_.products > demand_.image_spectra;
    if (can_share) consider(x, y, true, keep);
    return consider(x, y, false, keep);
  }

  /// Finds the largest block of these tiles that fits, and says whether there is one.
  bool consider(const Axis& x, const Axis& y, bool share, bool keep) {
    Plan plan{
        engine_, x.log_length, y.log_length, {x.piece, y.piece}, {x.step, y.step}, {}, share, {},
        0};
    const double pieces = static_cast<double>(x.pieces) * y.pieces;
    const Size all{divide_up(map_.width, x.step), divide_up(map_.height, y.step)};
    Size tiles{std::min(all.width, longest_block / x.step),
               std::min(all.height, longest_block / y.step)};
    // Blocks smaller than the template would spend their time on its rim.
    const std::size_t wanted_points =
        std::max(std::size_t{1} << settings_.match_block_log2, 2 * area(pattern_));
    for (;;) {
      const bool last = area(tiles) == 1;
      const std::size_t points = area(tiles) << (x.log_length + y.log_length);
      if ((last || points <= std::min(wanted_points, largest_buffer / 8)) &&
          fits(plan, tiles, pieces, keep)) {
        break;
      }
      if (last) return false;
      const bool narrow = tiles.height == 1 ||
                          (tiles.width > 1 && tiles.width * x.step > 2 * tiles.height * y.step);
      int& side = narrow ? tiles.width : tiles.height;
      const int whole = narrow ? all.width : all.height;
      side = divide_up(whole, divide_up(whole, side * 3 / 4));
    }
    plan.nanoseconds = estimate(plan, pieces);
    if (!best_ || plan.nanoseconds < best_->nanoseconds) best_ = plan;
    return true;
  }

  bool fits(Plan& plan, Size tiles, double pieces, bool keep) {
    const Size block = plan.block = {std::min(tiles.width * plan.step.width, map_.width),
                                     std::min(tiles.height * plan.step.height, map_.height)};
    const Size input = input_of(block);
    const Size tile{1 << plan.log_width, 1 << plan.log_height};
    const int channels = problem_.samples.channels;
    const auto plane_bytes = [](Size size, int count) {
      return round_up<std::size_t>(size.width, 16) * round_up<std::size_t>(size.height, 4) * 4 *
             count;
    };
    Workspace& w = plan.workspace = {};
    std::size_t total = 4 * kib + (problem_.searches ? search_bytes(problem_.budget) : 0);
    std::size_t largest = 0;
    const auto need = [&](std::size_t& field, std::size_t bytes, std::size_t copies = 1) {
      field = bytes;
      total += round_up<std::size_t>(bytes, 256) * copies;
      largest = std::max(largest, bytes);
    };

    need(w.planes, plane_bytes(block, demand_.planes));
    need(w.columns, plane_bytes({input.width * channels, block.height}, demand_.column_planes));
    if (Chunks(pattern_.height, block.height).bands != 0) {
      need(w.bands, plane_bytes({input.width * channels, (block.height + pattern_.height) / 32 + 1},
                                2 * demand_.column_terms));
    }
    if (problem_.searches || problem_.streams) need(w.scores, area(block) * 4);
    if (problem_.streams) {
      const std::size_t bytes = area(input) * pixel_bytes(problem_.samples.format);
      plan.prefetches =
          settings_.zero_copy == 0 && block != map_ && settings_.is_worth_threads(bytes);
      need(w.input, bytes, plan.prefetches ? 2 : 1);
    }
    if (engine_ == Engine::direct) {
      need(w.terms, staged_planes(block, plan.piece).bytes(1));
      need(w.weights, plane_bytes(plan.piece, 1));
    }
    if (engine_ == Engine::clfft) {
      // A real tile and clFFT's own; the spectra of the image, the template and their product.
      need(w.terms, area(tile) * 4, 3);
      need(w.weights, area({tile.width / 2 + 1, tile.height}) * 8, 3);
    }
    if (engine_ == Engine::fft || (engine_ == Engine::clfft && has_masks())) {
      const int spare_columns = settings_.gpu_shapes != 0 ? 0 : 16;
      need(w.tile, area({tile.width + spare_columns, tile.height}) * 4, keep ? 0 : 1);
      const bool accumulates = pieces > 1 || channels > 1;
      need(w.spectra, w.tile * area(tiles),
           1 + (plan.shares_spectra ? demand_.image_spectra
                : accumulates       ? 1
                                    : 0));
    }
    if (keep) {
      const double kept = static_cast<double>(w.tile) * demand_.template_spectra * pieces;
      if (kept > static_cast<double>(problem_.budget) / 2) return false;
      w.kept_spectra = static_cast<std::size_t>(kept);
      total += w.kept_spectra + problem_.budget / 16;  // And room for those of other image sizes.
    }
    if (largest > buffer_limit_) return false;
    w.total = total;
    // A search's share grows with the budget, so the least one is not simply the total.
    const std::size_t rest = total - (problem_.searches ? search_bytes(problem_.budget) : 0);
    least_bytes_ =
        std::min(least_bytes_, problem_.searches ? rest + search_bytes(rest + rest / 8) : total);
    return total <= problem_.budget;
  }

  double estimate(const Plan& plan, double pieces) const {
    // Along one axis: the blocks, and the tiles in all of them.
    const int rim = problem_.searches ? 2 : 0;
    const auto count = [&](int map, int block, int step) {
      const int more = block >= map ? 0 : divide_up(map - block, block - rim);
      const int last = map - more * (block - rim);
      return std::pair(more + 1.0, 1.0 * more * divide_up(block, step) + divide_up(last, step));
    };
    const auto [blocks_x, tiles_x] = count(map_.width, plan.block.width, plan.step.width);
    const auto [blocks_y, tiles_y] = count(map_.height, plan.block.height, plan.step.height);
    const double blocks = blocks_x * blocks_y, tiles = tiles_x * tiles_y;
    const double input = (map_.width + blocks_x * (pattern_.width - 1)) *
                         (map_.height + blocks_y * (pattern_.height - 1));
    const auto patterns = static_cast<double>(problem_.patterns.size());

    double launches = blocks * (2 * demand_.boxes + patterns * (problem_.searches ? 3 : 1));
    double time =
        input * problem_.samples.channels * demand_.boxes * demand_.column_terms * costs_.pass();
    if (problem_.streams) {
      time += input * static_cast<double>(pixel_bytes(problem_.samples.format)) * costs_.upload();
      launches += 20 * blocks;
    }
    if (engine_ == Engine::direct) {
      double each = 2 * pieces * demand_.stagings * costs_.pass();
      for (int digits = 1; digits <= 3; ++digits) {
        each += demand_.taps.at(digits - 1) * costs_.product(digits);
      }
      time += static_cast<double>(area(map_)) * each * settings_.direct_cost_percent / 100;
      return time + (launches + 3 * blocks * pieces * demand_.stagings) * costs_.launch();
    }
    const bool clfft = engine_ == Engine::clfft;
    const double products = demand_.products * pieces;
    const double forward = plan.shares_spectra ? demand_.image_spectra : products;
    const double of_templates = plan.workspace.kept_spectra != 0 ? 0 : products;
    const double transforms =
        tiles * (forward + demand_.outputs) + (clfft ? tiles : blocks) * of_templates;
    const auto points = static_cast<double>(std::size_t{1} << (plan.log_width + plan.log_height));
    time += points * (transforms * costs_.transform(plan.log_width, plan.log_height) +
                      tiles * products * costs_.pass() / 2);
    const int column_passes = settings_.gpu_shapes != 0 && plan.log_height > 8 ? 2 : 1;
    launches += clfft ? 10 * transforms
                      : blocks * ((forward + demand_.outputs + of_templates) * column_passes +
                                  products + of_templates);
    return time + launches * costs_.launch();
  }

  Size input_of(Size block) const {
    const auto side = [](int outputs, int pattern, int image) {
      return static_cast<int>(std::min<std::int64_t>(std::int64_t{outputs} + pattern - 1, image));
    };
    return {side(block.width, pattern_.width, problem_.image.width),
            side(block.height, pattern_.height, problem_.image.height)};
  }

  bool has_masks() const {
    return std::any_of(problem_.patterns.begin(), problem_.patterns.end(),
                       [](const PatternShape& pattern) { return pattern.masked; });
  }

  const Problem& problem_;
  Engine engine_;
  const Settings& settings_;
  Costs costs_;
  Demand demand_;
  Size pattern_;
  Size map_;
  std::size_t buffer_limit_;
  std::size_t least_bytes_ = std::numeric_limits<std::size_t>::max();
  std::optional<Plan> best_;
};

}  // namespace

Plan make_plan(const Problem& problem, const DeviceInfo& device, const Settings& settings) {
  std::optional<Plan> best;
  std::size_t least_bytes = std::numeric_limits<std::size_t>::max();
  for (const Engine engine : {Engine::fft, Engine::direct, Engine::clfft}) {
    if (problem.engine != engine &&
        (problem.engine != Engine::automatic || engine == Engine::clfft)) {
      continue;
    }
    Planner planner(problem, engine, device, settings);
    const std::optional<Plan> plan = planner.best();
    if (plan && (!best || plan->nanoseconds < best->nanoseconds)) best = plan;
    least_bytes = std::min(least_bytes, planner.least_bytes());
  }
  if (best) return *best;
  const std::string what = "a " + to_string(widest_of(problem.patterns)) + " template";
  throw Error(ErrorKind::out_of_memory,
              least_bytes == std::numeric_limits<std::size_t>::max()
                  ? what + " needs a buffer beyond the largest allocation of " + device.name
                  : "the scratch budget of " + std::to_string(problem.budget) +
                        " bytes is too small: " + what + " needs at least " +
                        std::to_string(least_bytes));
}

}  // namespace clpix::detail
