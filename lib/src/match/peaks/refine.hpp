// Refining positions on the pixels: the host's side of cl/match/refine.cl.
#pragma once

#include "match/run/source.hpp"
#include "match/run/templates.hpp"

namespace clpix::detail {

/// Records of 32-bit words in a buffer.
struct Records {
  cl_mem buffer;
  cl_ulong first_word = 0;
  Point origin = {};  ///< For hits: where the image that is searched starts, in their coordinates.
};

/// Adds to the subpixel positions of `count` DeviceMatch records.
void refine_records(Chain& chain, const TemplateSet& templates, const TermImage& image,
                    Records hits, std::size_t count);

/// Sets the subpixel positions of the hits. Blocks.
void refine_hits(Chain& chain, const Problem& problem, const TemplateSet& templates,
                 const Scene& scene, std::vector<Match>& hits);

}  // namespace clpix::detail
