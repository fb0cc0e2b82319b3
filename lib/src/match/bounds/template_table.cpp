#include "match/bounds/template_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "input/host_pixels.hpp"
#include "match/run/job_list.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// A smaller core rules out too little.
constexpr std::size_t fewest_patches = 6;
/// The kernels' sums are proven for these.
constexpr std::size_t most_core_samples = std::size_t{1} << 27;
constexpr int longest_core = 1 << 15;
/// In a finer unit, subnormal floats would count, and the host may be set to read those as 0.
constexpr int least_field = 32;

/// A template's rows as the whole numbers that the engines see, with their weights.
class Rows {
 public:
  Rows(const SampleEncoding& samples, const Job& job, const View& pattern)
      : channels(samples.channels),
        size(pattern.image.size()),
        values(static_cast<std::size_t>(size.width) * channels),
        weights(size.width, 1),
        samples_(samples),
        job_(job),
        pattern_(pattern) {}

  /// Samples that the mask leaves out are 0.
  void read(int y) {
    with_type(element_of(samples_.format), [&](auto type) {
      const auto* const row = row_at<decltype(type)>(pattern_.image, y);
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = static_cast<double>(row[i]) - samples_.bias;
    });
    if (const std::uint8_t* const mask = row_at(pattern_.mask, y)) {
      for (std::size_t x = 0; x < weights.size(); ++x) {
        weights[x] = is_weighted(job_) ? mask[x] / double{largest_weight} : mask[x] != 0 ? 1 : 0;
        if (mask[x] == 0) std::fill_n(&values[x * channels], channels, 0);
      }
    }
    if (!samples_.is_float) return;
    const double per_unit = std::ldexp(1.0, 156 - field_of(job_.stats.max_abs_bits));
    for (double& value : values) value = std::trunc(value * per_unit + std::copysign(0.5, value));
  }

  /// Calls `work(value, weight, channel)` for each sample.
  template <class Work>
  void for_each(const Work& work) {
    for (int y = 0; y < size.height; ++y) {
      read(y);
      for (std::size_t c = 0; c < channels; ++c) {
        for (std::size_t x = 0; x < weights.size(); ++x)
          work(values[x * channels + c], weights[x], c);
      }
    }
  }

  const std::size_t channels;
  const Size size;
  std::vector<double> values, weights;

 private:
  const SampleEncoding& samples_;
  const Job& job_;
  const View& pattern_;
};

/// The least byte of the mask that each patch of `core` meets, in any phase.
std::vector<int> least_bytes(const Surface& mask, Rect core, bool weighted) {
  std::vector<int> least(area({core.width, core.height}), largest_weight);
  for (int j = 0; j < core.height; ++j) {
    for (int y = (core.y + j - 1) * PATCH + 1; y < (core.y + j + 1) * PATCH; ++y) {
      const std::uint8_t* from = row_at(mask, y) + std::ptrdiff_t{core.x - 1} * PATCH + 1;
      for (int i = 0; i < core.width; ++i, from += PATCH) {
        const int byte = *std::min_element(from, from + std::ptrdiff_t{2} * PATCH - 1);
        int& own = least[area({core.width, j}) + i];
        if (weighted || byte == 0) own = std::min(own, byte);
      }
    }
  }
  return least;
}

/// The largest rectangle of `bytes`, which has rows of this width, with none below `least`.
Rect largest_rectangle(const std::vector<int>& bytes, int width, int least) {
  Rect best{};
  std::vector<int> heights(width + 1), rising;
  for (int y = 0; area({width, y}) < bytes.size(); ++y) {
    rising.clear();
    for (int x = 0; x <= width; ++x) {
      heights[x] = x < width && bytes[area({width, y}) + x] >= least ? heights[x] + 1 : 0;
      while (!rising.empty() && heights[rising.back()] >= heights[x]) {
        const int height = heights[rising.back()];
        rising.pop_back();
        const int left = rising.empty() ? 0 : rising.back() + 1;
        if (area({x - left, height}) > area({best.width, best.height}))
          best = {left, y + 1 - height, x - left, height};
      }
      rising.push_back(x);
    }
  }
  return best;
}

