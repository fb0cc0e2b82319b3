// Sums over a team: a group whose work-items, or whose one work-item's lanes, share one fit. The
// order of the additions is fixed. Each kernel defines GPU_TEAM before it, as 128 or 192.

#include "common/common.cl"

#define TEAM (GPU_SHAPES ? GPU_TEAM : 1)

// The local memory for `count` sums. More than 32 take turns in it.
#define TEAM_ROWS(count) ((count) < 32 ? (count) : 32)
#define TEAM_FLOATS(count) (GPU_SHAPES ? TEAM_ROWS(count) * (TEAM + 5) : 1)

// Every work-item gets the team's sums. `count` is a constant.
#if GPU_SHAPES
#define ADD_ACROSS_TEAM(mine, totals, count, shared)                                          \
  _Pragma("unroll") for (int first = 0; first < (count); first += TEAM_ROWS(count)) {         \
    _Pragma("unroll") for (int i = 0; i < TEAM_ROWS(count); ++i) {                            \
      if (first + i < (count)) shared[i * (TEAM + 4) + get_local_id(0)] = mine[first + i];    \
    }                                                                                         \
    add_rows(shared, TEAM_ROWS(count), TEAM);                                                 \
    _Pragma("unroll") for (int i = 0; i < TEAM_ROWS(count); ++i) {                            \
      if (first + i < (count)) totals[first + i] = shared[TEAM_ROWS(count) * (TEAM + 4) + i]; \
    }                                                                                         \
  }

// Four work-items add up each row, and its total goes behind the rows.
INLINE void add_rows(local float* shared, int rows, int team) {
  const int id = get_local_id(0);
  local float* part = shared + id / 4 * (team + 4) + id % 4;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 4 * rows) {
    float sum = 0;
    for (int i = 0; i < team; i += 4) sum += part[i];
    *part = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 4 * rows && id % 4 == 0) {
    shared[rows * (team + 4) + id / 4] = (part[0] + part[1]) + (part[2] + part[3]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
#else
#define ADD_ACROSS_TEAM(mine, totals, count, shared) \
  for (int i = 0; i < (count); ++i) totals[i] = add_lanes(mine[i])

INLINE float add_lanes(floatv lanes) {
  const float4 four = (lanes.lo + lanes.hi).lo + (lanes.lo + lanes.hi).hi;
  return (four.x + four.y) + (four.z + four.w);
}
#endif
