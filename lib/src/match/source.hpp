// An image as the matching kernels read it, and the passes over a whole one.
#pragma once

#include <tuple>

#include "match/plan.hpp"
#include "match/programs.hpp"
#include "runtime/chain.hpp"

namespace clpix::detail {

/// As `Reading` in cl/terms.cl.
struct Reading {
  cl_int width, height, step, bias;
  Term term;
};

/// The arguments that SOURCE stands for there.
using SourceArguments = std::tuple<ImageView, ImageView, Reading, cl_mem>;

struct Source {
  ImageView pixels;
  ImageView mask;
  int bias = 0;
  cl_mem peak = nullptr;  ///< For floats: its first word sets their fixed-point unit.

  Variant variant() const { return {match_pixels, element_of(pixels.format())}; }
  /// The part of `rect` that lies inside, which may be empty.
  Source part(Rect rect) const;
  SourceArguments channel(int index, Term term) const;
  /// All channels, as rows of samples.
  SourceArguments samples() const;
};

/// What the kernel `survey` finds.
struct Survey {
  cl_uint peak;
  cl_uint has_non_finite;
  cl_uint selected_samples;
};

constexpr std::size_t totals_bytes = 8 * sizeof(cl_long);

void enqueue_survey(Chain& chain, const Source& source, cl_mem result);
void enqueue_totals(Chain& chain, const Source& pattern, cl_mem image_peak, cl_mem totals);
/// Fills `planes` with one term of one channel, and zeros beyond the source.
void enqueue_stage(Chain& chain, const Source& source, int channel, Term term, cl_mem out,
                   const Planes& planes);

/// A work-item for every `rows` rows of `size`, and on a GPU for every column of them.
Grid vector_grid(const Chain& chain, Size size, int rows = 1);

}  // namespace clpix::detail
