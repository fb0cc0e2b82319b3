// The smallest and largest pixel, with their first positions.
//
// Tracking a position for every pixel would cost more than reading it. So a work-item keeps only
// the values and the run of spans that holds each, and each group looks into its two winning runs
// at the end. Samples become ints of the same order, so that devices which flush denormals still
// agree.

#define RUN (GPU_SHAPES ? 1 : 128)     // Spans.
#define TOGETHER (GPU_SHAPES ? 4 : 1)  // Runs that a work-item loads at once.
#define TILE (GROUP * TOGETHER * RUN)
#define NO_PIXEL INT_MAX  // As a key it is a NaN's, so no pixel that counts has it.

// As DeviceMinMax.
typedef struct {
  int found;
  int value[2];  // A float's bits.
  int place[2][2];
  int reserved;
} Extremes;

INLINE intv float_keys(intv bits) {
  return bits < 0 ? INT_MIN - bits : bits;
}

INLINE intv keys_of(span value) {
#ifdef SAMPLE_F32
  return float_keys(as_intv(value));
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
  const IntLanes lanes = {value};
  int best = lanes.at[0];
#pragma unroll
  for (int i = 1; i < LANES; ++i)
    best = (greatest ? lanes.at[i] > best : lanes.at[i] < best) ? lanes.at[i] : best;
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
  bounds.low = (selected & (keys < bounds.low)) ? keys : bounds.low;
  bounds.high = (selected & (keys > bounds.high)) ? keys : bounds.high;
  return bounds;
}

INLINE Bounds with_span(Bounds bounds, View image, View mask, Spans spans, uint index) {
  const Cursor at = cursor_at(spans, index, 1);
  if (at.left == 0) return bounds;
  const int x = at.column * LANES;
  intv selected = x + LANE_INDEX < spans.width;
  if (mask.pitch != 0) {
    selected = to_intv(load_bytes(mask.start + at.y * mask.pitch, x, spans.width)) != 0;
  }
  return widened(bounds, load_span(row_of(image, at.y), x, spans.width), selected);
}

// Ranks order by key, then by place. The maximum's keys are inverted, so the least rank wins both.
// (Negating them instead trips NVIDIA's compiler, which drops the sign in a three-way minimum.)
INLINE long2 ranked(long2 best, Bounds bounds, uint place) {
  const long low = upsample(extreme_lane(bounds.low, false), place);
  const long high = upsample(~extreme_lane(bounds.high, true), place);
  return (long2)(low < best.x ? low : best.x, high < best.y ? high : best.y);
}

INLINE long2 scan_tile(long2 best, View image, View mask, Spans spans, uint tile) {
  const Cursor at = cursor_at(spans, tile * TILE, 1);
  const int x = at.column * LANES;
  global const sample* start = row_of(image, at.y) + x;
  if (mask.pitch == 0 && x <= spans.width - TILE * LANES && is_aligned(start)) {
#pragma unroll
    for (int i = 0; i < TOGETHER; ++i) {
      const uint run = (i * GROUP + get_local_id(0)) * RUN;
      Bounds bounds = no_bounds();
      for (int j = 0; j < RUN; ++j)
        bounds = widened(bounds, load_aligned(start + (run + j) * LANES), -1);
      best = ranked(best, bounds, tile * TILE + run);
    }
    return best;
  }
#pragma unroll 1
  for (int i = 0; i < TOGETHER; ++i) {
    const uint run = tile * TILE + (i * GROUP + get_local_id(0)) * RUN;
    Bounds bounds = no_bounds();
    for (int j = 0; j < RUN; ++j) bounds = with_span(bounds, image, mask, spans, run + j);
    best = ranked(best, bounds, run);
  }
  return best;
}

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

// Fills in the minimum (side 0) or the maximum. `width` is the image's own, where `spans` may have
// joined its rows.
INLINE void locate(global Extremes* out, int side, long rank, View image, View mask, Spans spans,
                   int width) {
  const int key = rank >> 32;
  int value = 0;
  int2 place = 0;
  for (uint index = rank; key != NO_PIXEL && index < (uint)rank + RUN; ++index) {
    const Bounds bounds = with_span(no_bounds(), image, mask, spans, index);
    const intv keys = side == 0 ? bounds.low : ~bounds.high;
    const int lane = extreme_lane(keys == key ? LANE_INDEX : (intv)LANES, false);
    if (lane == LANES) continue;
    const Cursor at = cursor_at(spans, index, 1);
    const uint x = at.column * LANES + lane;
    value = as_int((float)row_of(image, at.y)[x]);
    place = (int2)(x % width, at.y + x / width);
    break;
  }
  out->value[side] = value;
  out->place[side][0] = place.x;
  out->place[side][1] = place.y;
  if (side == 0) out->found = key != NO_PIXEL;
  if (side == 1) out->reserved = 0;
}

// Each group gives the extremes of its share.
KERNEL(GROUP)
minmax_scan(IMAGE(image), IMAGE(mask), Spans spans, int width, global Extremes* parts) {
  local long2 shared[GROUP];
  const uint tiles = (spans.count + TILE - 1) / TILE;
  // A GPU's groups sweep through memory together; a CPU's each take one stretch.
  const uint share = (tiles + get_num_groups(0) - 1) / get_num_groups(0);
  const uint first = get_group_id(0) * (GPU_SHAPES ? 1 : share);
  const uint end = GPU_SHAPES ? tiles : min(tiles, first + share);
  long2 best = LONG_MAX;
  for (uint tile = first; tile < end; tile += GPU_SHAPES ? get_num_groups(0) : 1) {
    best = scan_tile(best, VIEW(image), VIEW(mask), spans, tile);
  }
  best = group_least(best, shared);
  for (int side = get_local_id(0); side < 2; side += GROUP) {
    locate(parts + get_group_id(0), side, side == 0 ? best.x : best.y, VIEW(image), VIEW(mask),
           spans, width);
  }
}

INLINE bool precedes(Extremes a, Extremes b, int side) {
  if (!a.found || !b.found) return a.found;
  const int first = float_keys(a.value[side]).x, second = float_keys(b.value[side]).x;
  if (first != second) return side == 0 ? first < second : first > second;
  return upsample(a.place[side][1], (uint)a.place[side][0]) <
         upsample(b.place[side][1], (uint)b.place[side][0]);
}

INLINE Extremes merged(Extremes all, Extremes part) {
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    if (!precedes(part, all, side)) continue;
    all.value[side] = part.value[side];
    all.place[side][0] = part.place[side][0];
    all.place[side][1] = part.place[side][1];
  }
  all.found |= part.found;
  return all;
}

// Joins the groups' results, for a caller who wants them on the device.
KERNEL(GROUP)
minmax_merge(global const Extremes* parts, uint count, global uchar* result, ulong result_offset) {
  local Extremes shared[GROUP];
  const uint id = get_local_id(0);
  Extremes mine = parts[0];
  for (uint i = id; i < count; i += GROUP) mine = merged(mine, parts[i]);
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    if (id >= step && id < 2 * step) shared[id] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) mine = merged(mine, shared[id + step]);
  }
  if (id == 0) *(global Extremes*)(result + result_offset) = mine;
}
