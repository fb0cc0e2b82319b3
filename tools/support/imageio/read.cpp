#include "imageio/read.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <type_traits>

#include "clpix/trace.hpp"
#include "imageio/codecs.hpp"
#include "imageio/orientation.hpp"

namespace clpix::tools {
namespace {

/// Decoders seek, so what comes through a pipe goes into a temporary file first.
File open_seekable(const std::string& path) {
  File file;
  if (path != "-") {
    std::error_code ignored;
    if (std::filesystem::is_directory(std::filesystem::u8path(path), ignored)) {
      fail_to_read(path, "it is a folder");
    }
    file = open_file(path, "rb");
    if (!file) fail_to_read(path, last_system_error());
    if (seek_file(file.get(), 0, SEEK_SET)) return file;
  }
  std::FILE* const pipe = file ? file.get() : binary_stdin();
  File copy(std::tmpfile());
  if (copy && copy_stream(pipe, copy.get())) return copy;
  const char* cause = std::ferror(pipe) != 0 ? "" : "no temporary copy of the pipe could be made: ";
  fail_to_read(path, cause + last_system_error());
}

Raster unless_full(Raster mask) {
  const auto full = [](std::uint8_t value) { return value == 255; };
  if (std::all_of(mask.data(), mask.data() + mask.pixel_count(), full)) return {};
  return mask;
}

Raster opacity_of(const Raster& pixels) {
  Raster opacity(pixels.size(), Format::gray8);
  with_type(pixels.element(), [&, step = pixels.channels()](auto type) {
    using T = decltype(type);
    constexpr double opaque = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;
    const T* pixel = pixels.data<T>();
    std::generate_n(opacity.data(), opacity.pixel_count(), [&]() -> std::uint8_t {
      const T alpha = pixel[step - 1];
      pixel += step;
      if constexpr (sizeof(T) == 1) return alpha;
      if (!(alpha > 0)) return alpha != 0 ? 1 : 0;
      return static_cast<std::uint8_t>(std::clamp(alpha * 255.0 / opaque + 0.5, 1.0, 255.0));
    });
  });
  return unless_full(std::move(opacity));
}

void take_band(Source& source, Picture& picture, int channels_without_alpha) {
  const auto band = source.band_among(picture.channels(), channels_without_alpha == 1);
  if (band) {
    if (picture.channels() > 1) picture.pixels() = channel_of(picture, *band);
  } else if (picture.channels() == 2) {
    if (!picture.has_alpha) source.note("has two channels: clpix ignores its second channel");
    picture.keep_channels(1);
  }
}

void find_nodata(const Source& source, Picture& picture) {
  if (!picture.nodata) return;
  picture.valid = unless_full(differing_pixels(picture, picture.data_channels(), *picture.nodata));
  if (picture.valid.empty() || source.options().nodata) return;
  source.note("is tagged with the nodata value " + exact_text(*picture.nodata) +
              ", so such pixels do not count; --nodata none makes them count");
}

Picture finished(Source& source, Decoded decoded) {
  Picture picture;
  picture.pixels() = upright(std::move(decoded.pixels), decoded.orientation);
  picture.has_alpha = decoded.has_alpha;
  picture.nodata = source.nodata_given(decoded.nodata);
  picture.lossy = decoded.lossy;
  picture.deep_palette = decoded.deep_palette;

  picture.whole = decoded.whole.value_or(picture.size());
  const Rect region = source.checked_region(picture.whole.width, picture.whole.height);
  picture.corner = {region.x, region.y};
  if (picture.size() != Size{region.width, region.height})
    picture.pixels() = cropped(picture, region);

  if (picture.has_alpha) picture.opacity = opacity_of(picture);
  if (!decoded.is_one_band)
    take_band(source, picture, picture.channels() - (picture.has_alpha ? 1 : 0));
  find_nodata(source, picture);
  return picture;
}

}  // namespace

PictureReader::PictureReader(const std::string& path, const ReadOptions& options) {
  const TraceSpan span("opening " + path, "file");
  source_ = std::make_unique<Source>(path, open_seekable(path), options);
  pages_ = open_pages(*source_);
  if (options.pages || page_count() == 1) return;
  source_->note("has " + std::to_string(page_count()) +
                " pages: the first is used, and the later ones only with clpix's --pages");
}

PictureReader::~PictureReader() = default;

std::size_t PictureReader::page_count() const {
  return pages_->count();
}

bool PictureReader::is_stack() const {
  return pages_->is_stack();
}

void PictureReader::require_page(std::size_t page) const {
  if (page >= page_count()) {
    source_->fail("it has no page " + std::to_string(page) + ", only " +
                  (page_count() == 1 ? "page 0" : "0 to " + std::to_string(page_count() - 1)));
  }
}

Picture PictureReader::read(std::size_t page) {
  const TraceSpan span("decoding " + source_->path(), "file");
  require_page(page);
  try {
    Picture picture = finished(*source_, pages_->read(page));
    picture.path = source_->path();
    picture.page = page;
    return picture;
  } catch (const std::bad_alloc&) {
    source_->fail("there is not enough memory for the pixels that its header claims");
  }
}

Picture read_picture(const std::string& path, const ReadOptions& options) {
  return PictureReader(path, options).read(0);
}

}  // namespace clpix::tools
