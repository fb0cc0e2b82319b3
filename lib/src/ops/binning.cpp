#include "ops/binning.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "input/reader.hpp"
#include "ops/grayscale.hpp"
#include "runtime/basics.hpp"
#include "runtime/transfer.hpp"
#include "shared/histogram.h"

namespace clpix::detail {

const Recipe histogram_recipe{"histogram", "lbp", "ops/histogram_count.cl", Elements::codes};
const Recipe histogram_small_recipe{"histogram-small", "lbp", "ops/histogram_small.cl",
                                    Elements::bytes};

namespace {

constexpr std::uint64_t most_counters = std::uint64_t{1} << 28;

/// For counts that are only written, and then fetched.
ImageView result_image(Chain& chain, Size size) {
  const PinnedBlock* block = chain.host_visible(area(size) * sizeof(cl_uint));
  if (block == nullptr) return chain.scratch_image(size, Format::gray32u);
  return {block->buffer(), size, Format::gray32u};
}

/// A copy with no gaps between its rows, in a buffer that ends on a whole quad.
cl_mem in_quads(Chain& chain, const ConstHostView& picture) {
  const std::size_t bytes = round_up(picture.row_bytes() * picture.height(), sizeof(cl_uint4));
  if (const PinnedBlock* block = chain.host_visible(bytes)) {
    chain.wait_for_queue();
    copy_rows(picture, {block->data(), picture.size(), picture.format()});
    return block->buffer();
  }
  cl_mem pixels = chain.scratch(bytes);
  upload_on(chain, picture, {pixels, picture.size(), picture.format()});
  return pixels;
}

}  // namespace

Binning::Binning(Size picture, const LbpPattern& pattern, const HistogramOptions& options)
    : options_(options), picture_(picture), codes_(pattern.code_count()) {
  const Size grid = options.grid;
  if (codes_ == 0) reject("the LBP mapping var gives variances, not codes, so it has no histogram");
  if (options.bins < 0) reject("the number of bins is negative");
  if (grid.width < 1 || grid.height < 1 || grid.width > picture.width ||
      grid.height > picture.height) {
    reject("a grid of " + to_string(grid) + " cells does not fit a " + to_string(picture) +
           " image");
  }
  if (const auto& range = options.range;
      range && !(range->low < range->high && std::isfinite(range->high - range->low))) {
    reject("the histogram's range must be finite, with its low end below its high end");
  }
  const std::uint64_t bins = options.bins != 0 ? options.bins : codes_;
  if (bins > most_counters / area(grid) / options.pictures) {
    const std::string each =
        options.pictures > 1 ? " of each of " + std::to_string(options.pictures) + " pictures" : "";
    reject("a histogram of " + std::to_string(bins) + " bins in " + to_string(grid) + " cells" +
           each + " is too large; ask for fewer bins");
  }
  if (area({divide_up(picture.width, grid.width), divide_up(picture.height, grid.height)}) >
      std::size_t{UINT32_MAX}) {
    reject("a cell has more pixels than a 32-bit count holds; use a finer grid");
  }
  shape_ = {static_cast<int>(bins), static_cast<int>(area(grid))};
}

void Binning::enqueue_result(Chain& chain, const Coded& part, const ImageView& result) const {
  enqueue_totals(chain, part, result);
  if (!options_.normalize) return;
  Kernel& kernel =
      chain.kernel({histogram_recipe, element_of(part.codes.format())}, "histogram_normalize");
  chain.run(kernel, {kernel.group_size * result.height()}, result, result.width());
}

void Binning::fetch(Chain& chain, const Coded& part, std::vector<double>& values) const {
  // A small histogram is soonest done if the groups report apart, and the host adds them up.
  const int cells = cells_of(part), slices = slices_for(chain, part);
  const bool apart = can_count_apart(part) && area({shape_.width, cells}) * slices <= 8192;
  const ImageView counts = apart ? result_image(chain, {shape_.width, cells * slices})
                                 : chain.scratch_image({shape_.width, cells}, Format::gray32u);
  apart ? enqueue_count(chain, part, counts, true) : enqueue_totals(chain, part, counts);
  add_up(chain, counts, cells, values);
}

int Binning::small_rows(const Chain& chain, const ViewShape& picture,
                        const LbpPattern& pattern) const {
  if (!pattern.is_square() || element_of(picture.format()) != Element::u8 || shape_.height != 1 ||
      shape_.width > FEW_BINS) {
    return 0;
  }
  if (chain.settings().gpu_shapes == 0) {
    if (picture.width() > STRIP_WIDTH || picture.height() > STRIP_WIDTH) return 0;
    const auto cores = static_cast<int>(std::max(chain.runtime().device.compute_units, 1U));
    // The first of PoCL's threads to wake takes one group more than its share.
    return std::clamp(divide_up(picture.height(), 2 * cores), 16, 256);
  }
  if (picture.height() > 1024 || picture.row_bytes() * picture.height() > mib) return 0;
  return std::clamp(static_cast<int>(STRIP_BYTES / picture.row_bytes()) - 2, 0, 4);
}

std::vector<double> Binning::fetch_small(Chain& chain, const ConstHostView& picture,
                                         int rows) const {
  Kernel& kernel = chain.kernel(histogram_small_recipe, "histogram_small");
  std::vector<double> values;
  const auto count = [&](const auto& pixels) {
    const ImageView counts = result_image(chain, {shape_.width, divide_up(picture.height(), rows)});
    cl_mem edges = options_.range ? chain.send(bin_edges()) : nullptr;
    chain.run(kernel, {kernel.group_size * counts.height()}, pixels, picture.width(),
              picture.height(), channels_of(picture.format()),
              cl_int{has_blue_first(picture.format())}, rows, counts.buffer(), shape_.width, edges,
              cl_int{edges != nullptr});
    add_up(chain, counts, 1, values);
  };
  if (chain.settings().gpu_shapes != 0) {
    count(in_quads(chain, picture));
  } else {
    count(read_whole(chain, picture));
  }
  return values;
}

int Binning::cells_of(const Coded& part) const {
  return part.codes.height() / picture_.height * shape_.height;
}

bool Binning::can_count_apart(const Coded& part) const {
  return part.codes.format() == Format::gray8 && shape_.width <= FEW_BINS;
}

/// Each group counts a slice of one cell's rows: enough of them to pay for merging its counts.
int Binning::slices_for(const Chain& chain, const Coded& part) const {
  const std::size_t cells = cells_of(part), wanted = chain.runtime().reduction_groups();
  return static_cast<int>(std::clamp<std::size_t>(
      std::min(divide_up(wanted, cells), area(part.codes.size()) / cells / 2048), 1,
      picture_.height / options_.grid.height));
}

/// `counts` may be of floats, which then hold the counts' bits.
void Binning::enqueue_totals(Chain& chain, const Coded& part, const ImageView& counts) const {
  const bool apart = can_count_apart(part) && slices_for(chain, part) == 1;
  if (!apart) {
    chain.run(chain.kernel({histogram_recipe, element_of(part.codes.format())}, "histogram_clear"),
              {divide_up<std::size_t>(area(counts.size()), 16)}, counts, counts.width(),
              counts.height());
  }
  enqueue_count(chain, part, counts, apart);
}

void Binning::enqueue_count(Chain& chain, const Coded& part, const ImageView& counts,
                            bool apart) const {
  Kernel& count =
      chain.kernel({histogram_recipe, element_of(part.codes.format())}, "histogram_count");
  const int slices = slices_for(chain, part);
  const int mask_step = part.mask.height() > picture_.height ? picture_.height : 0;
  cl_mem edges = options_.range ? chain.send(bin_edges()) : nullptr;
  chain.run(count, {area({cells_of(part), slices}) * count.group_size}, part.codes, picture_.width,
            picture_.height, part.mask, mask_step, options_.grid.width, options_.grid.height,
            slices, counts, shape_.width, cl_ulong{codes_}, edges, cl_int{edges != nullptr},
            cl_int{apart});
}

/// `counts` has the same number of rows for each cell.
void Binning::add_up(Chain& chain, const ImageView& counts, int cells,
                     std::vector<double>& values) const {
  const auto raw = chain.fetch<cl_uint>(counts.buffer(), area(counts.size()));
  const int bins = shape_.width, parts = counts.height() / cells;
  for (auto row = raw.begin(); row != raw.end();) {
    const auto cell = values.insert(values.end(), row, row + bins);
    row += bins;
    for (int part = 1; part < parts; ++part, row += bins) {
      std::transform(cell, values.end(), row, cell, std::plus<double>{});
    }
    const double total = options_.normalize ? std::accumulate(cell, values.end(), 0.0) : 0;
    if (total > 0) std::for_each(cell, values.end(), [&](double& n) { n /= total; });
  }
}

/// The first code of each bin, and then the first code above the range. They come from OpenCV's
/// arithmetic in doubles, which devices may lack.
std::vector<cl_ulong> Binning::bin_edges() const {
  const Range range = *options_.range;
  const double scale = shape_.width / (range.high - range.low);
  const double shift = -range.low * scale;
  const auto first_code_from = [&](double value) {
    return static_cast<cl_ulong>(std::clamp(std::ceil(value), 0.0, static_cast<double>(codes_)));
  };
  const cl_ulong end = first_code_from(range.high);
  std::vector<cl_ulong> edges{first_code_from(range.low)};
  for (int bin = 1; bin < shape_.width; ++bin) {
    cl_ulong low = edges.back();
    for (cl_ulong high = end; low < high;) {
      const cl_ulong middle = low + (high - low) / 2;
      const double scaled = static_cast<double>(middle) * scale;
      if (scaled + shift >= bin) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    edges.push_back(low);
  }
  edges.push_back(end);
  return edges;
}

}  // namespace clpix::detail
