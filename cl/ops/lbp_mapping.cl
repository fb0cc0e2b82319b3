// scikit-image's ways of turning a circle's bits into a code. The host defines their names.

#include "common/common.cl"

INLINE uintv turned_right(uintv bits, uint points) {
  return bits >> 1 | (bits & 1) << (points - 1);
}

INLINE uintv ones_in(uintv bits) {
#if GPU_SHAPES
  return popcount(bits);
#else
  // Most CPUs have that instruction for one lane only.
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
#endif
}

// At most two changes between 0 and 1 around the circle.
INLINE intv is_uniform(uintv bits, uint points) {
  return ones_in(bits ^ turned_right(bits, points)) <= 2;
}

INLINE uintv uniform_code(uintv bits, uint points) {
  return is_uniform(bits, points) ? ones_in(bits) : (uintv)(points + 1);
}

// Runs of one length are numbered by how far they lie to the right of the one at bit 0.
INLINE uintv nri_uniform_code(uintv bits, uint points) {
  const uintv ones = ones_in(bits);
  const uintv run_end = ones_in((bits & ~turned_right(bits, points)) - 1) + 1;
  const uintv turns = ones >= run_end ? ones - run_end : ones + points - run_end;
  const uintv code =
      ones == 0 ? (uintv)0 : 1 + (ones - 1) * points + (ones == points ? (uintv)0 : turns);
  return is_uniform(bits, points) ? code : (uintv)(points * (points - 1) + 2);
}

// Turns `count` sets of bits into codes. `spare` has room for as many.
INLINE void map_codes(uintv* bits, uintv* spare, int count, uint points, int mapping) {
  if (mapping == ROR) {
    UNROLL_ON_GPU for (int i = 0; i < count; ++i) spare[i] = bits[i];
    for (uint turn = 1; turn < points; ++turn) {
      UNROLL_ON_GPU for (int i = 0; i < count; ++i) {
        spare[i] = turned_right(spare[i], points);
        bits[i] = spare[i] < bits[i] ? spare[i] : bits[i];
      }
    }
  } else if (mapping == UNIFORM) {
    UNROLL_ON_GPU for (int i = 0; i < count; ++i) bits[i] = uniform_code(bits[i], points);
  } else if (mapping != PLAIN) {
    UNROLL_ON_GPU for (int i = 0; i < count; ++i) bits[i] = nri_uniform_code(bits[i], points);
  }
}
