// Poses on the host, and pictures of parts whose poses are known.
#pragma once

#include "clpix/locate.hpp"
#include "reference/pixels.hpp"

namespace clpix::reference {

/// Where a place in the template, counted from its centre, lands.
Position posed(const Pose& pose, double u, double v);

/// `pose` with its score and cover.
Pose scored(Pose pose, const MaskedHostImage& image, const MaskedHostImage& pattern);

/// Draws the template's selected pixels into the picture, through a windowed sinc.
void place_part(const MaskedHostImage& pattern, const Pose& pose, const HostView& picture);

/// Clouds with detail from `finest` up to `largest` pixels, over most of the type's range.
Pixels clouds(Size size, Format format, std::uint64_t seed, int finest = 2, int largest = 128);

/// How far apart two poses put the corner of a template of this size, at most.
double distance_between(const Pose& a, const Pose& b, Size pattern);

/// Empty if each wanted pose has one of its own within `tolerance`, and there is no other.
std::string difference(const std::vector<Pose>& found, const std::vector<Pose>& wanted,
                       Size pattern, double tolerance);
std::string describe(const Pose& pose);

}  // namespace clpix::reference
