// Transfers, grayscale, add, minmax and LBP.
#include <algorithm>

#include "operand.hpp"

namespace clpix::python {
namespace {

/// Points, radius and mapping. None is the square.
using CircleTuple = std::optional<std::tuple<int, double, int>>;

LbpPattern pattern_of(const CircleTuple& circle) {
  if (!circle) return {};
  const auto [points, radius, mapping] = *circle;
  return {points, radius, static_cast<LbpMapping>(mapping)};
}

void transfer(Caller& caller, nb::handle source, nb::handle destination) {
  const Operand from(source), to(destination);
  caller.run(Blocks::yes, [&] {
    return from.on_device() ? download(caller.queue(), from.device, to.host)
                            : upload(caller.queue(), from.host, to.device);
  });
}

void to_gray(Caller& caller, nb::handle colour, nb::handle gray, bool is_bgr) {
  const Operand in(colour, is_bgr), out(gray);
  write_beside(in, caller,
               [&](auto view) { return grayscale(caller.queue(), view(in), view(out)); });
}

void add_images(Caller& caller, nb::handle first, nb::handle second, nb::handle sum) {
  const Operand a(first), b(second), out(sum);
  write_beside(a, caller,
               [&](auto view) { return add(caller.queue(), view(a), view(b), view(out)); });
}

void add_scalar(Caller& caller, nb::handle first, const std::vector<double>& values,
                nb::handle sum) {
  const Operand a(first), out(sum);
  const Scalar b = values.size() == 1 ? Scalar{values[0]}
                   : values.size() == 3
                       ? Scalar{values[0], values[1], values[2]}
                       : Scalar{values.at(0), values.at(1), values.at(2), values.at(3)};
  write_beside(a, caller, [&](auto view) { return add(caller.queue(), view(a), b, view(out)); });
}

auto extremes(Caller& caller, nb::handle image) {
  const MaskedOperand in(image);
  const MinMax result = fetch_beside(
      in, caller, [&](auto view) { return minmax(caller.queue(), view(in).image, view(in).mask); });
  return std::tuple(result.found, result.min, result.max,
                    std::pair(result.min_at.x, result.min_at.y),
                    std::pair(result.max_at.x, result.max_at.y));
}

void to_codes(Caller& caller, nb::handle gray, nb::handle codes, int pictures,
              const CircleTuple& circle) {
  const Operand in(gray), out(codes);
  const LbpPattern pattern = pattern_of(circle);
  write_beside(in, caller, [&](auto view) {
    return lbp_stack(caller.queue(), view(in), view(out), pictures, pattern);
  });
}

/// `result` is on the host, with no gaps.
void to_histogram(Caller& caller, nb::handle picture, bool is_bgr, nb::handle result, int pictures,
                  const CircleTuple& circle, std::pair<int, int> grid) {
  const MaskedOperand in(picture, is_bgr);
  const HostView out = Operand(result).host;
  const LbpPattern pattern = pattern_of(circle);
  HistogramOptions options;
  options.bins = out.width();
  options.grid = {grid.second, grid.first};
  options.normalize = out.format() == Format::gray32f;
  options.pictures = pictures;
  options.mask = in.mask.host;
  if (in.on_device()) options.mask = in.mask.device;
  caller.run(Blocks::yes, [&] {
    const Queue& queue = caller.queue();
    if (!in.on_device() && pictures > 1) {
      lbp_histogram_into(queue, in.host, pattern, out, options);
      return Event{};
    }
    // For one small picture, this form has the faster path.
    const std::vector<double> values = in.on_device()
                                           ? lbp_histogram(queue, in.device, pattern, options)
                                           : lbp_histogram(queue, in.host, pattern, options);
    if (options.normalize) {
      std::copy(values.begin(), values.end(), static_cast<float*>(out.data()));
    } else {
      std::copy(values.begin(), values.end(), static_cast<std::uint32_t*>(out.data()));
    }
    return Event{};
  });
}

}  // namespace

void bind_operations(nb::class_<Caller>& queue) {
  queue.def("transfer", transfer)
      .def("grayscale", to_gray)
      .def("add", add_images)
      .def("add_scalar", add_scalar)
      .def("minmax", extremes)
      .def("lbp", to_codes)
      .def("lbp_histogram", to_histogram)
      .def_static("code_count",
                  [](const CircleTuple& circle) { return pattern_of(circle).code_count(); });
}

}  // namespace clpix::python
