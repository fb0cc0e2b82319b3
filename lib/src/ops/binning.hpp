// A checked request for a histogram, and the kernels that fill it.
#pragma once

#include "clpix/lbp.hpp"
#include "runtime/chain.hpp"

namespace clpix::detail {

extern const Recipe histogram_recipe;

class Binning {
 public:
  Binning(Size image, const LbpPattern& pattern, const HistogramOptions& options);

  /// Bins by cells.
  Size shape() const { return shape_; }

  /// `counts` may be of floats, which then hold the counts' bits.
  void enqueue(Chain& chain, const ImageView& codes, const ImageView& counts) const;
  std::vector<double> fetch(Chain& chain, const ImageView& codes) const;

  /// The rows for each group of the kernel `histogram_small`, or 0 if it cannot serve.
  int small_rows(const Chain& chain, const ViewShape& picture, const LbpPattern& pattern) const;
  std::vector<double> fetch_small(Chain& chain, const ConstHostView& picture, int rows) const;

 private:
  static ImageView result_image(Chain& chain, Size size);
  std::vector<double> add_up(Chain& chain, const ImageView& counts) const;
  std::size_t slices_for(const Chain& chain, Size image) const;
  void enqueue_count(Chain& chain, const ImageView& codes, const ImageView& counts,
                     bool apart) const;
  std::vector<cl_ulong> bin_edges() const;

  HistogramOptions options_;
  std::uint64_t codes_;
  Size shape_;
};

}  // namespace clpix::detail
