// NumPy's .npy: a picture or a stack of them, as a raw array after a header.
#include <algorithm>
#include <cstring>
#include <vector>

#include "imageio/codecs.hpp"
#include "imageio/npy_header.hpp"

namespace clpix::tools {
namespace {

/// What the axes of an array are.
struct Axes {
  bool stacked = false;      ///< The first counts pages,
  bool bands_first = false;  ///< or bands, which are stored as pages would be.
  std::uint64_t pages = 1, height = 0, width = 0;
  int channels = 1;
};

Axes axes_of(const Source& source, const std::vector<std::uint64_t>& shape) {
  constexpr std::uint64_t most_channels = 65535;
  constexpr std::uint64_t most_bands_first = 16;
  const auto usable = [](std::uint64_t count) { return count == 1 || count == 3 || count == 4; };
  const ReadOptions& options = source.options();
  const std::size_t rank = shape.size();
  Axes axes;
  if (rank == 3 && !usable(shape[2])) {
    axes.stacked = options.pages;
    axes.bands_first = !options.pages && options.band && shape[0] <= most_bands_first &&
                       shape[0] < std::min(shape[1], shape[2]);
  }
  axes.stacked = axes.stacked || (rank == 4 && options.pages);
  const std::size_t first = axes.stacked || axes.bands_first ? 1 : 0;
  const std::uint64_t channels = rank == first + 3 ? shape.back() : 1;
  if ((rank != first + 2 && rank != first + 3) || channels == 0 || channels > most_channels ||
      (!usable(channels) && !options.band)) {
    std::string hint;
    if (rank == 3 || rank == 4)
      hint = "; clpix's --pages takes a stack, and its --band one of many channels";
    if (rank == 3 && usable(shape[0]))
      hint += "; if the channels come first, save transpose(1, 2, 0) of it";
    source.fail("the array's shape is " + shape_text(shape) +
                ", not height x width or height x width x 1, 3 or 4 channels" + hint);
  }
  if (first == 1) axes.pages = shape[0];
  if (axes.pages == 0) source.fail("the stack is empty");
  axes.height = shape[first];
  axes.width = shape[first + 1];
  axes.channels = static_cast<int>(channels);
  return axes;
}

/// Each channel is stored column after column, which `read(to, samples)` gives in turn. Small
/// squares keep the transposition in the cache.
template <class Read>
void transpose(const SampleType& type, const Read& read, Raster& pixels) {
  constexpr std::size_t square_side = 64;
  const std::size_t bytes = type.bits / 8;
  const std::size_t width = pixels.width();
  const std::size_t height = pixels.height();
  std::vector<std::uint8_t> stored(std::min(square_side, width) * height * bytes);
  for (int channel = 0; channel < pixels.channels(); ++channel) {
    for (std::size_t left = 0; left < width; left += square_side) {
      const std::size_t columns = std::min(square_side, width - left);
      read(stored.data(), columns * height);
      for (std::size_t top = 0; top < height; top += square_side) {
        std::uint8_t* to = pixels.row(top) + channel * element_bytes(pixels.element());
        for (std::size_t x = 0; x < columns; ++x) {
          type.convert(&stored[(x * height + top) * bytes], std::min(square_side, height - top),
                       to + (left + x) * pixels.pixel_bytes(), pixels.row_samples());
        }
      }
    }
  }
}

class NpyPages final : public Pages {
 public:
  explicit NpyPages(Source& source)
      : source_(source),
        array_(read_npy_header(source)),
        axes_(axes_of(source, array_.shape)),
        start_(source.position()),
        bytes_(array_.type.bits / 8) {
    if (array_.fortran_order || !source.options().region)
      source.checked_size(axes_.width, axes_.height);
    size_ = source.checked_sides(axes_.width, axes_.height);
    row_bytes_ = axes_.width * axes_.channels * bytes_;
    source.expect(axes_.height, row_bytes_);
    source.expect(axes_.pages, page_bytes());
    if (source.remaining() > axes_.pages * page_bytes())
      source.note("goes on after its pixels: clpix ignores the data after its first array");
  }

  std::size_t count() const override { return axes_.stacked ? axes_.pages : 1; }
  bool is_stack() const override { return axes_.stacked; }

  Decoded read(std::size_t page) override {
    if (axes_.bands_first) {
      page = source_.band_among(static_cast<int>(axes_.pages), false).value_or(0);
      source_.note("has the shape " + shape_text(array_.shape) +
                   ", taken as bands x height x width");
    }
    Decoded result = array_.fortran_order ? read_fortran_order(page) : read_c_order(page);
    result.is_one_band = result.is_one_band || axes_.bands_first;
    if (array_.boolean) {
      // NumPy takes any byte but 0 as True, and Pillow's arrays do hold 255.
      std::for_each_n(result.pixels.data(), result.pixels.sample_count(),
                      [](std::uint8_t& v) { v = v != 0; });
    }
    return result;
  }

 private:
  std::uint64_t page_bytes() const { return row_bytes_ * axes_.height; }

  void read_next(std::uint8_t* to, std::size_t samples) {
    read_samples(source_, to, samples, bytes_, array_.big_endian);
  }

