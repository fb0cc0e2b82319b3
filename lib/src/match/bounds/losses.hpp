// From a score to the most loss that a window with that score can have. Nothing here needs a
// device.
#pragma once

#include <optional>

#include "match/model/sums.hpp"
#include "shared/bounds.h"
#include "shared/jobs.h"

namespace clpix::detail {

Loss loss_of(Method method);
/// Whether the method leaves each channel's mean in its sums.
bool has_means(Method method);

/// What a template's bound knows of it. Samples are in the template's unit, and weights reach 1.
struct TemplateEnergies {
  double scored = 0;        ///< The energy by which a normalised method divides.
  double centred = 0;       ///< Of all selected samples, with no weights.
  double least_weight = 1;  ///< In the core, squared.
  /// The loss that the finest level shows for a window of like texture that has nothing in common
  /// with the template.
  double unrelated_loss = 0;
};

/// No window that scores `bar` or better has a greater loss on the job's core. Empty where there is
/// no such limit. `image_field` is of the image's unit.
std::optional<float> most_loss(const SampleEncoding& samples, const Job& job,
                               const TemplateEnergies& energies, int image_field, float bar);

}  // namespace clpix::detail
