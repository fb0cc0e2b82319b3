// Scoring only parts of a block, where one of a float image's units is needed only there.
#pragma once

#include "match/run/pipeline.hpp"

namespace clpix::detail {

/// Rectangles of the pass's map that hold all of the block's windows that meet these pixels. They
/// may overlap. They are the whole block, if that is as quick to score.
std::vector<Rect> parts_around(const std::vector<Rect>& pixels, const Pass& pass, Rect block,
                               const Costs& costs);

/// Cut a block, and a step on it, down to such a rectangle. The scores keep their places.
Block part_of(const Block& block, const Frame& frame, Rect windows);
Step part_of(Step step, Rect windows);

}  // namespace clpix::detail
