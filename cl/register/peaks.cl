// Finds the shifts that may be right, and adds up what the host needs to judge them.

// From one entry of a table to the next across, and down. A GPU's work-items write columns
// together.
INLINE int2 table_steps(Box box) {
  return GPU_SHAPES ? (int2)(box.height + 1, 1) : (int2)(1, box.width + 1);
}

// These two make a summed-area table of the squares in a box of each plane's bytes. It has a row
// and a column of zeros first. The second axis is the plane.
KERNEL(GROUP)
sum_squares_down(global const uchar* restrict bytes, ByteGrid grid, Box box,
                 global uint* restrict sums) {
  const int x = get_global_id(0) * LANES, plane = get_group_id(1);
  if (x >= box.width) return;
  bytes += ((ulong)plane * grid.height + box.y) * grid.width + box.x;
  sums += (ulong)plane * box.height * box.width;
  uintv sum = 0;
#pragma unroll 8
  for (int y = 0; y < box.height; ++y) {
    for (int i = 0; i < LANES && x + i < box.width; ++i) {
      const int value = bytes[(ulong)y * grid.width + x + i] - ZERO_BYTE;
      sums[(ulong)y * box.width + x + i] = LANE(uint, sum, i) += value * value;
    }
  }
}

// Small groups spread the few rows over a GPU.
KERNEL(GPU_SHAPES ? 32 : 1)
sum_squares_across(global const uint* restrict sums, Box box, global ulong* restrict table) {
  const int y = get_global_id(0), plane = get_group_id(1);
  if (y > box.height) return;
  const int2 steps = table_steps(box);
  sums += ((ulong)plane * box.height + max(y - 1, 0)) * box.width;
  table += (ulong)plane * (box.height + 1) * (box.width + 1) + y * steps.y;
  ulong sum = table[0] = 0;
#pragma unroll 8
  for (int x = 0; x < box.width; ++x) table[(x + 1) * steps.x] = sum += y != 0 ? sums[x] : 0;
}

// Between two corners in a picture, within the box. Rounding to bytes leaves a little everywhere.
INLINE float squares_in(global const ulong* table, Box box, int2 from, int2 to) {
  const int2 low = (from - (int2)(box.x, box.y)) * table_steps(box),
             high = (to - (int2)(box.x, box.y)) * table_steps(box);
  const ulong sum =
      table[high.x + high.y] - table[low.x + high.y] - table[high.x + low.y] + table[low.x + low.y];
  return sum + 0.25f * (to.x - from.x) * (to.y - from.y);
}

// Replaces each score by how far it stands out: Fisher's transform of the correlation, which chance
// makes smaller with the root of the overlap. NaN with too little overlap. A work-item takes a
// score on a GPU and a row on a CPU, and the second axis is the map.
KERNEL(GROUP)
rate_scores(IMAGE(scores), CoarseSearch search, global const ulong* first_table,
            global const ulong* second_table) {
  const int y = GPU_SHAPES ? get_global_id(0) / search.columns : get_global_id(0),
            plane = get_group_id(1);
  const int left = GPU_SHAPES ? get_global_id(0) % search.columns : 0;
  if (y >= search.rows) return;
  const Box a = search.first_box, b = search.second_box;
  second_table += (ulong)plane * (b.width + 1) * (b.height + 1);
  global float* row = ROW(float, scores, (ulong)plane* search.map_rows + y);
  for (int x = left; x < (GPU_SHAPES ? left + 1 : search.columns); ++x) {
    const int2 shift = (int2)(search.left + x, search.top + y);
    const int2 sides = min((int2)(search.first_width, search.first_height),
                           (int2)(search.second_width, search.second_height) - shift) -
                       max(-shift, (int2)0);
    const int2 from = max((int2)(a.x, a.y), (int2)(b.x, b.y) - shift);
    const int2 to =
        min((int2)(a.x + a.width, a.y + a.height), (int2)(b.x + b.width, b.y + b.height) - shift);
    const float overlap = (float)sides.x * sides.y;
    float score = to.x > from.x && to.y > from.y && overlap >= search.least_overlap ? row[x] : NAN;
    if (score == score && !search.is_normalised)
      score *= rsqrt(squares_in(first_table, a, from, to) *
                     squares_in(second_table, b, from + shift, to + shift));
    // Nearly the transform, but finite at 1.
    const float square = score * score;
    row[x] = score * (1 + square * (1 / 3.0f + square * (0.2f + square))) * sqrt(overlap);
  }
}

