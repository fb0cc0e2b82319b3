// Registration and warping.
#include "binding.hpp"

namespace clpix::python {
namespace {

nb::tuple fields_of(const Registration& found) {
  return nb::make_tuple(found.dx, found.dy, found.score, found.cover,
                        status_names.at(static_cast<std::size_t>(found.status)));
}

nb::tuple register_two(Caller& caller, const View& first, const View& second,
                       const RegisterOptions& options) {
  return fields_of(
      caller.fetch([&] { return register_pair(caller.queue(), first, second, options); }));
}

void register_film(Caller& caller, const Film& film, const nb::list& out, const View& reference,
                   const RegisterOptions& options) {
  collect_frames<Registration>(
      caller, out,
      [&](const auto& take) { register_each(caller.queue(), reference, film, take, options); },
      fields_of);
}

void warp_image(Caller& caller, const View& source, const View& destination, const Matrix& matrix,
                const WarpOptions& options) {
  caller.run(blocks_beside(source),
             [&] { return warp(caller.queue(), source, target_of(destination), matrix, options); });
}

}  // namespace

void bind_registering(nb::module_& module, nb::class_<Caller>& queue) {
  using Pair = std::pair<double, double>;
  nb::class_<RegisterOptions>(module, "RegisterOptions")
      .def(nb::init<>())
      .def_prop_rw(
          "guess",
          [](const RegisterOptions& all) {
            return Pair{all.guess.x, all.guess.y};
          },
          [](RegisterOptions& all, Pair guess) {
            all.guess = {guess.first, guess.second};
          })
      .def_prop_rw(
          "band",
          [](const RegisterOptions& all) {
            return Pair{all.band.fine, all.band.coarse};
          },
          [](RegisterOptions& all, Pair band) {
            all.band = {band.first, band.second};
          })
      .def_rw("search", &RegisterOptions::search, nb::arg().none())
      .def_rw("nodata", &RegisterOptions::nodata, nb::arg().none())
      .def_rw("scratch_budget", &RegisterOptions::scratch_budget);
  nb::class_<WarpOptions>(module, "WarpOptions")
      .def(nb::init<>())
      .def_rw("outside", &WarpOptions::outside)
      .def_rw("nodata", &WarpOptions::nodata, nb::arg().none());
  queue.def("register", register_two).def("register_each", register_film).def("warp", warp_image);
}

}  // namespace clpix::python
