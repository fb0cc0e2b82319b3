// Matching and displacement fields.
#include <algorithm>
#include <string_view>

#include "binding.hpp"

namespace clpix::python {
namespace {

nb::list list_of(const std::vector<Match>& hits) {
  nb::list list;
  for (const Match& hit : hits) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    list.append(nb::make_tuple(hit.x, hit.y, hit.score, hit.template_index, hit.subpixel_x,
                               hit.subpixel_y, hit.cover));
  }
  return list;
}

void match_once(Caller& caller, const View& image, const View& pattern, const View& map,
                Method method, const MatchOptions& options) {
  caller.run(blocks_beside(image), [&] {
    return match_template(caller.queue(), image, pattern, target_of(map), method, options);
  });
}

nb::list find_once(Caller& caller, const View& image, const View& pattern, Method method,
                   const FindOptions& search, const MatchOptions& options) {
  return list_of(caller.fetch(
      [&] { return find_template(caller.queue(), image, pattern, method, search, options); }));
}

Owned<Matcher> make_matcher(Caller& caller, const std::vector<View>& templates, Method method,
                            const MatchOptions& options) {
  return Owned(caller.fetch([&] { return Matcher(caller.queue(), templates, method, options); }));
}

void match_prepared(const Owned<Matcher>& matcher, Caller& caller, const View& image,
                    const std::vector<View>& maps) {
  std::vector<Target> targets(maps.size());
  std::transform(maps.begin(), maps.end(), targets.begin(), target_of);
  caller.run(blocks_beside(image), [&] { return matcher->match(caller.queue(), image, targets); });
}

nb::list find_prepared(const Owned<Matcher>& matcher, Caller& caller, const View& image,
                       const FindOptions& search) {
  return list_of(caller.fetch([&] { return matcher->find(caller.queue(), image, search); }));
}

void find_each(const Owned<Matcher>& matcher, Caller& caller, const Film& film, const nb::list& out,
               const FindOptions& search) {
  collect_frames<std::vector<Match>>(
      caller, out,
      [&](const auto& take) { matcher->find_each(caller.queue(), film, take, search); }, list_of);
}

/// A Shift with its status as NumPy keeps a text.
struct ShiftRecord {
  float x, y, dx, dy, score, rival, cover;
  std::array<char32_t, 7> status;
  float dudx, dudy, dvdx, dvdy, fit;
};

nb::bytearray records_of(const std::vector<Shift>& field) {
  std::vector<ShiftRecord> records;
  records.reserve(field.size());
  for (const Shift& s : field) {
    records.push_back({s.x,
                       s.y,
                       s.dx,
                       s.dy,
                       s.score,
                       s.rival,
                       s.cover,
                       {},
                       s.dudx,
                       s.dudy,
                       s.dvdx,
                       s.dvdy,
                       s.fit});
    const std::string_view name = status_names.at(static_cast<std::size_t>(s.status));
    std::copy(name.begin(), name.end(), records.back().status.begin());
  }
  return nb::bytearray(records.data(), records.size() * sizeof(ShiftRecord));
}

/// Returns the records, and the columns of the grid if there is one. A row of `earlier` is x, y,
/// dx, dy, the gradient, and whether the shift can be used.
auto find_shifts(Caller& caller, const View& first, const View& second, ShiftOptions options,
                 const std::vector<std::array<int, 4>>& windows,
                 const std::vector<std::array<int, 2>>& guesses,
                 const std::vector<std::array<float, 9>>& earlier) {
  for (const auto& [x, y, dx, dy, dudx, dudy, dvdx, dvdy, is_usable] : earlier) {
    const ShiftStatus status = is_usable != 0 ? ShiftStatus::ok : ShiftStatus::outlier;
    options.earlier.push_back({x, y, dx, dy, 0, 0, status, 0, dudx, dudy, dvdx, dvdy, 0});
  }
  for (const auto& [x, y, width, height] : windows)
    options.windows.push_back({x, y, width, height});
  for (const auto& [x, y] : guesses) options.guesses.push_back({x, y});
  const std::vector<Shift> field =
      caller.fetch([&] { return shifts(caller.queue(), first, second, options); });
  return std::pair(records_of(field),
                   windows.empty() ? shift_grid(first.image.size(), options).width : 0);
}

void bind_options(nb::module_& module) {
  nb::enum_<Method>(module, "Method")
      .value("sqdiff", Method::sqdiff)
      .value("sqdiff_normed", Method::sqdiff_normed)
      .value("ccorr", Method::ccorr)
      .value("ccorr_normed", Method::ccorr_normed)
      .value("ccoeff", Method::ccoeff)
      .value("ccoeff_normed", Method::ccoeff_normed);
  nb::enum_<Extent>(module, "Extent")
      .value("valid", Extent::valid)
      .value("same", Extent::same)
      .value("full", Extent::full);
  nb::class_<MatchOptions>(module, "MatchOptions")
      .def(nb::init<>())
      .def_rw("scratch_budget", &MatchOptions::scratch_budget)
      .def_rw("min_cover", &MatchOptions::min_cover)
      .def_rw("nodata", &MatchOptions::nodata, nb::arg().none())
      .def_rw("extent", &MatchOptions::extent)
      .def_rw("alpha", &MatchOptions::alpha);
  nb::class_<Rect>(module, "Rect").def(nb::init<int, int, int, int>());
  nb::class_<FindOptions>(module, "FindOptions")
      .def(nb::init<>())
      .def_prop_rw(
          "top", [](const FindOptions& options) { return std::size_t{options.top}; },
          [](FindOptions& options, std::size_t top) { options.top = top; })
      .def_rw("threshold", &FindOptions::threshold, nb::arg().none())
      .def_rw("overlap", &FindOptions::overlap)
      .def_rw("subpixel", &FindOptions::subpixel)
      .def_rw("refine", &FindOptions::refine)
      .def_rw("per_template", &FindOptions::per_template)
      .def_rw("region", &FindOptions::region, nb::arg().none())
      .def_rw("max_difference", &FindOptions::max_difference, nb::arg().none());
  nb::enum_<WindowShape>(module, "WindowShape")
      .value("translation", WindowShape::translation)
      .value("affine", WindowShape::affine)
      .value("quadratic", WindowShape::quadratic);
  nb::class_<ShiftOptions>(module, "ShiftOptions")
      .def(nb::init<>())
      .def_rw("window", &ShiftOptions::window)
      .def_rw("search", &ShiftOptions::search)
      .def_rw("step", &ShiftOptions::step)
      .def_rw("window_y", &ShiftOptions::window_y)
      .def_rw("search_y", &ShiftOptions::search_y)
      .def_rw("step_y", &ShiftOptions::step_y)
      .def_rw("shape", &ShiftOptions::shape)
      .def_rw("fill", &ShiftOptions::fill)
      .def_rw("method", &ShiftOptions::method)
      .def_rw("refine", &ShiftOptions::refine)
      .def_rw("min_cover", &ShiftOptions::min_cover)
      .def_rw("nodata", &ShiftOptions::nodata, nb::arg().none())
      .def_rw("scratch_budget", &ShiftOptions::scratch_budget);
}

}  // namespace

void bind_matching(nb::module_& module, nb::class_<Caller>& queue) {
  bind_options(module);
  nb::class_<Owned<Matcher>>(module, "Matcher")
      .def("match", match_prepared)
      .def("find", find_prepared)
      .def("find_each", find_each);
  queue.def("match_template", match_once)
      .def("find", find_once)
      .def("matcher", make_matcher)
      .def("shifts", find_shifts);
}

}  // namespace clpix::python
