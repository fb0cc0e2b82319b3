// The tuning table.
#pragma once

#include <vector>

#include "clpix/runtime.hpp"
#include "runtime/basics.hpp"
#include "shared/fused.h"

namespace clpix::detail {

/// Launch settings. None of them changes a result.
struct Settings {
  /// 1: many small work-items that share local memory. 0: few, with long runs of wide vectors.
  int gpu_shapes = 1;
  /// Work-items in a group of the pixel kernels, with GPU shapes.
  int group_size = 256;
  /// Spans of pixels for each work-item of the pixel kernels, with CPU shapes.
  int span_run = 4096;
  /// Work-groups for each compute unit in reductions.
  int reduction_groups = 3;
  /// 1: kernels use host images where they lie. 0: they go through pinned memory.
  int zero_copy = 0;
  /// A buffer over host memory starts and ends on a multiple of this many bytes.
  int zero_copy_alignment = 1;
  int transfer_threads = 8;
  int transfer_band_kib = 4096;
  /// The most points, as a power of two, that matching transforms at once where it has a choice.
  int match_block_log2 = 26;
  /// The cost of the direct engine, in percent of the built-in estimate.
  int direct_cost_percent = 100;
  /// The same for a search's bounds. At 0 they are tried wherever there are any.
  int bound_cost_percent = 100;
  /// 0: matching does without a device's packed dot product, or its matrix instruction.
  int packed_products = 1;
  int matrix_products = 1;
  /// 1: a call that needs several programs builds them on several threads.
  int parallel_builds = 0;
  /// The fastest that the device accelerates and that the settings allow.
  Products products = PRODUCTS_PORTABLE;
  /// No macro tells a kernel so, and Intel's compiler has its own name for the packed product.
  bool is_intel_gpu = false;
  /// The driver's results are right only if clang inlines every function that takes a struct.
  bool must_inline = false;

  /// Whether a transfer has enough bands to repay threads of its own.
  bool is_worth_threads(std::size_t bytes) const {
    return bytes > 2 * kib * static_cast<std::size_t>(transfer_band_kib);
  }
};

/// Built-in values for the device, then those of `saved` that are valid, then `overrides`.
/// An unknown or invalid override is an error.
Settings choose_settings(const DeviceInfo& device, const Tuning& saved, const Tuning& overrides);

std::vector<TuningChoice> list_choices(const DeviceInfo& device, const Settings& settings);

/// The name under which the cache keeps saved settings.
constexpr const char* tuning_name = "tuning";

/// The stored form: the line "clpix-tuning 1", then a line "name value" for each setting.
std::string write_tuning(const Tuning& tuning);
Tuning read_tuning(const std::string& text);

}  // namespace clpix::detail
