// Correlation by plain sums, of planes that stage_term made.
//
// A work-item takes four rows of outputs and walks down each column of weights, so that a loaded
// term serves four products. The sums have as many digits as their range needs.

#include "match/planes.cl"

#define ROWS 4

// Passed by address: Mesa copies a padded struct byte by byte, through memory.
typedef struct {
  uintv narrow;  // The sum, with one digit.
  longv wide;    // With two; with three, all but the low words of the products,
  ulongv low;    // which are summed here.
} Accumulator;

INLINE void resume(Accumulator* sum, global const uint* from, uint plane_size, int digits,
                   bool accumulate) {
  sum->narrow = 0;
  sum->wide = 0;
  sum->low = 0;
  if (!accumulate) return;
  sum->narrow = load_digits(from);
  sum->low = to_ulongv(sum->narrow);
  if (digits > 1) sum->wide = load_long(from + (digits - 2) * plane_size, plane_size, 2);
}

INLINE void add_product(Accumulator* sum, intv term, int weight, int digits) {
  const longv product = to_longv(term) * (long)weight;
  sum->narrow += as_uintv(term) * (uint)weight;
  sum->wide += digits == 2 ? product : product >> 32;
  sum->low += as_ulongv(product) & (ulong)UINT_MAX;
}

INLINE void finish(const Accumulator* sum, global uint* to, uint plane_size, int digits) {
  if (digits == 1) store_digits(to, sum->narrow, LANES);
  if (digits == 2) store_long(to, plane_size, 2, sum->wide);
  if (digits == 3) {
    store_digits(to, to_uintv(sum->low), LANES);
    store_long(to + plane_size, plane_size, 2, sum->wide + as_longv(sum->low >> 32));
  }
}

INLINE void correlate(global const uint* terms, uint pitch, global const int* weights, Planes piece,
                      global uint* out, Planes planes, bool accumulate, int digits) {
  for (int y = get_global_id(1) * ROWS; y < planes.height; y += get_global_size(1) * ROWS) {
    for (int x = get_global_id(0) * LANES; x < planes.width; x += get_global_size(0) * LANES) {
      global uint* to = out + y * planes.pitch + x;
      Accumulator sums[ROWS];
#pragma unroll
      for (int r = 0; r < ROWS; ++r) {
        resume(&sums[r], to + r * planes.pitch, planes.size, digits, accumulate);
      }
      for (int i = 0; i < piece.width; ++i) {
        global const uint* column = terms + y * pitch + x + i;
        intv window[ROWS];
#pragma unroll
        for (int r = 1; r < ROWS; ++r) window[r] = as_intv(load_digits(column + (r - 1) * pitch));
#pragma unroll 4
        for (int j = 0; j < piece.height; ++j) {
          const int weight = weights[j * piece.pitch + i];
#pragma unroll
          for (int r = 1; r < ROWS; ++r) window[r - 1] = window[r];
          window[ROWS - 1] = as_intv(load_digits(column + (j + ROWS - 1) * pitch));
#pragma unroll
          for (int r = 0; r < ROWS; ++r) add_product(&sums[r], window[r], weight, digits);
        }
      }
#pragma unroll
      for (int r = 0; r < ROWS; ++r) finish(&sums[r], to + r * planes.pitch, planes.size, digits);
    }
  }
}

#define DIRECT_KERNEL(digits)                                                                    \
  KERNEL(GROUP)                                                                                  \
  direct_##digits(global const uint* terms, uint pitch, global const int* weights, Planes piece, \
                  global uint* out, Planes planes, int plane, int accumulate) {                  \
    correlate(terms, pitch, weights, piece, out + plane * planes.size, planes, accumulate,       \
              digits);                                                                           \
  }

DIRECT_KERNEL(1)
DIRECT_KERNEL(2)
DIRECT_KERNEL(3)
