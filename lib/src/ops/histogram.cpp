#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/basics.hpp"
#include "core/checks.hpp"
#include "core/transfer.hpp"
#include "ops/grayscale.hpp"
#include "ops/lbp.hpp"

namespace clpix {

using namespace detail;

namespace {

constexpr std::uint64_t most_counters = std::uint64_t{1} << 28;

/// A checked request for a histogram.
class Binning {
 public:
  Binning(Size image, const LbpPattern& pattern, const HistogramOptions& options)
      : options_(options), codes_(pattern.code_count()) {
    const Size grid = options.grid;
    if (options.bins < 0) reject("the number of bins is negative");
    if (grid.width < 1 || grid.height < 1 || grid.width > image.width ||
        grid.height > image.height) {
      reject("a grid of " + to_string(grid) + " cells does not fit a " + to_string(image) +
             " image");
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

  /// Bins by cells.
  Size shape() const { return shape_; }

  /// `counts` may be of floats, which then hold the counts' bits.
  void enqueue(Chain& chain, const ImageView& codes, const ImageView& counts) const {
    chain.run(chain.kernel({Family::histogram, element_of(codes.format())}, "histogram_clear"),
              {divide_up<std::size_t>(area(shape_), 16)}, counts, shape_.width, shape_.height);
    enqueue_count(chain, codes, counts, false);
  }

  std::vector<double> fetch(Chain& chain, const ImageView& codes) const {
    // A small histogram is soonest done if the groups report apart, and the host adds them up.
    const auto slices = static_cast<int>(slices_for(chain, codes.size()));
    const bool apart =
        codes.format() == Format::gray8 && shape_.width <= 256 && area(shape_) * slices <= 8192;
    const int parts = apart ? slices : 1;
    const Size size{shape_.width, shape_.height * parts};
    const PinnedBlock* block = apart ? chain.reachable(area(size) * sizeof(cl_uint)) : nullptr;
    const ImageView counts = block != nullptr ? ImageView{block->buffer(), size, Format::gray32u}
                                              : chain.scratch_image(size, Format::gray32u);
    apart ? enqueue_count(chain, codes, counts, true) : enqueue(chain, codes, counts);
    const auto raw = chain.fetch<cl_uint>(counts.buffer(), area(size));

    std::vector<double> result(area(shape_));
    for (int row = 0; row < size.height; ++row) {
      const std::size_t from = area({size.width, row}), to = area({size.width, row / parts});
      for (int bin = 0; bin < size.width; ++bin) result[to + bin] += raw[from + bin];
    }
    for (auto cell = result.begin(); options_.normalize && cell != result.end();
         cell += shape_.width) {
      const double total = std::accumulate(cell, cell + shape_.width, 0.0);
      if (total > 0) std::for_each(cell, cell + shape_.width, [&](double& n) { n /= total; });
    }
    return result;
  }

 private:
  /// Each group counts a slice of one cell's rows: enough of them to pay for merging its counts.
  std::size_t slices_for(const Chain& chain, Size image) const {
    const std::size_t cells = area(options_.grid);
    const std::size_t wanted = std::size_t{chain.runtime().device.compute_units} *
                               static_cast<std::size_t>(chain.settings().reduction_groups);
    return std::clamp<std::size_t>(std::min(divide_up(wanted, cells), area(image) / cells / 2048),
                                   1, image.height / options_.grid.height);
  }

  void enqueue_count(Chain& chain, const ImageView& codes, const ImageView& counts,
                     bool apart) const {
    Kernel& count =
        chain.kernel({Family::histogram, element_of(codes.format())}, "histogram_count");
    const Size grid = options_.grid;
    const std::size_t slices = slices_for(chain, codes.size());
    cl_mem edges = options_.range ? chain.send(bin_edges()) : nullptr;
    chain.run(count, {area(grid) * slices * count.group_size}, codes, codes.width(), codes.height(),
              grid.width, grid.height, static_cast<cl_uint>(slices), counts, shape_.width,
              cl_ulong{codes_}, edges, cl_int{edges != nullptr}, cl_int{apart});
  }

  /// The first code of each bin, and then the first code above the range. They come from OpenCV's
  /// arithmetic in doubles, which devices may lack.
  std::vector<cl_ulong> bin_edges() const {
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

  HistogramOptions options_;
  std::uint64_t codes_;
  Size shape_;
};

Checked check_codes(const Queue& queue, const ImageView& codes, const LbpPattern& pattern) {
  const Checked checked = check_view(queue, codes, "code image", Use::read);
  expect_shape(checked, codes.size(), pattern.code_format());
  return checked;
}

/// A kernel fetches a small picture sooner than a transfer can start.
ImageView bring(Chain& chain, const ConstHostView& picture, const LbpPattern& pattern) {
  const std::size_t quads =
      divide_up(area(picture.size()) * pixel_bytes(picture.format()), sizeof(cl_uint4));
  const ImageView uploaded{chain.scratch(quads * sizeof(cl_uint4)), picture.size(),
                           picture.format()};
  chain.settle();
  if (const PinnedBlock* block = chain.reachable(quads * sizeof(cl_uint4))) {
    // The device fetches one half while the host copies the other.
    Kernel& copy =
        chain.kernel({Family::histogram, element_of(pattern.code_format())}, "copy_quads");
    const HostView staged{block->data(), picture.size(), picture.format()};
    const int rows = divide_up(picture.height(), 2);
    std::size_t done = 0;
    for (int y = 0; y < picture.height(); y += rows) {
      const Rect part{0, y, picture.width(), std::min(rows, picture.height() - y)};
      copy_rows(picture.region(part), staged.region(part));
      const int end = y + part.height;
      const std::size_t ready =
          end == picture.height() ? quads : end * staged.pitch() / sizeof(cl_uint4);
      if (ready == done) continue;
      chain.run(copy, {ready - done}, block->buffer(), uploaded.buffer(),
                static_cast<cl_uint>(done), static_cast<cl_uint>(ready));
      done = ready;
    }
  } else {
    upload_on(chain, picture, uploaded);
  }
  return uploaded;
}

std::vector<double> picture_histogram(Chain& chain, ImageView picture, const LbpPattern& pattern,
                                      const Binning& binning) {
  if (channels_of(picture.format()) != 1) {
    const ImageView gray =
        chain.scratch_image(picture.size(), make_format(element_of(picture.format())));
    enqueue_grayscale(chain, picture, gray);
    picture = gray;
  }
  const ImageView codes = chain.scratch_image(picture.size(), pattern.code_format());
  enqueue_lbp(chain, picture, codes, pattern);
  return binning.fetch(chain, codes);
}

}  // namespace

std::vector<double> histogram(const Queue& queue, const ImageView& codes, const LbpPattern& pattern,
                              const HistogramOptions& options, const WaitList& wait) {
  check_codes(queue, codes, pattern);
  const Binning binning(codes.size(), pattern, options);
  Chain chain(queue, wait);
  return binning.fetch(chain, codes);
}

Event histogram_into(const Queue& queue, const ImageView& codes, const LbpPattern& pattern,
                     const ImageView& result, const HistogramOptions& options,
                     const WaitList& wait) {
  const Checked in = check_codes(queue, codes, pattern);
  const Binning binning(codes.size(), pattern, options);
  const Checked out = check_view(queue, result, "result", Use::write);
  check_view(queue, result, "result", Use::read);  // Counting reads it too.
  expect_shape(out, binning.shape(), options.normalize ? Format::gray32f : Format::gray32u);
  expect_apart(in, out);
  Chain chain(queue, wait);
  binning.enqueue(chain, codes, result);
  if (options.normalize) {
    Kernel& kernel =
        chain.kernel({Family::histogram, element_of(codes.format())}, "histogram_normalize");
    chain.run(kernel, {kernel.group_size * result.height()}, result, result.width());
  }
  return chain.end();
}

std::vector<double> lbp_histogram(const Queue& queue, const ImageView& picture,
                                  const LbpPattern& pattern, const HistogramOptions& options,
                                  const WaitList& wait) {
  expect_pixels(check_view(queue, picture, "picture", Use::read));
  const Binning binning(picture.size(), pattern, options);
  Chain chain(queue, wait);
  return picture_histogram(chain, picture, pattern, binning);
}

std::vector<double> lbp_histogram(const Queue& queue, const ConstHostView& picture,
                                  const LbpPattern& pattern, const HistogramOptions& options,
                                  const WaitList& wait) {
  expect_pixels(check_view(queue, picture, "picture", Use::read));
  const Binning binning(picture.size(), pattern, options);
  Chain chain(queue, wait);
  return picture_histogram(chain, bring(chain, picture, pattern), pattern, binning);
}

}  // namespace clpix
