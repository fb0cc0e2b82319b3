// Reading and writing the planes that hold sums: see shared/sums.h.

#include "common/common.cl"
#include "shared/sums.h"

// The group's place and its job, for a launch with those two axes. Groups start in order, so the
// jobs take turns at each place, and find what they share in the cache.
INLINE uint2 jobs_in_turn() {
  const uint jobs = get_num_groups(1);
  if (jobs == 1) return (uint2)(get_group_id(0), 0);
  const uint turn = get_group_id(1) * get_num_groups(0) + get_group_id(0), place = turn / jobs;
  return (uint2)(place, turn - place * jobs);
}

// A work-item takes `rows` rows of a plane: one column of them on a GPU, and all on a CPU. This is
// where those of `group` start, and they go on in steps of COLUMN_STEP.
#define COLUMN_STEP (GPU_SHAPES ? 1 << 30 : LANES)
INLINE int2 first_place(Planes planes, int rows, uint group) {
  const uint item = group * GROUP + get_local_id(0);
  const uint across = items_across(planes.width, planes.pitch);
  return GPU_SHAPES ? (int2)(item % across, item / across * rows) : (int2)(0, item * rows);
}

// The first digit of a job's sum.
INLINE uint start_of(SumPlanes sum, Planes planes, uint job) {
  return (sum.first + job * sum.per_job) * planes.size;
}

// A field of one of the words that describe box sums.
INLINE int box_field(uint8 sums, uint index, int field) {
  const uint4 four = index & 4 ? sums.hi : sums.lo;
  const uint2 two = index & 2 ? four.hi : four.lo;
  return (index & 1 ? two.hi : two.lo) >> field & 15;
}

// A vector of adjacent digits. GPUs take one at a time.
#if LANES == 1 || !GPU_SHAPES

INLINE uintv load_digits(global const uint* from) {
#if GPU_SHAPES
  return *from;
#else
  return LOOSE(uintv, from);
#endif
}

// Writes the first `count` lanes, or all if there are fewer.
INLINE void store_digits(global uint* to, uintv value, int count) {
#if GPU_SHAPES
  if (count > 0) *to = value;
#else
  if (count >= LANES) {
    LOOSE(uintv, to) = value;
  } else {
#pragma clang loop vectorize(disable) unroll(disable)
    for (int i = 0; i < count; ++i) to[i] = LANE(uint, value, i);
  }
#endif
}

// A binary sum of one or two digits.
INLINE longv load_long(global const uint* from, uint plane_size, int digits) {
  const uintv low = load_digits(from);
  const uintv high = digits > 1 ? load_digits(from + plane_size) : as_uintv(as_intv(low) >> 31);
  return as_longv(to_ulongv(high) << 32 | to_ulongv(low));
}

INLINE void store_long(global uint* to, uint plane_size, int digits, longv value) {
  store_digits(to, to_uintv(value), LANES);
  if (digits > 1) store_digits(to + plane_size, to_uintv(value >> 32), LANES);
}

#endif

// Up to this difference between the fields of two units, sums in the finer fit 128 bits.
#define WIDEST_GAP 19
