#include "locate/edge_model.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// The pixels of a level's margin that are filled in.
constexpr int continued_pixels = 3;
constexpr int least_patch_pixels = 5;
/// That stand for all in a level's statistics.
constexpr std::size_t sampled_edges = 256;
/// The share of the noise that shrinking leaves.
constexpr float noise_after_shrinking = 0.4F;

// As shares of the strong edges' gradient. A weaker edge than the first is left out. One that is
// weaker than the second weighs less, as the next part may not have it, and one that reaches the
// second is never taken for noise.
constexpr float weakest_edge = 0.07F, sure_edge = 0.4F;
/// Edges within this share of the template's side are one crowd.
constexpr double crowd_radius = 0.15;

/// In a level's pixels: how far the ground blurs into a part.
constexpr double outline_blur = 1;
/// In pixels of level 0: the ground that a mask may select around its part.
constexpr double usual_rim = 4;
/// By which inner edges may come to weigh more. Too few would decide the score otherwise.
constexpr double most_inner_gain = 2.5;

/// The pixels beside those that count take their mean, again and again.
HostLevel continued(HostLevel level) {
  const LevelShape shape = level.shape;
  for (int round = 1; round <= continued_pixels; ++round) {
    const HostLevel before = level;
    for (int c = 0; c < shape.channels; ++c) {
      for (int y = -round; y < shape.height + round; ++y) {
        for (int x = -round; x < shape.width + round; ++x) {
          if (!std::isnan(*before.at(x, y, c))) continue;
          float sum = 0, count = 0;
          for (int i = 0; i < 9; ++i) {
            const float value = *before.at(x + i % 3 - 1, y + i / 3 - 1, c);
            if (!std::isnan(value)) sum += value, ++count;
          }
          if (count > 0) level.floats[level.index(x, y, c)] = sum / count;
        }
      }
    }
  }
  return level;
}

/// As `shrink` in cl/locate/search.cl. NaN if no pixel counts.
float binomial_mean(const HostLevel& level, int x, int y, int channel) {
  constexpr std::array<float, 5> weights{1, 4, 6, 4, 1};
  float sum = 0, total = 0;
  for (int i = 0; i < 25; ++i) {
    const float value = *level.at(x + i % 5 - 2, y + i / 5 - 2, channel);
    const float weight = weights.at(i % 5) * weights.at(i / 5);
    if (!std::isnan(value)) sum += weight * value, total += weight;
  }
  return total > 0 ? sum / total : NAN;
}

/// Sobel's gradient, across and down.
std::pair<float, float> sobel(const float* at, std::ptrdiff_t pitch) {
  const float falling = at[pitch + 1] - at[-pitch - 1], rising = at[1 - pitch] - at[pitch - 1];
  return {(falling + rising + 2 * (at[1] - at[-1])) / 8,
          (falling - rising + 2 * (at[pitch] - at[-pitch])) / 8};
}

/// In the channel where the gradient is steepest.
EdgePoint gradient_at(const HostLevel& level, int x, int y) {
  EdgePoint point{x, y, 0, 0, 0, 0};
  for (int c = 0; c < level.shape.channels; ++c) {
    const auto [across, down] = sobel(level.at(x, y, c), level.shape.pitch);
    const float steepness = std::sqrt(across * across + down * down);
    if (steepness > point.steepness) point = {x, y, c, across, down, steepness};
  }
  return point;
}

/// To the neighbour that lies nearest to the gradient's direction.
Point step_of(const EdgePoint& edge) {
  const auto along = [&](float part) {
    return std::abs(part) < 0.3827F * edge.steepness ? 0 : part < 0 ? -1 : 1;
  };
  return {along(edge.across), along(edge.down)};
}

