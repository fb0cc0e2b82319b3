// Writing TIFF, through libtiff: uncompressed strips, and a directory for each page.
#include <algorithm>

#include "imageio/codecs.hpp"
#include "imageio/tiff_file.hpp"

namespace clpix::tools {
namespace {

int sample_format(Element element) {
  if (is_float(element)) return SAMPLEFORMAT_IEEEFP;
  return is_signed(element) ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

class TiffWriter final : public PageWriter {
 public:
  TiffWriter(OutputFile& file, std::size_t pages) : file_(file), pages_(pages) {}

  void write(const Raster& pixels, const Marks& marks) override {
    constexpr std::uint64_t largest_classic_file = 4'000'000'000;
    constexpr std::size_t directory_bytes = 512;
    constexpr std::size_t strip_bytes = std::size_t{1} << 20;
    if (!tiff_) {
      const bool big = pixels.byte_count() + directory_bytes > largest_classic_file / pages_;
      tiff_ = create_tiff_handle(file_, big, messages_);
    }
    const int strip_rows = static_cast<int>(
        std::clamp<std::size_t>(strip_bytes / pixels.row_bytes(), 1, pixels.height()));
    describe(pixels, marks, strip_rows);
    for (std::int64_t top = 0; top < pixels.height(); top += strip_rows) {
      const auto bytes = static_cast<tmsize_t>(
          std::min<std::int64_t>(strip_rows, pixels.height() - top) * pixels.row_bytes());
      check(TIFFWriteRawStrip(tiff_.get(), top / strip_rows, pixels.row(top), bytes) == bytes);
    }
    check(TIFFWriteDirectory(tiff_.get()) != 0);
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) file_.fail_in_encoder(messages_.reason());
  }

  void describe(const Raster& pixels, const Marks& marks, int strip_rows) const {
    const auto set = [this](std::uint32_t tag, auto... values) {
      check(TIFFSetField(tiff_.get(), tag, values...) != 0);
    };
    set(TIFFTAG_IMAGEWIDTH, pixels.width());
    set(TIFFTAG_IMAGELENGTH, pixels.height());
    set(TIFFTAG_SAMPLESPERPIXEL, pixels.channels());
    set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * element_bytes(pixels.element())));
    set(TIFFTAG_SAMPLEFORMAT, sample_format(pixels.element()));
    set(TIFFTAG_PHOTOMETRIC, pixels.channels() == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_ROWSPERSTRIP, strip_rows);
    const std::uint16_t fourth = marks.has_alpha ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED;
    if (pixels.channels() == 4) set(TIFFTAG_EXTRASAMPLES, 1, &fourth);
    if (!marks.nodata) return;
    // libtiff forgets added tags with each directory, and leaves those that it knows as they are.
    static char name[] = "GDAL_NODATA";
    const TIFFFieldInfo field{nodata_tag, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII, FIELD_CUSTOM, 1,
                              0,          name};
    TIFFMergeFieldInfo(tiff_.get(), &field, 1);
    set(nodata_tag, exact_text(*marks.nodata).c_str());
  }

  OutputFile& file_;
  std::size_t pages_;
  TiffMessages messages_;
  TiffHandle tiff_;
};

}  // namespace

std::unique_ptr<PageWriter> create_tiff(OutputFile& file, std::optional<std::size_t> stack) {
  return std::make_unique<TiffWriter>(file, stack.value_or(1));
}

}  // namespace clpix::tools
