// The fused engine: one kernel from 8-bit pixels to scores, or to each job's best window.
#pragma once

#include "match/engines/engine.hpp"

namespace clpix::detail {

struct FusedEnginePlan : EnginePlan {
  std::unique_ptr<Scorer> start(const ScorerSetup& setup) const override;

  Size tile;
  int jobs_per_group = 1;
  std::size_t slots = 0;        ///< With CPU shapes: the work-items, each with memory for one tile.
  std::size_t slots_bytes = 0;  ///< With GPU shapes: for the packed weights of a batch, if any.
  std::size_t bests_bytes = 0;  ///< For the best window of each tile of each job.
};

/// What decides how a tile lies in memory.
struct FusedKind {
  FusedKind(const SampleEncoding& its_samples, bool has_gpu_shapes, Products its_products);

  const SampleEncoding& samples;
  bool gpu_shapes;
  Products products;
  int squares_plane = 1, products_plane = 2;  ///< As in FusedLayout.
};

/// With the largest pieces of these templates that fit, if any do. It has no jobs or tiles yet.
std::optional<FusedLayout> lay_out(const FusedKind& kind, const TemplateShape& shape, Size tile);

inline bool is_one_piece(const FusedLayout& layout, Size pattern) {
  return Size{layout.piece_width, layout.piece_height} == pattern;
}

/// Whether the problem's kernel builds with these products and gives a known answer. The first call
/// for each kernel blocks.
bool products_are_sound(RuntimeState& runtime, const Problem& problem, Products products);

}  // namespace clpix::detail
