// Local binary patterns and their histograms.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix {

/// scikit-image's methods; `plain` is its "default". `var` gives no codes, and so no histogram, but
/// the variance of the circle's samples, with NaN in the place of 0.
enum class LbpMapping { plain, ror, uniform, nri_uniform, var };

class CLPIX_API LbpPattern {
 public:
  /// The 3x3 square. A bit is set where centre >= neighbour; the weights are 1, 2, 4 above, 8 and
  /// 16 left and right, and 32, 64, 128 below. The border's codes are 0.
  LbpPattern() = default;
  /// scikit-image's circle of 1 to 32 points. Bit p is set where sample p >= centre, and pixels
  /// outside the image are 0. Integer images are interpolated exactly.
  LbpPattern(int points, double radius, LbpMapping mapping = LbpMapping::plain);

  bool is_square() const { return radius_ == 0; }
  int points() const { return points_; }
  double radius() const { return radius_; }
  LbpMapping mapping() const { return mapping_; }

  /// Codes lie in [0, code_count()). For `var` it is 0.
  std::uint64_t code_count() const;
  /// The smallest of gray8, gray16 and gray32u that holds every code; gray32f for `var`.
  Format code_format() const;

 private:
  int points_ = 8;
  double radius_ = 0;
  LbpMapping mapping_ = LbpMapping::plain;
};

/// From one channel to codes of the same size, in pattern.code_format(). The views lie on one side
/// and must not overlap. On the host the call blocks. The codes of several frames lie one below the
/// other, and each frame gets those that it would get alone.
CLPIX_API Event lbp(const Queue& queue, const View& source, const Target& codes,
                    const LbpPattern& pattern = {}, const WaitList& wait = {});

/// The same for a stack: `pictures` frames one below the other, as in an N x H x W array.
CLPIX_API Event lbp_stack(const Queue& queue, const View& source, const Target& codes, int pictures,
                          const LbpPattern& pattern = {}, const WaitList& wait = {});

/// The half-open range [low, high).
struct Range {
  double low = 0;
  double high = 0;
};

struct HistogramOptions {
  /// Bins in each cell; 0 gives one for each code. Code v goes to bin v * bins / code_count.
  int bins = 0;
  /// Spreads the bins over this range instead, as OpenCV does, and drops the codes outside it.
  std::optional<Range> range;
  /// Columns and rows of cells. Column c starts at x = c * width / columns, and rows likewise.
  Size grid{1, 1};
  /// Divides each cell by its sum. A cell that counted nothing stays 0.
  bool normalize = false;
  /// The image is a stack of so many pictures, as in lbp_stack(). Each has its own grid, and their
  /// cells follow each other in the result.
  int pictures = 1;
  /// Optional: only codes where it is not 0 count. It is gray8, of the size of one picture or of
  /// the whole stack. Calls that do not block need it on the device.
  Surface mask = {};
};

/// The histogram of `codes`, which lbp() made with `pattern`: cell after cell in row order. Blocks.
/// The view's own mask is that of the pixels which the codes were made from, so a code counts only
/// if all within the pattern's radius do.
CLPIX_API std::vector<double> histogram(const Queue& queue, const View& codes,
                                        const LbpPattern& pattern,
                                        const HistogramOptions& options = {},
                                        const WaitList& wait = {});

/// The same into a view with a column for each bin and a row for each cell: gray32u for counts,
/// gray32f if normalised. With everything on the device it does not block.
CLPIX_API Event histogram_into(const Queue& queue, const View& codes, const LbpPattern& pattern,
                               const Target& result, const HistogramOptions& options = {},
                               const WaitList& wait = {});

/// Both from a picture, which is turned to gray if it has colour. For many pictures the second is
/// much faster than filling a new vector of doubles.
CLPIX_API std::vector<double> lbp_histogram(const Queue& queue, const View& picture,
                                            const LbpPattern& pattern = {},
                                            const HistogramOptions& options = {},
                                            const WaitList& wait = {});
CLPIX_API Event lbp_histogram_into(const Queue& queue, const View& picture,
                                   const LbpPattern& pattern, const Target& result,
                                   const HistogramOptions& options = {}, const WaitList& wait = {});

}  // namespace clpix
