#include "ops/binning.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/grayscale.hpp"
#include "runtime/basics.hpp"
#include "runtime/transfer.hpp"

namespace clpix::detail {

const Recipe histogram_recipe{"histogram", "lbp", "ops/histogram.cl", Elements::codes};

constexpr std::uint64_t most_counters = std::uint64_t{1} << 28;

Binning::Binning(Size image, const LbpPattern& pattern, const HistogramOptions& options)
    : options_(options), codes_(pattern.code_count()) {
  const Size grid = options.grid;
  if (options.bins < 0) reject("the number of bins is negative");
  if (grid.width < 1 || grid.height < 1 || grid.width > image.width || grid.height > image.height) {
    reject("a grid of " + to_string(grid) + " cells does not fit a " + to_string(image) + " image");
  }
  if (const auto& range = options.range;
      range && !(range->low < range->high && std::isfinite(range->high - range->low))) {
    reject("the histogram's range must be finite, with its low end below its high end");
  }
  const std::uint64_t bins = options.bins != 0 ? options.bins : codes_;
  if (bins > most_counters / area(grid)) {
    reject("a histogram of " + std::to_string(bins) + " bins in " + to_string(grid) +
           " cells is too large; ask for fewer bins");
  }
  if (area({divide_up(image.width, grid.width), divide_up(image.height, grid.height)}) >
      std::size_t{UINT32_MAX}) {
    reject("a cell has more pixels than a 32-bit count holds; use a finer grid");
  }
  shape_ = {static_cast<int>(bins), static_cast<int>(area(grid))};
}

void Binning::enqueue(Chain& chain, const ImageView& codes, const ImageView& counts) const {
  chain.run(chain.kernel({histogram_recipe, element_of(codes.format())}, "histogram_clear"),
            {divide_up<std::size_t>(area(shape_), 16)}, counts, shape_.width, shape_.height);
  enqueue_count(chain, codes, counts, false);
}

std::vector<double> Binning::fetch(Chain& chain, const ImageView& codes) const {
  // A small histogram is soonest done if the groups report apart, and the host adds them up.
  const auto slices = static_cast<int>(slices_for(chain, codes.size()));
  const bool apart =
      codes.format() == Format::gray8 && shape_.width <= 256 && area(shape_) * slices <= 8192;
  const int parts = apart ? slices : 1;
  const Size size{shape_.width, shape_.height * parts};
  const ImageView counts =
      apart ? result_image(chain, size) : chain.scratch_image(size, Format::gray32u);
  apart ? enqueue_count(chain, codes, counts, true) : enqueue(chain, codes, counts);
  return add_up(chain, counts);
}

int Binning::small_rows(const Chain& chain, const ViewShape& picture,
                        const LbpPattern& pattern) const {
  constexpr std::size_t strip_bytes = 12288;
  const bool fits = chain.settings().gpu_shapes != 0 && pattern.is_square() &&
                    element_of(picture.format()) == Element::u8 && shape_.height == 1 &&
                    shape_.width <= 256 && picture.height() <= 1024 &&
                    picture.row_bytes() * picture.height() <= mib;
  return fits ? std::clamp(static_cast<int>(strip_bytes / picture.row_bytes()) - 2, 0, 4) : 0;
}

std::vector<double> Binning::fetch_small(Chain& chain, const ConstHostView& picture,
                                         int rows) const {
  Kernel& kernel = chain.kernel({histogram_recipe}, "histogram_small");
  const std::size_t bytes = round_up(picture.row_bytes() * picture.height(), sizeof(cl_uint4));
  cl_mem pixels = nullptr;
  if (const PinnedBlock* block = chain.host_visible(bytes)) {
    chain.wait_for_queue();
    copy_rows(picture, {block->data(), picture.size(), picture.format()});
    pixels = block->buffer();
  } else {
    pixels = chain.scratch(bytes);
    upload_on(chain, picture, {pixels, picture.size(), picture.format()});
  }
  const ImageView counts = result_image(chain, {shape_.width, divide_up(picture.height(), rows)});
  cl_mem edges = options_.range ? chain.send(bin_edges()) : nullptr;
  chain.run(kernel, {kernel.group_size * counts.height()}, pixels, picture.width(),
            picture.height(), channels_of(picture.format()),
            cl_int{has_blue_first(picture.format())}, rows, counts.buffer(), shape_.width, edges,
            cl_int{edges != nullptr});
  return add_up(chain, counts);
}

/// For counts that are only written, and then fetched.
ImageView Binning::result_image(Chain& chain, Size size) {
  const PinnedBlock* block = chain.host_visible(area(size) * sizeof(cl_uint));
  if (block == nullptr) return chain.scratch_image(size, Format::gray32u);
  return {block->buffer(), size, Format::gray32u};
}

/// `counts` has the same number of rows for each cell.
std::vector<double> Binning::add_up(Chain& chain, const ImageView& counts) const {
  const auto raw = chain.fetch<cl_uint>(counts.buffer(), area(counts.size()));
  const int parts = counts.height() / shape_.height;
  std::vector<double> result(area(shape_));
  for (int row = 0; row < counts.height(); ++row) {
    const std::size_t from = area({shape_.width, row}), to = area({shape_.width, row / parts});
    for (int bin = 0; bin < shape_.width; ++bin) result[to + bin] += raw[from + bin];
  }
  for (auto cell = result.begin(); options_.normalize && cell != result.end();
       cell += shape_.width) {
    const double total = std::accumulate(cell, cell + shape_.width, 0.0);
    if (total > 0) std::for_each(cell, cell + shape_.width, [&](double& n) { n /= total; });
  }
  return result;
}

/// Each group counts a slice of one cell's rows: enough of them to pay for merging its counts.
std::size_t Binning::slices_for(const Chain& chain, Size image) const {
  const std::size_t cells = area(options_.grid);
  const std::size_t wanted = chain.runtime().reduction_groups();
  return std::clamp<std::size_t>(std::min(divide_up(wanted, cells), area(image) / cells / 2048), 1,
                                 image.height / options_.grid.height);
}

void Binning::enqueue_count(Chain& chain, const ImageView& codes, const ImageView& counts,
                            bool apart) const {
  Kernel& count = chain.kernel({histogram_recipe, element_of(codes.format())}, "histogram_count");
  const Size grid = options_.grid;
  const std::size_t slices = slices_for(chain, codes.size());
  cl_mem edges = options_.range ? chain.send(bin_edges()) : nullptr;
  chain.run(count, {area(grid) * slices * count.group_size}, codes, codes.width(), codes.height(),
            grid.width, grid.height, static_cast<cl_uint>(slices), counts, shape_.width,
            cl_ulong{codes_}, edges, cl_int{edges != nullptr}, cl_int{apart});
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
