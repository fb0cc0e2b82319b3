// One pass over an image: block by block, from pixels through sums to scores.
#pragma once

#include <array>
#include <future>

#include "match/box_sums.hpp"

namespace clpix::detail {

/// The windows of one template within one block.
struct Patch {
  const Pattern& pattern;
  Rect rect;  ///< In the template's map.
  Size map;
};

class Scorer {
 public:
  /// The problem says which of the two images is meant. Takes its memory from the chain.
  Scorer(Chain& chain, const TemplateSet& templates, const Problem& problem, const Plan& plan,
         const ImageView& device_image, const ConstHostView& host_image);

  /// Scores each patch into the view that `target` gives, and then calls `scored`. For a host image
  /// it waits after each block, and tells `progress`.
  void run(const std::function<ImageView(const Patch&)>& target,
           const std::function<void(const Patch&, const ImageView&)>& scored,
           const Progress& progress = {});

  /// A view of the call's own buffer, for scores that have no place in a map on the device.
  ImageView buffer_for(const Patch& patch) const;

 private:
  /// The part of the image that a block's windows cover.
  Rect reach_of(Rect block) const;
  /// `arrival` is the upload of this block, if one has begun, and afterwards that of the next.
  ImageView stream_in(const std::vector<Rect>& blocks, std::size_t index,
                      std::future<void>& arrival);
  void score(const Block& block, const Pattern& pattern, const std::vector<Sum>& sums,
             const ImageView& out);

  Chain& chain_;
  const TemplateSet& templates_;
  const Problem& problem_;
  const Plan& plan_;
  ImageView device_image_;
  ConstHostView host_image_;
  std::unique_ptr<Correlator> engine_;
  BoxSums boxes_;
  cl_mem sums_;
  cl_mem scores_ = nullptr;
  std::array<cl_mem, 2> inputs_{};
  cl_mem peak_ = nullptr;
  std::vector<cl_mem> totals_;  // By the caller's index.
};

}  // namespace clpix::detail
