// A search of many small frames at once. They are scored as one tall image, whose windows within a
// frame have the bits that the frame alone would give. This is the host's side of
// cl/match/stack.cl.
#pragma once

#include <optional>

#include "match/peaks/difference.hpp"
#include "match/peaks/refine.hpp"

namespace clpix::detail {

/// How many frames of this size to search together. 1 if that would gain nothing.
std::size_t frames_to_stack(const RuntimeState& runtime, const TemplateSet& templates, Size frame,
                            std::size_t budget);

/// The hits of each frame; none for one that needs a search of its own. Blocks.
std::vector<std::optional<std::vector<Match>>> search_stack(Chain& chain, Problem problem,
                                                            const TemplateSet& templates,
                                                            const Scene& scene, int frames,
                                                            const FindOptions& options,
                                                            const DifferenceLimit& limit);

}  // namespace clpix::detail
