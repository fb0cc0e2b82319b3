// Choosing the engine, the tiles and the blocks of a match. Nothing here needs a device.
//
// The map is made block by block, to bound the memory. A block is a grid of overlap-save tiles,
// transformed together. A template too large for a tile is cut into pieces, whose sums add up.
#pragma once

#include <vector>

#include "match/sums.hpp"
#include "runtime/settings.hpp"

namespace clpix::detail {

struct Problem {
  Samples samples;
  const std::vector<PatternShape>& patterns;
  Size image;
  Engine engine = Engine::automatic;
  std::size_t budget = 0;
  /// The templates will be used again, so their spectra are worth keeping.
  bool prepared = false;
  /// Scores go to a buffer of the call's own, and blocks overlap so that each has its neighbours.
  bool searches = false;
  /// The image, and any map, are on the host and pass through buffers.
  bool streams = false;
};

/// Sizes in bytes of a call's scratch buffers.
struct Workspace {
  std::size_t tile = 0;     ///< One template spectrum.
  std::size_t spectra = 0;  ///< One of the image's, for a whole block.
  std::size_t planes = 0;
  std::size_t columns = 0;
  std::size_t bands = 0;
  std::size_t terms = 0;  ///< What the direct and clfft engines stage,
  std::size_t weights = 0;
  std::size_t scores = 0;
  std::size_t input = 0;
  std::size_t kept_spectra = 0;  ///< Held by the Matcher; 0 if they are made as needed.
  std::size_t total = 0;
};

struct Plan {
  Engine engine = Engine::fft;
  int log_width = 0;  ///< Of a tile.
  int log_height = 0;
  Size piece;
  Size step;   ///< The outputs of a tile.
  Size block;  ///< The outputs of a block.
  /// The image's spectra are kept for all sums and templates of a block.
  bool shares_spectra = false;
  /// A streamed image has two buffers, and the next block arrives while this one is scored.
  bool prefetches = false;
  Workspace workspace;
  double nanoseconds = 0;  ///< The estimate that chose it.
};

/// Throws out_of_memory if nothing fits the budget.
Plan make_plan(const Problem& problem, const DeviceInfo& device, const Settings& settings);

/// The blocks that cover `map`, in row order. With `rim` they overlap by two.
std::vector<Rect> list_blocks(Size map, Size block, bool rim);

/// The smallest size that holds every template, and the largest that fits in each.
Size widest_of(const std::vector<PatternShape>& patterns);
Size narrowest_of(const std::vector<PatternShape>& patterns);

/// As `Planes` in cl/planes.cl.
struct Planes {
  explicit Planes(Size valid);
  std::size_t bytes(int count) const { return std::size_t{size} * 4 * count; }

  cl_int width, height;
  cl_uint pitch, size;
};

/// The rows that one work-item of the box sums slides over, and the bands that it starts from.
struct Chunks {
  Chunks(int window, int outputs);

  int rows;
  int count;
  int bands_per_window;  ///< 0: the window is short, and summed directly.
  int bands;
};

/// What the direct engine stages for a block: the outputs' planes, widened by the piece.
Planes staged_planes(Size outputs, Size piece);

/// The memory that a search holds for its candidates, out of `budget`.
std::size_t search_bytes(std::size_t budget);

}  // namespace clpix::detail
