// Spans: LANES adjacent samples of a row, loaded and stored as one vector at any address.
//
// On a GPU a span is 16 bytes and a work-item takes one, so that a group reads and writes whole
// cache lines with the widest instructions. Spans start where the destination is aligned; a source
// that is aligned otherwise is read as whole words and shifted. On a CPU a work-item takes a long
// run of spans, and alignment does not matter. Only the two ends of a row go sample by sample.

#include "common/common.cl"
#include "shared/spans.h"

typedef VECTOR(SAMPLE) span;
#define to_span VECTOR(JOIN(convert_, SAMPLE))
#define as_span VECTOR(JOIN(as_, SAMPLE))

// A place among the spans, and how many remain for this work-item.
typedef struct {
  int y;
  uint column;
  uint left;
} Cursor;

INLINE Cursor cursor_at(Spans spans, uint index, uint run) {
  Cursor cursor;
  cursor.y = spans.per_row == spans.count ? 0 : index / spans.per_row;
  cursor.column = index - cursor.y * spans.per_row;
  cursor.left = index < spans.count ? min(run, spans.count - index) : 0;
  return cursor;
}

INLINE Cursor first_span(Spans spans) {
  const uint run = GPU_SHAPES ? 1 : spans.run;
  return cursor_at(spans, (uint)get_global_id(0) * run, run);
}

INLINE Cursor next_span(Spans spans, Cursor cursor) {
  cursor.left = GPU_SHAPES ? 0 : cursor.left - 1;
  if (++cursor.column == spans.per_row) {
    cursor.column = 0;
    ++cursor.y;
  }
  return cursor;
}

// For a CPU's tight inner loops: the spans from the cursor on that need no checks, because they and
// `margin` samples on either side lie in the row. The last of the row or the run is never one.
INLINE uint clear_spans(Spans spans, Cursor cursor, int margin) {
  const int x = cursor.column * LANES, room = spans.width - margin - 1 - x;
  return GPU_SHAPES || x < margin || room < 0 ? 0 : min((uint)room / LANES, cursor.left - 1);
}

INLINE Cursor skip_spans(Cursor cursor, uint count) {
  cursor.column += count;
  cursor.left -= count;
  return cursor;
}

// The span's first x, which is negative where `row`, of elements of `bytes`, starts inside a span.
INLINE int span_x(Cursor cursor, global const void* row, uint bytes) {
  const uint lead = GPU_SHAPES ? (uint)(size_t)row / bytes % LANES : 0;
  return cursor.column * LANES - lead;
}

INLINE bool is_inside(int x, int width) {
  return x >= 0 && x <= width - LANES;
}

// The slow way, for the ends of a row.
INLINE intv load_each(global const sample* row, int x, int width) {
  global const raw* from = (global const raw*)row + x;
  intv lanes = 0;
#pragma unroll
  for (int i = 0; i < LANES; ++i) LANE(int, lanes, i) = (uint)(x + i) < (uint)width ? from[i] : 0;
  return lanes;
}

// Whether whole spans can be read from this address with no checks.
INLINE bool is_aligned(global const sample* from) {
  return !GPU_SHAPES || (uint)(size_t)from % 16 == 0;
}

#if GPU_SHAPES

// A GPU has no registers of bytes. These functions keep a span in four words from load to store.
#define SAMPLE_BITS (128 / LANES)
#define PER_WORD (LANES / 4)

// Each sample as an int; a float's bits.
INLINE intv ints_of(span value) {
  const uint4 words = as_uint4(value);
  intv lanes = 0;
#pragma unroll
  for (int i = 0; i < LANES; ++i) {
    const uint at_top = LANE(uint, words, i / PER_WORD)
                        << (32 - SAMPLE_BITS - i % PER_WORD * SAMPLE_BITS);
    LANE(int, lanes, i) =
        (sample)-1 < 0 ? (int)at_top >> (32 - SAMPLE_BITS) : at_top >> (32 - SAMPLE_BITS);
  }
  return lanes;
}

