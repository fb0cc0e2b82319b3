// The number-theoretic transform's constants and geometry.
#pragma once

#include "shared/types.h"

SHARED_BEGIN

enum {
  LONGEST_TRANSFORM_LOG2 = 13,
  PLAIN_TWIDDLES = 1 << (LONGEST_TRANSFORM_LOG2 - 1),  // The table's transposed part follows these.
  // Then come 32 entries for rows of 128 points, for 64 and for 32, whose second stage in the
  // middle pass skips levels. Entry 2^level + part is the twiddle of that part.
  NARROW_TWIDDLES = PLAIN_TWIDDLES + (4 + 8 + 16) * 256,
  MOST_SKIPPED_LEVELS = 3,
  COLUMN_PASS_LEVELS = 8,  // The most that a GPU takes in one pass.
  MOST_SPARE_LEVELS = 3,   // The twiddles of more would crowd the middle pass's registers.
  // With CPU shapes a row of a tile has this many spare points, which keeps a column from falling
  // into the same cache sets.
  SPARE_COLUMNS = 16,
};

// The multiples come from the host so that the compiler cannot see how they are related. It then
// keeps the arithmetic in shapes that a GPU does in one instruction each.
typedef struct {
  uint p, minus_p, twice, minus_twice;
  uint inverse;  // 1/p modulo 2^32.
} Field;

// The primes, and the factors 1/p0 mod p1, 1/p0 mod p2 and 1/p1 mod p2 with their quotients.
typedef struct {
  uint p0, p1, p2;
  uint inverse01, inverse02, inverse12;
  uint quotient01, quotient02, quotient12;
} Primes;

// A block of overlap-save tiles, each 2^log_width by 2^log_height points.
typedef struct {
  int log_width, log_height;
  int across, count;   // Tiles in a row of the block, and in all of it.
  int step_x, step_y;  // From tile to tile in the image, and the valid outputs of each.
  int live_in;         // Lines of a tile that are not all zero: columns on a GPU, else rows.
  int live_out;        // Lines that hold outputs.
  int middle_levels;   // On a GPU, the lowest levels of the columns, which the middle pass takes.
} Tiles;

// What the middle pass does, in this order. Without a product it keeps the spectrum, below p.
enum { STEP_FORWARD = 1, STEP_MULTIPLY = 2, STEP_ACCUMULATE = 4, STEP_INVERSE = 8 };

// The middle pass multiplies two factors, of which only the first may still need its forward step.
// Each is a buffer of tiles.
typedef struct {
  int first_per_job, second_per_job;  // Tiles from one job's to the next's.
  int second_start;
} Factors;

// Only where they save a second pass over the columns.
SHARED_FUNCTION int middle_levels_for(int log_width, int log_height) {
  const int beyond = log_height - COLUMN_PASS_LEVELS, spare = LONGEST_TRANSFORM_LOG2 - log_width;
  return beyond > 0 && beyond <= spare && spare <= MOST_SPARE_LEVELS ? beyond : 0;
}

// The levels of the columns that a GPU leaves for a second pass.
SHARED_FUNCTION int lower_levels_for(int log_width, int log_height) {
  const int levels = log_height - middle_levels_for(log_width, log_height);
  return levels > COLUMN_PASS_LEVELS ? (log_height + 1) / 2 : 0;
}

SHARED_END