float quantile(std::vector<float> values, double share) {
  if (values.empty()) return 0;
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

/// The standard deviation of the pixels' noise, from a filter that edges hardly pass.
float noise_of(const HostLevel& level) {
  std::vector<float> responses;
  for_each_pixel(level, [&](int x, int y) {
    const auto bend = [&](int row) {
      const float* at = level.at(x, row, (x + y) % level.shape.channels);
      return at[-1] - 2 * at[0] + at[1];
    };
    const float response = std::abs(bend(y - 1) - 2 * bend(y) + bend(y + 1));
    if (!std::isnan(response)) responses.push_back(response);
  });
  return quantile(std::move(responses), 0.5) / (6 * 0.6745F);
}

using Patch = std::array<double, PATCH_PIXELS>;

/// Takes from `patch` what a unit vector explains.
void remove_share(Patch& patch, const Patch& unit) {
  const double share = std::inner_product(patch.begin(), patch.end(), unit.begin(), 0.0);
  for (std::size_t i = 0; i < patch.size(); ++i) patch.at(i) -= share * unit.at(i);
}

/// Returns the norm that it had.
double normalise(Patch& patch) {
  const double norm = std::sqrt(std::inner_product(patch.begin(), patch.end(), patch.begin(), 0.0));
  for (double& value : patch) value = norm > 0 ? value / norm : 0;
  return norm;
}

}  // namespace

EdgeLevel::EdgeLevel(const HostLevel& finest) : EdgeLevel(finest, finest, 0, noise_of(finest)) {}

EdgeLevel::EdgeLevel(HostLevel selected, const HostLevel& values, int level, float noise)
    : selected_(std::move(selected)), continued_(continued(values)), level_(level), noise_(noise) {
  find_edges();
}

EdgeLevel EdgeLevel::shrunk() const {
  LevelShape shape = selected_.shape;
  shape.width = divide_up(shape.width, 2);
  shape.height = divide_up(shape.height, 2);
  shape.pitch = shape.width + 2 * shape.margin;
  shape.size = shape.pitch * (shape.height + 2 * shape.margin);
  HostLevel selected{shape,
                     std::vector<float>(area({shape.size, shape.channels}), NAN),
                     {selected_.centre.x / 2, selected_.centre.y / 2}};
  HostLevel values = selected;
  for (int c = 0; c < shape.channels; ++c) {
    for (int y = -1; y <= shape.height; ++y) {
      for (int x = -1; x <= shape.width; ++x) {
        const std::size_t index = values.index(x, y, c);
        values.floats[index] = binomial_mean(continued_, 2 * x, 2 * y, c);
        if (!std::isnan(*selected_.at(2 * x, 2 * y))) selected.floats[index] = values.floats[index];
      }
    }
  }
  return {std::move(selected), values, level_ + 1, noise_after_shrinking * noise_};
}

void EdgeLevel::find_edges() {
  std::vector<float> strengths;
  for_each_pixel(selected_, [&](int x, int y) {
    const EdgePoint edge = gradient_at(continued_, x, y);
    const Point step = step_of(edge);
    const auto beside = [&](int way) {
      return gradient_at(continued_, x + way * step.x, y + way * step.y).steepness;
    };
    if (!(edge.steepness > 1e-5F * std::abs(*continued_.at(x, y, edge.channel)) &&
          edge.steepness > beside(-1) && edge.steepness >= beside(1)))
      return;
    std::array<float, EDGE_PLANES> record{};
    if (!describe_patch(edge, record)) return;
    edges_.push_back(edge);
    strengths.push_back(edge.steepness);
  });
  steepness_ = quantile(std::move(strengths), 0.97);
  // The filter takes a fine texture for noise too.
  const float least = std::clamp(2.5F * noise_, weakest_edge * steepness_, sure_edge * steepness_);
  edges_.erase(std::remove_if(edges_.begin(), edges_.end(),
                              [&](const EdgePoint& edge) { return edge.steepness < least; }),
               edges_.end());
  const int width = selected_.shape.width;
  std::vector<bool> is_edge(area({width, selected_.shape.height}));
  for (const EdgePoint& edge : edges_) is_edge[area({width, edge.y}) + edge.x] = true;
  hull_ = outline_of(selected_, [&](int x, int y) { return is_edge[area({width, y}) + x]; });
}

