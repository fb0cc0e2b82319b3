// What the host asks of cl/match/find.cl, and what it gets back.
#pragma once

#include "shared/sums.h"

SHARED_BEGIN

// The scores that one group searches.
enum { CELL_WIDTH = 256, GPU_CELL_HEIGHT = 8, CPU_CELL_HEIGHT = 32 };

// A score as a key that orders as an unsigned number: the best highest, and NaN as 0.
SHARED_FUNCTION uint key_of(uint bits, bool lower_is_better) {
  const uint sign = 0x80000000, merit = lower_is_better ? bits ^ sign : bits;
  return (bits & ~sign) > INFINITY_BITS ? 0 : merit >= sign ? 0 - merit : merit + sign;
}

SHARED_FUNCTION uint bits_of_key(uint key, bool lower_is_better) {
  const uint zero = 0x80000000, magnitude = key > zero ? key - zero : zero - key;
  return key == 0 ? (uint)NAN_BITS
                  : magnitude | (magnitude != 0 && (key > zero) == lower_is_better ? zero : 0);
}

// The best window of a tile, a cell or a job. Its key is 0 if there is none.
typedef struct {
  uint key;
  int x, y;
} Best;

SHARED_FUNCTION bool comes_before(Best a, Best b) {
  return a.key != b.key ? a.key > b.key : a.y != b.y ? a.y < b.y : a.x < b.x;
}

// A window, with its corner in the whole image.
typedef struct {
  int index;  // Of its template.
  int x, y;
} Place;

typedef struct {
  int left, top, right, bottom;   // The part of the block to search,
  int first_job;                  // and of the batch.
  int origin_x, origin_y;         // Of the block in the image.
  int has_left_rim, has_top_rim;  // Windows there were the block before's, and are only neighbours.
  int lower_is_better, peaks_only;
  uint floor;  // The worst key that counts,
  Place tie;   // and that only before this window.
  uint buckets;
  int per_template;  // Each has buckets of its own.
  uint capacity;     // Of the list, in records,
  uint shortened;    // and of the shortened list.
} Search;

// The list starts with a record whose `place.index` counts the others. Between them lies the
// shortened list, which `place.x` counts.
typedef struct {
  Place place;
  float cover;
  float around[9];  // Scores in row order; NaN beyond the map.
} Record;

SHARED_END
