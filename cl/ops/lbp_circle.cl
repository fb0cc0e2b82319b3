// Circular local binary patterns, by scikit-image's conventions.
//
// Sample positions are whole numbers of 1e-5 pixels, so on integer images the interpolated
// difference from the centre is a whole number too, below 2^50, and its sign is exact.

#include "common/span.cl"
#include "ops/lbp_square.cl"

#define STEPS 100000  // To a pixel.

INLINE uintv turned_right(uintv bits, uint points) {
  return bits >> 1 | (bits & 1) << (points - 1);
}

INLINE uintv map_codes(uintv bits, uint points, int mapping) {
  if (mapping == PLAIN) return bits;
  if (mapping == ROR) {
    uintv least = bits;
    for (uint i = 1; i < points; ++i) {
      bits = turned_right(bits, points);
      least = bits < least ? bits : least;
    }
    return least;
  }
  const uintv ones = popcount(bits), next = turned_right(bits, points);
  const intv is_uniform = popcount(bits ^ next) <= 2;
  if (mapping == UNIFORM) return is_uniform ? ones : (uintv)(points + 1);

  // Runs of one length are numbered by how far they lie to the right of the one at bit 0.
  const uintv run_end = popcount((bits & ~next) - 1) + 1;
  const uintv turns = ones >= run_end ? ones - run_end : ones + points - run_end;
  const uintv code =
      ones == 0 ? (uintv)0 : 1 + (ones - 1) * points + (ones == points ? (uintv)0 : turns);
  return is_uniform ? code : (uintv)(points * (points - 1) + 2);
}

INLINE span load_or_zero(View image, int x, int y, int width, int height) {
  return load_span(row_of(image, y), x, (uint)y < (uint)height ? width : 0);
}

#ifdef SAMPLE_F32
// Exact where the ends are equal, so a flat region stays flat, at infinity too.
INLINE floatv between(floatv a, floatv b, float share) {
  return a == b ? a : a * (1 - share) + b * share;
}

// Differences from the centre keep their precision where the values themselves would lose it.
INLINE floatv excess(floatv value, floatv centre) {
  return value == centre ? 0 : value - centre;
}
#endif

// -1 in the lanes where the sample among the four corners is at least the centre.
INLINE intv reaches(span centre, const span* corners, int right, int down) {
#ifdef SAMPLE_F32
  const float across = right * (1.0f / STEPS);
  const floatv top = between(excess(corners[0], centre), excess(corners[1], centre), across);
  const floatv bottom = between(excess(corners[2], centre), excess(corners[3], centre), across);
  return between(top, bottom, down * (1.0f / STEPS)) >= 0;
#else
  longv sum = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const long weight = (long)(i & 1 ? right : STEPS - right) * (i & 2 ? down : STEPS - down);
    sum += weight * to_longv(ints_of(corners[i]) - ints_of(centre));
  }
  return to_intv(sum >> 32) >= 0;
#endif
}

// The x and y arguments hold the positions of up to 32 samples, in steps.
KERNEL(GROUP)
lbp_circle(IMAGE(image), IMAGE(codes), Spans spans, int height, int mapping, int points,
           int code_bytes, int16 x_low, int16 x_high, int16 y_low, int16 y_high) {
  local int xs[32], ys[32];
  if (get_local_id(0) == 0) {
    vstore16(x_low, 0, xs);
    vstore16(x_high, 1, xs);
    vstore16(y_low, 0, ys);
    vstore16(y_high, 1, ys);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (Cursor at = first_span(spans); at.left != 0; at = next_span(spans, at)) {
    global uchar* out = ROW(uchar, codes, at.y);
    const int x = span_x(at, out, code_bytes);
    const span centre = load_span(ROW(sample, image, at.y), x, spans.width);
    uintv code = 0;
    for (int p = 0; p < points; ++p) {
      const int right = (xs[p] % STEPS + STEPS) % STEPS, down = (ys[p] % STEPS + STEPS) % STEPS;
      const int left = x + (xs[p] - right) / STEPS, top = at.y + (ys[p] - down) / STEPS;
      span corners[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        // A corner with no weight repeats its neighbour, so that a NaN there does no harm.
        corners[i] = load_or_zero(VIEW(image), left + ((i & 1) && right != 0),
                                  top + ((i & 2) && down != 0), spans.width, height);
      }
      code |= as_uintv(reaches(centre, corners, right, down)) & (1u << p);
    }
    code = map_codes(code, points, mapping);
    if (code_bytes == 1) {
      store_bytes(out, x, spans.width, to_ucharv(code));
      continue;
    }
#pragma unroll
    for (int i = 0; i < LANES; ++i) {
      if ((uint)(x + i) >= (uint)spans.width) continue;
      if (code_bytes == 2) {
        ((global ushort*)out)[x + i] = LANE(uint, code, i);
      } else {
        ((global uint*)out)[x + i] = LANE(uint, code, i);
      }
    }
  }
}

#ifdef SAMPLE_U8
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

// Eight points at radius 1, the common case: it needs only the 3x3 neighbours and 32-bit sums.
KERNEL(GROUP) lbp_unit_circle(IMAGE(image), IMAGE(codes), Spans spans, int height, int mapping) {
  local uchar mapped[256];
  for (uint bits = get_local_id(0); bits < 256; bits += GROUP) {
    mapped[bits] = map_codes((uintv)bits, 8, mapping).x;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (Cursor at = first_span(spans); at.left != 0; at = next_span(spans, at)) {
    global uchar* out = ROW(uchar, codes, at.y);
    Neighbours rows[3];
    const uint clear = clear_neighbourhoods(spans, at, height);
    for (int x = at.column * LANES; x < (at.column + clear) * LANES; x += LANES) {
      load_clear_neighbours(VIEW(image), x, at.y, rows);
      store_span(out + x, 0, LANES, unit_circle_codes(rows, mapped));
    }
    at = skip_spans(at, clear);
    const int x = span_x(at, out, 1);
    if (x >= spans.width) continue;
    load_neighbours(VIEW(image), x, at.y, spans.width, height, rows);
    store_span(out, x, spans.width, unit_circle_codes(rows, mapped));
  }
}
#endif
