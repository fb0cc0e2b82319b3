// A checked request for a histogram, and the kernels that fill it.
#pragma once

#include "clpix/lbp.hpp"
#include "runtime/chain.hpp"

namespace clpix::detail {

extern const Recipe histogram_recipe, histogram_small_recipe;

/// The codes of one or more whole pictures. Any mask is of their size, or of one picture's.
struct Coded {
  ImageView codes;
  ImageView mask;
};

class Binning {
 public:
  Binning(Size picture, const LbpPattern& pattern, const HistogramOptions& options);

  Size picture() const { return picture_; }
  /// Bins by cells.
  Size shape(int pictures) const { return {shape_.width, shape_.height * pictures}; }

  /// Counts, or floats if they are to be normalised.
  void enqueue_result(Chain& chain, const Coded& part, const ImageView& result) const;
  /// Appends to `values`.
  void fetch(Chain& chain, const Coded& part, std::vector<double>& values) const;

  /// The rows for each group of the kernel `histogram_small`, or 0 if it cannot serve.
  int small_rows(const Chain& chain, const ViewShape& picture, const LbpPattern& pattern) const;
  std::vector<double> fetch_small(Chain& chain, const ConstHostView& picture, int rows) const;

 private:
  int cells_of(const Coded& part) const;
  bool can_count_apart(const Coded& part) const;
  int slices_for(const Chain& chain, const Coded& part) const;
  void enqueue_totals(Chain& chain, const Coded& part, const ImageView& counts) const;
  void enqueue_count(Chain& chain, const Coded& part, const ImageView& counts, bool apart) const;
  void add_up(Chain& chain, const ImageView& counts, int cells, std::vector<double>& values) const;
  std::vector<cl_ulong> bin_edges() const;

  HistogramOptions options_;
  Size picture_;
  std::uint64_t codes_;
  Size shape_;  ///< Of one picture.
};

}  // namespace clpix::detail
