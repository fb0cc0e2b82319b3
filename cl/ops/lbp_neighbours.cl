// The 3x3 neighbours of pixels. A work-item loads three spans and one sample on either side of
// each, and makes its neighbours by shifting them in registers. The image may be a stack of
// pictures, each of `height` rows.

#include "common/span.cl"

// On a GPU, bytes stay packed four to a word and are compared four at a time.
#if GPU_SHAPES && defined(SAMPLE_U8)
#define PACKED_BYTES
typedef uint4 Pixels;
typedef uint4 Codes;
#define as_pixels as_uint4
#else
typedef span Pixels;
typedef ucharv Codes;
#define as_pixels(x) (x)
#endif

// A span of one row with its left and right neighbours. Pixels outside the image are 0.
typedef struct {
  Pixels left, middle, right;
} Neighbours;

INLINE Neighbours flank(sample before, Pixels middle, sample after) {
  Neighbours row;
  row.middle = middle;
#ifdef PACKED_BYTES
  row.left = convert_uint4(upsample(middle, (uint4)((uint)before << 24, middle.s012)) >> 24);
  row.right = convert_uint4(upsample((uint4)(middle.s123, (uint)after), middle) >> 8);
#elif LANES == 16
  row.left = (span)(before, middle.lo, middle.s89ab, middle.scde);
  row.right = (span)(middle.s123, middle.s4567, middle.hi, after);
#elif LANES == 8
  row.left = (span)(before, middle.lo, middle.s456);
  row.right = (span)(middle.s123, middle.hi, after);
#else
  row.left = (span)(before, middle.s012);
  row.right = (span)(middle.s123, after);
#endif
  return row;
}

// Fills `rows` with those above, at and below `line`, which is row y of its picture.
INLINE void load_neighbours(View line, int x, int y, int width, int height, Neighbours* rows) {
  sample before[3], after[3];
  Pixels middle[3];
  global const sample* above = row_of(line, -1) + x;
  if (y > 0 && y < height - 1 && is_inside(x, width) && is_aligned(above) &&
      (!GPU_SHAPES || line.pitch % 16 == 0)) {
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      global const sample* from = above + i * (line.pitch / sizeof(sample));
      before[i] = x > 0 ? from[-1] : 0;
      middle[i] = as_pixels(load_aligned(from));
      after[i] = x + LANES < width ? from[LANES] : 0;
    }
  } else {
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const uint length = (uint)(y + i - 1) < (uint)height ? width : 0;
      global const sample* row = row_of(line, i - 1);
      before[i] = (uint)(x - 1) < length ? row[x - 1] : 0;
      middle[i] = as_pixels(load_span(row, x, length));
      after[i] = (uint)(x + LANES) < length ? row[x + LANES] : 0;
    }
  }
#pragma unroll
  for (int i = 0; i < 3; ++i) rows[i] = flank(before[i], middle[i], after[i]);
}

// 1 << bit in each lane where a >= b.
INLINE Codes bit_where_at_least(Pixels a, Pixels b, int bit) {
#ifdef PACKED_BYTES
  // The subtraction compares the low seven bits of each byte, and the top bits overrule it.
  const uint top = 0x80808080;
  const uint4 verdict = (a & ~b) | (~(a ^ b) & ((a | top) - (b & ~top)));
  return verdict >> (7 - bit) & top >> (7 - bit);
#else
  return to_ucharv(a >= b) & (uchar)(1 << bit);
#endif
}

// The neighbours of a span that clear_spans() has passed, in a row that is not the first or last.
INLINE void load_clear_neighbours(View line, int x, Neighbours* rows) {
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    global const sample* from = row_of(line, i - 1) + x;
    rows[i].left = as_pixels(load_aligned(from - 1));
    rows[i].middle = as_pixels(load_aligned(from));
    rows[i].right = as_pixels(load_aligned(from + 1));
  }
}

INLINE int row_in_picture(Cursor at, int height) {
  return at.y < height ? at.y : (uint)at.y % height;
}

INLINE Pixels neighbour(const Neighbours* rows, int dx, int dy) {
  return dx < 0 ? rows[1 + dy].left : dx > 0 ? rows[1 + dy].right : rows[1 + dy].middle;
}
