// Several levels of the number-theoretic transform on the points that one work-item holds.
//
// Each level halves blocks of points. Block b uses twiddles[b] at every level and size, as the
// table is in bit-reversed order. So spectra come out permuted, which a product does not mind,
// and no pass is spent on sorting them.

#include "match/modular.cl"

#if GPU_SHAPES

enum {
  NESTED,      // The points are block `block` of their level.
  TOPMOST,     // As NESTED, for block 0, whose first twiddle at each level is 1.
  REPEATED,    // They are whole rows, which start at level `block`.
  TRANSPOSED,  // As NESTED, for the last three of five levels; neighbours read adjacent entries.
};

// Runs one of the `count` levels on 2^count points, or undoes it.
INLINE void run_level(uint* points, int count, int2 range, int level, global const Factor* twiddles,
                      uint block, int order, Field field, bool inverse) {
  if (level < range.x || level >= range.y || level >= count) return;
  const int log_half = count - 1 - level;
  global const Factor* table = order == NESTED       ? twiddles + (block << level)
                               : order == TRANSPOSED ? twiddles + PLAIN_TWIDDLES + block
                                                     : twiddles;
#pragma unroll
  for (int pair = 0; pair < 1 << (count - 1); ++pair) {
    const int part = pair >> log_half;
    const int i = pair + (part << log_half);
    const Factor w = order <= TOPMOST      ? table[part]
                     : order == TRANSPOSED ? table[((1 << level) - 4 + part) * 256]
                                           : table[part & ((1 << (level - block)) - 1)];
    const bool by_one = part == 0 && (order == TOPMOST || order == REPEATED);
    butterfly(points + i, points + i + (1 << log_half), w, by_one, field, inverse);
  }
}

// The levels in `range`, from x to before y, of at most 5. Intel's compiler would not unroll a
// loop of this size, and would then keep the points in memory.
INLINE void run_levels(uint* points, int count, int2 range, global const Factor* twiddles,
                       uint block, int order, Field field, bool inverse) {
  run_level(points, count, range, inverse ? 4 : 0, twiddles, block, order, field, inverse);
  run_level(points, count, range, inverse ? 3 : 1, twiddles, block, order, field, inverse);
  run_level(points, count, range, 2, twiddles, block, order, field, inverse);
  run_level(points, count, range, inverse ? 1 : 3, twiddles, block, order, field, inverse);
  run_level(points, count, range, inverse ? 0 : 4, twiddles, block, order, field, inverse);
}

#endif
