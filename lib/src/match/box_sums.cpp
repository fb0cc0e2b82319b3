#include "match/box_sums.hpp"

#include <algorithm>
#include <climits>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// As `RowSum` in cl/box_rows.cl.
cl_ulong pack(const ColumnSum& columns, const Sum& sum) {
  cl_ulong packed = 0;
  int shift = 0;
  for (const int field : {columns.planes.first, columns.planes.digits, sum.channel, sum.channels,
                          sum.planes.first, sum.planes.digits}) {
    packed |= static_cast<cl_ulong>(field) << shift;
    shift += 8;
  }
  return packed;
}

constexpr std::size_t cpu_strip = 256;  // Samples for each work-item of cl/box_columns.cl.

}  // namespace

BoxSums::BoxSums(Chain& chain, const Workspace& workspace)
    : chain_(chain),
      columns_(workspace.columns != 0 ? chain.scratch(workspace.columns) : nullptr),
      bands_(workspace.bands != 0 ? chain.scratch(workspace.bands) : nullptr) {}

Planes BoxSums::sum_columns(const Source& image, int rows, int window,
                            const std::vector<ColumnSum>& sums) const {
  Kernel& kernel = chain_.kernel(image.variant(), "box_columns");
  const int width = image.pixels.width() * channels_of(image.pixels.format());
  const std::size_t items =
      divide_up<std::size_t>(width, chain_.settings().gpu_shapes != 0 ? 1 : cpu_strip);
  const Chunks chunks(window, rows);
  const Planes bands({width, chunks.bands}), columns({width, rows});
  cl_int4 terms{}, firsts{}, digits{};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    terms.s[i] = static_cast<cl_int>(sums[i].term);
    firsts.s[i] = sums[i].planes.first;
    digits.s[i] = sums[i].planes.digits;
  }
  if (chunks.bands != 0) {
    chain_.run(kernel, {items, static_cast<std::size_t>(chunks.bands), sums.size()},
               image.samples(), terms, cl_int4{{0, 2, 4, 6}}, cl_int4{{2, 2, 2, 2}}, chunks.rows,
               chunks.rows, 1, cl_mem{}, bands, 0, bands_, bands);
  }
  chain_.run(kernel, {items, static_cast<std::size_t>(chunks.count), sums.size()}, image.samples(),
             terms, firsts, digits, window, chunks.rows, 0, bands_, bands, chunks.bands_per_window,
             columns_, columns);
  return columns;
}

void BoxSums::enqueue(const Block& block, Size window, const std::vector<Sum>& sums) const {
  const std::vector<ColumnSum> columns = list_column_sums(sums, window.height);
  if (columns.empty()) return;
  // A larger template in the same set may have fewer windows than the block has room for.
  const Source image = block.image.part({0, 0, block.planes.width + window.width - 1, INT_MAX});
  Planes planes = block.planes;
  planes.width = image.pixels.width() - window.width + 1;
  planes.height = std::min(planes.height, image.pixels.height() - window.height + 1);
  const Planes column_planes = sum_columns(image, planes.height, window.height, columns);

  cl_ulong8 jobs{};
  bool wide = false;
  std::size_t count = 0;
  for (const Sum& sum : sums) {
    if (sum.weight != Weight::box) continue;
    const auto column = std::find_if(columns.begin(), columns.end(),
                                     [&](const ColumnSum& c) { return c.term == sum.term; });
    jobs.s[count++] = pack(*column, sum);
    wide = wide || sum.planes.digits > 1;
  }
  Kernel& kernel = chain_.kernel({match_ntt}, wide ? "box_rows_wide" : "box_rows_narrow");
  chain_.run(kernel, {kernel.group_size * planes.height, count}, columns_, column_planes, jobs,
             channels_of(image.pixels.format()), window.width, block.sums, planes);
}

}  // namespace clpix::detail