INLINE float merit_at(View map, CoarseSearch search, int x, int y) {
  const bool is_inside = x >= 0 && y >= 0 && x < search.columns && y < search.rows;
  return is_inside ? ((global const float*)row_of(map, y))[x] : NAN;
}

INLINE float best_around(View map, CoarseSearch search, int x, int y) {
  float best = -INFINITY;
#pragma unroll
  for (int i = 0; i < 9; ++i)
    best = fmax(best, merit_at(map, search, x + i % 3 - 1, y + i / 3 - 1));
  return best;
}

INLINE float top_of_parabola(float before, float middle, float after) {
  const float offset = (after - before) / (2 * (2 * middle - before - after));
  return fabs(offset) <= 0.5f ? offset : 0;
}

INLINE void report_peak(global Peak* peak, View map, CoarseSearch search, int2 at, float merit) {
  float2 offset = 0;
#pragma unroll 1
  for (int axis = 0; axis < 2; ++axis) {
    const float top = top_of_parabola(merit_at(map, search, at.x - 1 + axis, at.y - axis), merit,
                                      merit_at(map, search, at.x + 1 - axis, at.y + axis));
    offset = (float2)(offset.y, top);
  }
  peak->merit = merit;
  peak->x = search.left + at.x + offset.x;
  peak->y = search.top + at.y + offset.y;
}

// A group takes a cell, and the second axis is the map. What both pictures have at the same place,
// such as a sensor's pattern, gives each of its peaks a twin at the opposite shift.
KERNEL(GROUP) list_peaks(IMAGE(scores), CoarseSearch search, global CellPeaks* cells) {
  // A peak's key is its merit, with its place in the cell for the last 8 bits.
  local uint keys[2];
  const int across = (search.columns + PEAK_CELL - 1) / PEAK_CELL, cell = get_group_id(0);
  const int2 corner = (int2)(cell % across, cell / across) * PEAK_CELL;
  View map = VIEW(scores);
  map.start += get_group_id(1) * search.map_rows * map.pitch;
  if (get_local_id(0) == 0) keys[0] = keys[1] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint best = 0, lone = 0;
  for (int i = get_local_id(0); i < PEAK_CELL * PEAK_CELL; i += GROUP) {
    const int x = corner.x + i % PEAK_CELL, y = corner.y + i / PEAK_CELL;
    const float merit = merit_at(map, search, x, y);
    const uint key = (as_uint(merit) & ~255U) | i;
    if (!(merit > 0) || key < lone || best_around(map, search, x, y) > merit) continue;
    best = max(best, key);
    if (best_around(map, search, -2 * search.left - x, -2 * search.top - y) < merit / 2) lone = key;
  }
  if (best != 0) atomic_max(keys, best);
  if (lone != 0) atomic_max(keys + 1, lone);
  barrier(CLK_LOCAL_MEM_FENCE);
  global Peak* peaks = &cells[get_group_id(1) * get_num_groups(0) + cell].best;
  for (int i = get_local_id(0); i < 2; i += GROUP) {
    const int2 at = corner + (int2)(keys[i] % PEAK_CELL, keys[i] / PEAK_CELL % PEAK_CELL);
    report_peak(peaks + i, map, search, at, as_float(keys[i] & ~255U));
  }
}

enum { PAIR_SUMS = 6, ROW_SUMS = FIT_SIDE * PAIR_SUMS };

INLINE void add_pair(floatv* sums, floatv a, floatv b) {
  const floatv product = a * b;
  a = product == product ? a : 0;
  b = product == product ? b : 0;
  sums[0] += product == product ? (floatv)1 : 0;
  sums[1] += a;
  sums[2] += b;
  sums[3] += a * b;
  sums[4] += a * a;
  sums[5] += b * b;
}

