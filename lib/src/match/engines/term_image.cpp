#include "match/engines/term_image.hpp"

#include <algorithm>

#include "match/programs.hpp"
#include "runtime/basics.hpp"
#include "runtime/quirks.hpp"

namespace clpix::detail {
namespace {

/// How the groups of cl/match/survey.cl share a batch's templates.
struct Sweep {
  Sweep(const Chain& chain, const Kernel& kernel, const JobBatch& batch) {
    const Size size = batch.run.shape.size;
    const std::size_t width = std::size_t{1} << log2_up(size.width);
    columns = static_cast<cl_int>(std::min(kernel.group_size, width));
    const std::size_t steps = divide_up<std::size_t>(size.width, 32) * size.height;
    const std::size_t busy = divide_up(2 * chain.runtime().reduction_groups(), batch.count());
    const std::size_t wanted = std::min(busy, divide_up<std::size_t>(area(size), 4096));
    groups = std::min<std::size_t>(std::max(wanted, steps / quirks::longest_loop), size.height);
    grid = {groups * kernel.group_size, batch.count()};
  }

  cl_int columns;
  std::size_t groups;  ///< For each job.
  Grid grid;
};

}  // namespace

TermImage TermImage::part(Rect rect) const {
  rect.width = std::min(rect.width, pixels.width() - rect.x);
  rect.height = std::min(rect.height, pixels.height() - rect.y);
  TermImage part = *this;
  if (rect.width <= 0 || rect.height <= 0) {
    part.pixels = {pixels.buffer(), {}, pixels.format(), pixels.pitch(), pixels.offset()};
    return part;
  }
  part.pixels = pixels.region(rect);
  if (mask.buffer() != nullptr) part.mask = mask.region(rect);
  return part;
}

TermArguments TermImage::term(int channel, Term which) const {
  const int blank = element() == Element::f32 ? NAN_BITS : element() == Element::u32 ? HOLE : bias;
  return {pixels, mask,
          TermParams{pixels.width(), pixels.height(), channels_of(pixels.format()), channel, bias,
                     blank, which, unit, screens, nodata.has_value(), nodata.value_or(0)},
          stats};
}

TermArguments TermImage::samples() const {
  TermArguments arguments = term(0, TERM_VALUE);
  auto& params = std::get<TermParams>(arguments);
  params.width *= std::exchange(params.channels, 1);
  return arguments;
}

JobBatch whole_image(const TermImage& image) {
  const Size size = image.pixels.size();
  JobBatch batch{{{size, area(size)}, area(size), 0, 0, 1}, {}, nullptr, image};
  batch.params.across = 1;
  batch.params.first.width = size.width;
  batch.params.first.height = size.height;
  batch.templates.unit.field = 1;  // It has no stats yet.
  return batch;
}

void enqueue_survey(Chain& chain, const JobBatch& batch, cl_mem results) {
  Kernel& kernel = chain.kernel({survey_recipe, batch.templates.element()}, "survey");
  const Sweep sweep(chain, kernel, batch);
  chain.run(kernel, sweep.grid, batch.templates.term(0, TERM_VALUE), batch.jobs(), sweep.columns,
            results);
}

void enqueue_totals(Chain& chain, const JobBatch& batch, const TermImage& image, cl_mem totals) {
  const bool weighted = batch.run.shape.weighted;
  Kernel& kernel =
      chain.kernel({weighted ? survey_recipe : totals_recipe, batch.templates.element()},
                   weighted ? "weighted_totals" : "template_totals");
  const Sweep sweep(chain, kernel, batch);
  if (sweep.groups > 1) chain.clear(totals, batch.count() * totals_bytes(weighted));
  chain.run(kernel, sweep.grid, batch.templates.term(0, TERM_VALUE), batch.jobs(), sweep.columns,
            image.unit.field, image.stats, totals);
}

void unpack_templates(Chain& chain, const JobBatch& batch, Rect piece, int channel, Term term,
                      cl_mem out, const Planes& planes) {
  chain.run(chain.kernel({unpack_recipe, batch.templates.element()}, "unpack_term"),
            plane_grid(chain, planes, UNPACKED_ROWS, batch.count()),
            batch.templates.term(channel, term), batch.jobs(), as_int4(piece), 1, out, planes);
}

void unpack_image(Chain& chain, const JobBatch& batch, std::size_t jobs, const TermImage& image,
                  Point corner, int channel, Term term, cl_mem out, const Planes& planes) {
  chain.run(chain.kernel({unpack_recipe, image.element()}, "unpack_term"),
            plane_grid(chain, planes, UNPACKED_ROWS, jobs), image.term(channel, term), batch.jobs(),
            as_int4({corner.x, corner.y}), 0, out, planes);
}

TermImage blank_holes(Chain& chain, const TermImage& image, Point corner, Size size, cl_mem out) {
  const Format format = image.pixels.format();
  const Element element = image.element() == Element::f32 ? Element::f32 : Element::u32;
  const ImageView copy{out, size, make_format(element, layout_of(format))};
  const Planes extent = planes_for(size);
  chain.run(chain.kernel({unpack_recipe, image.element()}, "blank_holes"),
            plane_grid(chain, extent, 1, channels_of(format)), image.term(0, TERM_VALUE),
            cl_int2{{corner.x, corner.y}}, copy, extent);
  return {copy, {}, image.bias, image.unit, image.stats};
}

Grid plane_grid(const Chain& chain, const Planes& planes, int rows, std::size_t jobs) {
  const std::size_t across =
      chain.settings().gpu_shapes != 0 ? items_across(planes.width, planes.pitch) : 1;
  return {across * divide_up<std::size_t>(planes.height, rows), jobs};
}

}  // namespace clpix::detail
