// Picks the best few candidates out of a block of scores, so that no map need leave the device.
//
// Scores become keys that order as unsigned numbers, the best highest and NaN as 0. The block is
// cut into cells, a group to each, and the cells are dealt into K classes. find_best records each
// class's best candidate. The worst of those K is a bar that at least K candidates reach, and
// find_gather lists all that do; it skips nearly every cell.

#include "common/common.cl"

#define CELL_WIDTH 256
#define CELL_HEIGHT (GPU_SHAPES ? 8 : 32)
#define RECORD_WORDS 12  // The template, x, y, and the 3x3 scores around it.
#define NOT_A_NUMBER 0x7fc00000

typedef struct {
  int width, height;             // Of the block, whose rim may serve only as neighbours.
  int left, top, right, bottom;  // The part to search.
  int origin_x, origin_y;        // Of the block in the whole map.
  int pattern;
  int lower_is_better, peaks_only;
  uint floor;        // The worst key that counts,
  int tie_x, tie_y;  // and that only before this place in the whole map.
  uint classes, first_class;
  uint capacity;  // Of the list, in records.
} Search;

INLINE uint bits_at(View scores, Search search, int x, int y) {
  const bool inside = (uint)x < (uint)search.width && (uint)y < (uint)search.height;
  return inside ? row_of(scores, y)[x] : NOT_A_NUMBER;
}

INLINE uint key_of(uint bits, Search search) {
  const uint magnitude = bits & INT_MAX;
  const bool above_zero = (bits == magnitude) != search.lower_is_better;
  return magnitude > 0x7f800000 ? 0 : above_zero ? 0x80000000 + magnitude : 0x80000000 - magnitude;
}

// Whether a key that reaches the floor is a candidate. Ties go to the first in row order.
static bool is_candidate(View scores, Search search, int x, int y, uint key) {
  const int2 place = (int2)(search.origin_x + x, search.origin_y + y);
  if (key == search.floor &&
      (place.y != search.tie_y ? place.y > search.tie_y : place.x >= search.tie_x)) {
    return false;
  }
  if (!search.peaks_only) return true;
  bool best = true;
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    const uint other = key_of(bits_at(scores, search, x + i % 3 - 1, y + i / 3 - 1), search);
    best &= i < 4 ? key > other : key >= other;
  }
  return best;
}

// Left, top, right and bottom of this group's cell.
INLINE int4 cell_of(Search search) {
  const uint across = (search.right - search.left + CELL_WIDTH - 1) / CELL_WIDTH;
  const int left = search.left + get_group_id(0) % across * CELL_WIDTH;
  const int top = search.top + get_group_id(0) / across * CELL_HEIGHT;
  return (int4)(left, top, min(left + CELL_WIDTH, search.right),
                min(top + CELL_HEIGHT, search.bottom));
}

KERNEL(GROUP) find_best(IMAGE(scores), Search search, global uint* cells, global uint* classes) {
  local uint group_best;
  if (get_local_id(0) == 0) group_best = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int4 cell = cell_of(search);
  uint best = search.floor - 1;
  for (int y = cell.y; y < cell.w; ++y) {
    for (int x = cell.x + get_local_id(0); x < cell.z; x += GROUP) {
      const uint key = key_of(ROW(uint, scores, y)[x], search);
      if (key > best && is_candidate(VIEW(scores), search, x, y, key)) best = key;
    }
  }
  if (best >= search.floor) atomic_max(&group_best, best);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  cells[get_group_id(0)] = group_best;
  if (search.classes != 0) {
    atomic_max(classes + search.first_class + get_group_id(0) % search.classes, group_best);
  }
}

// `list` is a count, padded to the size of a record, and then the records.
KERNEL(GROUP)
find_gather(IMAGE(scores), Search search, global const uint* cells, global const uint* classes,
            global uint* list) {
  local uint worst_class;
  if (get_local_id(0) == 0) worst_class = search.classes != 0 ? UINT_MAX : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint worst = UINT_MAX;
  for (uint i = get_local_id(0); i < search.classes; i += GROUP) {
    worst = min(worst, classes[search.first_class + i]);
  }
  if (worst != UINT_MAX) atomic_min(&worst_class, worst);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint bar = max(worst_class, search.floor);
  if (cells[get_group_id(0)] < bar) return;

  const int4 cell = cell_of(search);
  for (int y = cell.y; y < cell.w; ++y) {
    for (int x = cell.x + get_local_id(0); x < cell.z; x += GROUP) {
      const uint key = key_of(ROW(uint, scores, y)[x], search);
      if (key < bar || !is_candidate(VIEW(scores), search, x, y, key)) continue;
      const uint slot = atomic_inc(list);
      if (slot >= search.capacity) return;
      global uint* record = list + (slot + 1) * RECORD_WORDS;
      record[0] = search.pattern;
      record[1] = search.origin_x + x;
      record[2] = search.origin_y + y;
      for (int i = 0; i < 9; ++i) {
        record[3 + i] = bits_at(VIEW(scores), search, x + i % 3 - 1, y + i / 3 - 1);
      }
    }
  }
}
