// How the matching kernels hand sums to each other.
//
// A sum over every window of a block is one to three planes of 32-bit digits. They are either the
// words of a signed binary number, lowest first, or its residues modulo the primes. Rows are padded
// to 16 digits and planes to 4 rows, so a whole vector can always be read or written.

#include "common/common.cl"

typedef struct {
  int width, height;
  uint pitch, size;  // Of a row and of a plane, in digits.
} Planes;

enum { BINARY, RESIDUES, SIGNED_RESIDUES };

typedef struct {
  int first;   // Plane.
  int digits;  // 0: the sum is not needed, and reads as 0.
  int form;
} Sum;

// A vector of adjacent digits. GPUs take one at a time.
#if LANES == 1 || !GPU_SHAPES

INLINE uintv load_digits(global const uint* from) {
#if GPU_SHAPES
  return *from;
#else
  return LOOSE(uintv, from);
#endif
}

// Writes the first `count` lanes, or all if there are fewer.
INLINE void store_digits(global uint* to, uintv value, int count) {
#if GPU_SHAPES
  if (count > 0) *to = value;
#else
  if (count >= LANES) {
    LOOSE(uintv, to) = value;
  } else {
    const UintLanes lanes = {value};
    for (int i = 0; i < count; ++i) to[i] = lanes.at[i];
  }
#endif
}

// A binary sum of one or two digits.
INLINE longv load_long(global const uint* from, uint plane_size, int digits) {
  const uintv low = load_digits(from);
  const uintv high = digits > 1 ? load_digits(from + plane_size) : as_uintv(as_intv(low) >> 31);
  return as_longv(to_ulongv(high) << 32 | to_ulongv(low));
}

INLINE void store_long(global uint* to, uint plane_size, int digits, longv value) {
  store_digits(to, to_uintv(value), LANES);
  if (digits > 1) store_digits(to + plane_size, to_uintv(value >> 32), LANES);
}

#endif

// Floats become whole numbers below 2^30, in units of 2^unit_exponent(). `peak` is the bits of
// the largest finite magnitude in the image.
INLINE int peak_field(uint peak) {
  return max((int)(peak >> 23), 1);
}

INLINE int unit_exponent(uint peak) {
  return peak_field(peak) - 156;
}

// Squares are summed in two parts, split at this bit, so that every term fits an int.
#define SPLIT 30

// Up to this difference between two unit exponents, sums in the finer unit fit 128 bits.
#define WIDEST_GAP 19

// The sums over a template, each a long.
enum { TOTAL_VALUES, TOTAL_SQUARES = 4, TOTAL_ROUNDING = 6, TOTALS = 8 };
