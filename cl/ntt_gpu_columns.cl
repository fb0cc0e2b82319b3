// The transform down the columns of tiles, four to eight levels in one pass through memory.
//
// A group holds 4096 points: 2^levels rows, which lie 2^low apart, of 2^(12 - levels) adjacent
// columns. A work-item holds sixteen of one column. They are "spread" over the rows for the upper
// four levels and "gathered" for the rest, with one exchange through local memory between. Adjacent
// work-items always touch adjacent columns. Axes: columns, sets of rows, tiles.

typedef struct {
  int low, levels;
  int column, block, part;
  int spread_row, spread_step, gathered_row, gathered_step;
  uint tile_start;
} Pass;

INLINE Pass locate(Tiles tiles, int low, int levels) {
  const int id = get_local_id(0), set = get_group_id(1), column_bits = 12 - levels;
  Pass pass;
  pass.low = low;
  pass.levels = levels;
  pass.column = (get_group_id(0) << column_bits) + (id & ((1 << column_bits) - 1));
  pass.block = set >> low;
  pass.part = id >> column_bits;
  const int first_row = (pass.block << (low + levels)) + (set & ((1 << low) - 1));
  pass.spread_row = first_row + (pass.part << low);
  pass.spread_step = 1 << (low + levels - 4);
  pass.gathered_row = first_row + (pass.part << (low + 4));
  pass.gathered_step = 1 << low;
  pass.tile_start = (uint)get_group_id(2) << (tiles.log_width + tiles.log_height);
  return pass;
}

INLINE uint index_of(Tiles tiles, Pass pass, bool spread, int i) {
  const int row = spread ? pass.spread_row : pass.gathered_row;
  const int step = spread ? pass.spread_step : pass.gathered_step;
  return pass.tile_start + (row << tiles.log_width) + pass.column + i * (step << tiles.log_width);
}

INLINE void exchange(uint *points, Pass pass, bool to_spread, local uint *shared) {
  const int id = get_local_id(0), step = 1 << (12 - pass.levels);
  local uint *spread = shared + id, *gathered = shared + 16 * step * pass.part + (id & (step - 1));
#pragma unroll
  for (int i = 0; i < 16; ++i) *(to_spread ? gathered + i * step : spread + i * 256) = points[i];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#pragma unroll
  for (int i = 0; i < 16; ++i) points[i] = *(to_spread ? spread + i * 256 : gathered + i * step);
}

INLINE void lower_levels(uint *points, Pass pass, global const Factor *twiddles, uint p,
                         bool inverse) {
  const uint block = (pass.block << (pass.levels - 4)) + pass.part;
  run_levels(points, 4, 8 - pass.levels, twiddles, block, NESTED, p, inverse);
}

INLINE void forward_and_store(uint *points, global uint *data, Tiles tiles, Pass pass,
                              global const Factor *twiddles, uint p, local uint *shared) {
  run_levels(points, 4, 0, twiddles, pass.block, NESTED, p, false);
  exchange(points, pass, false, shared);
  lower_levels(points, pass, twiddles, p, false);
#pragma unroll
  for (int i = 0; i < 16; ++i) data[index_of(tiles, pass, false, i)] = points[i];
}

#ifdef SOURCE

// The first pass, which reads the image.
KERNEL(256)
ntt_load(SOURCE, global uint *data, Tiles tiles, int low, int levels, global const Factor *twiddles,
         uint p) {
  local uint shared[4096];
  const Source source = OPEN_SOURCE;
  const Pass pass = locate(tiles, low, levels);
  const int2 at = tile_corner(tiles, get_group_id(2)) + (int2)(pass.column, pass.spread_row);
  int terms[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) terms[i] = fetch(source, at.x, at.y + i * pass.spread_step);
#pragma unroll
  for (int i = 0; i < 16; ++i) terms[i] = term_of(source, terms[i], reading.term);
  if (mask_pitch != 0) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      terms[i] = masked(source, terms[i], at.x, at.y + i * pass.spread_step);
    }
  }
  uint points[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) points[i] = residue_of(terms[i], p);
  forward_and_store(points, data, tiles, pass, twiddles, p, shared);
}

#else

KERNEL(256)
ntt_columns(global uint *data, Tiles tiles, int levels, global const Factor *twiddles, uint p) {
  local uint shared[4096];
  const Pass pass = locate(tiles, 0, levels);
  uint points[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) points[i] = data[index_of(tiles, pass, true, i)];
  forward_and_store(points, data, tiles, pass, twiddles, p, shared);
}

// Undoes a pass. The one that reaches the top level scales the valid outputs into a plane.
KERNEL(256)
ntt_store(global uint *data, Tiles tiles, int low, int levels, global const Factor *twiddles, uint p,
          Factor scale, global uint *out, Planes planes, int plane) {
  local uint shared[4096];
  const Pass pass = locate(tiles, low, levels);
  uint points[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) points[i] = data[index_of(tiles, pass, false, i)];
  lower_levels(points, pass, twiddles, p, true);
  exchange(points, pass, true, shared);
  run_levels(points, 4, 0, twiddles, pass.block, NESTED, p, true);
  if (low + levels < tiles.log_height) {
#pragma unroll
    for (int i = 0; i < 16; ++i) data[index_of(tiles, pass, true, i)] = points[i];
    return;
  }
  const int2 corner = tile_corner(tiles, get_group_id(2));
  if (pass.column >= min(tiles.step_x, planes.width - corner.x)) return;
  const int rows = min(tiles.step_y, planes.height - corner.y);
  const uint start = plane * planes.size + corner.y * planes.pitch + corner.x + pass.column;
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const int row = pass.spread_row + i * pass.spread_step;
    if (row < rows) out[start + row * planes.pitch] = below(times(points[i], scale, p), p);
  }
}

#endif
