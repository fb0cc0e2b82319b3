// The 3x3 local binary pattern. A work-item loads three spans and one sample on either side of
// each, and makes its neighbours by shifting them in registers.

// A span of one row with its left and right neighbours. Pixels outside the image are 0.
typedef struct {
  span left, middle, right;
} Neighbours;

INLINE Neighbours flank(sample before, span middle, sample after) {
  Neighbours row;
  row.middle = middle;
#if GPU_SHAPES && defined(SAMPLE_U8)
  const uint4 words = as_uint4(middle);
  row.left = as_span(words << 8 | (uint4)((uint)before << 24, words.s012) >> 24);
  row.right = as_span(words >> 8 | (uint4)(words.s123, (uint)after) << 24);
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

// Fills `rows` with those above, at and below y.
INLINE void load_neighbours(View image, int x, int y, int width, int height, Neighbours *rows) {
  global const sample *centre = row_of(image, y) + x;
  if (is_inside(x - 1, width - 2) && y > 0 && y < height - 1 && is_aligned(centre) &&
      (!GPU_SHAPES || image.pitch % 16 == 0)) {
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      global const sample *from = row_of(image, y + i - 1) + x;
      rows[i] = flank(from[-1], load_aligned(from), from[LANES]);
    }
    return;
  }
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    const uint length = (uint)(y + i - 1) < (uint)height ? width : 0;
    global const sample *row = row_of(image, y + i - 1);
    rows[i] = flank((uint)(x - 1) < length ? row[x - 1] : 0, load_span(row, x, length),
                    (uint)(x + LANES) < length ? row[x + LANES] : 0);
  }
}

// 1 << bit in each lane where a >= b.
INLINE ucharv bit_where_at_least(span a, span b, int bit) {
#if GPU_SHAPES && defined(SAMPLE_U8)
  // Four bytes at once. The subtraction compares the low seven bits, and the top bits overrule it.
  const uint top = 0x80808080;
  const uint4 x = as_uint4(a), y = as_uint4(b);
  const uint4 verdict = (x & ~y) | (~(x ^ y) & ((x | top) - (y & ~top)));
  return as_span(verdict >> (7 - bit) & top >> (7 - bit));
#else
  return to_ucharv(a >= b) & (uchar)(1 << bit);
#endif
}

INLINE ucharv either(ucharv a, ucharv b) {
#if GPU_SHAPES && defined(SAMPLE_U8)
  return as_span(as_uint4(a) | as_uint4(b));
#else
  return a | b;
#endif
}

KERNEL(GROUP) lbp_square(IMAGE(image), IMAGE(codes), Spans spans, int height) {
  for (Cursor at = first_span(spans); at.left != 0; at = next_span(spans, at)) {
    global uchar *out = ROW(uchar, codes, at.y);
    const int x = span_x(at, out, 1);
    if (x >= spans.width) continue;
    Neighbours rows[3];
    load_neighbours(VIEW(image), x, at.y, spans.width, height, rows);
    const span around[8] = {rows[0].left,  rows[0].middle, rows[0].right,  rows[1].left,
                            rows[1].right, rows[2].left,   rows[2].middle, rows[2].right};
    ucharv code = 0;
#pragma unroll
    for (int bit = 0; bit < 8; ++bit) {
      code = either(code, bit_where_at_least(rows[1].middle, around[bit], bit));
    }
    if (at.y == 0 || at.y == height - 1) code = 0;
    if (!is_inside(x - 1, spans.width - 2)) {
      code &= to_ucharv((x + LANE_INDEX > 0) & (x + LANE_INDEX < spans.width - 1));
    }
    store_bytes(out, x, spans.width, code);
  }
}
