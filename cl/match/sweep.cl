// Passes over whole templates, or over an image as if it were one. Groups along the first axis take
// rows in turn, several at once if they are at most `columns` vectors long. The second axis is the
// job. Results gather by atomics.

#include "match/terms.cl"

#define WHOLE (int4)(0, 0, INT_MAX, INT_MAX)

enum { SUM, MAXIMUM, UNION };

INLINE long combined(long a, long b, int how) {
  return how == SUM ? a + b : how == MAXIMUM ? max(a, b) : a | b;
}

// The result is the work-item 0's. Neither this nor put_total() may be static: clang would fold the
// local array into it, and PoCL would then share that between groups.
long group_total(longv mine, int how, local long* shared) {
  long total = 0;
#pragma unroll 1
  for (int i = 0; i < LANES; ++i) total = combined(total, LANE(long, mine, i), how);
  const uint id = get_local_id(0);
#pragma unroll 1
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    if (id >= step && id < 2 * step) shared[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) total = combined(total, shared[id + step], how);
  }
  // PoCL takes three times as long over a kernel that has a barrier.
  if (GROUP > 1) barrier(CLK_LOCAL_MEM_FENCE);
  return total;
}

INLINE int2 first_pixel(int columns) {
  const int id = get_local_id(0);
  return (int2)(id % columns * LANES, get_group_id(0) * (GROUP / columns) + id / columns);
}

// 64-bit atomics are optional. Each addition carries its own overflow, so the total comes out
// right.
INLINE void atomic_add_long(global uint* words, long value) {
  const uint low = (uint)value;
  const uint before = atomic_add(words, low);
  atomic_add(words + 1, (uint)(value >> 32) + (before + low < low));
}

// A group that is alone stores its sum, which then need not start at 0.
void put_total(longv mine, global long* total, local long* shared) {
  const long sum = group_total(mine, SUM, shared);
  if (get_local_id(0) != 0) return;
  if (get_num_groups(0) == 1) {
    *total = sum;
  } else {
    atomic_add_long((global uint*)total, sum);
  }
}
