// What the host asks of cl/match/stack.cl.
#pragma once

#include "shared/search.h"

SHARED_BEGIN

// A frame's map is cut into this many buckets. So many candidates can be asked for, or else all.
enum { STACK_BUCKETS = 256 };

typedef struct {
  int frame_width, frame_height;
  int map_rows;  // From one template's maps to the next's.
  int wanted;    // Of each map; 0 for all.
  int lower_is_better, peaks_only;
  uint floor;
  uint capacity;  // Of the list, in records.
} StackSearch;

SHARED_END
