#include "match/source.hpp"

#include <algorithm>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// Groups take rows in turn, and the third axis is the channel.
Grid survey_grid(const Chain& chain, const Kernel& kernel, const ImageView& image) {
  const std::size_t wanted = 2 * chain.runtime().reduction_groups();
  // No work-item should loop for long: see the note on llvmpipe in settings.cpp.
  const std::size_t steps = divide_up<std::size_t>(image.width(), 32) * image.height();
  const std::size_t groups = std::min<std::size_t>(std::max(wanted, steps / 8192), image.height());
  return {groups * kernel.group_size, 1, static_cast<std::size_t>(channels_of(image.format()))};
}

}  // namespace

Source Source::part(Rect rect) const {
  rect.width = std::min(rect.width, pixels.width() - rect.x);
  rect.height = std::min(rect.height, pixels.height() - rect.y);
  if (rect.width <= 0 || rect.height <= 0) {
    return {
        {pixels.buffer(), {}, pixels.format(), pixels.pitch(), pixels.offset()}, {}, bias, peak};
  }
  return {pixels.region(rect), mask.buffer() != nullptr ? mask.region(rect) : mask, bias, peak};
}

SourceArguments Source::channel(int index, Term term) const {
  const std::size_t offset = pixels.offset() + index * element_bytes(element_of(pixels.format()));
  return {{pixels.buffer(), pixels.size(), pixels.format(), pixels.pitch(), offset},
          mask,
          {pixels.width(), pixels.height(), channels_of(pixels.format()), bias, term},
          peak};
}

SourceArguments Source::samples() const {
  const int width = pixels.width() * channels_of(pixels.format());
  return {pixels, {}, {width, pixels.height(), 1, bias, Term::value}, peak};
}

void enqueue_survey(Chain& chain, const Source& source, cl_mem result) {
  Kernel& kernel = chain.kernel(source.variant(), "survey");
  chain.clear(result, sizeof(Survey));
  chain.run(kernel, survey_grid(chain, kernel, source.pixels), source.pixels, source.mask,
            std::get<Reading>(source.channel(0, Term::value)), result);
}

void enqueue_totals(Chain& chain, const Source& pattern, cl_mem image_peak, cl_mem totals) {
  Kernel& kernel = chain.kernel(pattern.variant(), "template_totals");
  const std::size_t columns =
      std::min(kernel.group_size, std::size_t{1} << log2_up(pattern.pixels.width()));
  Grid grid = survey_grid(chain, kernel, pattern.pixels);
  if (area(pattern.pixels.size()) <= 1024) grid.x = kernel.group_size;
  if (grid.x * grid.z > kernel.group_size) chain.clear(totals, totals_bytes);
  chain.run(kernel, grid, pattern.channel(0, Term::value), image_peak, totals,
            static_cast<cl_int>(columns));
}

void enqueue_stage(Chain& chain, const Source& source, int channel, Term term, cl_mem out,
                   const Planes& planes) {
  chain.run(chain.kernel(source.variant(), "stage_term"),
            vector_grid(chain, {planes.width, planes.height}), source.channel(channel, term), out,
            planes);
}

Grid vector_grid(const Chain& chain, Size size, int rows) {
  const auto steps = divide_up<std::size_t>(size.height, rows);
  if (chain.settings().gpu_shapes == 0) return {1, steps};
  return {static_cast<std::size_t>(size.width), steps};
}

}  // namespace clpix::detail
