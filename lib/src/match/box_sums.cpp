#include "match/box_sums.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "core/basics.hpp"

namespace clpix::detail {
namespace {

/// As `RowSum` in cl/box_rows.cl.
struct RowSum {
  SumPlanes columns;
  cl_int channel, channels;
  SumPlanes sum;
};

constexpr std::size_t cpu_strip = 128;  // Samples for each work-item of cl/box_columns.cl.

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
  std::array<ColumnSum, 4> jobs{};
  if (chunks.bands != 0) {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      jobs.at(i) = {sums[i].term, {2 * static_cast<cl_int>(i), 2}};
    }
    chain_.run(kernel, {items, static_cast<std::size_t>(chunks.bands), sums.size()},
               image.samples(), jobs, chunks.rows, chunks.rows, 1, cl_mem{}, bands, 0, bands_,
               bands);
  }
  std::copy(sums.begin(), sums.end(), jobs.begin());
  chain_.run(kernel, {items, static_cast<std::size_t>(chunks.count), sums.size()}, image.samples(),
             jobs, window, chunks.rows, 0, bands_, bands, chunks.bands_per_window, columns_,
             columns);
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

  std::array<RowSum, 7> jobs{};
  std::size_t count = 0;
  for (const Sum& sum : sums) {
    if (sum.weight != Weight::box) continue;
    const auto column = std::find_if(columns.begin(), columns.end(),
                                     [&](const ColumnSum& c) { return c.term == sum.term; });
    jobs.at(count++) = {column->planes, sum.channel, sum.channels, sum.planes};
  }
  Kernel& kernel = chain_.kernel({Family::match_ntt}, "box_rows");
  chain_.run(kernel, {kernel.group_size * planes.height, count}, columns_, column_planes, jobs,
             channels_of(image.pixels.format()), window.width, block.sums, planes);
}

}  // namespace clpix::detail
