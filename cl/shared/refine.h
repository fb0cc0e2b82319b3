#pragma once

#include "shared/types.h"

SHARED_BEGIN

enum {
  REFINE_REACH = 5,  // The pixels beyond a window that refining may read.
  REFINE_STEPS = 20,
  // A template is refined on at most this many cells, which lie evenly over it.
  REFINE_CELLS = 256,
  REFINE_CELL_WIDTH = 16,
  REFINE_CELL_HEIGHT = 8,
};

SHARED_END
