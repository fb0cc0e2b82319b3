// Reading pictures. docs/files.md says what each kind of file becomes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/console.hpp"
#include "imageio/raster.hpp"

namespace clpix::tools {

constexpr std::uint64_t default_max_pixels = 2'000'000'000;

struct ReadOptions {
  /// The refusal names --max-pixels, so a tool that reads pictures offers that option.
  std::uint64_t max_pixels = default_max_pixels;
  /// Told what was converted or left out.
  std::function<void(const std::string&)> note = print_note;
  /// Told the share of the file that has been read. It must not throw.
  std::function<void(double)> progress;

  /// The caller chooses among pages, so the first axis of an array may count them.
  bool pages = false;
  std::optional<int> band = std::nullopt;
  /// A gray file is taken as it is, whatever the band.
  bool gray_is_any_band = false;
  /// Of the upright picture.
  std::optional<Rect> region = std::nullopt;
  /// Replaces the file's own value. With neither, or without `tagged_nodata`, all pixels count.
  std::optional<double> nodata = std::nullopt;
  bool tagged_nodata = true;
};

/// What a reader knows of a picture beside its pixels.
struct Provenance {
  std::string path;
  std::size_t page = 0;
  /// The pixels are those from `corner` on, of a picture of size `whole`.
  Point corner;
  Size whole;
  bool lossy = false;
  /// 16-bit colours from a palette, of which other programs keep the high byte.
  bool deep_palette = false;
};

/// Upright pixels: 1, 3 or 4 channels of any element type. Colour keeps its alpha as the fourth
/// channel; gray does not keep it.
struct Picture : Raster, Marks, Provenance {
  /// Gray8: the alpha, which is 0 only where it was 0. Empty if all is opaque.
  Raster opacity;
  /// Gray8: 0 where every channel but alpha has the nodata value, else 255. Empty if none has.
  Raster valid;

  Raster& pixels() { return *this; }
  /// As the library reads it, without the pixels that are nodata.
  View counted() const { return {view(), valid.view()}; }
  int data_channels() const { return has_alpha && channels() == 4 ? 3 : channels(); }
};

class Pages;
class Source;

/// An open file, whose pages are decoded one at a time. "-" is the standard input. The format is
/// recognised by content. Failures throw an Error that names the file and the cause.
class PictureReader {
 public:
  explicit PictureReader(const std::string& path, const ReadOptions& options = {});
  ~PictureReader();

  std::size_t page_count() const;
  /// True also for an array that has an axis for its one page.
  bool is_stack() const;
  void require_page(std::size_t page) const;
  Picture read(std::size_t page);

 private:
  std::unique_ptr<Source> source_;
  std::unique_ptr<Pages> pages_;
};

/// The first page.
Picture read_picture(const std::string& path, const ReadOptions& options = {});

/// Whether the file's extension or its first bytes are those of a picture.
bool seems_a_picture(const std::string& path);

}  // namespace clpix::tools
