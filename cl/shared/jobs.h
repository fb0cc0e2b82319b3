// A job is one template and the windows that it is matched with. Kernels take jobs in batches.
#pragma once

#include "shared/types.h"

SHARED_BEGIN

// A float unit serves windows whose largest magnitude is at most SERVED_EXPONENTS below its own.
// Others are matched again in a finer unit, one for each tier of exponents.
enum { SERVED_EXPONENTS = 10, TIER_EXPONENTS = 7 };

SHARED_FUNCTION int tier_of(int exponent_field) {
  return (exponent_field + TIER_EXPONENTS - 1) / TIER_EXPONENTS;
}

// What the kernel `survey` finds among the pixels that count.
typedef struct {
  uint max_abs_bits;  // Of the largest finite float.
  uint has_non_finite;
  uint samples;
  uint low_tiers, high_tiers;  // A bit for each tier that holds a float.
} ImageStats;

typedef struct {
  ImageStats stats;  // Of the template, if it was surveyed.
  int x, y;          // The template's corner, in the image that holds it.
  int width, height;
  int left, top;  // The first window's corner, from the block's.
  uint pixels;    // That the template's mask selects.
  float per_pixel;
  int index;  // In the caller's list.
  // For a weighted template, the square of what a weight of 1 stands for: a factor from 1 to 2,
  // times 2^weight_exponent. Otherwise the factor is 0.
  float weight_factor;
  int weight_exponent;
} Job;

typedef struct {
  // With no table of jobs, they lie on a grid: `across` in a row, each `step` beyond the last.
  Job first;
  int across, step;
  int start;          // The number of the batch's first job in the table or the grid.
  int columns, rows;  // The most windows that a job has.
  int map_rows;       // From one job's scores to the next's.
  // Only windows within these bounds are scored. They count from the block's corner.
  int left, top, right, bottom;
} Batch;

SHARED_END