bool EdgeLevel::is_outer(const EdgePoint& edge, double reach) const {
  reach = std::ldexp(reach, -level_);
  const Position at{edge.x - selected_.centre.x, edge.y - selected_.centre.y};
  for (std::size_t i = 0; i < hull_.size(); ++i) {
    const Position a = hull_[i], b = hull_[(i + 1) % hull_.size()];
    const double cross = (b.x - a.x) * (at.y - a.y) - (b.y - a.y) * (at.x - a.x);
    if (std::abs(cross) < (reach + 0.5) * std::hypot(b.x - a.x, b.y - a.y)) return true;
  }
  reach += std::ldexp(usual_rim, -level_);
  for (int i = 0; i < 16; ++i) {
    const double turn = i * 22.5 * radians_per_degree;
    const auto x = static_cast<int>(std::lround(edge.x + reach * std::cos(turn)));
    const auto y = static_cast<int>(std::lround(edge.y + reach * std::sin(turn)));
    if (x < 0 || y < 0 || x >= selected_.shape.width || y >= selected_.shape.height ||
        std::isnan(*selected_.at(x, y)))
      return true;
  }
  return false;
}

bool EdgeLevel::describe_patch(const EdgePoint& edge,
                               std::array<float, EDGE_PLANES>& record) const {
  // On a coarse level the rim is often all that a patch would have beyond the edge.
  const HostLevel& source = level_ == 0 ? selected_ : continued_;
  const Point step = step_of(edge);
  Patch counted{}, values{}, changes{};
  for (int i = 0; i < PATCH_PIXELS; ++i) {
    const float* at =
        source.at(edge.x + steps_across(i) * step.x - steps_along(i) * step.y,
                  edge.y + steps_across(i) * step.y + steps_along(i) * step.x, edge.channel);
    if (std::isnan(*at)) continue;
    counted.at(i) = 1;
    values.at(i) = *at;
    changes.at(i) =
        -(gradient(at, 1) * edge.across + gradient(at, source.shape.pitch) * edge.down) /
        edge.steepness;
  }
  if (std::accumulate(counted.begin(), counted.end(), 0.0) < least_patch_pixels) return false;
  normalise(counted);
  remove_share(values, counted);
  const double contrast = normalise(values);
  if (!(contrast > edge.steepness / 4)) return false;
  remove_share(changes, counted);
  remove_share(changes, values);
  record[EDGE_SHARPNESS] = static_cast<float>(normalise(changes) / contrast);
  record[EDGE_STEP_X] = static_cast<float>(step.x);
  record[EDGE_STEP_Y] = static_cast<float>(step.y);
  for (int i = 0; i < PATCH_PIXELS; ++i) {
    record.at(EDGE_VALUES + i) = counted.at(i) != 0 ? static_cast<float>(values.at(i)) : NAN;
    record.at(EDGE_CHANGES + i) = static_cast<float>(changes.at(i));
  }
  return true;
}

// The steepest edge of each cell of a grid, which grows until few enough are left.
std::vector<EdgePoint> EdgeLevel::thinned(std::size_t most) const {
  std::vector<EdgePoint> kept = edges_;
  for (double side = 1; kept.size() > most;) {
    side *= std::max(std::sqrt(static_cast<double>(kept.size()) / static_cast<double>(most)), 1.04);
    const auto cell_of = [&](int pixel) { return static_cast<int>(pixel / side); };
    const int columns = cell_of(selected_.shape.width) + 1;
    std::vector<const EdgePoint*> best(area({columns, cell_of(selected_.shape.height) + 1}));
    for (const EdgePoint& edge : edges_) {
      const EdgePoint*& own = best[area({columns, cell_of(edge.y)}) + cell_of(edge.x)];
      if (own == nullptr || edge.steepness > own->steepness) own = &edge;
    }
    kept.clear();
    for (const EdgePoint* edge : best) {
      if (edge != nullptr) kept.push_back(*edge);
    }
  }
  return kept;
}

