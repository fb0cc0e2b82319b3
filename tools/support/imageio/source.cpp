#include "imageio/source.hpp"

#include <algorithm>
#include <cerrno>
#include <limits>
#include <system_error>

#include "common/printable.hpp"

namespace clpix::tools {
namespace {

std::string pixels_text(std::uint64_t width, std::uint64_t height) {
  return std::to_string(width) + "x" + std::to_string(height) + " pixels";
}

}  // namespace

void fail_to_read(const std::string& path, const std::string& cause) {
  throw Error(ErrorKind::io, "cannot read " + in_quotes(path) + ": " + cause);
}

Source::Source(std::string path, File file, ReadOptions options)
    : path_(std::move(path)), file_(std::move(file)), options_(std::move(options)) {
  if (!seek_file(file_.get(), 0, SEEK_END)) fail(last_system_error());
  size_ = position_ = static_cast<std::uint64_t>(tell_file(file_.get()));
  seek(0);
}

void Source::seek(std::uint64_t position) noexcept {
  if (position == position_) return;
  position_ = position;
  if (!seek_file(file_.get(), static_cast<std::int64_t>(std::min(position, size_)), SEEK_SET)) {
    disk_error_ = errno;
  }
}

std::size_t Source::read_some(void* data, std::size_t count) noexcept {
  constexpr std::size_t bytes_between_reports = std::size_t{16} << 20;
  std::size_t done = 0;
  while (done < count && remaining() > 0 && disk_error_ == 0) {
    const std::size_t piece = std::min(count - done, bytes_between_reports);
    const std::size_t got = std::fread(static_cast<char*>(data) + done, 1, piece, file_.get());
    done += got;
    position_ += got;
    if (options_.progress) options_.progress(static_cast<double>(position_) / size_);
    if (got == piece) continue;
    if (std::ferror(file_.get()) != 0) disk_error_ = errno;
    break;
  }
  return done;
}

void Source::read(void* data, std::size_t count) {
  if (read_some(data, count) != count) cut_off();
}

std::uint8_t Source::byte() {
  const int value = std::getc(file_.get());
  if (value == EOF) cut_off();
  ++position_;
  return static_cast<std::uint8_t>(value);
}

int Source::peek() {
  return std::ungetc(std::getc(file_.get()), file_.get());
}

std::uint32_t Source::little_endian(int bytes) {
  std::uint32_t value = 0;
  for (int i = 0; i < bytes; ++i) value |= std::uint32_t{byte()} << (8 * i);
  return value;
}

Size Source::checked_size(std::uint64_t width, std::uint64_t height) const {
  if (height != 0 && width > options_.max_pixels / height) {
    fail("its header claims " + pixels_text(width, height) + ", more than the limit of " +
         std::to_string(options_.max_pixels) + " pixels; --max-pixels raises the limit");
  }
  return checked_sides(width, height);
}

Size Source::checked_sides(std::uint64_t width, std::uint64_t height) const {
  if (width == 0 || height == 0) fail("the picture is empty: " + pixels_text(width, height));
  if (std::max(width, height) > std::numeric_limits<int>::max()) {
    fail("its header claims " + pixels_text(width, height) +
         ", and a side is limited to 2147483647");
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

Rect Source::checked_region(std::uint64_t width, std::uint64_t height) const {
  const Size size = checked_sides(width, height);
  const Rect region = options_.region.value_or(Rect{0, 0, size.width, size.height});
  if (region.width > size.width - region.x || region.height > size.height - region.y) {
    fail("the region of " + pixels_text(region.width, region.height) +
         " at x=" + std::to_string(region.x) + " y=" + std::to_string(region.y) +
         " is not inside its " + pixels_text(width, height));
  }
  return region;
}

std::optional<int> Source::band_among(int channels, bool is_gray) const {
  const std::string last = std::to_string(channels - 1);
  if (!options_.band || (is_gray && options_.gray_is_any_band)) {
    if (channels <= 4) return std::nullopt;
    fail("it has " + std::to_string(channels) +
         " channels, not 1 to 4; choose one with clpix's --band, from 0 to " + last);
  }
  if (*options_.band >= channels) {
    fail("it has no band " + std::to_string(*options_.band) + ", only " +
         (channels == 1 ? "band 0" : "0 to " + last));
  }
  return options_.band;
}

std::optional<double> Source::nodata_given(std::optional<double> tagged) const {
  return options_.nodata || !options_.tagged_nodata ? options_.nodata : tagged;
}

void Source::expect(std::uint64_t rows, std::uint64_t row_bytes) const {
  if (rows != 0 && remaining() / rows < row_bytes) cut_off();
}

void Source::note(const std::string& text) const {
  if (options_.note) options_.note(in_quotes(path_) + " " + text);
}

void Source::fail(const std::string& cause) const {
  fail_to_read(path_, disk_error_ != 0 ? std::generic_category().message(disk_error_) : cause);
}

void Source::damaged(const std::string& detail) const {
  fail("the file is damaged (" + detail + ")");
}

void Source::cut_off() const {
  fail("the file is cut off (truncated) after " + std::to_string(size_) + " bytes");
}

}  // namespace clpix::tools
