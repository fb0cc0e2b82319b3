// The one loader of matching: it decides which pixels count, and reads them as terms.

#include "match/jobs.cl"
#include "match/planes.cl"

// Without an element type, the program reads the ints that `blank_holes` wrote.
#if !defined(SAMPLE_U8) && !defined(SAMPLE_U16) && !defined(SAMPLE_S16) && !defined(SAMPLE_F32)
#define SAMPLE_WITH_HOLES
#endif

typedef struct {
  View pixels, mask;  // The pixels start at the channel.
  TermParams params;
} TermImage;

#define TERM_IMAGE IMAGE(pixels), IMAGE(mask), TermParams params, global const ImageStats *stats
#define OPEN_TERM_IMAGE open_term_image(VIEW(pixels), VIEW(mask), params, stats)

INLINE TermImage open_term_image(View pixels, View mask, TermParams params,
                                 global const ImageStats* stats) {
  TermImage image = {pixels, mask, params};
  image.pixels.start += params.channel * sizeof(sample);
#ifdef SAMPLE_F32
  if (params.unit.field == 0) image.params.unit.field = field_of(stats->max_abs_bits);
#endif
  return image;
}

INLINE TermImage at_channel(TermImage image, int channel) {
  image.pixels.start += (channel - image.params.channel) * (int)sizeof(sample);
  image.params.channel = channel;
  return image;
}

// The part of a job's template that lies in `piece`: x, y, width and height.
INLINE TermImage template_piece(TermImage image, Job job, int4 piece) {
  const int x = job.x + piece.x, y = job.y + piece.y;
  image.pixels.start = (global uchar*)(row_of(image.pixels, y) + x * image.params.channels);
  image.mask.start += y * image.mask.pitch + x;
  image.params.width = clamp(job.width - piece.x, 0, piece.z);
  image.params.height = clamp(job.height - piece.y, 0, piece.w);
  image.params.unit.field = field_of(job.stats.max_abs_bits);
  return image;
}

#if LANES > 1
#ifdef SAMPLE_F32
typedef intv rawv;
#else
typedef VECTOR(SAMPLE) rawv;
#endif

// For the ends of a row, and for one channel of several.
ONE_COPY intv fetch_each(global const raw* row, int x, int width, int step, int blank) {
#if !GPU_SHAPES
  if (step > 2 && x >= 0 && x <= width - LANES) {
    // The last vector ends with the last sample that is wanted, which may end the buffer.
    row += x * step;
    const rawv a = LOOSE(rawv, row), b = LOOSE(rawv, row + 16);
    const rawv last = LOOSE(rawv, row + 15 * step - 15);
    if (step == 3) return to_intv((rawv)(a.s0369, a.scf, b.s25, b.s8be, last.s3, last.s69cf));
    return to_intv((rawv)(a.s048c, b.s048c, LOOSE(rawv, row + 32).s048c, last.s37bf));
  }
#endif
  intv lanes = blank;
  for (int i = max(-x, 0); i < min(LANES, width - x); ++i)
    LANE(int, lanes, i) = row[(x + i) * step];
  return lanes;
}

ONE_COPY intv mask_each(global const uchar* row, int x, int width) {
  intv lanes = 0;
#pragma unroll 1
  for (int i = max(-x, 0); i < min(LANES, width - x); ++i) LANE(int, lanes, i) = row[x + i];
  return lanes;
}
#endif

// Loading is apart from term_of() so that a kernel can start many loads before it needs any.
INLINE intv fetch(TermImage image, int x, int y) {
  const int step = image.params.channels, blank = image.params.blank;
  global const raw* row = (global const raw*)row_of(image.pixels, y);
  const int width = (uint)y < (uint)image.params.height ? image.params.width : 0;
#if LANES == 1
  return (uint)x < (uint)width ? row[x * step] : blank;
#else
  if (x >= width) return blank;
  if (step == 1 && x >= 0 && x <= width - LANES) return to_intv(LOOSE(rawv, row + x));
  return fetch_each(row, x, width, step, blank);
#endif
}

// The bytes of the mask, which must be given. They are 0 outside.
INLINE intv mask_bytes(TermImage image, int x, int y) {
  const uint width = (uint)y < (uint)image.params.height ? image.params.width : 0;
  global const uchar* row = image.mask.start + y * image.mask.pitch;
#if LANES == 1
  return (uint)x < width ? row[x] : 0;
#else
  if (x >= 0 && x + LANES <= (int)width) return to_intv(LOOSE(ucharv, row + x));
  return mask_each(row, x, width);
#endif
}

