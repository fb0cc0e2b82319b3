// Which directories of a TIFF are its pages, and where the pixels of each page are.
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

class TiffPages final : public Pages {
 public:
  explicit TiffPages(Source& source) : source_(source), input_(source, lock_) {
    const char* description = "";
    TIFFGetField(input_.get(), TIFFTAG_IMAGEDESCRIPTION, &description);
    description_ = description;
    if (is_georeferenced(input_)) source.leave_out("its georeferencing");
    list_directories();
    if (directories_.size() == 1) count_slices();
  }

  std::size_t count() const override { return std::max(directories_.size(), slices_); }

  Decoded read(std::size_t page) override {
    const std::uint64_t directory = directories_[slices_ > 1 ? 0 : page];
    if (directory == unreadable_directory)
      source_.damaged("page " + std::to_string(page) + " has no valid directory");
    input_.go_to(directory);
    TiffPageFacts facts;
    // ImageJ and OME write a palette for any lookup table that a viewer has chosen.
    facts.palette_is_for_display = says("ImageJ=") || says("<OME");
    if (slices_ > 1 && page > 0) {
      if (TIFFIsTiled(input_.get()) != 0 && is_volume_) {
        facts.slice = static_cast<std::uint32_t>(page);
      } else {
        input_.shift_pixels(slice_offset(page));
      }
    }
    return read_tiff_page(input_, facts);
  }

 private:
  bool says(const char* text) const { return description_.find(text) != std::string::npos; }

  void list_directories() {
    const std::uint64_t first = TIFFCurrentDirOffset(input_.get());
    const std::vector<std::uint64_t> below_first = sub_directories(input_);
    if (!below_first.empty()) source_.leave_out("its previews or masks");
    for (bool more = true; more;) {
      if (is_page(input_)) {
        directories_.push_back(TIFFCurrentDirOffset(input_.get()));
      } else {
        source_.leave_out("its previews or masks");
      }
      if (TIFFLastDirectory(input_.get()) != 0) break;
      more = input_.next_directory();
      if (!more) directories_.push_back(unreadable_directory);
    }
    // Cameras and scanners put a preview first, and the picture below it.
    for (std::size_t i = 0; i < below_first.size() && directories_.empty(); ++i) {
      input_.go_to(below_first[i]);
      const bool is_raw = input_.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) > PHOTOMETRIC_CIELAB;
      if (is_page(input_) && !is_raw) directories_.push_back(below_first[i]);
    }
    if (!directories_.empty()) return;
    source_.note("holds no picture that can be read but a preview, as raw camera files do");
    directories_.push_back(first);
  }

  /// A volume, and a large stack from ImageJ or tifffile, have one directory for all their pages.
  void count_slices() {
    if (directories_[0] == unreadable_directory) return;
    input_.go_to(directories_[0]);
    slices_ = input_.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH);
    is_volume_ = slices_ > 1;
    if (const char* count = std::strstr(description_.c_str(), "\nimages=")) {
      slices_ =
          std::max<std::size_t>(slices_, std::strtoull(std::strchr(count, '=') + 1, nullptr, 10));
    } else if (says(R"("truncated": true)") && slice_bytes() != 0) {
      slices_ = bytes_from_first_slice() / slice_bytes();
    }
  }

  std::uint64_t slice_bytes() const {
    return TIFFScanlineSize64(input_.get()) * input_.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  }

  std::uint64_t bytes_from_first_slice() const {
    return source_.size() - std::min(source_.size(), TIFFGetStrileOffset(input_.get(), 0));
  }

  std::uint64_t slice_offset(std::size_t slice) const {
    const bool planar =
        input_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE &&
        input_.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) > 1;
    if (input_.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE || planar ||
        TIFFIsTiled(input_.get()) != 0) {
      source_.fail("its later pages have no directories and are not plain rows of pixels");
    }
    if (bytes_from_first_slice() / slices_ < slice_bytes()) source_.cut_off();
    return slice * slice_bytes();
  }

  Source& source_;
  std::mutex lock_;
  TiffInput input_;
  std::string description_;  // The first directory's speaks for the file.
  std::vector<std::uint64_t> directories_;
  std::size_t slices_ = 1;
  bool is_volume_ = false;
};

}  // namespace

std::unique_ptr<Pages> open_tiff(Source& source) {
  return std::make_unique<TiffPages>(source);
}

}  // namespace clpix::tools
