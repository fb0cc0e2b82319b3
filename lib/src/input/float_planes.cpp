#include "input/float_planes.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "runtime/basics.hpp"

namespace clpix::detail {

extern const Recipe float_planes_recipe{"float-planes", "register", "input/float_planes.cl",
                                        Elements::none, 1};

static_assert(static_cast<int>(Element::s16) == ELEMENT_S16 &&
              static_cast<int>(Element::f32) == ELEMENT_F32);

PlaneStack::PlaneStack(Size size, std::size_t its_count, int margin) : count(its_count) {
  const std::size_t gap = std::max(margin, 8), pitch = round_up<std::size_t>(size.width + gap, 16);
  const std::size_t rows = size.height + gap;
  // A row at each end lets a kernel read on beyond the margins' own ends.
  floats = (gap + 1 + count * rows + 1) * pitch;
  if (!fits_kernels()) return;
  layout = {size.width, size.height, static_cast<int>(pitch), static_cast<int>(rows),
            static_cast<int>((gap + 1) * pitch)};
}

void import_planes(Chain& chain, const ImageView& pixels, const ImageView& mask,
                   std::optional<double> nodata, int frame_rows, const PlaneStack& planes) {
  // Files give the largest float with a few digits, which can round up.
  const bool can_occur = nodata && std::abs(*nodata) <= FLT_MAX * (1 + 1e-6);
  const PlaneImport how{
      static_cast<int>(element_of(pixels.format())), channels_of(pixels.format()), frame_rows,
      can_occur ? static_cast<float>(std::clamp<double>(*nodata, -FLT_MAX, FLT_MAX)) : NAN};
  chain.run(chain.kernel(float_planes_recipe, "import_planes"),
            {planes.floats / (chain.settings().gpu_shapes != 0 ? 1 : planes.layout.pitch)}, pixels,
            mask, how, planes.layout, static_cast<cl_int>(planes.count),
            static_cast<cl_int>(planes.floats), planes.buffer);
}

}  // namespace clpix::detail
