// The window sums of a template that has no mask, at a cost that does not grow with its size.
#pragma once

#include "match/engines/sum_scorer.hpp"

namespace clpix::detail {

struct BoxWorkspace {
  /// Makes room for the sums of one more shape of template.
  void include(const std::vector<Sum>& sums, Size pattern);
  void add_buffers(Footprint& memory, const Planner& planner, Size block, Size reach);
  /// With GPU shapes, the program that finishes the sums, or else the one that loads the image.
  Variant last_program(Element element) const;

  /// One kernel finishes the sums and scores them: see cl/match/box_scores.cl.
  bool are_scored = false;
  int terms = 0;
  int sums_at_once = 0;
  int column_planes = 0;
  int tallest = 0;
  std::size_t columns_bytes = 0;
  std::size_t bands_bytes = 0;
  int most_chunks = 0;  ///< With CPU shapes, each of which has a row of columns for each sum.
};

class BoxSums {
 public:
  BoxSums(Chain& chain, const BoxWorkspace& workspace);

  /// Writes the sums that are boxes, for the windows that lie within `image`.
  void enqueue(const TermImage& image, Size window, const SumTarget& to) const;
  /// Instead, where they `are_scored`. The products must be ready.
  void score(const TermImage& image, Size window, const SumTarget& to,
             const ScoreArguments& arguments) const;

 private:
  Planes sum_columns(const TermImage& image, int rows, int window, const cl_uint8& columns,
                     std::size_t count) const;

  Chain& chain_;
  cl_mem columns_;
  cl_mem bands_;
  int most_chunks_;
};

/// The program of the fft engine's first passes. u32 stands for pixels whose holes are blanked.
Variant load_variant(Element element);

}  // namespace clpix::detail
