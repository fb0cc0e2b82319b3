#include "imageio/write.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <vector>

#include "clpix/trace.hpp"
#include "common/printable.hpp"
#include "common/values.hpp"
#include "imageio/codecs.hpp"

namespace clpix::tools {

struct FileFormat {
  enum Depth { only_8_bits, up_to_16_bits, any_depth };

  const char* extension;
  const char* other_extension;
  std::unique_ptr<PageWriter> (*create)(OutputFile&, std::optional<std::size_t> stack);
  Depth depth;
  int most_channels;
  int longest_side = std::numeric_limits<int>::max();
  std::uint64_t most_bytes = std::numeric_limits<std::uint64_t>::max();

  bool holds_stacks() const { return create == create_tiff || create == create_npy; }
  bool is_lossy() const { return std::string_view(extension) == ".jpg"; }
  bool holds(Element element) const {
    return depth == any_depth || element == Element::u8 ||
           (element == Element::u16 && depth == up_to_16_bits);
  }

  /// What keeps it from holding such a picture, or an empty string.
  std::string obstacle(Size size, Format format) const {
    if (!holds(element_of(format))) return depth_name(element_of(format)) + " values";
    if (channels_of(format) > most_channels)
      return most_channels == 1 ? "colour" : "a fourth (alpha) channel";
    const std::uint64_t padded_row = size.width * pixel_bytes(format) + 3;
    if (std::max(size.width, size.height) <= longest_side && padded_row * size.height <= most_bytes)
      return {};
    return "a picture of " + std::to_string(size.width) + "x" + std::to_string(size.height) +
           " pixels";
  }
};

namespace {

template <void (*write_file)(OutputFile&, const Raster&)>
std::unique_ptr<PageWriter> one_page(OutputFile& file, std::optional<std::size_t>) {
  struct OnePage : PageWriter {
    explicit OnePage(OutputFile& created) : output(created) {}
    void write(const Raster& pixels, const Marks&) override { write_file(output, pixels); }
    OutputFile& output;
  };
  return std::make_unique<OnePage>(file);
}

constexpr FileFormat formats[] = {
    {".png", ".png", one_page<write_png>, FileFormat::up_to_16_bits, 4},
    {".tif", ".tiff", create_tiff, FileFormat::any_depth, 4},
    {".npy", ".npy", create_npy, FileFormat::any_depth, 4},
    {".jpg", ".jpeg", one_page<write_jpeg>, FileFormat::only_8_bits, 3, 65500},
    {".pgm", ".pgm", one_page<write_pnm>, FileFormat::up_to_16_bits, 1},
    {".ppm", ".pnm", one_page<write_pnm>, FileFormat::up_to_16_bits, 3},
    {".bmp", ".bmp", one_page<write_bmp>, FileFormat::only_8_bits, 3,
     std::numeric_limits<int>::max(), 4'000'000'000},
};

std::string extension_of(const std::string& path) {
  return std::filesystem::u8path(path).extension().u8string();
}

const FileFormat* find_format(const std::string& path) {
  const std::string plain = plain_spelling(extension_of(path));
  for (const FileFormat& format : formats) {
    if (plain == format.extension || plain == format.other_extension) return &format;
  }
  return nullptr;
}

const FileFormat& format_of(const std::string& path) {
  if (const FileFormat* format = find_format(path)) return *format;
  std::vector<std::string> known;
  for (const FileFormat& format : formats) known.emplace_back(format.extension);
  throw UsageError("cannot write " + in_quotes(path) +
                   ": its extension must name a format, one of " + join(known) + ".");
}

}  // namespace

bool names_a_format(const std::string& path) {
  return find_format(path) != nullptr;
}

bool can_hold(const std::string& path, Size size, Format format, bool stack, bool exact) {
  const FileFormat* file = find_format(path);
  return file != nullptr && file->obstacle(size, format).empty() &&
         (!stack || file->holds_stacks()) && !(exact && file->is_lossy());
}

PictureFile::PictureFile(const std::string& path) : format_(format_of(path)), file_(path) {}

PictureFile::~PictureFile() = default;

bool PictureFile::holds(Element element) const {
  return format_.holds(element);
}

bool PictureFile::is_lossy() const {
  return format_.is_lossy();
}

bool PictureFile::keeps_nodata() const {
  return format_.create == create_tiff;
}

void PictureFile::expect_pages(std::size_t count) {
  stack_ = count;
  if (count == 1 || format_.holds_stacks()) return;
  fail(std::string("a ") + format_.extension + " file cannot hold " + std::to_string(count) +
       " pages; use .tif or .npy");
}

void PictureFile::require(Size size, Format format) const {
  const std::string obstacle = format_.obstacle(size, format);
  if (obstacle.empty()) return;
  std::vector<std::string> others;
  for (const FileFormat& other : formats) {
    if (other.obstacle(size, format).empty()) others.emplace_back(other.extension);
  }
  fail(std::string("a ") + format_.extension + " file cannot hold " + obstacle + "; use one of " +
       join(others));
}

void PictureFile::write(const Raster& pixels, const Marks& marks) {
  const TraceSpan span("writing " + path(), "file");
  require(pixels.size(), pixels.format());
  if (!writer_) writer_ = format_.create(file_, stack_);
  writer_->write(pixels, marks);
  if (++written_ < stack_.value_or(1)) return;
  writer_.reset();
  file_.close();
}

}  // namespace clpix::tools
