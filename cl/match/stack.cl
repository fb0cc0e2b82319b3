// Lists the candidates of many small frames, whose maps lie one below the other. A group takes one
// map: the first axis is the frame, and the second the template.
//
// Each bucket finds its best candidate. Nothing worse than the `wanted`th of those can be among the
// map's `wanted` best, so only buckets that reach that bar are searched again. A record's y counts
// from the top of the stack.

#include "match/cells.cl"
#include "shared/stack.h"

// A GPU's buckets take turns along the rows, and a CPU's each have a run of windows.
#define FOR_EACH_WINDOW(x, y, bucket, size)                                                        \
  for (int i = GPU_SHAPES ? (bucket) : (bucket)*each, x = i % (size).s0, y = i / (size).s0, n = 0; \
       n < each && y < (size).s1;                                                                  \
       ++n, x += step.s0, y += step.s1 + (x >= (size).s0), x -= x >= (size).s0 ? (size).s0 : 0)

KERNEL(GROUP)
list_stack(IMAGE(scores), global const int2* sizes, StackSearch search, global Record* list) {
  local uint bests[STACK_BUCKETS], bar;
  const int frame = get_group_id(0), pattern = get_group_id(1), top = frame * search.frame_height;
  const int2 size = (int2)(search.frame_width, search.frame_height) - sizes[pattern] + 1;
  const int each = (size.x * size.y + STACK_BUCKETS - 1) / STACK_BUCKETS;
  const int stride = GPU_SHAPES ? STACK_BUCKETS : 1;
  const int2 step = (int2)(stride % size.x, stride / size.x);
  View view = VIEW(scores);
  view.start += ((ulong)pattern * search.map_rows + top) * view.pitch;
  const Map map = {view, (int4)(0, 0, size), search.lower_is_better};

  // The best window of all is a peak, whatever the other buckets hold.
  const bool needs_peak = search.peaks_only && search.wanted != 1;
  if (get_local_id(0) == 0) bar = search.floor;
  for (int bucket = get_local_id(0); bucket < STACK_BUCKETS; bucket += GROUP) {
    uint best = search.floor - 1;
    FOR_EACH_WINDOW(x, y, bucket, size) {
      const uint key = key_of(row_of_scores(map, y)[x], map.lower_is_better);
      if (!needs_peak) {
        best = max(best, key);
      } else if (key > best && is_peak(map, x, y, key)) {
        best = key;
      }
    }
    bests[bucket] = best;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bucket = get_local_id(0); bucket < STACK_BUCKETS; bucket += GROUP) {
    const uint own = bests[bucket];
    int better = 0;
    for (int i = 0; i < STACK_BUCKETS && better < search.wanted; ++i)
      better += bests[i] > own || (bests[i] == own && i < bucket);
    if (better == search.wanted - 1 && own > search.floor) bar = own;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int bucket = get_local_id(0); bucket < STACK_BUCKETS; bucket += GROUP) {
    if (bests[bucket] < bar) continue;
    FOR_EACH_WINDOW(x, y, bucket, size) {
      const uint key = key_of(row_of_scores(map, y)[x], map.lower_is_better);
      if (key < bar || (search.peaks_only && !is_peak(map, x, y, key))) continue;
      const uint number = atomic_inc((global uint*)&list->place.index);
      if (number >= search.capacity) continue;
      global Record* record = list + 1 + number;
      record->place.index = pattern;
      record->place.x = x;
      record->place.y = top + y;
      record->cover = 1;
      for (int j = 0; j < 9; ++j)
        record->around[j] = as_float(bits_at(map, x + j % 3 - 1, y + j / 3 - 1));
    }
  }
}
