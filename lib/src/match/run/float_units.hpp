// Choosing the fixed-point units of a float image.
//
// One unit, from the image's largest magnitude, serves every window whose own pixels or template
// come within 2^10 of that. Other windows are scored again, in a finer unit for each tier of
// magnitudes that occurs. A unit that no template needs is used only around the floats of its tier.
#pragma once

#include "match/run/source.hpp"

namespace clpix::detail {

/// Gives the tiers of the templates that need a finer unit than that of this exponent field.
using FaintTemplates = std::function<std::uint64_t(int image_field)>;
FaintTemplates faint_templates(const std::vector<Job>& jobs);

/// Surveys a float image. Blocks.
ImageStats fetch_stats(Chain& chain, const Scene& scene);

/// Sets the scene's units, and says in the problem whether there are several.
void set_units(const ImageStats& image, const FaintTemplates& faint, Problem& problem,
               Scene& scene);

/// Both, if the image is of floats. It also finds where each unit is needed.
void choose_units(Chain& chain, const FaintTemplates& faint, Problem& problem, Scene& scene);

/// Does `work` on any image on the device, without blocking. A float image is taken to need one
/// unit; a thread waits for its survey, and in the rare other case does the work again. That holds
/// on to `work` and `faint`, and to the buffers of the scene and `outputs`.
using SceneWork = std::function<void(Chain&, const Problem&, const Scene&)>;
Event in_all_units(Chain& chain, FaintTemplates faint, Problem problem, Scene scene,
                   const std::vector<cl_mem>& outputs, SceneWork work);

}  // namespace clpix::detail
