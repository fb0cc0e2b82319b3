// Reading an image as terms: the whole numbers, at most 2^30 in size, that matching adds up.

#include "match/planes.cl"

enum {
  VALUE,        // The sample less the bias; a float in fixed point.
  SQUARE,       // Its square, where that is small enough.
  SQUARE_LOW,   // Otherwise the square's bits below SPLIT,
  SQUARE_HIGH,  // and those from there up.
  NOT_FINITE,   // 1 for a NaN or an infinity, whose other terms are 0.
  ONE,
};

typedef struct {
  int width, height;  // Terms beyond are 0.
  int step;           // From one x to the next, in samples.
  int bias;
  int term;
} Reading;

typedef struct {
  View pixels, mask;
  Reading reading;
  uint peak;
} Source;

#define SOURCE IMAGE(pixels), IMAGE(mask), Reading reading, global const uint *peak
#define OPEN_SOURCE open_source(VIEW(pixels), VIEW(mask), reading, peak)

INLINE Source open_source(View pixels, View mask, Reading reading, global const uint* peak) {
  Source source = {pixels, mask, reading, 0};
#ifdef SAMPLE_F32
  source.peak = *peak;
#endif
  return source;
}

// Loading is apart from term_of() so that a kernel can start many loads before it needs any.
INLINE intv fetch(Source source, int x, int y) {
  const Reading r = source.reading;
  global const raw* row = (global const raw*)row_of(source.pixels, y);
  const int width = y < r.height ? r.width : 0;
#if LANES == 1
  return x < width ? row[x * r.step] : r.bias;
#else
  if (x >= width) return r.bias;
#ifdef SAMPLE_F32
  if (r.step == 1 && x <= width - LANES) return LOOSE(intv, row + x);
#else
  if (r.step == 1 && x <= width - LANES) return to_intv(LOOSE(VECTOR(SAMPLE), row + x));
#endif
  IntLanes lanes = {(intv)r.bias};
  for (int i = 0; i < min(LANES, width - x); ++i) lanes.at[i] = row[(x + i) * r.step];
  return lanes.all;
#endif
}

// -1 where the pixel is inside and the mask, if there is one, selects it. 0 elsewhere.
INLINE intv selected(Source source, int x, int y) {
  const int width = y < source.reading.height ? source.reading.width : 0;
  if (source.mask.pitch == 0) return x + LANE_INDEX < width ? (intv)-1 : (intv)0;
  global const uchar* row = source.mask.start + y * source.mask.pitch;
  IntLanes lanes = {(intv)0};
  for (int i = 0; i < LANES; ++i) lanes.at[i] = x + i < width && row[x + i] != 0 ? -1 : 0;
  return lanes.all;
}

#define INFINITY_BITS 0x7f800000

// Rounds to the nearest unit, in integers, because devices may flush denormal floats to zero.
INLINE intv fixed_point(intv bits, uint peak) {
  const intv magnitude = bits & INT_MAX;
  const intv field = magnitude >> 23;
  const intv mantissa = field == 0 ? magnitude : (magnitude & 0x7fffff) | 0x800000;
  const intv shift = peak_field(peak) - (field == 0 ? (intv)1 : field);
  const intv rounded = (((mantissa << 7) >> (shift & 31)) + 1) >> 1;
  const intv units = as_uintv(shift) > 30 ? (intv)0 : rounded;
  return bits < 0 ? -units : units;
}

INLINE intv term_of(Source source, intv fetched, int term) {
#ifdef SAMPLE_F32
  const intv value = fixed_point(fetched, source.peak);
  if (term == NOT_FINITE) return (fetched & INT_MAX) >= INFINITY_BITS ? (intv)1 : (intv)0;
  if (term == SQUARE_HIGH) return to_intv(to_longv(value) * to_longv(value) >> SPLIT);
#else
  const intv value = fetched - source.reading.bias;
#endif
  const uintv square = as_uintv(value) * as_uintv(value);
  const uint kept = term == SQUARE_LOW ? (1u << SPLIT) - 1 : UINT_MAX;
  return term == VALUE ? value : as_intv(square >> (term == SQUARE_HIGH ? SPLIT : 0) & kept);
}

// The source's own term, after its mask. ONE needs a mask.
INLINE intv masked(Source source, intv term, int x, int y) {
  return (source.reading.term == ONE ? (intv)1 : term) & selected(source, x, y);
}

INLINE intv read_term(Source source, int x, int y) {
  const intv term = term_of(source, fetch(source, x, y), source.reading.term);
  return source.mask.pitch != 0 ? masked(source, term, x, y) : term;
}
