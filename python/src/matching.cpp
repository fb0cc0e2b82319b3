// Matching and displacement fields.
#include <algorithm>
#include <string_view>

#include "operand.hpp"

namespace clpix::python {
namespace {

/// Method, min_cover, nodata, scratch_budget and extent.
using MatchTuple = std::tuple<int, double, std::optional<double>, std::size_t, int>;
/// Top, threshold, overlap, subpixel, refine and per_template.
using FindTuple = std::tuple<std::size_t, std::optional<float>, double, bool, bool, bool>;

Method method_of(const MatchTuple& given) {
  return static_cast<Method>(std::get<0>(given));
}

MatchOptions options_of(const MatchTuple& given) {
  const auto& [method, min_cover, nodata, budget, extent] = given;
  return {Engine::automatic, budget, min_cover, nodata, static_cast<Extent>(extent)};
}

FindOptions options_of(const FindTuple& given) {
  const auto& [top, threshold, overlap, subpixel, refine, per_template] = given;
  return {top, threshold, overlap, subpixel, per_template, refine};
}

nb::list list_of(const std::vector<Match>& hits) {
  nb::list list;
  for (const Match& hit : hits) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    list.append(nb::make_tuple(hit.x, hit.y, hit.score, hit.template_index, hit.subpixel_x,
                               hit.subpixel_y, hit.cover));
  }
  return list;
}

Template template_of(const MaskedImage& given) {
  return {given.image, given.mask};
}

MaskedHostImage template_of(const MaskedHostImage& given) {
  return given;
}

void match_once(Caller& caller, nb::handle image, nb::handle pattern, nb::handle map,
                const MatchTuple& options) {
  const MaskedOperand in(image), part(pattern);
  const Operand out(map);
  write_beside(in, caller, [&](auto view) {
    return match_template(caller.queue(), view(in), template_of(view(part)), view(out),
                          method_of(options), options_of(options));
  });
}

nb::list find_once(Caller& caller, nb::handle image, nb::handle pattern, const MatchTuple& options,
                   const FindTuple& search) {
  const MaskedOperand in(image), part(pattern);
  return list_of(fetch_beside(in, caller, [&](auto view) {
    return find_template(caller.queue(), view(in), template_of(view(part)), method_of(options),
                         options_of(search), options_of(options));
  }));
}

Owned<Matcher> make_matcher(Caller& caller, const nb::list& templates, const MatchTuple& options) {
  const std::vector<MaskedHostImage> views = host_templates(templates);
  return Owned(caller.fetch(
      [&] { return Matcher(caller.queue(), views, method_of(options), options_of(options)); }));
}

void match_prepared(const Owned<Matcher>& matcher, Caller& caller, nb::handle image,
                    const nb::list& maps) {
  const MaskedOperand in(image);
  std::vector<Operand> outs;
  for (const nb::handle map : maps) outs.emplace_back(map);
  write_beside(in, caller, [&](auto view) {
    std::vector<decltype(view(outs[0]))> views(outs.size());
    std::transform(outs.begin(), outs.end(), views.begin(), view);
    return matcher->match(caller.queue(), view(in), views);
  });
}

nb::list find_prepared(const Owned<Matcher>& matcher, Caller& caller, nb::handle image,
                       const FindTuple& search) {
  const MaskedOperand in(image);
  return list_of(fetch_beside(in, caller, [&](auto view) {
    return matcher->find(caller.queue(), view(in), options_of(search));
  }));
}

/// A Shift with its status as NumPy keeps a text.
struct ShiftRecord {
  float x, y, dx, dy, score, rival, cover;
  std::array<char32_t, 7> status;
};

nb::bytearray records_of(const std::vector<Shift>& field) {
  constexpr std::array<std::u32string_view, 4> names{U"ok", U"edge", U"flat", U"invalid"};
  std::vector<ShiftRecord> records;
  records.reserve(field.size());
  for (const Shift& shift : field) {
    records.push_back(
        {shift.x, shift.y, shift.dx, shift.dy, shift.score, shift.rival, shift.cover, {}});
    const std::u32string_view name = names.at(static_cast<std::size_t>(shift.status));
    std::copy(name.begin(), name.end(), records.back().status.begin());
  }
  return nb::bytearray(records.data(), records.size() * sizeof(ShiftRecord));
}

/// Returns the records, and the columns of the grid if there is one.
auto find_shifts(Caller& caller, nb::handle first, nb::handle second, const MatchTuple& matching,
                 std::tuple<int, int, int> grid, bool refine,
                 const std::vector<std::tuple<int, int, int, int>>& windows,
                 const std::vector<std::pair<int, int>>& guesses) {
  const MaskedOperand before(first), after(second);
  const MatchOptions shared = options_of(matching);
  const auto [window, search, step] = grid;
  ShiftOptions options{window, search,           step,         method_of(matching),
                       refine, shared.min_cover, shared.nodata};
  options.scratch_budget = shared.scratch_budget;
  for (const auto& [x, y, width, height] : windows)
    options.windows.push_back({x, y, width, height});
  for (const auto& [x, y] : guesses) options.guesses.push_back({x, y});
  const std::vector<Shift> field = fetch_beside(before, caller, [&](auto view) {
    return shifts(caller.queue(), view(before), view(after), options);
  });
  return std::pair(records_of(field),
                   windows.empty() ? shift_grid(before.size(), options).width : 0);
}

}  // namespace

void bind_matching(nb::module_& module, nb::class_<Caller>& queue) {
  nb::class_<Owned<Matcher>>(module, "Matcher")
      .def("match", match_prepared)
      .def("find", find_prepared);
  queue.def("match_template", match_once)
      .def("find", find_once)
      .def("matcher", make_matcher)
      .def("shifts", find_shifts);
}

}  // namespace clpix::python