// -1 where the pixel is inside and the mask, if there is one, selects it. 0 elsewhere.
INLINE intv selected(TermImage image, int x, int y) {
  const uint width = (uint)y < (uint)image.params.height ? image.params.width : 0;
  if (image.mask.pitch == 0) return as_uintv(x + LANE_INDEX) < width ? (intv)-1 : (intv)0;
  return mask_bytes(image, x, y) != 0 ? (intv)-1 : (intv)0;
}

INLINE intv is_finite(intv fetched) {
#ifdef SAMPLE_F32
  return (fetched & INT_MAX) < INFINITY_BITS ? (intv)-1 : (intv)0;
#else
  return -1;
#endif
}

// The same for the pixels that count: those that also pass the image's screens.
INLINE intv counts(TermImage image, int x, int y) {
  intv chosen = selected(image, x, y);
  if (!image.params.screens) return chosen;
  intv has_data = image.params.has_nodata ? 0 : -1;
  for (int c = 0; c < image.params.channels; ++c) {
    intv fetched = fetch(at_channel(image, c), x, y);
    chosen &= is_finite(fetched);
#ifdef SAMPLE_F32
    fetched = fetched == INT_MIN ? (intv)0 : fetched;  // -0 is 0.
#endif
    has_data = fetched != image.params.nodata ? (intv)-1 : has_data;
  }
  return chosen & has_data;
}

// Rounds to the nearest unit, in integers, because devices may flush denormal floats to zero.
// Floats too large for the unit become 0.
INLINE intv fixed_point(intv bits, int unit_field) {
  const intv magnitude = bits & INT_MAX;
  const intv field = magnitude >> 23;
  const intv mantissa = field == 0 ? magnitude : (magnitude & 0x7fffff) | 0x800000;
  const intv shift = unit_field - (field == 0 ? (intv)1 : field);
  const intv rounded = (((mantissa << 7) >> (shift & 31)) + 1) >> 1;
  const intv units = as_uintv(shift) > 30 ? (intv)0 : rounded;
  return bits < 0 ? -units : units;
}

INLINE intv term_of(TermImage image, intv fetched, int term) {
#if defined(SAMPLE_F32)
  const intv value = fixed_point(fetched, image.params.unit.field);
  if (term == TERM_PRESENT) return is_finite(fetched) & 1;
  if (term == TERM_OVERSIZED) {
    return (fetched & INT_MAX) >> 23 > image.params.unit.ceiling ? is_finite(fetched) & 1 : (intv)0;
  }
  if (term == TERM_SQUARE_HIGH) return to_intv(to_longv(value) * to_longv(value) >> SPLIT);
#elif defined(SAMPLE_WITH_HOLES)
  const intv value = fetched == HOLE ? (intv)0 : fetched - image.params.bias;
  if (term == TERM_PRESENT) return fetched == HOLE ? (intv)0 : (intv)1;
#else
  const intv value = fetched - image.params.bias;
#endif
  const uintv square = as_uintv(value) * as_uintv(value);
  const uint kept = term == TERM_SQUARE_LOW ? (1u << SPLIT) - 1 : UINT_MAX;
  const int dropped = term == TERM_SQUARE_HIGH ? SPLIT : 0;
  return term == TERM_VALUE ? value : as_intv(square >> dropped & kept);
}

// Plain integers cannot say that they are absent, so their TERM_PRESENT comes from `chosen` alone.
INLINE intv where_chosen(TermImage image, intv term, intv chosen) {
#if !defined(SAMPLE_F32) && !defined(SAMPLE_WITH_HOLES)
  if (image.params.term == TERM_PRESENT) term = 1;
#endif
  return term & chosen;
}

// A remainder, because Oclgrind loses a mask when clang makes a switch of so few bits.
INLINE int kind_of(int term) {
  return term % (TERM_KIND + 1);
}

INLINE bool is_weighted(int term) {
  return term > TERM_KIND;
}

// Applies the flags of the image's term to `plain`, which term_of() made for its kind.
INLINE intv weighted_term(TermImage image, intv plain, int x, int y) {
  const int term = image.params.term;
  const intv weight = mask_bytes(image, x, y);
  const intv factor = term & TERM_TIMES_SQUARED ? weight * weight : weight;
  if (kind_of(term) == TERM_PRESENT) return factor;
  const longv product = to_longv(plain) * to_longv(factor);
  const int kept = term & TERM_PRODUCT_LOW ? (1 << SPLIT) - 1 : -1;
  return to_intv(product >> (term & TERM_PRODUCT_HIGH ? SPLIT : 0)) & kept;
}
