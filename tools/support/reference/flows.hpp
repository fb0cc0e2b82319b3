// Pairs of pictures whose displacement is known at every point.
#pragma once

#include <functional>

#include "clpix/locate.hpp"
#include "clpix/shifts.hpp"
#include "reference/match.hpp"

namespace clpix::reference {

/// The shift of what lies at this place in the first picture.
using Flow = std::function<Position(Position)>;

/// Along x about the middle of a picture, which narrows by 0.3 of that.
Flow strain(Size picture, double amount);
Flow rotation(Size picture, double degrees);

/// Gaussian blobs at random places, in the levels of u8.
struct Texture {
  double sigma;
  double density;  ///< Blobs for each pixel.
  double brightness;
  bool deforms;     ///< As paint does. Particles only move.
  double noise;     ///< Its standard deviation.
  double loss = 0;  ///< The share of the blobs that each picture lacks.
};
constexpr Texture fine_particles{0.7, 0.04, 160, false, 1};
constexpr Texture speckle{1.5, 0.06, 55, true, 1};
constexpr Texture noisy_particles{0.6, 0.05, 160, false, 8, 0.3};

/// Both are computed at their pixels, so nothing is interpolated.
std::pair<Pixels, Pixels> flow_pair(Size size, Format format, const Texture& texture,
                                    const Flow& flow, std::uint64_t seed = 1);

/// The distance from the shift to the true one.
double error_of(const Shift& shift, const Flow& flow);
/// Whether a window of this side around the shift's centre stays clear of the picture's edges.
bool stays_inside(const Shift& shift, int side, const Flow& flow, Size picture);

}  // namespace clpix::reference
