// Which directories of a TIFF are its pages, and where the pixels of each page are.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "imageio/tiff.hpp"

namespace clpix::tools {
namespace {

constexpr std::uint64_t unreadable_directory = 0;

bool is_page(const TiffInput& input) {
  const auto kind = input.field<std::uint32_t>(TIFFTAG_SUBFILETYPE);
  return (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
}

std::vector<std::uint64_t> sub_directories(const TiffInput& input) {
  std::uint16_t count = 0;
  const std::uint64_t* offsets = nullptr;
  if (TIFFGetField(input.get(), TIFFTAG_SUBIFD, &count, &offsets) == 0) return {};
  return {offsets, offsets + count};
}

bool is_georeferenced(const TiffInput& input) {
  constexpr std::uint32_t tie_points = 33922;
  constexpr std::uint32_t transformation = 34264;
  return input.has_tag(tie_points) || input.has_tag(transformation);
}

/// The pages that one directory stands for.
struct Series {
  std::uint64_t directory = unreadable_directory;
  std::size_t first_page = 0;
  std::size_t pages = 1;
};

class TiffPages final : public Pages {
 public:
  explicit TiffPages(Source& source) : source_(source), input_(source, lock_) {
    const std::string description = input_.description();
    const auto says = [&](const char* text) { return description.find(text) != std::string::npos; };
    // ImageJ and OME write a palette for any lookup table that a viewer has chosen.
    facts_.palette_is_for_display = says("ImageJ=") || says("<OME");
    const char* software = "";
    TIFFGetField(input_.get(), TIFFTAG_SOFTWARE, &software);
    facts_.bits_are_numbers = std::strncmp(software, "tifffile", 8) == 0 || says(R"("shape":)") ||
                              is_georeferenced(input_);
    list_directories();
    // ImageJ gives a stack of over 4 GB only its first directory.
    const char* images = std::strstr(description.c_str(), "\nimages=");
    if (series_.size() == 1 && images != nullptr) {
      series_[0].pages = std::max<std::size_t>(
          series_[0].pages, std::strtoull(std::strchr(images, '=') + 1, nullptr, 10));
    }
  }

  std::size_t count() const override {
    return series_.empty() ? 0 : series_.back().first_page + series_.back().pages;
  }

  Decoded read(std::size_t page) override {
    const Series& series = *std::partition_point(
        series_.begin(), series_.end(),
        [&](const Series& earlier) { return earlier.first_page + earlier.pages <= page; });
    if (series.directory == unreadable_directory)
      source_.damaged("page " + std::to_string(page) + " has no valid directory");
    input_.go_to(series.directory);
    TiffPageFacts facts = facts_;
    if (const std::size_t slice = page - series.first_page; slice > 0) {
      if (TIFFIsTiled(input_.get()) != 0 && depth() > 1) {
        facts.slice = static_cast<std::uint32_t>(slice);
      } else {
        input_.shift_pixels(slice_offset(slice, series.pages));
      }
    }
    return read_tiff_page(input_, facts);
  }

 private:
  void list_directories() {
    const std::uint64_t first = TIFFCurrentDirOffset(input_.get());
    const std::vector<std::uint64_t> below_first = sub_directories(input_);
    for (bool more = true; more;) {
      if (is_page(input_)) add_directory();
      if (TIFFLastDirectory(input_.get()) != 0) break;
      more = input_.next_directory();
      if (!more) series_.push_back({unreadable_directory, count()});
    }
    // Cameras and scanners put a preview first, and the picture below it.
    for (std::size_t i = 0; i < below_first.size() && series_.empty(); ++i) {
      input_.go_to(below_first[i]);
      const bool is_raw = input_.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) > PHOTOMETRIC_CIELAB;
      if (is_page(input_) && !is_raw) add_directory();
    }
    if (!series_.empty()) return;
    source_.note("holds no picture that can be read but a preview, as raw camera files do");
    series_.push_back({first});
  }

  void add_directory() {
    series_.push_back({TIFFCurrentDirOffset(input_.get()), count(),
                       std::max<std::size_t>({1, depth(), truncated_pages()})});
  }

  /// Of a volume.
  std::uint32_t depth() const { return input_.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH); }

  /// tifffile can leave out all directories of a series but the first, which has its shape.
  std::uint32_t truncated_pages() const {
    const std::string description = input_.description();
    const char* shape = std::strstr(description.c_str(), R"("shape": [)");
    if (shape == nullptr || description.find(R"("truncated": true)") == std::string::npos) return 0;
    double pages = 1.0 / input_.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    for (const char* at = std::strchr(shape, '['); *at == '[' || *at == ',';) {
      char* end = nullptr;
      pages *= static_cast<double>(std::strtoull(at + 1, &end, 10));
      at = end;
    }
    for (const std::uint32_t side : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH})
      pages /= input_.field<std::uint32_t>(side);
    return pages < UINT32_MAX ? static_cast<std::uint32_t>(std::llround(pages)) : UINT32_MAX;
  }

  std::uint64_t slice_bytes() const {
    return TIFFScanlineSize64(input_.get()) * input_.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  }

  std::uint64_t bytes_from_first_slice() const {
    return source_.size() - std::min(source_.size(), TIFFGetStrileOffset(input_.get(), 0));
  }

  std::uint64_t slice_offset(std::size_t slice, std::size_t slices) const {
    const bool planar =
        input_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE &&
        input_.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) > 1;
    if (input_.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE || planar ||
        TIFFIsTiled(input_.get()) != 0) {
      source_.fail("its later pages have no directories and are not plain rows of pixels");
    }
    if (bytes_from_first_slice() / slices < slice_bytes()) source_.cut_off();
    return slice * slice_bytes();
  }

  Source& source_;
  std::mutex lock_;
  TiffInput input_;
  TiffPageFacts facts_;  // The first directory speaks for the file.
  std::vector<Series> series_;
};

}  // namespace

std::unique_ptr<Pages> open_tiff(Source& source) {
  return std::make_unique<TiffPages>(source);
}

}  // namespace clpix::tools
