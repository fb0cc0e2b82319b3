// The window sums of a template that has no mask, at a cost that does not grow with its size.
#pragma once

#include "match/engine.hpp"

namespace clpix::detail {

class BoxSums {
 public:
  BoxSums(Chain& chain, const Workspace& workspace);

  /// Writes those of `sums` that have the weight `box`.
  void enqueue(const Block& block, Size window, const std::vector<Sum>& sums) const;

 private:
  Planes sum_columns(const Source& image, int rows, int window,
                     const std::vector<ColumnSum>& sums) const;

  Chain& chain_;
  cl_mem columns_;
  cl_mem bands_;
};

}  // namespace clpix::detail
