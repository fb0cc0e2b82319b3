#include "match/engines/box_sums.hpp"

#include <algorithm>
#include <climits>

#include "match/model/primes.hpp"
#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// The rows that one work-item slides over, and the bands that it starts from.
struct Chunks {
  Chunks(int window, int outputs)
      : rows(window > 1024 ? 128
             : window > 96 ? 64
                           : 32),
        count(divide_up(outputs, rows)),
        bands_per_window(window > 160 ? window / rows : 0),
        bands(bands_per_window == 0 ? 0 : count + bands_per_window - 1) {}

  int rows;
  int count;
  int bands_per_window;  ///< 0: the window is short, and summed directly.
  int bands;
};

/// The words that describe box sums to the kernels. The first half makes one sum for each term,
/// down the columns, with channels left apart.
struct Boxes {
  Boxes(const std::vector<Sum>& sums, int rows) {
    for (const Sum& sum : sums) {
      if (!sum.is_box) continue;
      if (sum.channel == 0) {
        const int digits = words_needed(rows, sum.term_bound);
        of_columns.s[terms++] = sum.image_term << BOX_TERM | column_planes << BOX_COLUMN_PLANE |
                                digits << BOX_COLUMN_DIGITS;
        column_planes += digits;
      }
      of_rows.s[count++] = of_columns.s[terms - 1] | sum.channel << BOX_CHANNEL |
                           sum.channels << BOX_CHANNELS | sum.planes.first << BOX_PLANE |
                           sum.planes.digits << BOX_DIGITS;
      wide = wide || sum.planes.digits > 1;
    }
  }

  cl_uint8 of_columns{}, of_rows{};
  std::size_t terms = 0, count = 0;
  int column_planes = 0;
  bool wide = false;
};

/// How a GPU's groups share the rows of windows.
struct RowGroups {
  RowGroups(int window, const Planes& planes, std::size_t sums) {
    // Each sums its first window from nothing, so it takes several times that window's width.
    const int lead = box_lead(window), least = std::max(4 * std::min(window, planes.width), 640);
    length = round_up<int>(least + lead, BOX_GROUP) - lead;
    grid = {BOX_GROUP * sums, divide_up<std::size_t>(planes.width, length),
            divide_up<std::size_t>(planes.height, BOX_ROWS)};
  }

  int length;
  Grid grid;
};

/// The CPU kernel's row of columns, with room on both sides for whole vectors.
int row_longs(int width) {
  return round_up(width, 16) + 48;
}

Variant rows_variant(Element element) {
  return element == Element::u32 ? box_rows_holes_recipe : Variant{box_rows_recipe, element};
}

}  // namespace

Variant load_variant(Element element) {
  return element == Element::u32 ? load_holes_recipe : Variant{load_recipe, element};
}

Variant BoxWorkspace::last_program(Element element) const {
  if (terms == 0) return load_variant(element);
  return are_scored ? Variant{box_scores_recipe, element} : rows_variant(element);
}

void BoxWorkspace::include(const std::vector<Sum>& sums, Size pattern) {
  const Boxes boxes(sums, pattern.height);
  if (boxes.count == 0) return;
  terms = static_cast<int>(boxes.terms);
  sums_at_once = std::max(sums_at_once, static_cast<int>(boxes.count));
  column_planes = std::max(column_planes, boxes.column_planes);
  tallest = std::max(tallest, pattern.height);
}

void BoxWorkspace::add_buffers(Footprint& memory, const Planner& planner, Size block, Size reach) {
  if (!planner.gpu_shapes()) {
    most_chunks = std::min(static_cast<int>(planner.costs.units()), divide_up(block.height, 16));
    columns_bytes =
        memory.add(area({row_longs(reach.width), most_chunks * sums_at_once}) * sizeof(cl_long));
    return;
  }
  const int width = reach.width * planner.problem.samples.channels;
  columns_bytes =
      memory.add(plane_bytes({width, divide_up<int>(block.height, BOX_ROWS)}, column_planes));
  const bool has_bands = Chunks(tallest, block.height).bands != 0;
  bands_bytes = memory.add(
      has_bands ? plane_bytes({width, (block.height + tallest) / 32 + 1}, 2 * terms) : 0);
}

