// Arithmetic modulo a prime p below 2^30, in 32-bit words.
//
// Reductions are lazy (Harvey): forward butterflies keep values below 4p, inverse ones below 2p. A
// constant factor w comes with floor(w 2^32 / p) (Shoup), which makes a product three multiplies.

#include "match/planes.cl"
#include "shared/transform.h"

typedef uint2 Factor;

INLINE int2 tile_corner(Tiles tiles, int tile) {
  return (int2)(tile % tiles.across * tiles.step_x, tile / tiles.across * tiles.step_y);
}

INLINE uintv high_product(uintv a, uintv b) {
#if GPU_SHAPES
  return mul_hi(a, b);
#else
  // CPUs multiply every other word into a long, so take the even and the odd ones in turn.
  const ulong8 x = as_ulong8(a), y = as_ulong8(b), low = UINT_MAX;
  return as_uint16((x & low) * (y & low) >> 32 | ((x >> 32) * (y >> 32) & ~low));
#endif
}

// The one of x and x + step that is smaller as an unsigned number.
INLINE uintv lesser(uintv x, uint step) {
  const uintv other = x + step;
#if GPU_SHAPES
  return min(other, x);
#else
  return other < x ? other : x;
#endif
}

INLINE uintv below_twice(uintv x, Field f) {  // From below 4p.
  return lesser(x, f.minus_twice);
}

INLINE uintv below_p(uintv x, Field f) {  // From below 2p.
  return lesser(x, f.minus_p);
}

// Any x; the result is below 2p.
INLINE uintv times(uintv x, Factor w, Field f) {
  return x * w.x + high_product(x, (uintv)w.y) * f.minus_p;
}

// a b / 2^32 (Montgomery), for a below 4p and b below p; the result is below 2p.
INLINE uintv product(uintv a, uintv b, Field f) {
#if LANES == 1
  const ulong whole = (ulong)a * b;
  return (uint)(whole >> 32) - mul_hi((uint)whole * f.inverse, f.p) + f.p;
#else
  return high_product(a, b) - high_product(a * b * f.inverse, (uintv)f.p) + f.p;
#endif
}

INLINE uintv residue_of(intv term, Field f) {
  return as_uintv(term) + f.twice;
}

// `by_one` says that w is 1, which saves the product.
INLINE void butterfly(uintv* x, uintv* y, Factor w, bool by_one, Field f, bool inverse) {
  if (inverse) {
    const uintv difference = *x - *y + f.twice;
    // A GPU adds three words at once.
    *x = GPU_SHAPES ? lesser(*x + *y + f.minus_twice, f.twice) : below_twice(*x + *y, f);
    *y = by_one ? below_twice(difference, f) : times(difference, w, f);
    return;
  }
  const uintv a = below_twice(*x, f);
  const uintv b = by_one ? below_twice(*y, f) : times(*y, w, f);
  *x = a + b;
  *y = a - b + f.twice;
}
