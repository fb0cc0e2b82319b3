// An image as the matching kernels read it: the host's side of cl/match/terms.cl.
#pragma once

#include <optional>
#include <tuple>

#include "match/model/problem.hpp"
#include "runtime/chain.hpp"
#include "shared/jobs.h"

namespace clpix::detail {

/// What TERM_IMAGE stands for in a kernel.
using TermArguments = std::tuple<ImageView, ImageView, TermParams, cl_mem>;

struct TermImage {
  ImageView pixels;
  ImageView mask = {};
  int bias = 0;
  FloatUnit unit = {};
  cl_mem stats = nullptr;  ///< Of a float image whose unit the host does not know.
  /// Whole pixels are left out if they are not finite, or are nodata.
  bool screens = false;
  std::optional<int> nodata = {};

  Element element() const { return element_of(pixels.format()); }
  /// The part of `rect` that lies inside, which may be empty.
  TermImage part(Rect rect) const;
  TermArguments term(int channel, Term which) const;
  /// All channels, as rows of samples.
  TermArguments samples() const;
};

/// Jobs that an engine takes together.
struct JobBatch {
  JobRun run;
  Batch params;
  cl_mem table = nullptr;  ///< Null if the jobs lie on a grid.
  TermImage templates;

  /// What BATCH_OF_JOBS stands for in a kernel.
  std::tuple<Batch, cl_mem> jobs() const { return {params, table}; }
  std::size_t count() const { return static_cast<std::size_t>(run.count); }
};

/// A batch whose one job has all of `image` as its template.
JobBatch whole_image(const TermImage& image);

/// Fills in the stats of the batch's jobs in the table `results`, where they must be 0.
void enqueue_survey(Chain& chain, const JobBatch& batch, cl_mem results);

/// Of one job's totals.
constexpr std::size_t totals_bytes(bool weighted) {
  return sizeof(cl_long) * (weighted ? std::size_t{WEIGHTED_TOTALS} : std::size_t{TOTALS});
}
/// Writes each job's totals. Those of floats depend on `image`.
void enqueue_totals(Chain& chain, const JobBatch& batch, const TermImage& image, cl_mem totals);

/// Fill a plane for each of `jobs` jobs with a term: of a piece of its template, or of the image
/// from `corner` beyond its first window on. Where there is no pixel, the term is 0.
void unpack_templates(Chain& chain, const JobBatch& batch, Rect piece, int channel, Term term,
                      cl_mem out, const Planes& planes);
void unpack_image(Chain& chain, const JobBatch& batch, std::size_t jobs, const TermImage& image,
                  Point corner, int channel, Term term, cl_mem out, const Planes& planes);

/// A copy of `size` pixels from `corner` on, in `out`, that shows its holes with no mask or screen.
TermImage blank_holes(Chain& chain, const TermImage& image, Point corner, Size size, cl_mem out);

/// The work-items of first_place() in cl/match/planes.cl, for each of `jobs`.
Grid plane_grid(const Chain& chain, const Planes& planes, int rows, std::size_t jobs = 1);

inline cl_int4 as_int4(Rect rect) {
  return {{rect.x, rect.y, rect.width, rect.height}};
}

}  // namespace clpix::detail