BoxSums::BoxSums(Chain& chain, const BoxWorkspace& workspace)
    : chain_(chain),
      columns_(workspace.columns_bytes != 0 ? chain.scratch(workspace.columns_bytes) : nullptr),
      bands_(workspace.bands_bytes != 0 ? chain.scratch(workspace.bands_bytes) : nullptr),
      most_chunks_(workspace.most_chunks) {}

Planes BoxSums::sum_columns(const TermImage& image, int rows, int window, const cl_uint8& columns,
                            std::size_t count) const {
  Kernel& kernel = chain_.kernel(load_variant(image.element()), "box_columns");
  const int width = image.pixels.width() * channels_of(image.pixels.format());
  const auto items = static_cast<std::size_t>(width);
  const Chunks chunks(window, rows);
  const Planes bands = planes_for({width, chunks.bands}),
               planes = planes_for({width, divide_up<int>(rows, BOX_ROWS)});
  if (chunks.bands != 0) {
    cl_uint8 of_bands{};
    for (cl_uint i = 0; i < count; ++i) {
      of_bands.s[i] =
          (columns.s[i] & 15U << BOX_TERM) | 2 * i << BOX_COLUMN_PLANE | 2 << BOX_COLUMN_DIGITS;
    }
    chain_.run(kernel, {items, static_cast<std::size_t>(chunks.bands), count}, image.samples(),
               of_bands, chunks.rows, chunks.rows, 1, cl_mem{}, bands, 0, bands_, bands);
  }
  chain_.run(kernel, {items, static_cast<std::size_t>(chunks.count), count}, image.samples(),
             columns, window, chunks.rows, 0, bands_, bands, chunks.bands_per_window, columns_,
             planes);
  return planes;
}

void BoxSums::enqueue(const TermImage& whole, Size window, const SumTarget& to) const {
  const Boxes boxes(to.sums, window.height);
  if (boxes.count == 0) return;
  // A larger template in the same pass may have fewer windows than the block has room for.
  const TermImage image = whole.part({0, 0, to.planes.width + window.width - 1, INT_MAX});
  Planes planes = to.planes;
  planes.width = image.pixels.width() - window.width + 1;
  planes.height = std::min(planes.height, image.pixels.height() - window.height + 1);
  const cl_int2 sides{{window.width, window.height}};
  if (chain_.settings().gpu_shapes == 0) {
    const int chunk = std::max(divide_up(planes.height, most_chunks_), 1);
    chain_.run(chain_.kernel(load_variant(image.element()), "box_sums"),
               {static_cast<std::size_t>(divide_up(planes.height, chunk)), boxes.count},
               image.term(0, TERM_VALUE), boxes.of_rows, sides, chunk, columns_,
               row_longs(image.pixels.width()), to.buffer, planes);
    return;
  }
  const Planes column_planes =
      sum_columns(image, planes.height, window.height, boxes.of_columns, boxes.terms);
  Kernel& kernel = chain_.kernel(rows_variant(image.element()),
                                 boxes.wide ? "box_rows_wide" : "box_rows_narrow");
  const RowGroups groups(window.width, planes, boxes.count);
  chain_.run(kernel, groups.grid, image.term(0, TERM_VALUE), boxes.of_rows, sides, groups.length,
             columns_, column_planes, to.buffer, planes);
}

void BoxSums::score(const TermImage& image, Size window, const SumTarget& to,
                    const ScoreArguments& arguments) const {
  Boxes boxes(to.sums, window.height);
  boxes.of_rows.s[1] = boxes.of_rows.s[boxes.count - 1];
  const Planes column_planes =
      sum_columns(image, to.planes.height, window.height, boxes.of_columns, boxes.terms);
  const RowGroups groups(window.width, to.planes, 1);
  chain_.run(chain_.kernel({box_scores_recipe, image.element()}, "box_scores"), groups.grid,
             arguments, image.term(0, TERM_VALUE), boxes.of_rows,
             cl_int2{{window.width, window.height}}, groups.length, columns_, column_planes);
}

}  // namespace clpix::detail
