// A search whose hits stay on the device: the host's side of cl/match/pick.cl.
#pragma once

#include "match/peaks/refine.hpp"

namespace clpix::detail {

/// Each takes two launches.
constexpr std::size_t most_device_hits = 1024;

void search_on_device(Chain& chain, Problem problem, const TemplateSet& templates,
                      const Scene& scene, const FindOptions& options, Records hits);

/// Leaves the hits of a search on the host as search_on_device() would, but for the last bits of a
/// subpixel fit. Blocks.
void send_hits(Chain& chain, const TemplateSet& templates, const Scene& scene,
               const FindOptions& options, std::vector<Match> found, Records hits);

}  // namespace clpix::detail
