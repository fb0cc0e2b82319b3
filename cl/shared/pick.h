#pragma once

#include "shared/types.h"

SHARED_BEGIN

// One job's whole map, in a buffer that holds every job's.
typedef struct {
  int index;          // Of the template, in the caller's list.
  int width, height;  // Of the template.
  int left, top;      // The corner of the first window, in the image.
  int columns, rows;
} StackedMap;

typedef struct {
  int map_rows;       // From one job's map to the next.
  int across, cells;  // In a row of a map, and in all of it.
  int jobs_per_ranking;
  int top;
  int lower_is_better, peaks_only, subpixel;
  uint floor;
  // A window is hidden if its overlap with a hit is above this, in units of 2^-63.
  uint overlap_low, overlap_high;
} Picking;

SHARED_END
