// Transfers, grayscale, add, minmax and LBP.
#include <algorithm>

#include "binding.hpp"

namespace clpix::python {
namespace {

void transfer(Caller& caller, const View& from, const View& to) {
  caller.run(Blocks::yes, [&] {
    return from.image.storage() == Storage::host
               ? upload(caller.queue(), from.image, target_of(to))
               : download(caller.queue(), from.image, target_of(to).on_host());
  });
}

void to_gray(Caller& caller, const View& colour, const View& gray) {
  caller.run(blocks_beside(colour),
             [&] { return grayscale(caller.queue(), colour, target_of(gray)); });
}

void add_images(Caller& caller, const View& a, const View& b, const View& sum) {
  caller.run(blocks_beside(a), [&] { return add(caller.queue(), a, b, target_of(sum)); });
}

void add_scalar(Caller& caller, const View& a, const std::vector<double>& values, const View& sum) {
  const Scalar b = values.size() == 1 ? Scalar{values[0]}
                   : values.size() == 3
                       ? Scalar{values[0], values[1], values[2]}
                       : Scalar{values.at(0), values.at(1), values.at(2), values.at(3)};
  caller.run(blocks_beside(a), [&] { return add(caller.queue(), a, b, target_of(sum)); });
}

MinMax extremes(Caller& caller, const View& image) {
  return caller.fetch([&] { return minmax(caller.queue(), image); });
}

void to_codes(Caller& caller, const View& gray, const View& codes, int pictures,
              const LbpPattern& pattern) {
  caller.run(blocks_beside(gray),
             [&] { return lbp_stack(caller.queue(), gray, target_of(codes), pictures, pattern); });
}

/// `result` is on the host, with no gaps.
void to_histogram(Caller& caller, const View& picture, const View* mask, const View& result,
                  const LbpPattern& pattern, HistogramOptions options) {
  if (mask != nullptr) options.mask = mask->image;
  const HostView out = target_of(result).on_host();
  caller.run(Blocks::yes, [&] {
    if (options.pictures > 1)
      return lbp_histogram_into(caller.queue(), picture, pattern, out, options);
    // For one small picture, this form has the faster path.
    const std::vector<double> values = lbp_histogram(caller.queue(), picture, pattern, options);
    if (options.normalize) {
      std::copy(values.begin(), values.end(), static_cast<float*>(out.data()));
    } else {
      std::copy(values.begin(), values.end(), static_cast<std::uint32_t*>(out.data()));
    }
    return Event{};
  });
}

}  // namespace

void bind_operations(nb::module_& module, nb::class_<Caller>& queue) {
  using namespace nb::literals;
  nb::class_<Point>(module, "Point").def_ro("x", &Point::x).def_ro("y", &Point::y);
  nb::class_<Size>(module, "Size").def(nb::init<int, int>(), "width"_a, "height"_a);
  nb::class_<MinMax>(module, "MinMax")
      .def_ro("found", &MinMax::found)
      .def_ro("min", &MinMax::min)
      .def_ro("max", &MinMax::max)
      .def_ro("min_at", &MinMax::min_at)
      .def_ro("max_at", &MinMax::max_at);
  nb::enum_<LbpMapping>(module, "LbpMapping")
      .value("plain", LbpMapping::plain)
      .value("default", LbpMapping::plain)
      .value("ror", LbpMapping::ror)
      .value("uniform", LbpMapping::uniform)
      .value("nri_uniform", LbpMapping::nri_uniform)
      .value("var", LbpMapping::var);
  nb::class_<LbpPattern>(module, "LbpPattern")
      .def(nb::init<>())
      .def(nb::init<int, double, LbpMapping>(), "points"_a, "radius"_a, "mapping"_a)
      .def_prop_ro("code_count", &LbpPattern::code_count)
      .def_prop_ro("code_element",
                   [](const LbpPattern& pattern) { return element_of(pattern.code_format()); });
  nb::class_<HistogramOptions>(module, "HistogramOptions")
      .def(nb::init<>())
      .def_rw("bins", &HistogramOptions::bins)
      .def_rw("grid", &HistogramOptions::grid)
      .def_rw("normalize", &HistogramOptions::normalize)
      .def_rw("pictures", &HistogramOptions::pictures);
  queue.def("transfer", transfer)
      .def("grayscale", to_gray)
      .def("add", add_images)
      .def("add_scalar", add_scalar)
      .def("minmax", extremes)
      .def("lbp", to_codes)
      .def("lbp_histogram", to_histogram, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::arg());
}

}  // namespace clpix::python
