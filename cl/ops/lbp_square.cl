// The 3x3 local binary pattern.

#include "ops/lbp_neighbours.cl"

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
