#include "imageio/tiff_file.hpp"

#include <array>
#include <cstdarg>
#include <string_view>

namespace clpix::tools {
namespace {

// Before libtiff 4.5, handlers are global and are not told which file they speak of.
thread_local std::array<char, 256> first_error;
thread_local bool pixels_are_damaged = false;

void on_error(const char*, const char* format, std::va_list arguments) {
  if (first_error[0] == '\0')
    std::vsnprintf(first_error.data(), first_error.size(), format, arguments);
}

/// Most warnings are about unknown tags, but these decoders warn and then make pixels up.
void on_warning(const char* module, const char* format, std::va_list arguments) {
  const std::string_view name = module != nullptr ? module : "";
  if (name != "JPEGLib" && name != "PackBitsDecode" && name.substr(0, 3) != "Fax") return;
  pixels_are_damaged = true;
  on_error(module, format, arguments);
}

TiffHandle open(const char* mode, thandle_t handle, TIFFReadWriteProc read, TIFFReadWriteProc write,
                TIFFSeekProc seek, TIFFSizeProc size) {
  static std::once_flag once;
  std::call_once(once, [] {
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(on_warning);
  });
  first_error[0] = '\0';
  pixels_are_damaged = false;
  const auto leave_open = [](thandle_t) { return 0; };
  return TiffHandle(
      TIFFClientOpen("TIFF", mode, handle, read, write, seek, leave_open, size, nullptr, nullptr));
}

tmsize_t refuse(thandle_t, void*, tmsize_t) {
  return -1;
}

}  // namespace

std::string tiff_error() {
  return first_error[0] != '\0' ? first_error.data() : "libtiff gave no reason";
}

TiffInput::TiffInput(Source& source, std::mutex& lock) : source_(source), lock_(lock) {
  const auto size = [](thandle_t self) -> toff_t {
    return static_cast<TiffInput*>(self)->source_.size();
  };
  tiff_ = open("rm", this, read, refuse, seek, size);
  check(tiff_ != nullptr);
  first_error[0] = '\0';  // Of a tag that it could do without.
  if (field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
      field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR) {
    TIFFSetField(get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }
}

void TiffInput::check(bool succeeded) const {
  if (succeeded && !cut_off_ && !pixels_are_damaged) return;
  const std::lock_guard guard(lock_);
  if (cut_off_) source_.cut_off();
  source_.damaged(tiff_error());
}

tmsize_t TiffInput::read(thandle_t handle, void* data, tmsize_t count) {
  auto& self = *static_cast<TiffInput*>(handle);
  const std::lock_guard guard(self.lock_);
  self.source_.seek(self.position_);
  const auto got = static_cast<tmsize_t>(self.source_.read_some(data, count));
  self.position_ += got;
  self.cut_off_ = self.cut_off_ || got < count;
  return got;
}

toff_t TiffInput::seek(thandle_t handle, toff_t offset, int origin) {
  auto& self = *static_cast<TiffInput*>(handle);
  if (origin != SEEK_SET) offset += origin == SEEK_CUR ? self.position_ : self.source_.size();
  return self.position_ = offset;
}

TiffHandle create_tiff(OutputFile& file, bool big) {
  const auto write = [](thandle_t stream, void* data, tmsize_t count) {
    return static_cast<tmsize_t>(std::fwrite(data, 1, count, static_cast<std::FILE*>(stream)));
  };
  const auto seek = [](thandle_t handle, toff_t offset, int origin) {
    auto* stream = static_cast<std::FILE*>(handle);
    const bool moved = seek_file(stream, static_cast<std::int64_t>(offset), origin);
    return static_cast<toff_t>(moved ? tell_file(stream) : -1);
  };
  const auto no_size = [](thandle_t) { return toff_t{0}; };
  TiffHandle tiff = open(big ? "w8" : "w", file.stream(), refuse, write, seek, no_size);
  if (!tiff) file.fail_in_encoder(tiff_error());
  return tiff;
}

}  // namespace clpix::tools