/// The part of `widest` within the mask that has the most area times least weight squared, and that
/// square.
std::pair<Rect, double> core_within(const Surface& mask, Rect widest, bool weighted) {
  const std::vector<int> bytes = least_bytes(mask, widest, weighted);
  std::pair<Rect, double> best{{}, 1};
  double most = 0;
  for (int least = largest_weight; least > (weighted ? 16 : 254); least = least * 7 / 8) {
    const Rect core = largest_rectangle(bytes, widest.width, least);
    const std::size_t patches = area({core.width, core.height});
    const double weight = std::pow(least / double{largest_weight}, 2);
    if (patches < fewest_patches || static_cast<double>(patches) * weight <= most) continue;
    most = static_cast<double>(patches) * weight;
    best = {{widest.x + core.x, widest.y + core.y, core.width, core.height}, weight};
  }
  return best;
}

/// The lines of pixels along one axis at which a block starts or ends, in some phase.
struct Edges {
  Edges(int first_patch, int its_patches, int level)
      : origin((first_patch - 1) * PATCH + 1),
        patches(its_patches),
        numbers(static_cast<std::size_t>(patches + 1) * PATCH, -1) {
    const int log = log_blocks(level, patches);
    for (int block = 0; block <= 1 << log; ++block) {
      for (int phase = PATCH - 1; phase >= 0; --phase) {
        int& number = numbers[line_of(block_edge(block, patches, log), phase)];
        if (number < 0) number = count++;
      }
    }
  }

  static std::size_t line_of(int patch, int phase) { return (patch + 1) * PATCH - 1 - phase; }

  int origin;  ///< Of line 0, in the template.
  int patches;
  std::vector<int> numbers;  ///< Of each line among the edges, or -1.
  int count = 0;
};

/// Summed-area tables of what the image is compared with, at the blocks' edges: one for each
/// channel, and one of the squares.
class EdgeSums {
 public:
  /// `sample(value, weight, channel)` gives each sample. Those beyond the template are 0.
  template <class Sample>
  EdgeSums(Rows& rows, Rect core, int level, const Sample& sample)
      : across_(core.x, core.width, level),
        down_(core.y, core.height, level),
        planes_(rows.channels + 1),
        sums_(area({across_.count, down_.count}) * planes_) {
    const std::size_t width = across_.numbers.size();
    const int first = std::max(across_.origin, 0),
              end = std::min(across_.origin + static_cast<int>(width), rows.size.width);
    std::vector<double> columns(width * planes_);
    for (std::size_t line = 0; line < down_.numbers.size(); ++line) {
      for (std::size_t p = 0; p < planes_ && down_.numbers[line] >= 0; ++p) {
        double sum = 0;
        for (std::size_t x = 0; x < width; sum += columns[p * width + x++]) {
          if (across_.numbers[x] >= 0) sums_[place_of(x, line) + p] = sum;
        }
      }
      const int y = down_.origin + static_cast<int>(line);
      if (y < 0 || y >= rows.size.height) continue;
      rows.read(y);
      for (std::size_t c = 0; c < rows.channels; ++c) {
        for (int x = first; x < end; ++x) {
          const double value = sample(rows.values[x * rows.channels + c], rows.weights[x], c);
          columns[c * width + (x - across_.origin)] += value;
          columns[rows.channels * width + (x - across_.origin)] += value * value;
        }
      }
    }
  }

  /// Over some planes of a rectangle of the core's patches.
  double over(Rect patches, int phase, std::size_t first_plane, std::size_t count = 1) const {
    const auto corner = [&](int x, int y) {
      const double* const at =
          &sums_[place_of(Edges::line_of(x, phase % PATCH), Edges::line_of(y, phase / PATCH)) +
                 first_plane];
      return std::accumulate(at, at + count, 0.0);
    };
    const int right = patches.x + patches.width, bottom = patches.y + patches.height;
    return (corner(right, bottom) - corner(patches.x, bottom)) -
           (corner(right, patches.y) - corner(patches.x, patches.y));
  }