std::vector<double> EdgeLevel::weights_of(const std::vector<EdgePoint>& edges) const {
  // Where edges crowd, each weighs less. So a share of the score is nearer to a share of the area.
  const double near =
      crowd_radius * std::sqrt(area({selected_.shape.width, selected_.shape.height}));
  std::vector<double> weights;
  for (const EdgePoint& edge : edges) {
    const auto crowd = std::count_if(edges.begin(), edges.end(), [&](const EdgePoint& other) {
      const double x = other.x - edge.x, y = other.y - edge.y;
      return x * x + y * y <= near * near;
    });
    weights.push_back(std::min(edge.steepness / steepness_, sure_edge) /
                      static_cast<double>(crowd));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

double EdgeLevel::share_on(const HostLevel& coarse, int levels_up) const {
  const std::vector<EdgePoint> edges = thinned(sampled_edges);
  const std::vector<double> weights = weights_of(edges);
  const auto nearest = [&](int position) { return (position + (1 << levels_up) / 2) >> levels_up; };
  double share = 0;
  for (std::size_t i = 0; i < edges.size(); ++i)
    share += std::isnan(*coarse.at(nearest(edges[i].x), nearest(edges[i].y))) ? 0 : weights[i];
  return share;
}

double EdgeLevel::mean_steepness() const {
  const std::vector<EdgePoint> edges = thinned(sampled_edges);
  const std::vector<double> weights = weights_of(edges);
  double mean = 0;
  for (std::size_t i = 0; i < edges.size(); ++i) mean += weights[i] * edges[i].steepness;
  return mean;
}

std::vector<float> EdgeLevel::choose_points(std::size_t most, const EdgeLevel& scored) const {
  const double reach = std::ldexp(outline_blur, level_);
  // A level's edges, the inner ones first, and their number.
  const auto parted = [&](const EdgeLevel& level, std::size_t wanted) {
    std::vector<EdgePoint> all = level.thinned(wanted);
    const auto is_inner = [&](const EdgePoint& edge) { return !level.is_outer(edge, reach); };
    const auto count = std::stable_partition(all.begin(), all.end(), is_inner) - all.begin();
    return std::pair(std::move(all), count);
  };
  const auto [edges, inner] = parted(*this, most);
  std::vector<double> weights = weights_of(edges);
  if (level_ > scored.level_ && inner > 0) {
    const auto [fine, fine_inner] = parted(scored, sampled_edges);
    const std::vector<double> fine_weights = scored.weights_of(fine);
    const double share = std::accumulate(weights.begin(), weights.begin() + inner, 0.0);
    const double wanted =
        std::min(std::accumulate(fine_weights.begin(), fine_weights.begin() + fine_inner, 0.0),
                 most_inner_gain * share);
    for (std::ptrdiff_t i = 0;
         wanted > share + 0.01 && i < static_cast<std::ptrdiff_t>(weights.size()); ++i)
      weights[i] *= i < inner ? wanted / share : (1 - wanted) / (1 - share);
  }
  const std::size_t count = round_up<std::size_t>(edges.size(), LEVEL_MARGIN);
  std::vector<float> planes(count * EDGE_PLANES);
  for (std::size_t i = 0; i < count; ++i) {
    const EdgePoint& edge = edges[std::min(i, edges.size() - 1)];
    std::array<float, EDGE_PLANES> record{static_cast<float>(edge.x - selected_.centre.x),
                                          static_cast<float>(edge.y - selected_.centre.y),
                                          i < edges.size() ? static_cast<float>(weights[i]) : 0,
                                          static_cast<float>(edge.channel),
                                          static_cast<float>(inner),
                                          edge.across / edge.steepness,
                                          edge.down / edge.steepness};
    describe_patch(edge, record);
    for (std::size_t plane = 0; plane < record.size(); ++plane)
      planes[plane * count + i] = record.at(plane);
  }
  return planes;
}

}  // namespace clpix::detail
