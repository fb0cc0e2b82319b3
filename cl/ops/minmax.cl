// The smallest and largest pixel, with their first positions.
//
// Tracking a position for every pixel would cost more than reading it. So a work-item keeps only
// the values and the run of spans that holds each, and each group looks into its two winning runs
// at the end. Samples become ints of the same order, so that devices which flush denormals still
// agree.

#include "common/span.cl"

#define RUN (GPU_SHAPES ? 1 : 128)     // Spans.
#define TOGETHER (GPU_SHAPES ? 4 : 1)  // Runs that a work-item loads at once.
#define TILE (GROUP * TOGETHER * RUN)
#define NO_PIXEL INT_MAX  // As a key it is a NaN's, so no pixel that counts has it.

// The host defines the words of a DeviceMinMax: FOUND, VALUE, PLACE, RESERVED and RESULT_WORDS. The
// maximum's value and place follow the minimum's.

typedef struct {
  global const uchar* start;
  ulong pitch;
  bool given;  // A constant in each kernel.
} Mask;

INLINE int float_key(int bits) {
  return bits < 0 ? INT_MIN - bits : bits;
}

INLINE intv keys_of(span value) {
#ifdef SAMPLE_F32
  return as_intv(value) < 0 ? INT_MIN - as_intv(value) : as_intv(value);
#else
  return ints_of(value);
#endif
}

INLINE intv is_number(intv keys) {
#ifdef SAMPLE_F32
  const int infinity = 0x7f800000;
  return (keys <= infinity) & (keys >= -infinity);
#else
  return -1;
#endif
}

INLINE int extreme_lane(intv value, bool greatest) {
  int best = value.s0;
#pragma unroll
  for (int i = 1; i < LANES; ++i)
    best = greatest ? max(best, LANE(int, value, i)) : min(best, LANE(int, value, i));
  return best;
}

// For each lane, the least and the greatest key so far.
typedef struct {
  intv low, high;
} Bounds;

INLINE Bounds no_bounds(void) {
  const Bounds none = {(intv)NO_PIXEL, (intv)~NO_PIXEL};
  return none;
}

INLINE Bounds widened(Bounds bounds, span value, intv selected) {
  const intv keys = keys_of(value);
  selected &= is_number(keys);
  // A lane that is left out gets the bound's own starting value, which changes nothing.
  const intv low = (keys & selected) | (NO_PIXEL & ~selected);
  const intv high = (keys & selected) | (~NO_PIXEL & ~selected);
#if GPU_SHAPES
  bounds.low = min(low, bounds.low);
  bounds.high = max(high, bounds.high);
#else
  bounds.low = low < bounds.low ? low : bounds.low;
  bounds.high = high > bounds.high ? high : bounds.high;
#endif
  return bounds;
}

// Spans start where the image is aligned.
INLINE int x_of(View image, Cursor at) {
  return span_x(at, row_of(image, at.y), sizeof(sample));
}

// For the ends of a row. Lanes outside it repeat the nearest sample, which changes no extreme.
INLINE intv load_clamped(global const sample* row, int x, int width) {
  intv lanes = 0;
#pragma unroll
  for (int i = 0; i < LANES; ++i)
    LANE(int, lanes, i) = ((global const raw*)row)[clamp(x + i, 0, width - 1)];
  return lanes;
}

INLINE Bounds with_span(Bounds bounds, View image, Mask mask, Spans spans, Cursor at) {
  const int x = x_of(image, at);
  if (at.left == 0 || x >= spans.width) return bounds;
  global const sample* row = row_of(image, at.y);
  const span value = is_inside(x, spans.width) ? load_aligned(row + x)
                                               : span_of(load_clamped(row, x, spans.width));
  if (!mask.given) return widened(bounds, value, -1);
  // A shift, not a comparison: sixteen of those at once would not fit AMD's scalar registers.
  const intv chosen = to_intv(load_bytes(mask.start + at.y * mask.pitch, x, spans.width));
  return widened(bounds, value, -chosen >> 8);
}

