// The circle of eight points at radius 1 on 8-bit pixels, which is the most common. It needs only
// the 3x3 neighbours, which stay in registers, and exact sums of 32 bits.

#include "ops/lbp_mapping.cl"
#include "ops/lbp_neighbours.cl"
#include "shared/lbp.h"

// 1 << bit where the sample towards `corner`, between the neighbours a and b, reaches the centre.
// With f = 0.70711 it exceeds the centre c by f (f (corner - c) + (1 - f) (a + b - 2 c)).
INLINE intv diagonal_bit(intv centre, Pixels corner, Pixels a, Pixels b, int bit) {
  const int f = 70711;
  const intv shortfall = (2 * STEPS - f) * centre - 1 - f * ints_of(as_span(corner)) -
                         (STEPS - f) * (ints_of(as_span(a)) + ints_of(as_span(b)));
  return shortfall >> 31 & (1 << bit);
}

INLINE span unit_circle_codes(const Neighbours* rows, local const uchar* mapped) {
  const intv centre = ints_of(as_span(rows[1].middle));
  Codes straight = 0;
  intv code = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    // Right, up, left and down, and the side that follows each.
    const int dx = (i == 0) - (i == 2), dy = (i == 3) - (i == 1);
    const Pixels side = neighbour(rows, dx, dy), next = neighbour(rows, dy, -dx);
    straight |= bit_where_at_least(side, rows[1].middle, 2 * i);
    code |= diagonal_bit(centre, neighbour(rows, dx + dy, dy - dx), side, next, 2 * i + 1);
  }
  code |= ints_of(as_span(straight));
#pragma unroll
  for (int i = 0; i < LANES; ++i) LANE(int, code, i) = mapped[LANE(int, code, i)];
  return span_of(code);
}

KERNEL(GROUP) lbp_unit_circle(IMAGE(image), IMAGE(codes), Spans spans, int height, int mapping) {
  local uchar mapped[256];
#pragma unroll 1
  for (uint bits = get_local_id(0); bits < 256; bits += GROUP) {
    uintv code = bits, spare;
    map_codes(&code, &spare, 1, 8, mapping);
    mapped[bits] = code.x;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (Cursor at = first_span(spans); at.left != 0; at = next_span(spans, at)) {
    global uchar* out = ROW(uchar, codes, at.y);
    const View line = make_view(ROW(uchar, image, at.y), image_pitch);
    const int y = row_in_picture(at, height);
    Neighbours rows[3];
    const uint clear = y > 0 && y < height - 1 ? clear_spans(spans, at, 1) : 0;
    for (int x = at.column * LANES; x < (at.column + clear) * LANES; x += LANES) {
      load_clear_neighbours(line, x, rows);
      store_span(out + x, 0, LANES, unit_circle_codes(rows, mapped));
    }
    at = skip_spans(at, clear);
    const int x = span_x(at, out, 1);
    if (x >= spans.width) continue;
    load_neighbours(line, x, y, spans.width, height, rows);
    store_span(out, x, spans.width, unit_circle_codes(rows, mapped));
  }
}
