// FindOptions::max_difference. The host measures it on the caller's own pixels, since the device
// may hold only a silhouette, or floats with an offset and a gain taken off.
#pragma once

#include "input/patterns.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {

/// Tells which windows of one image differ too much from their templates.
class DifferenceLimit {
 public:
  /// No limit.
  DifferenceLimit() = default;
  /// `image` is on the host. It holds on to the templates.
  DifferenceLimit(const View& image, const std::vector<Appearance>& templates,
                  std::optional<double> nodata, std::optional<double> most)
      : image_(image), templates_(&templates), nodata_(nodata), most_(most) {}

  /// The same for a part of the image.
  DifferenceLimit within(Rect part) const;

  bool allows(const Match& hit, Pacer& pacer) const;

 private:
  View image_;
  const std::vector<Appearance>* templates_ = nullptr;
  std::optional<double> nodata_, most_;
};

}  // namespace clpix::detail
