// Reading a batch's scores as candidates for hits, cell by cell.

#include "match/jobs.cl"
#include "shared/search.h"

#define CELL_HEIGHT (GPU_SHAPES ? GPU_CELL_HEIGHT : CPU_CELL_HEIGHT)

// One job's scores.
typedef struct {
  View view;
  int4 windows;  // Those that are scored.
  bool lower_is_better;
} Map;

INLINE Map map_of(View scores, Batch batch, Job job, int number, bool lower_is_better) {
  scores.start += (ulong)number * batch.map_rows * scores.pitch;
  const Map map = {scores, windows_of(batch, job), lower_is_better};
  return map;
}

INLINE global const uint* row_of_scores(Map map, int y) {
  return (global const uint*)row_of(map.view, y);
}

INLINE uint bits_at(Map map, int x, int y) {
  const bool inside =
      x >= map.windows.x && y >= map.windows.y && x < map.windows.z && y < map.windows.w;
  return inside ? row_of_scores(map, y)[x] : NAN_BITS;
}

// Whether a window comes before its eight neighbours. Ties go to the first in row order.
INLINE bool is_peak(Map map, int x, int y, uint key) {
  // On flat ground, most windows repeat the one before.
  if (x > map.windows.x && row_of_scores(map, y)[x - 1] == row_of_scores(map, y)[x]) return false;
  // Floats settle all but ties. At the rim, a neighbour on the other side stands in.
  const int4 w = map.windows;
  const int left = x > w.x ? x - 1 : min(x + 1, w.z - 1), right = x + 1 < w.z ? x + 1 : left;
  const int up = y > w.y ? y - 1 : min(y + 1, w.w - 1), down = y + 1 < w.w ? y + 1 : up;
  global const uint *above = row_of_scores(map, up), *own = row_of_scores(map, y),
                    *below = row_of_scores(map, down);
  const uint flip = map.lower_is_better ? 0x80000000 : 0;
  const float4 fours =
      fmax(as_float4((uint4)(above[left], above[x], above[right], own[left]) ^ flip),
           as_float4((uint4)(below[left], below[x], below[right], own[right]) ^ flip));
  const float others = fmax(fmax(fours.x, fours.y), fmax(fours.z, fours.w)),
              merit = as_float(own[x] ^ flip);
  if (merit != others) return !(merit < others);
  bool best = true;
#pragma unroll 1
  for (int i = 0; i < 9; ++i) {
    const uint other = key_of(bits_at(map, x + i % 3 - 1, y + i / 3 - 1), map.lower_is_better);
    best &= i < 4 ? key > other : key >= other;
  }
  return best;
}