  Decoded read_c_order(std::size_t page) {
    const Rect region = source_.checked_region(axes_.width, axes_.height);
    std::optional<int> band;
    if (!axes_.bands_first) band = source_.band_among(axes_.channels, axes_.channels == 1);
    Decoded result{Raster(source_.checked_size(region.width, region.height), array_.type.element(),
                          band ? 1 : axes_.channels)};
    result.whole = size_;
    result.is_one_band = band.has_value();

    const Raster& pixels = result.pixels;
    const std::uint64_t corner =
        start_ + page * page_bytes() + region.y * row_bytes_ + region.x * bytes_ * axes_.channels;
    if (array_.type.is_native() && pixels.row_bytes() == row_bytes_) {
      source_.seek(corner);
      read_next(pixels.data(), pixels.sample_count());
      return result;
    }
    RowConverter converter(array_.type, axes_.channels, band);
    std::vector<std::uint8_t> stored(region.width * bytes_ * axes_.channels);
    for (int y = 0; y < region.height; ++y) {
      source_.seek(corner + y * row_bytes_);
      read_next(stored.data(), stored.size() / bytes_);
      converter.convert(stored.data(), 0, region.width, pixels.row(y));
    }
    return result;
  }

  Decoded read_fortran_order(std::size_t page) {
    Raster pixels(size_, array_.type.element(), axes_.channels);
    const std::uint8_t* gathered = axes_.pages > 1 ? gathered_page(page) : nullptr;
    source_.seek(start_);
    const auto read = [&](std::uint8_t* to, std::size_t samples) {
      if (gathered == nullptr) return read_next(to, samples);
      std::memcpy(to, gathered, samples * bytes_);
      gathered += samples * bytes_;
    };
    transpose(array_.type, read, pixels);
    return {std::move(pixels)};
  }

  /// In Fortran order the pages are interleaved, so one pass over the file gathers many.
  const std::uint8_t* gathered_page(std::size_t page) {
    constexpr std::size_t most_bytes = std::size_t{256} << 20;
    constexpr std::size_t samples_at_once = std::size_t{1} << 16;
    if (page < first_gathered_ || page >= first_gathered_ + gathered_.size() / page_bytes()) {
      const std::size_t pages =
          std::clamp<std::size_t>(most_bytes / page_bytes(), 1, axes_.pages - page);
      const std::size_t samples = page_bytes() / bytes_;
      const std::size_t runs = std::clamp<std::size_t>(samples_at_once / axes_.pages, 1, samples);
      std::vector<std::uint8_t> stored(runs * axes_.pages * bytes_);
      gathered_.resize(pages * page_bytes());
      first_gathered_ = page;
      source_.seek(start_);
      for (std::size_t done = 0; done < samples; done += runs) {
        const std::size_t piece = std::min(runs, samples - done);
        read_next(stored.data(), piece * axes_.pages);
        for (std::size_t p = 0; p < pages; ++p) {
          for (std::size_t i = 0; i < piece; ++i) {
            std::memcpy(&gathered_[(p * samples + done + i) * bytes_],
                        &stored[(i * axes_.pages + page + p) * bytes_], bytes_);
          }
        }
      }
    }
    return &gathered_[(page - first_gathered_) * page_bytes()];
  }

  Source& source_;
  NpyArray array_;
  Axes axes_;
  std::uint64_t start_;
  std::size_t bytes_;  // Of a stored sample.
  Size size_;
  std::uint64_t row_bytes_ = 0;
  std::vector<std::uint8_t> gathered_;
  std::size_t first_gathered_ = 0;
};

class NpyWriter final : public PageWriter {
 public:
  NpyWriter(OutputFile& file, std::optional<std::size_t> stack) : file_(file), stack_(stack) {}

  void write(const Raster& pixels, const Marks&) override {
    const std::string header = header_for(pixels);
    if (header_.empty()) file_.write(header_ = header);
    if (header != header_)
      file_.fail("the pages of an array must have one size and type; use .tif");
    file_.write(pixels.data(), pixels.byte_count());
  }

 private:
  std::string header_for(const Raster& pixels) const {
    const Element element = pixels.element();
    const char order = element == Element::u8 ? '|' : host_is_big_endian() ? '>' : '<';
    const char kind = is_float(element) ? 'f' : is_signed(element) ? 'i' : 'u';
    std::vector<std::size_t> shape;
    if (stack_) shape.push_back(*stack_);
    for (const int side : {pixels.height(), pixels.width()}) shape.push_back(side);
    if (pixels.channels() > 1) shape.push_back(pixels.channels());
    const char bytes = static_cast<char>('0' + element_bytes(element));
    return npy_header({'\'', order, kind, bytes, '\''}, shape);
  }

  OutputFile& file_;
  std::optional<std::size_t> stack_;
  std::string header_;
};

}  // namespace

std::unique_ptr<Pages> open_npy(Source& source) {
  return std::make_unique<NpyPages>(source);
}

std::unique_ptr<PageWriter> create_npy(OutputFile& file, std::optional<std::size_t> stack) {
  return std::make_unique<NpyWriter>(file, stack);
}

}  // namespace clpix::tools
