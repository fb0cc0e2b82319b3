// Reading pictures. docs/files.md says what each kind of file becomes.
#pragma once

#include <cstdint>
#include <functional>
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
};

/// Upright pixels: 1, 3 or 4 channels of u8, u16, s16 or f32.
struct Picture : Raster {
  std::string path;
  /// The file has an alpha channel. Colour keeps it as the fourth channel; gray does not keep it.
  /// The fourth channel of a NumPy array is data like the others.
  bool has_alpha = false;
  /// Gray8, 0 where a pixel is fully transparent. Empty if none is.
  Raster visible;
};

/// Recognises the format by content. Throws an Error that names the file and the cause.
Picture read_picture(const std::string& path, const ReadOptions& options = {});

}  // namespace clpix::tools
