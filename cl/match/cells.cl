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
  bool best = true;
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    const uint other = key_of(bits_at(map, x + i % 3 - 1, y + i / 3 - 1), map.lower_is_better);
    best &= i < 4 ? key > other : key >= other;
  }
  return best;
}