// Ranks order by key, then by place. The maximum's keys are inverted, so the least rank wins both.
// (Negating them instead trips NVIDIA's compiler, which drops the sign in a three-way minimum.)
INLINE long2 ranked(long2 best, Bounds bounds, uint place) {
  const long low = upsample(extreme_lane(bounds.low, false), place);
  const long high = upsample(~extreme_lane(bounds.high, true), place);
  return (long2)(low < best.x ? low : best.x, high < best.y ? high : best.y);
}

#if GPU_SHAPES

INLINE long2 scan_tile(long2 best, View image, Mask mask, Spans spans, uint tile) {
  const uint first = tile * TILE + get_local_id(0);
  const Cursor start = cursor_at(spans, tile * TILE, 1);
  const int left = x_of(image, start);
  if (!mask.given && is_inside(left, spans.width - (TILE - 1) * LANES)) {
    global const sample* from = row_of(image, start.y) + left + get_local_id(0) * LANES;
#pragma unroll
    for (int i = 0; i < TOGETHER; ++i) {
      const span value = load_aligned(from + i * GROUP * LANES);
      best = ranked(best, widened(no_bounds(), value, -1), first + i * GROUP);
    }
    return best;
  }
  // The tile crosses rows. Its whole spans still start loading together.
  uint4 words[TOGETHER];
  uint whole = 0;
#pragma unroll
  for (int i = 0; i < TOGETHER; ++i) {
    const Cursor at = cursor_at(spans, first + i * GROUP, 1);
    const int x = x_of(image, at);
    const bool plain = !mask.given && at.left != 0 && is_inside(x, spans.width);
    words[i] = plain ? as_uint4(load_aligned(row_of(image, at.y) + x)) : (uint4)0;
    whole |= (uint)plain << i;
  }
#pragma unroll
  for (int i = 0; i < TOGETHER; ++i) {
    if (whole >> i & 1)
      best = ranked(best, widened(no_bounds(), as_span(words[i]), -1), first + i * GROUP);
  }
#pragma unroll 1
  for (int i = 0; i < TOGETHER; ++i) {
    if (whole >> i & 1) continue;
    const Cursor at = cursor_at(spans, first + i * GROUP, 1);
    best = ranked(best, with_span(no_bounds(), image, mask, spans, at), first + i * GROUP);
  }
  return best;
}

#else

INLINE long2 scan_tile(long2 best, View image, Mask mask, Spans spans, uint tile) {
  Bounds bounds = no_bounds();
  for (Cursor at = cursor_at(spans, tile * TILE, RUN); at.left != 0; at = next_span(spans, at)) {
    global const sample* from = row_of(image, at.y) + at.column * LANES;
    const uint clear = !mask.given ? clear_spans(spans, at, 0) : 0;
    for (size_t i = 0; i < clear; ++i) bounds = widened(bounds, load_aligned(from + i * LANES), -1);
    at = skip_spans(at, clear);
    bounds = with_span(bounds, image, mask, spans, at);
  }
  return ranked(best, bounds, tile * TILE);
}

#endif

INLINE long2 group_least(long2 mine, local long2* shared) {
  const uint id = get_local_id(0);
  shared[id] = mine;
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) shared[id] = min(shared[id], shared[id + step]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared[0];
}

// The first pixel with this key that counts, from span `first` on. It lies within that run.
INLINE int2 find_key(int key, uint first, View image, Mask mask, Spans spans) {
  for (Cursor at = cursor_at(spans, first, RUN); at.left != 0; at = next_span(spans, at)) {
    global const raw* row = (global const raw*)row_of(image, at.y);
    const int left = x_of(image, at);
#pragma unroll 1
    for (int x = max(left, 0); x < min(left + LANES, spans.width); ++x) {
      if ((sizeof(raw) == sizeof(float) ? float_key(row[x]) : row[x]) != key) continue;
      if (!mask.given || mask.start[at.y * mask.pitch + x] != 0) return (int2)(x, at.y);
    }
  }
  return 0;
}

