// Arithmetic modulo a prime p below 2^30, in 32-bit words.
//
// Reductions are lazy (Harvey): forward butterflies keep values below 4p, inverse ones below 2p. A
// constant factor w comes with floor(w 2^32 / p) (Shoup), which makes a product three multiplies.

typedef uint2 Factor;

// A block of overlap-save tiles, each 2^log_width by 2^log_height points.
typedef struct {
  int log_width, log_height;
  int across;          // Tiles in a row of the block.
  int step_x, step_y;  // From tile to tile in the image, and the valid outputs of each.
  int live_in;         // Lines of a tile that are not all zero: columns on a GPU, else rows.
  int live_out;        // Lines that hold outputs.
} Tiles;

// What the middle pass does, in this order. Without MULTIPLY it keeps the spectrum, below p.
enum { FORWARD = 1, MULTIPLY = 2, ACCUMULATE = 4, INVERSE = 8 };

INLINE int2 tile_corner(Tiles tiles, int tile) {
  return (int2)(tile % tiles.across * tiles.step_x, tile / tiles.across * tiles.step_y);
}

INLINE uintv high_product(uintv a, uintv b) {
#if LANES == 1
  return mul_hi(a, b);
#else
  // CPUs multiply every other word into a long, so take the even and the odd ones in turn.
  const ulong8 x = as_ulong8(a), y = as_ulong8(b), low = UINT_MAX;
  return as_uint16((x & low) * (y & low) >> 32 | ((x >> 32) * (y >> 32) & ~low));
#endif
}

// From below 2 bound to below bound.
INLINE uintv below(uintv x, uint bound) {
  const uintv less = x - bound;
  return less < x ? less : x;
}

// Any x; the result is below 2p.
INLINE uintv times(uintv x, Factor w, uint p) {
  return x * w.x - high_product(x, (uintv)w.y) * p;
}

// a b / 2^32 (Montgomery), for a below 4p and b below p; the result is below 2p.
INLINE uintv product(uintv a, uintv b, uint p, uint p_inverse) {
  return high_product(a, b) - high_product(a * b * p_inverse, (uintv)p) + p;
}

INLINE uintv residue_of(intv term, uint p) {
  return as_uintv(term) + 2 * p;
}

INLINE void butterfly(uintv *x, uintv *y, Factor w, uint p, bool inverse) {
  if (inverse) {
    const uintv difference = *x - *y + 2 * p;
    *x = below(*x + *y, 2 * p);
    *y = times(difference, w, p);
  } else {
    const uintv a = below(*x, 2 * p), b = times(*y, w, p);
    *x = a + b;
    *y = a - b + 2 * p;
  }
}
