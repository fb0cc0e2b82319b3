// Which sums a score needs, and how large they can get. Nothing in model/ needs a device.
#pragma once

#include <cstdint>
#include <vector>

#include "clpix/match.hpp"
#include "shared/sums.h"

namespace clpix::detail {

/// How matching reads the samples of one format for one method.
struct SampleEncoding {
  SampleEncoding(Format pixels, Method how);

  Format format;
  Method method;
  int channels;
  bool is_float;
  /// Taken off every sample where the method allows, to halve their size and so save primes.
  int bias = 0;
  std::uint64_t bound = 0;  ///< Of a sample's size, after that.
  bool is_signed = true;

  /// Windows may meet pixels that are masked, nodata or outside the image.
  bool has_holes = false;
  /// Such a window is scored over its other pixels. Otherwise it is NaN.
  bool partial = false;
  /// Floats are matched in several units, so each must know which windows are too large for it.
  bool tiered = false;
  /// Each job has windows of its own, and so shares no sums.
  bool own_windows = false;

  /// The most that a template may have while all sums stay within their types.
  std::uint64_t most_samples() const;
  /// Whether the centred sums of a template of this many pixels can reach 2^bits.
  bool centred_sums_reach(int bits, std::uint64_t pixels) const;
  bool needs_wide_scores(std::uint64_t pixels) const { return centred_sums_reach(62, pixels); }
  /// Those in which TERM_PRESENT is counted. The loader finds holes in whole pixels.
  int counted_channels() const { return has_holes ? 1 : channels; }
};

struct TemplateShape {
  Size size;
  std::uint64_t pixels = 0;  ///< Those that the mask selects.
  bool masked = false;
  bool weighted = false;  ///< The mask's bytes are weights.
};

constexpr std::uint64_t largest_weight = 255;
/// The most that a weighted template may have: see cl/match/score_weighted.cl.
constexpr std::uint64_t most_weighted_samples = std::uint64_t{1} << 24;

/// The term without the flags of a weighted template.
constexpr Term kind_of(Term term) {
  return static_cast<Term>(term & TERM_KIND);
}

/// The sum, over a window and some channels, of an image term times a template term.
struct Sum {
  Term image_term;
  Term template_term;
  /// The template's term is 1 everywhere, so the sum needs no product.
  bool is_box;
  int channel;
  int channels;
  std::uint64_t term_bound;
  SumPlanes planes;

  /// Whether it is the products of a template with no weights.
  bool is_product() const { return image_term == TERM_VALUE && template_term == TERM_VALUE; }
  bool is_weighted() const { return template_term != kind_of(template_term); }
  /// The sum counts 2^(SPLIT times this) times in the one that it is a part of.
  int splits() const;
};

/// The sums for a batch of templates, in consecutive planes, in the form that `engine` gives them.
/// Those that the batch shares come first, and the products last. The parts of a sum are adjacent.
std::vector<Sum> list_sums(const SampleEncoding& samples, const TemplateShape& shape,
                           Engine engine);

inline int plane_count(const std::vector<Sum>& sums, int jobs) {
  const SumPlanes& last = sums.back().planes;
  return last.first + last.digits + (jobs - 1) * last.per_job;
}

/// The channel from which a term is read for `channel` of a sum: TERM_PRESENT is the same in all.
int image_channel(const SampleEncoding& samples, const Sum& sum, int channel);
int template_channel(const Sum& sum, int channel);

Planes planes_for(Size valid);
inline std::size_t bytes_of(const Planes& planes, int count = 1) {
  return std::size_t{planes.size} * sizeof(uint) * static_cast<std::size_t>(count);
}
/// The same, for sizes that may be too large for Planes.
std::size_t plane_bytes(Size valid, int count = 1);

}  // namespace clpix::detail
