// Turned and scaled parts.
#include "binding.hpp"

namespace clpix::python {
namespace {

Owned<Locator> make_locator(Caller& caller, const std::vector<View>& templates,
                            const LocatorOptions& options) {
  return Owned(caller.fetch([&] { return Locator(caller.queue(), templates, options); }));
}

template <class Positions>
nb::tuple tuple_of(const Positions& positions) {
  nb::list points;
  for (const Position& at : positions) points.append(nb::make_tuple(at.x, at.y));
  return nb::tuple(points);
}

nb::list pose_list(const std::vector<Pose>& poses) {
  nb::list list;
  for (const Pose& pose : poses) {
    list.append(nb::make_tuple(pose.x, pose.y, pose.angle, pose.scale, pose.score,
                               pose.template_index, pose.cover, tuple_of(pose.corners),
                               tuple_of(pose.outline), pose.matrix));
  }
  return list;
}

nb::list locate(const Owned<Locator>& locator, Caller& caller, const View& image,
                const LocateOptions& options) {
  return pose_list(caller.fetch([&] { return locator->locate(caller.queue(), image, options); }));
}

void locate_each(const Owned<Locator>& locator, Caller& caller, const Film& film,
                 const nb::list& out, const LocateOptions& options) {
  collect_frames<std::vector<Pose>>(
      caller, out,
      [&](const auto& take) { locator->locate_each(caller.queue(), film, take, options); },
      pose_list);
}

}  // namespace

void bind_locating(nb::module_& module, nb::class_<Caller>& queue) {
  using namespace nb::literals;
  nb::class_<Interval>(module, "Interval")
      .def(nb::init<double, double>(), "low"_a, "high"_a)
      .def_ro("low", &Interval::low)
      .def_ro("high", &Interval::high);
  nb::enum_<LocateMethod>(module, "LocateMethod")
      .value("gray", LocateMethod::gray)
      .value("shape", LocateMethod::shape);
  nb::enum_<Polarity>(module, "Polarity")
      .value("same", Polarity::same)
      .value("either", Polarity::either)
      .value("any", Polarity::any);
  nb::class_<LocatorOptions>(module, "LocatorOptions")
      .def(nb::init<>())
      .def_rw("angles", &LocatorOptions::angles)
      .def_rw("scales", &LocatorOptions::scales)
      .def_rw("min_cover", &LocatorOptions::min_cover)
      .def_rw("nodata", &LocatorOptions::nodata, nb::arg().none())
      .def_rw("levels", &LocatorOptions::levels)
      .def_rw("angle_step", &LocatorOptions::angle_step)
      .def_rw("scratch_budget", &LocatorOptions::scratch_budget)
      .def_rw("alpha", &LocatorOptions::alpha)
      .def_rw("method", &LocatorOptions::method)
      .def_rw("polarity", &LocatorOptions::polarity)
      .def_rw("affine", &LocatorOptions::affine)
      .def_rw("template_angles", &LocatorOptions::template_angles);
  nb::class_<LocateOptions>(module, "LocateOptions")
      .def(nb::init<>())
      .def_rw("threshold", &LocateOptions::threshold)
      .def_rw("top", &LocateOptions::top)
      .def_rw("overlap", &LocateOptions::overlap)
      .def_rw("region", &LocateOptions::region, nb::arg().none())
      .def_rw("max_difference", &LocateOptions::max_difference, nb::arg().none())
      .def_rw("angles", &LocateOptions::angles, nb::arg().none())
      .def_rw("template_angles", &LocateOptions::template_angles)
      .def_rw("template_thresholds", &LocateOptions::template_thresholds);
  nb::class_<Owned<Locator>>(module, "Locator")
      .def("locate", locate)
      .def("locate_each", locate_each);
  queue.def("locator", make_locator);
}

}  // namespace clpix::python
