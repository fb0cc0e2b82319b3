// Turned and scaled parts.
#include "operand.hpp"

namespace clpix::python {
namespace {

using Ends = std::pair<double, double>;
/// The fields of LocatorOptions.
using LocatorTuple =
    std::tuple<Ends, Ends, double, std::optional<double>, int, double, std::size_t>;

Owned<Locator> make_locator(Caller& caller, const nb::list& templates, const LocatorTuple& given) {
  const auto& [angles, scales, min_cover, nodata, levels, angle_step, budget] = given;
  const LocatorOptions options{{angles.first, angles.second},
                               {scales.first, scales.second},
                               min_cover,
                               nodata,
                               levels,
                               angle_step,
                               budget};
  const std::vector<MaskedHostImage> views = host_templates(templates);
  return Owned(caller.fetch([&] { return Locator(caller.queue(), views, options); }));
}

template <class Positions>
nb::tuple tuple_of(const Positions& positions) {
  nb::list points;
  for (const Position& at : positions) points.append(nb::make_tuple(at.x, at.y));
  return nb::tuple(points);
}

nb::list locate(const Owned<Locator>& locator, Caller& caller, nb::handle image, double threshold,
                std::size_t top, double overlap) {
  const MaskedOperand in(image);
  const std::vector<Pose> poses = fetch_beside(in, caller, [&](auto view) {
    return locator->locate(caller.queue(), view(in), {threshold, top, overlap});
  });
  nb::list list;
  for (const Pose& pose : poses) {
    list.append(nb::make_tuple(pose.x, pose.y, pose.angle, pose.scale, pose.score,
                               pose.template_index, pose.cover, tuple_of(pose.corners),
                               tuple_of(pose.outline)));
  }
  return list;
}

}  // namespace

void bind_locating(nb::module_& module, nb::class_<Caller>& queue) {
  nb::class_<Owned<Locator>>(module, "Locator").def("locate", locate);
  queue.def("locator", make_locator);
}

}  // namespace clpix::python
