// Measured costs of the matching kernels, from which the planner estimates times.
#pragma once

#include "clpix/device.hpp"
#include "shared/fused.h"

namespace clpix::detail {

/// Of the fused kernel, in nanoseconds on one compute unit.
struct FusedRates {
  double job;      ///< For each tile of each job,
  double pixel;    ///< each byte that it loads,
  double product;  ///< each product, padding included,
  double box;      ///< each window and channel of the box sums,
  double score;    ///< and each window.
};

/// In nanoseconds on the whole device.
class Costs {
 public:
  Costs(const DeviceInfo& device, bool gpu_shapes);

  double units() const { return units_; }
  FusedRates fused(Products products) const;
  double launch() const { return rates_.launch; }
  /// Of a transform, one way, beside the middle pass.
  int column_passes(int log_width, int log_height) const;
  /// For each point of a transform, one way.
  double transform(int log_width, int log_height) const;
  /// For each product of the direct engine, by the digits of its sum.
  double product(int digits) const { return rates_.product[digits - 1] / units_; }
  /// For each digit that a simple kernel reads and writes.
  double pass() const { return rates_.pass / units_; }
  /// For each byte of a streamed image.
  double upload() const { return rates_.upload; }
  /// The windows that keep all work-items busy.
  double filling_windows() const { return units_ * (gpu_shapes_ ? 2048 : 64); }
  /// The most products in one launch, which a slow GPU does in well under a second. A display's
  /// watchdog resets the driver after two.
  std::size_t most_products() const { return static_cast<std::size_t>(units_) << 28; }

 private:
  /// On one compute unit, but for the first two.
  struct Rates {
    double launch, upload, pass, level, product[3];
  };

  bool gpu_shapes_;
  double units_;
  Rates rates_;
};

}  // namespace clpix::detail
