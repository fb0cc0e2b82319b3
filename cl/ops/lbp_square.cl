// The 3x3 local binary pattern. A work-item loads three spans and one sample on either side of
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

// Clears the lanes at the image's first and last column.
INLINE Codes without_border(Codes code, int x, int width) {
  if (is_inside(x - 1, width - 2)) return code;
#ifdef PACKED_BYTES
  const uint4 first = as_uint4(-x - (int4)(0, 4, 8, 12)), last = first + (uint)(width - 1);
  return code & ~(first < 4 ? (uint4)0xff << 8 * first : (uint4)0) &
         ~(last < 4 ? (uint4)0xff << 8 * last : (uint4)0);
#else
  return code & to_ucharv((x + LANE_INDEX > 0) & (x + LANE_INDEX < width - 1));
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

INLINE Codes square_codes(const Neighbours* rows) {
  Codes code = 0;
#pragma unroll
  for (int bit = 0; bit < 8; ++bit) {
    const int place = bit < 4 ? bit : bit + 1;
    code |= bit_where_at_least(rows[1].middle, neighbour(rows, place % 3 - 1, place / 3 - 1), bit);
  }
  return code;
}

KERNEL(GROUP) lbp_square(IMAGE(image), IMAGE(codes), Spans spans, int height) {
  for (Cursor at = first_span(spans); at.left != 0; at = next_span(spans, at)) {
    global uchar* out = ROW(uchar, codes, at.y);
    const View line = make_view(ROW(uchar, image, at.y), image_pitch);
    const int y = row_in_picture(at, height);
    Neighbours rows[3];
    const uint clear = y > 0 && y < height - 1 ? clear_spans(spans, at, 1) : 0;
    for (int x = at.column * LANES; x < (at.column + clear) * LANES; x += LANES) {
      load_clear_neighbours(line, x, rows);
      store_bytes(out + x, 0, LANES, VECTOR(as_uchar)(square_codes(rows)));
    }
    at = skip_spans(at, clear);
    const int x = span_x(at, out, 1);
    if (x >= spans.width) continue;
    load_neighbours(line, x, y, spans.width, height, rows);
    const Codes code = y == 0 || y == height - 1 ? (Codes)0 : square_codes(rows);
    store_bytes(out, x, spans.width, VECTOR(as_uchar)(without_border(code, x, spans.width)));
  }
}
