#include "reference/flows.hpp"

#include <algorithm>
#include <cmath>

#include "reference/noise.hpp"

namespace clpix::reference {
namespace {

/// The shift is this matrix times the way from the middle, plus a fraction of a pixel.
Flow linear(Size picture, Position across, Position down) {
  return [=](Position at) {
    const double x = at.x - picture.width / 2.0, y = at.y - picture.height / 2.0;
    return Position{across.x * x + down.x * y + 0.37, across.y * x + down.y * y - 0.21};
  };
}

void add_blob(std::vector<double>& light, Size size, const Texture& texture, const Flow& flow,
              Position origin, double brightness) {
  const Position shift = flow(origin), centre{origin.x + shift.x, origin.y + shift.y};
  const double reach = 5 * texture.sigma;
  if (std::min(centre.x, centre.y) < -reach || centre.x > size.width + reach ||
      centre.y > size.height + reach) {
    return;
  }
  constexpr double tiny = 1e-6;
  const Position right = texture.deforms ? flow({origin.x + tiny, origin.y}) : shift;
  const Position below = texture.deforms ? flow({origin.x, origin.y + tiny}) : shift;
  const double a = 1 + (right.x - shift.x) / tiny, b = (below.x - shift.x) / tiny;
  const double c = (right.y - shift.y) / tiny, d = 1 + (below.y - shift.y) / tiny;
  const double unit = (a * d - b * c) * texture.sigma;
  for (int y = std::max(static_cast<int>(centre.y - reach), 0);
       y < size.height && y <= centre.y + reach; ++y) {
    for (int x = std::max(static_cast<int>(centre.x - reach), 0);
         x < size.width && x <= centre.x + reach; ++x) {
      const double u = (d * (x - centre.x) - b * (y - centre.y)) / unit;
      const double v = (a * (y - centre.y) - c * (x - centre.x)) / unit;
      light[area({size.width, y}) + x] += brightness * std::exp(-(u * u + v * v) / 2);
    }
  }
}

Pixels render(Size size, Format format, const Texture& texture, const Flow& flow,
              std::uint64_t seed, std::uint64_t exposure) {
  std::vector<double> light(area(size), 20);
  Random blobs{seed}, chance{seed * 2 + exposure + 1000};
  const int margin = std::max(size.width, size.height) / 3;
  const Size field{size.width + 2 * margin, size.height + 2 * margin};
  for (auto left = std::lround(texture.density * static_cast<double>(area(field))); left > 0;
       --left) {
    const Position origin{blobs.unit() * field.width - margin,
                          blobs.unit() * field.height - margin};
    const double brightness = texture.brightness * (0.4 + 0.6 * blobs.unit());
    if (chance.unit() >= texture.loss) add_blob(light, size, texture, flow, origin, brightness);
  }
  Pixels picture{size, format};
  for (std::size_t i = 0; i < light.size(); ++i) {
    const double noise = 2 * (chance.unit() + chance.unit() + chance.unit()) - 3;
    const double value =
        std::clamp((light[i] + texture.noise * noise) / 255, 0.0, 1.0) * limits_of(format).high;
    set_pixel(picture, {static_cast<int>(i % size.width), static_cast<int>(i / size.width)},
              is_float(format) ? value : std::round(value));
  }
  return picture;
}

}  // namespace

Flow strain(Size picture, double amount) {
  return linear(picture, {amount, 0}, {0, -0.3 * amount});
}

Flow rotation(Size picture, double degrees) {
  const double radians = degrees * std::acos(-1.0) / 180;
  return linear(picture, {std::cos(radians) - 1, std::sin(radians)},
                {-std::sin(radians), std::cos(radians) - 1});
}

std::pair<Pixels, Pixels> flow_pair(Size size, Format format, const Texture& texture,
                                    const Flow& flow, std::uint64_t seed) {
  return {render(
              size, format, texture, [](Position) { return Position{}; }, seed, 0),
          render(size, format, texture, flow, seed, 1)};
}

double error_of(const Shift& shift, const Flow& flow) {
  const Position truth = flow({shift.x, shift.y});
  return std::hypot(shift.dx - truth.x, shift.dy - truth.y);
}

bool stays_inside(const Shift& shift, int side, const Flow& flow, Size picture) {
  constexpr double clearance = 5;
  for (const double x : {shift.x - side / 2.0, shift.x + side / 2.0}) {
    for (const double y : {shift.y - side / 2.0, shift.y + side / 2.0}) {
      const Position way = flow({x, y});
      if (std::min(x + way.x, y + way.y) < clearance || x + way.x > picture.width - clearance ||
          y + way.y > picture.height - clearance) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace clpix::reference