 private:
  std::size_t place_of(std::size_t x, std::size_t y) const {
    return (area({across_.count, down_.numbers[y]}) + across_.numbers[x]) * planes_;
  }

  Edges across_, down_;
  std::size_t planes_;
  std::vector<double> sums_;
};

/// Fills a level's rows. The sums are of samples less `offset`. Returns the level's
/// TemplateEnergies::unrelated_loss.
double fill_level(const SampleEncoding& samples, const EdgeSums& sums, const Colour& offset,
                  Size core, int level, double total_energy, float* rows) {
  const Rect whole{0, 0, core.width, core.height};
  const auto channels = static_cast<std::size_t>(samples.channels);
  const auto pixels = static_cast<double>(area(core) * PHASES);
  const auto put = [&](std::size_t row, int phase, double value) {
    rows[row * PHASES + phase] = static_cast<float>(value);
  };
  std::array<double, PHASES> energy{}, of_means{}, mean_sample{}, explained{};
  for (int phase = 0; phase < PHASES; ++phase) {
    energy.at(phase) = sums.over(whole, phase, channels);
    for (std::size_t c = 0; c < channels; ++c) {
      const double mean = sums.over(whole, phase, c) / pixels;
      energy.at(phase) -= mean * mean * pixels;
      mean_sample.at(phase) += mean / samples.channels;
      of_means.at(phase) += std::pow(mean + offset.at(c), 2) * pixels;
      put(ROW_MEANS + c, phase, mean + offset.at(c));
    }
  }
  const int log_across = log_blocks(level, core.width), log_down = log_blocks(level, core.height);
  for (int block = 0; block < 1 << (log_across + log_down); ++block) {
    const int i = block % (1 << log_across), j = block >> log_across;
    const int x = block_edge(i, core.width, log_across), y = block_edge(j, core.height, log_down);
    const Rect part{x, y, block_edge(i + 1, core.width, log_across) - x,
                    block_edge(j + 1, core.height, log_down) - y};
    const auto count = static_cast<double>(area({part.width, part.height}) * PHASES * channels);
    for (int phase = 0; phase < PHASES && count != 0; ++phase) {
      const double mean = sums.over(part, phase, 0, channels) / count - mean_sample.at(phase);
      explained.at(phase) += mean * mean * count;
      put(ROW_BLOCKS + block, phase, mean);
    }
  }
  const Loss loss = loss_of(samples.method);
  double unrelated = HUGE_VAL;
  for (int phase = 0; phase < PHASES; ++phase) {
    const double centred = std::max(energy.at(phase), 0.0);
    const double rest = std::max(centred - explained.at(phase), 0.0);
    const bool adds_means = has_means(samples.method) && loss != LOSS_DISTANCE;
    const double all = centred + (adds_means ? of_means.at(phase) : 0);
    // Rounded up, by more than the doubles and the float can lose.
    const double summed = loss == LOSS_PRODUCT ? all : total_energy;
    put(ROW_REST, phase, std::sqrt(rest + 0x1p-22 * centred + 0x1p-30 * summed));
    put(ROW_ENERGY, phase, loss == LOSS_PRODUCT ? std::sqrt(all) : all);
    unrelated = std::min(unrelated, all > 0 ? all - rest * rest / all : 0);
  }
  return unrelated;
}

}  // namespace

Rect widest_core(const SampleEncoding& samples, Size size) {
  const Size inside{size.width / PATCH - 1, size.height / PATCH - 1};
  if (inside.width < 1 || inside.height < 1 || area(inside) < fewest_patches ||
      std::max(inside.width, inside.height) > longest_core ||
      area({inside.width + 3, inside.height + 3}) * PHASES * samples.channels > most_core_samples) {
    return {};
  }
  if (loss_of(samples.method) != LOSS_PRODUCT) return {1, 1, inside.width, inside.height};
  return {0, 0, divide_up<int>(size.width + PATCH - 1, PATCH),
          divide_up<int>(size.height + PATCH - 1, PATCH)};
}

