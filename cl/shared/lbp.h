#pragma once

#include "shared/types.h"

SHARED_BEGIN

enum {
  STEPS = 100000,  // To a pixel: scikit-image rounds positions to five decimals.
  MOST_POINTS = 32,
  MOST_SPREAD = 16,  // The columns and the rows that a tile can hold beyond its own.
};

// Where a pattern's samples lie, seen from the centre.
typedef struct {
  int points;
  // The pixels that any sample touches: from `left` to `left + spread_x`, and likewise in y.
  int left, top, spread_x, spread_y;
  // Each sample's distance from (left, top), in steps.
  uint x[MOST_POINTS], y[MOST_POINTS];
} Circle;

SHARED_END
