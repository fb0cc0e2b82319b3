#include "imageio/tiff_file.hpp"

#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <string_view>
#include <utility>

#include "imageio/codecs.hpp"

namespace clpix::tools {
namespace {

// Both handlers return 1, or libtiff would go on to print the message.
int on_error(TIFF*, void* messages, const char*, const char* format, std::va_list arguments) {
  auto& text = static_cast<TiffMessages*>(messages)->first_error;
  if (text[0] == '\0') std::vsnprintf(text.data(), text.size(), format, arguments);
  return 1;
}

/// Most warnings are about unknown tags, but some decoders warn and then make pixels up.
int on_warning(TIFF* tiff, void* messages, const char* module, const char* format,
               std::va_list arguments) {
  TiffMessages& met = *static_cast<TiffMessages*>(messages);
  const std::string_view name = module != nullptr ? module : "";
  if (std::strstr(format, "ExtraSamples doesn't match") != nullptr) met.undeclared_channels = true;
  if (name == "TIFFFetchStripThing") met.short_lists = true;
  if (name == "JPEGLib") met.doubtful_jpeg = true;
  if (name != "PackBitsDecode" && name.substr(0, 3) != "Fax") return 1;
  met.damaged_pixels = true;
  return on_error(tiff, messages, module, format, arguments);
}

TiffHandle open(const char* mode, TiffMessages& messages, thandle_t handle, TIFFReadWriteProc read,
                TIFFReadWriteProc write, TIFFSeekProc seek, TIFFSizeProc size) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, &messages);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, &messages);
  const auto leave_open = [](thandle_t) { return 0; };
  return TiffHandle(TIFFClientOpenExt("TIFF", mode, handle, read, write, seek, leave_open, size,
                                      nullptr, nullptr, options.get()));
}

tmsize_t refuse(thandle_t, void*, tmsize_t) {
  return -1;
}

}  // namespace

std::string TiffMessages::reason() const {
  return first_error[0] != '\0' ? first_error.data() : "libtiff gave no reason";
}

TiffInput::TiffInput(Source& source, std::mutex& lock) : source_(source), lock_(lock) {
  const auto size = [](thandle_t self) -> toff_t {
    return static_cast<TiffInput*>(self)->source_.size();
  };
  tiff_ = open("rm", messages_, this, read, refuse, seek, size);
  check(tiff_ != nullptr);
  enter_directory();
}

TiffInput::TiffInput(const TiffInput& other) : TiffInput(other.source_, other.lock_) {
  go_to(other.directory_);
  shift_ = other.shift_;
}

void TiffInput::go_to(std::uint64_t directory) {
  shift_ = 0;
  messages_ = {};
  if (directory == directory_) return;
  directory_ = 0;
  check(TIFFSetSubDirectory(get(), directory) != 0);
  enter_directory();
}

bool TiffInput::next_directory() {
  messages_ = {};
  directory_ = 0;
  const bool entered = TIFFReadDirectory(get()) != 0;
  check(true);
  if (entered) enter_directory();
  return entered;
}

void TiffInput::enter_directory() {
  directory_ = TIFFCurrentDirOffset(get());
  undeclared_channels_ = messages_.undeclared_channels;
  short_lists_ = messages_.short_lists;
  messages_.first_error[0] = '\0';  // Of a tag that it could do without.
  if (field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
      field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR) {
    TIFFSetField(get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }
}

bool TiffInput::has_tag(std::uint32_t tag) const {
  for (int i = 0; i < TIFFGetTagListCount(get()); ++i) {
    if (TIFFGetTagListEntry(get(), i) == tag) return true;
  }
  return false;
}

std::string TiffInput::text(std::uint32_t tag) const {
  const TIFFField* field = has_tag(tag) ? TIFFFindField(get(), tag, TIFF_ASCII) : nullptr;
  if (field == nullptr) return {};
  const char* value = nullptr;
  if (TIFFFieldPassCount(field) == 0) return TIFFGetField(get(), tag, &value) != 0 ? value : "";
  std::uint32_t count = 0;
  if (TIFFGetField(get(), tag, &count, &value) == 0 || value == nullptr) return {};
  return {value, std::find(value, value + count, '\0')};
}

void TiffInput::decode(std::uint32_t block, std::uint8_t* to, tmsize_t bytes) const {
  const auto decoder = TIFFIsTiled(get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  const bool decoded = decoder(get(), block, to, bytes) == bytes;
  if (decoded && std::exchange(messages_.doubtful_jpeg, false)) judge_jpeg(block);
  check(decoded);
}

// libtiff passes on only the first of libjpeg's warnings, and padding gives one as damage does.
void TiffInput::judge_jpeg(std::uint32_t block) const {
  std::uint32_t table_bytes = 0;
  const char* tables = nullptr;
  TIFFGetField(get(), TIFFTAG_JPEGTABLES, &table_bytes, &tables);
  const std::uint64_t start = TIFFGetStrileOffset(get(), block);
  const std::lock_guard guard(lock_);
  source_.seek(start);
  check_jpeg(source_, {tables, table_bytes}, start + TIFFGetStrileByteCount(get(), block));
}

void TiffInput::check(bool succeeded) const {
  if (!succeeded || cut_off_ || messages_.damaged_pixels) fail(messages_.reason());
  if (messages_.doubtful_jpeg) fail("libjpeg finds fault with its pixels");
}

void TiffInput::fail(const std::string& damage) const {
  const std::lock_guard guard(lock_);
  if (cut_off_) source_.cut_off();
  source_.damaged(damage);
}

tmsize_t TiffInput::read(thandle_t handle, void* data, tmsize_t count) {
  auto& self = *static_cast<TiffInput*>(handle);
  const std::lock_guard guard(self.lock_);
  self.source_.seek(self.position_ + self.shift_);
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

TiffHandle create_tiff_handle(OutputFile& file, bool big, TiffMessages& messages) {
  file.allow_seeking();
  const auto read = [](thandle_t stream, void* data, tmsize_t count) {
    return static_cast<tmsize_t>(std::fread(data, 1, count, static_cast<std::FILE*>(stream)));
  };
  const auto write = [](thandle_t stream, void* data, tmsize_t count) {
    return static_cast<tmsize_t>(std::fwrite(data, 1, count, static_cast<std::FILE*>(stream)));
  };
  const auto seek = [](thandle_t handle, toff_t offset, int origin) {
    auto* stream = static_cast<std::FILE*>(handle);
    const bool moved = seek_file(stream, static_cast<std::int64_t>(offset), origin);
    return static_cast<toff_t>(moved ? tell_file(stream) : -1);
  };
  const auto no_size = [](thandle_t) { return toff_t{0}; };
  TiffHandle tiff = open(big ? "w8" : "w", messages, file.stream(), read, write, seek, no_size);
  if (!tiff) file.fail_in_encoder(messages.reason());
  return tiff;
}

}  // namespace clpix::tools