std::size_t block_count(int level, Size core) {
  return std::size_t{1} << (log_blocks(level, core.width) + log_blocks(level, core.height));
}

int finest_level(Size core) {
  int level = BOUND_LEVELS - 1;
  while (level > 1 && block_count(level, core) == block_count(level - 1, core)) --level;
  return level;
}

TemplateTable make_table(const SampleEncoding& samples, const Job& job, const View& pattern,
                         std::vector<float>& rows) {
  const int field = samples.is_float ? field_of(job.stats.max_abs_bits) : 0;
  TemplateTable table{{0, 0, 0, 0, job.width, job.height, field, {}}, {}};
  TemplateEnergies& energies = table.energies;
  const bool is_product = loss_of(samples.method) == LOSS_PRODUCT;
  Rect core = widest_core(samples, pattern.image.size());
  if (core.width != 0 && is_given(pattern.mask) && !is_product)
    std::tie(core, energies.least_weight) = core_within(pattern.mask, core, is_weighted(job));
  if (core.width == 0 || (samples.is_float && field < least_field)) return table;

  Rows source(samples, job, pattern);
  Colour means{}, weights{};
  source.for_each([&](double value, double weight, std::size_t c) {
    means[c] += weight * value;
    weights[c] += weight;
    if (samples.is_float) return;
    const auto whole = static_cast<cl_long>(value);
    table.totals[TOTAL_VALUES + c] += whole;
    table.totals[TOTAL_SQUARES] += whole * whole;
  });
  Colour offset{}, scored_offset{};
  for (std::size_t c = 0; c < source.channels; ++c) {
    if (weights[c] == 0) return table;
    offset[c] = std::round(means[c] / weights[c]);
    scored_offset[c] = has_means(samples.method) ? 0 : offset[c];
  }
  // What is left of the mean is summed again, so that a large offset costs it no accuracy.
  Colour left{}, left_squared{}, squared_weights{};
  source.for_each([&](double value, double weight, std::size_t c) {
    left[c] += weight * (value - offset[c]);
    left_squared[c] += weight * weight * (value - offset[c]);
    squared_weights[c] += weight * weight;
    energies.scored += std::pow(weight * (value - scored_offset[c]), 2);
    if (weight != 0) energies.centred += std::pow(value - offset[c], 2);
  });
  Colour fraction{}, balance{};
  for (std::size_t c = 0; c < source.channels && !has_means(samples.method); ++c) {
    fraction[c] = left[c] / weights[c];
    energies.scored -= fraction[c] * (2 * left_squared[c] - fraction[c] * squared_weights[c]);
    balance[c] = (left_squared[c] - fraction[c] * squared_weights[c]) / weights[c];
  }

  const Size size{core.width, core.height};
  const int finest = finest_level(size);
  // A product's score is a sum of the image's samples times these.
  const auto factor = [&](double value, double weight, std::size_t c) {
    return weight * (weight * (value - scored_offset[c] - fraction[c]) - balance[c]);
  };
  const auto plain = [&](double value, double weight, std::size_t c) {
    return weight != 0 ? value - offset[c] : 0;
  };
  const EdgeSums sums =
      is_product ? EdgeSums(source, core, finest, factor) : EdgeSums(source, core, finest, plain);
  for (int level = 0; level < BOUND_LEVELS; ++level) {
    if (level > finest) {
      table.job.tables[level] = table.job.tables[finest];
      continue;
    }
    const std::size_t first = rows.size();
    table.job.tables[level] = static_cast<uint>(first / PHASES);
    rows.resize(first + (ROW_BLOCKS + block_count(level, size)) * PHASES);
    energies.unrelated_loss = fill_level(samples, sums, is_product ? Colour{} : offset, size, level,
                                         energies.centred, &rows[first]);
  }
  std::tie(table.job.left, table.job.top, table.job.across, table.job.down) =
      std::tie(core.x, core.y, core.width, core.height);
  return table;
}

}  // namespace clpix::detail
