#pragma once

#include "shared/types.h"

SHARED_BEGIN

enum { GATHER_SOURCES = 8 };  // The buffers that one launch of `gather` reads.

// A template on its way from the caller's buffer to an atlas. Addresses are bytes, in two words.
typedef struct {
  uint offset_low, offset_high, pitch_low, pitch_high;
  int source;
  int row_bytes, rows;
  int atlas_row;
} Gathered;

SHARED_END
