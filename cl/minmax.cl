// The smallest and largest pixel, with their first positions.
//
// Tracking a position for every pixel would cost more than reading it. So the scan keeps only the
// values and the tile that holds each, and a second, tiny kernel searches those two tiles. Samples
// become ints of the same order, so that devices which flush denormals still agree.

#define BATCH (GPU_SHAPES ? 4 : 128)  // Spans of a tile for each work-item.
#define TILE (GROUP * BATCH)
#define NO_PIXEL INT_MAX  // As a key it is a NaN's, so no pixel that counts has it.
#define RESULT_LONGS 4    // The workspace keeps room for a result before the groups' ranks.

INLINE intv keys_of(span value) {
#ifdef SAMPLE_F32
  const intv magnitude = as_intv(value) & INT_MAX;
  return as_intv(value) < 0 ? -magnitude : magnitude;
#else
  return to_intv(value);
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

INLINE int least_lane(intv value) {
  const IntLanes lanes = {value};
  int least = lanes.at[0];
#pragma unroll
  for (int i = 1; i < LANES; ++i) least = lanes.at[i] < least ? lanes.at[i] : least;
  return least;
}

// For each lane, the least and the greatest key so far.
typedef struct {
  intv low, high;
} Bounds;

INLINE Bounds no_bounds(void) {
  const Bounds none = {(intv)NO_PIXEL, (intv)-NO_PIXEL};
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

INLINE Bounds scan_tile(View image, View mask, Spans spans, uint tile) {
  const Cursor at = cursor_at(spans, tile * TILE, 1);
  const int x = at.column * LANES;
  global const sample *start = row_of(image, at.y) + x;
  Bounds bounds = no_bounds();
  if (mask.pitch == 0 && x <= spans.width - TILE * LANES && is_aligned(start)) {
#pragma unroll 4
    for (int i = 0; i < BATCH; ++i) {
      bounds = widened(bounds, load_aligned(start + (i * GROUP + get_local_id(0)) * LANES), -1);
    }
    return bounds;
  }
  for (int i = 0; i < BATCH; ++i) {
    bounds = with_span(bounds, image, mask, spans, tile * TILE + i * GROUP + get_local_id(0));
  }
  return bounds;
}

// Ranks order by key, then by place. The maximum's keys are negated, so the least rank wins both.
INLINE long2 ranks_of(Bounds bounds, uint place) {
  return (long2)(upsample(least_lane(bounds.low), place), upsample(least_lane(-bounds.high), place));
}

INLINE long2 group_least(long2 mine, local long2 *shared) {
  const uint id = get_local_id(0);
  shared[id] = mine;
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) shared[id] = min(shared[id], shared[id + step]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared[0];
}

KERNEL(GROUP) minmax_scan(IMAGE(image), IMAGE(mask), Spans spans, global long *workspace) {
  local long2 shared[GROUP];
  const uint tiles = (spans.count + TILE - 1) / TILE;
  // A GPU's groups sweep through memory together; a CPU's each take one stretch.
  const uint share = (tiles + get_num_groups(0) - 1) / get_num_groups(0);
  const uint first = get_group_id(0) * (GPU_SHAPES ? 1 : share);
  const uint end = GPU_SHAPES ? tiles : min(tiles, first + share);
  long2 best = LONG_MAX;
  for (uint tile = first; tile < end; tile += GPU_SHAPES ? get_num_groups(0) : 1) {
    best = min(best, ranks_of(scan_tile(VIEW(image), VIEW(mask), spans, tile), tile));
  }
  best = group_least(best, shared);
  if (get_local_id(0) == 0) vstore2(best, get_group_id(0), workspace + RESULT_LONGS);
}

// Writes a DeviceMinMax. `width` is the image's own, where `spans` may have joined its rows.
KERNEL(GROUP)
minmax_locate(IMAGE(image), IMAGE(mask), Spans spans, global const long *workspace, uint groups,
              int width, global uchar *result, ulong result_offset) {
  local long2 shared[GROUP];
  local uint first_in_tile[2];
  const uint id = get_local_id(0);
  long2 best = LONG_MAX;
  for (uint i = id; i < groups; i += GROUP) best = min(best, vload2(i, workspace + RESULT_LONGS));
  if (id == 0) first_in_tile[0] = first_in_tile[1] = UINT_MAX;
  best = group_least(best, shared);
  const int2 key = convert_int2(best >> 32);
  const uint2 start = convert_uint2(best) * TILE;
  const bool found = key.x != NO_PIXEL;

  int2 mine = INT_MAX;
  for (uint i = id; found && i < TILE; i += GROUP) {
    const intv place = (int)i * LANES + LANE_INDEX;
    const intv low = with_span(no_bounds(), VIEW(image), VIEW(mask), spans, start.x + i).low;
    const intv high = with_span(no_bounds(), VIEW(image), VIEW(mask), spans, start.y + i).high;
    mine = min(mine, (int2)(least_lane(low == key.x ? place : INT_MAX),
                            least_lane(high == -key.y ? place : INT_MAX)));
  }
  if (mine.x != INT_MAX) atomic_min(&first_in_tile[0], mine.x);
  if (mine.y != INT_MAX) atomic_min(&first_in_tile[1], mine.y);
  barrier(CLK_LOCAL_MEM_FENCE);

  global int *out = (global int *)(result + result_offset);
  if (id == 0) {
    out[0] = found;
    out[7] = 0;
  }
  for (uint side = id; side < 2; side += GROUP) {
    float value = 0;
    uint2 place = 0;
    if (found) {
      const uint index = first_in_tile[side];
      const Cursor at = cursor_at(spans, (side == 0 ? start.x : start.y) + index / LANES, 1);
      const uint x = at.column * LANES + index % LANES;
      value = ROW(sample, image, at.y)[x];
      place = (uint2)(x % width, at.y + x / width);
    }
    out[1 + side] = as_int(value);
    out[3 + 2 * side] = place.x;
    out[4 + 2 * side] = place.y;
  }
}