// Fills in the minimum (side 0) or the maximum. `width` is the image's own, where `spans` may have
// joined its rows.
INLINE void report(global int* out, int side, long rank, View image, Mask mask, Spans spans,
                   int width) {
  const int key = rank >> 32;
  const bool found = key != NO_PIXEL;
  const int2 at = found ? find_key(side == 0 ? key : ~key, rank, image, mask, spans) : (int2)0;
  out[VALUE + side] = found ? as_int((float)row_of(image, at.y)[at.x]) : 0;
  out[PLACE + 2 * side] = at.x % width;
  out[PLACE + 2 * side + 1] = at.y + at.x / width;
  out[side == 0 ? FOUND : RESERVED] = side == 0 && found;
}

// Each group gives the extremes of its share.
INLINE void scan(View image, Mask mask, Spans spans, int width, global int* parts,
                 local long2* shared) {
  const uint tiles = (spans.count + TILE - 1) / TILE;
  // A GPU's groups sweep through memory together; a CPU's each take one stretch.
  const uint share = (tiles + get_num_groups(0) - 1) / get_num_groups(0);
  const uint first = get_group_id(0) * (GPU_SHAPES ? 1 : share);
  const uint end = GPU_SHAPES ? tiles : min(tiles, first + share);
  long2 best = LONG_MAX;
  for (uint tile = first; tile < end; tile += GPU_SHAPES ? get_num_groups(0) : 1) {
    best = scan_tile(best, image, mask, spans, tile);
  }
  best = group_least(best, shared);
  for (int side = get_local_id(0); side < 2; side += GROUP) {
    report(parts + get_group_id(0) * RESULT_WORDS, side, side == 0 ? best.x : best.y, image, mask,
           spans, width);
  }
}

KERNEL(GROUP) minmax_scan(IMAGE(image), Spans spans, int width, global int* parts) {
  local long2 shared[GROUP];
  const Mask none = {image, 0, false};
  scan(VIEW(image), none, spans, width, parts, shared);
}

KERNEL(GROUP)
minmax_scan_masked(IMAGE(image), Spans spans, int width, global int* parts, IMAGE(mask)) {
  local long2 shared[GROUP];
  const Mask given = {mask + mask_offset, mask_pitch, true};
  scan(VIEW(image), given, spans, width, parts, shared);
}

// Whether the extreme on one side of result `a` goes before that of `b`.
INLINE bool precedes(global const int* a, global const int* b, int side) {
  if (!a[FOUND] || !b[FOUND]) return a[FOUND];
  const int first = float_key(a[VALUE + side]), second = float_key(b[VALUE + side]);
  if (first != second) return side == 0 ? first < second : first > second;
  const int x = PLACE + 2 * side, y = x + 1;
  return a[y] != b[y] ? a[y] < b[y] : a[x] < b[x];
}

// Of two pairs of indices into `parts`, the one with the minimum and the one with the maximum.
INLINE uint2 winners(global const int* parts, uint2 a, uint2 b) {
  return (uint2)(precedes(parts + b.x * RESULT_WORDS, parts + a.x * RESULT_WORDS, 0) ? b.x : a.x,
                 precedes(parts + b.y * RESULT_WORDS, parts + a.y * RESULT_WORDS, 1) ? b.y : a.y);
}

// Joins the groups' results, for a caller who wants them on the device.
KERNEL(GROUP)
minmax_merge(global const int* parts, uint count, global uchar* result, ulong result_offset) {
  local uint2 shared[GROUP];
  const uint id = get_local_id(0);
  uint2 mine = 0;
  for (uint i = id; i < count; i += GROUP) mine = winners(parts, mine, (uint2)i);
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    if (id >= step && id < 2 * step) shared[id] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) mine = winners(parts, mine, shared[id + step]);
  }
  if (id != 0) return;
#pragma unroll
  for (int word = 0; word < RESULT_WORDS; ++word) {
    const bool of_maximum = word == VALUE + 1 || word >= PLACE + 2;
    ((global int*)(result + result_offset))[word] =
        parts[(of_maximum ? mine.y : mine.x) * RESULT_WORDS + word];
  }
}