INLINE uint4 words_of(intv value) {
  uint4 words = 0;
#pragma unroll
  for (int i = 0; i < LANES; ++i) {
    LANE(uint, words, i / PER_WORD) |= (LANE(int, value, i) & UINT_MAX >> (32 - SAMPLE_BITS))
                                       << (i % PER_WORD * SAMPLE_BITS);
  }
  return words;
}

INLINE span span_of(intv value) {
  return as_span(words_of(value));
}

INLINE span load_aligned(global const sample* from) {
  return as_span(*(global const uint4*)from);
}

// Reads up to three bytes before and after the span.
INLINE uint4 load_shifted(global const sample* from) {
  const uint skipped = (uint)(size_t)from % 4;
  global const uint* words = (global const uint*)((global const uchar*)from - skipped);
  const uint4 low = (uint4)(words[0], words[1], words[2], words[3]);
  const uint4 high = (uint4)(low.s123, skipped != 0 ? words[4] : 0);
  return convert_uint4(upsample(high, low) >> (8 * skipped));
}

INLINE uint4 load_words(global const sample* row, int x, int width) {
  if (is_inside(x, width) && is_aligned(row + x)) return *(global const uint4*)(row + x);
  if (is_inside(x - 3, width - 6)) return load_shifted(row + x);
  return words_of(load_each(row, x, width));
}

// Samples outside [0, width) read as 0.
INLINE span load_span(global const sample* row, int x, int width) {
  return as_span(load_words(row, x, width));
}

#else

#ifdef SAMPLE_F32
#define ints_of as_intv
#define span_of as_span
#else
#define ints_of to_intv
#define span_of to_span
#endif

INLINE span load_aligned(global const sample* from) {
  return LOOSE(span, from);
}

INLINE span load_span(global const sample* row, int x, int width) {
  return is_inside(x, width) ? load_aligned(row + x) : span_of(load_each(row, x, width));
}

#endif

// Up to four adjacent spans. One check for all lets the loads start together. The loops' length is
// fixed, or clang would unroll them before it knows `count`, and leave `out` in memory.
INLINE void load_spans(global const sample* row, int x, int width, int count, span* out) {
  if (is_inside(x, width - (count - 1) * LANES) && is_aligned(row + x)) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i < count) out[i] = load_aligned(row + x + i * LANES);
    }
  } else {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i < count) out[i] = load_span(row, x + i * LANES, width);
    }
  }
}

// `x` must come from span_x() of this row. Samples outside [0, width) are left alone.
INLINE void store_span(global sample* row, int x, int width, span value) {
  if (is_inside(x, width)) {
#if GPU_SHAPES
    *(global uint4*)(row + x) = as_uint4(value);
#else
    LOOSE(span, row + x) = value;
#endif
    return;
  }
  global raw* to = (global raw*)row + x;
  const intv lanes = ints_of(value);
#pragma unroll
  for (int i = 0; i < LANES; ++i) {
    if ((uint)(x + i) < (uint)width) to[i] = LANE(int, lanes, i);
  }
}

// As many bytes as a span has samples, by the same rules.
INLINE ucharv load_bytes(global const uchar* row, int x, int width) {
#ifdef SAMPLE_U8
  return load_span(row, x, width);
#else
#if GPU_SHAPES
  if (is_inside(x, width) && (uint)(size_t)(row + x) % LANES == 0) {
    return *(global const ucharv*)(row + x);
  }
#else
  if (is_inside(x, width)) return LOOSE(ucharv, row + x);
#endif
  intv lanes = 0;
#pragma unroll
  for (int i = 0; i < LANES; ++i)
    LANE(int, lanes, i) = (uint)(x + i) < (uint)width ? row[x + i] : 0;
  return to_ucharv(lanes);
#endif
}

INLINE void store_bytes(global uchar* row, int x, int width, ucharv value) {
#ifdef SAMPLE_U8
  store_span(row, x, width, value);
#else
  if (!is_inside(x, width)) {
    const intv lanes = to_intv(value);
#pragma unroll
    for (int i = 0; i < LANES; ++i) {
      if ((uint)(x + i) < (uint)width) row[x + i] = LANE(int, lanes, i);
    }
  } else if (GPU_SHAPES) {
    *(global ucharv*)(row + x) = value;
  } else {
    LOOSE(ucharv, row + x) = value;
  }
#endif
}
