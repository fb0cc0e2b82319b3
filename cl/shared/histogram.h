#pragma once

#include "shared/types.h"

SHARED_BEGIN

enum {
  FEW_BINS = 256,  // A group adds up so many bins in local memory.
  // What `histogram_small` can hold. A GPU's group: the bytes of its rows and the two around them.
  // A CPU's: the pixels of one row.
  STRIP_BYTES = 12288,
  STRIP_WIDTH = 4096,
};

SHARED_END
