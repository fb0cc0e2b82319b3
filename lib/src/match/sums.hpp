// Which sums a score needs, and how large they can get. Nothing here needs a device.
#pragma once

#include <cstdint>
#include <vector>

#include "clpix/match.hpp"

namespace clpix::detail {

/// As in cl/terms.cl.
enum class Term : cl_int { value, square, square_low, square_high, not_finite, one };

/// What multiplies the image's terms within a window.
enum class Weight { pixels, mask, box };

/// As `Sum` in cl/planes.cl.
struct SumPlanes {
  enum Form : cl_int { binary, residues, signed_residues };
  cl_int first = 0;
  cl_int digits = 0;
  Form form = binary;
};

/// The sum, over a window and some channels, of a term times a weight.
struct Sum {
  Term term;
  Weight weight;
  int channel;
  int channels;
  std::uint64_t term_bound;
  SumPlanes planes;
};

/// How matching reads the samples of one format for one method.
struct Samples {
  Samples(Format pixels, Method how);

  Format format;
  Method method;
  int channels;
  bool is_float;
  /// Taken off every sample where the method allows, to halve their size and so save primes.
  int bias = 0;
  std::uint64_t bound = 0;  ///< Of a sample's size, after that.
  bool is_signed = true;

  /// The most that a template may have while all sums stay within their types.
  std::uint64_t most_samples() const;
  /// Whether the centred sums of a template of this many pixels can outgrow 64 bits.
  bool needs_wide_scores(std::uint64_t pixels) const;
};

/// A template as the planner sees it.
struct PatternShape {
  Size size;
  std::uint64_t pixels = 0;  ///< Those that count.
  bool masked = false;
};

/// The sums for one template, in consecutive planes. The products come last, so that templates of
/// one size can share the others.
std::vector<Sum> list_sums(const Samples& samples, const PatternShape& shape, Engine engine);

inline int plane_count(const std::vector<Sum>& sums) {
  return sums.back().planes.first + sums.back().planes.digits;
}

/// The first half of the box sums: one for each term, down `rows` rows, with channels left apart.
struct ColumnSum {
  Term term;
  SumPlanes planes;
};
std::vector<ColumnSum> list_column_sums(const std::vector<Sum>& sums, int rows);

}  // namespace clpix::detail
