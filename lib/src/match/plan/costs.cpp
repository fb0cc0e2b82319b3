#include "match/plan/costs.hpp"

#include <algorithm>

#include "shared/transform.h"

namespace clpix::detail {

// The GPU's figures are an H100's and the CPU's are PoCL's on AVX2. Only their ratios matter, and
// `clbench --tune` corrects the one that matters most, between the two engines.
Costs::Costs(const DeviceInfo& device, bool gpu_shapes)
    : gpu_shapes_(gpu_shapes),
      units_(std::max(device.compute_units, 1U)),
      rates_(gpu_shapes ? Rates{4000, 0.06, 0.4, 0.015, {0.022, 0.03, 0.06}}
                        : Rates{30000, 0.1, 0.3, 0.07, {0.035, 0.09, 0.2}}) {}

FusedRates Costs::fused(Products products) const {
  if (!gpu_shapes_) return {300, 0.25, products == PRODUCTS_PORTABLE ? 0.03 : 0.013, 1.5, 2};
  if (products == PRODUCTS_MATRIX) return {340, 0.06, 0.000425, 0.6, 0.6};
  return {400, 0.07, products == PRODUCTS_PORTABLE ? 0.011 : 0.0033, 0.7, 0.7};
}

int Costs::column_passes(int log_width, int log_height) const {
  return gpu_shapes_ && lower_levels_for(log_width, log_height) != 0 ? 2 : 1;
}

double Costs::transform(int log_width, int log_height) const {
  double passes = 2;
  if (gpu_shapes_) {
    passes = column_passes(log_width, log_height) > 1 ? 2.2 : 1.3;
  } else if (log_width + log_height > 21) {
    passes = 4;  // Beyond the caches.
  }
  return (passes * rates_.pass + (log_width + log_height) * rates_.level) / units_;
}

}  // namespace clpix::detail