// The PairSums of a strip of an overlay, for one row of the shifts around its own. Axes: the strip,
// that row, and the overlay.
KERNEL(TEAM)
sum_shifts(global const float* first, FloatPlanes first_planes, global const float* second,
           FloatPlanes second_planes, global const Overlay* overlays, global float* out) {
  local float shared[TEAM_FLOATS(ROW_SUMS)];
  Overlay own = overlays[get_group_id(2)];
  own.left += own.rim_x, own.width -= 2 * own.rim_x;
  own.top += own.rim_y, own.height -= 2 * own.rim_y;
  const int top = get_group_id(0) * FIT_ROWS, dy = own.dy + (int)get_group_id(1) - FIT_SIDE / 2;
  first += index_in(first_planes, 0, own.left, own.top);
  second += index_in(second_planes, own.plane, own.left + own.dx - FIT_SIDE / 2, own.top + dy);
  floatv sums[ROW_SUMS];
#pragma unroll
  for (int i = 0; i < ROW_SUMS; ++i) sums[i] = 0;
  // Rows are short where tiles meet side by side, so the team runs on through them.
  const int across = (own.width + LANES - 1) / LANES;
  for (int i = get_local_id(0); i < across * min((int)FIT_ROWS, own.height - top); i += TEAM) {
    const int x = i % across * LANES, y = top + i / across;
    const floatv a =
        x + LANE_INDEX < own.width ? FLOATS_AT(first + y * first_planes.pitch + x) : NAN;
#pragma unroll
    for (int j = 0; j < FIT_SIDE; ++j)
      add_pair(sums + j * PAIR_SUMS, a, FLOATS_AT(second + y * second_planes.pitch + x + j));
  }
  float totals[ROW_SUMS];
  ADD_ACROSS_TEAM(sums, totals, ROW_SUMS, shared);
  if (get_local_id(0) != 0) return;
  out += ((get_group_id(2) * get_num_groups(0) + get_group_id(0)) * FIT_SIDE + get_group_id(1)) *
         ROW_SUMS;
#pragma unroll
  for (int i = 0; i < ROW_SUMS; ++i) out[i] = totals[i];
}

// The first four PairSums of each block of an overlay, which is the second axis. Every overlay has
// room for `blocks`.
KERNEL(GROUP)
sum_blocks(global const float* first, FloatPlanes first_planes, global const float* second,
           FloatPlanes second_planes, global const Overlay* overlays, int2 blocks,
           global float4* out) {
  const int block = get_global_id(0);
  if (block >= blocks.x * blocks.y) return;
  const Overlay own = overlays[get_group_id(1)];
  const int left = block % blocks.x * PRODUCT_BLOCK, top = block / blocks.x * PRODUCT_BLOCK;
  first += index_in(first_planes, 0, own.left, own.top);
  second += index_in(second_planes, own.plane, own.left + own.dx, own.top + own.dy);
  floatv sums[PAIR_SUMS];
#pragma unroll
  for (int i = 0; i < PAIR_SUMS; ++i) sums[i] = 0;
  for (int y = top; y < min(top + PRODUCT_BLOCK, own.height); ++y) {
    for (int x = left; x < min(left + PRODUCT_BLOCK, own.width); x += LANES) {
      const floatv a =
          x + LANE_INDEX < own.width ? FLOATS_AT(first + y * first_planes.pitch + x) : NAN;
      add_pair(sums, a, FLOATS_AT(second + y * second_planes.pitch + x));
    }
  }
#if GPU_SHAPES
  const float4 totals = (float4)(sums[0], sums[1], sums[2], sums[3]);
#else
  const float4 totals =
      (float4)(add_lanes(sums[0]), add_lanes(sums[1]), add_lanes(sums[2]), add_lanes(sums[3]));
#endif
  out[get_group_id(1) * blocks.x * blocks.y + block] = totals;
}
