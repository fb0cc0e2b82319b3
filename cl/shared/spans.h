#pragma once

#include "shared/types.h"

SHARED_BEGIN

// An image cut into spans, numbered in row order.
typedef struct {
  int width;  // In samples.
  uint per_row;
  uint count;
  uint run;  // Spans for each work-item.
} Spans;

SHARED_END
