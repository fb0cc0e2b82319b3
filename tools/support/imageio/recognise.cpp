// Which reader a file needs.
#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "common/values.hpp"
#include "imageio/codecs.hpp"

namespace clpix::tools {
namespace {

using namespace std::string_view_literals;

template <Decoded (*read_file)(Source&)>
std::unique_ptr<Pages> one_page(Source& source) {
  struct OnePage : Pages {
    explicit OnePage(Source& opened) : file(opened) {}
    std::size_t count() const override { return 1; }
    Decoded read(std::size_t) override { return read_file(file); }
    Source& file;
  };
  return std::make_unique<OnePage>(source);
}

struct Signature {
  std::string_view mark;
  std::unique_ptr<Pages> (*open)(Source&);
  std::size_t offset = 0;
};
constexpr Signature readable_formats[] = {
    {"\x89PNG", one_page<read_png>},  {"\xFF\xD8\xFF", one_page<read_jpeg>},
    {"\x93NUMPY", open_npy},          {"II*\0"sv, open_tiff},
    {"MM\0*"sv, open_tiff},           {"II+\0"sv, open_tiff},
    {"MM\0+"sv, open_tiff},           {"GIF8", one_page<read_gif>},
    {"WEBP", one_page<read_webp>, 8}, {"BM", one_page<read_bmp>},
    {"P1", one_page<read_pnm>},       {"P2", one_page<read_pnm>},
    {"P3", one_page<read_pnm>},       {"P4", one_page<read_pnm>},
    {"P5", one_page<read_pnm>},       {"P6", one_page<read_pnm>},
    {"P7", one_page<read_pnm>},       {"Pf", one_page<read_pnm>},
    {"PF", one_page<read_pnm>},
};

/// Files that people have, often under a wrong extension, and that get a message of their own.
struct Foreign {
  std::size_t offset;
  std::string_view mark;
  const char* name;
};
constexpr Foreign foreign_formats[] = {
    {4, "ftyp", "a HEIC or AVIF picture, or a video"},
    {4, "jP  ", "a JPEG 2000 picture"},
    {0, "8BPS", "a Photoshop document"},
    {0, "%PDF", "a PDF document"},
    {128, "DICM", "a DICOM file"},
    {0, "PK\3\4", "a ZIP or .npz archive"},
    {0, "\x1F\x8B", "compressed with gzip"},
    {0, "<", "text, such as a web page or an SVG drawing"},
    {0, "version https://git-lfs", "a Git LFS pointer"},
};

constexpr std::string_view picture_extensions[] = {
    ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".npy", ".gif",  ".webp", ".bmp", ".pbm",
    ".pgm", ".ppm", ".pnm",  ".pam", ".pfm",  ".jp2", ".heic", ".avif", ".dcm"};

using Head = std::array<char, 132>;

bool has(std::string_view head, std::size_t offset, std::string_view mark) {
  return offset <= head.size() && head.substr(offset, mark.size()) == mark;
}

}  // namespace

std::unique_ptr<Pages> open_pages(Source& source) {
  Head start{};
  const std::string_view head(start.data(), source.read_some(start.data(), start.size()));
  source.seek(0);
  if (head.empty()) source.fail("the file is empty");
  for (const Signature& format : readable_formats) {
    if (has(head, format.offset, format.mark)) return format.open(source);
  }
  const std::string formats = "PNG, JPEG, TIFF, WebP, GIF, PNM, BMP or NumPy .npy";
  for (const Foreign& format : foreign_formats) {
    if (!has(head, format.offset, format.mark)) continue;
    source.fail(std::string("it is ") + format.name + "; convert it to " + formats);
  }
  source.fail("the format is unknown: it is not " + formats);
}

bool seems_a_picture(const std::string& path) {
  const std::string extension = std::filesystem::u8path(path).extension().u8string();
  if (std::count(std::begin(picture_extensions), std::end(picture_extensions),
                 plain_spelling(extension)) != 0) {
    return true;
  }
  const File file = open_file(path, "rb");
  Head start{};
  const std::string_view head(start.data(),
                              file ? std::fread(start.data(), 1, start.size(), file.get()) : 0);
  // A text may start with any two letters.
  return std::any_of(std::begin(readable_formats), std::end(readable_formats),
                     [head](const Signature& format) {
                       return format.mark.size() > 2 && has(head, format.offset, format.mark);
                     });
}

}  // namespace clpix::tools
