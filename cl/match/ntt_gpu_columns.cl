// The transform down the columns of tiles, four to eight levels in one pass through memory.
//
// A group holds 4096 points: 2^levels rows, which lie 2^low apart, of 2^(12 - levels) adjacent
// columns. A work-item holds sixteen of one column. They are "spread" over the rows for the upper
// four levels and "gathered" for the rest, with one exchange through local memory between. Adjacent
// work-items always touch adjacent columns. Axes: columns, sets of rows, tiles.

#include "match/ntt_gpu_levels.cl"

#if GPU_SHAPES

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

// Loads or stores the work-item's points.
INLINE void move_points(uint* points, global uint* data, Tiles tiles, Pass pass, bool spread,
                        bool store) {
  const int row = spread ? pass.spread_row : pass.gathered_row;
  const ulong step = (ulong)(spread ? pass.spread_step : pass.gathered_step) << tiles.log_width;
  data += pass.tile_start + (row << tiles.log_width) + pass.column;
#pragma unroll
  for (int i = 0; i < 16; ++i, data += step) {
    if (store) {
      *data = points[i];
    } else {
      points[i] = *data;
    }
  }
}

// Of the work-item's spread points, how many lie above `row`.
INLINE int points_above(Pass pass, int row) {
  return (row - pass.spread_row + pass.spread_step - 1) >> (pass.low + pass.levels - 4);
}

INLINE void exchange(uint* points, Pass pass, bool to_spread, local uint* shared) {
  const int id = get_local_id(0), step = 1 << (12 - pass.levels);
  local uint *spread = shared + id, *gathered = shared + 16 * step * pass.part + (id & (step - 1));
#pragma unroll
  for (int i = 0; i < 16; ++i) *(to_spread ? gathered + i * step : spread + i * 256) = points[i];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#pragma unroll
  for (int i = 0; i < 16; ++i) points[i] = *(to_spread ? spread + i * 256 : gathered + i * step);
}

INLINE void lower_levels(uint* points, Pass pass, global const Factor* twiddles, Field field,
                         bool inverse) {
  const uint block = (pass.block << (pass.levels - 4)) + pass.part;
  run_levels(points, 4, (int2)(8 - pass.levels, 4), twiddles, block, NESTED, field, inverse);
}

INLINE void finish_forward(uint* points, global uint* data, Tiles tiles, Pass pass,
                           global const Factor* twiddles, Field field, local uint* shared) {
  exchange(points, pass, false, shared);
  lower_levels(points, pass, twiddles, field, false);
  move_points(points, data, tiles, pass, false, true);
}

#ifdef TERM_IMAGE

// The first pass, which reads the image. Unless `piece` is empty, each tile is that piece of a
// job's template.
KERNEL(256)
ntt_load(TERM_IMAGE, BATCH_OF_JOBS, int4 piece, global uint* data, Tiles tiles, int low, int levels,
         global const Factor* twiddles, Field field) {
  local uint shared[4096];
  TermImage image = OPEN_TERM_IMAGE;
  if (piece.z != 0) image = template_piece(image, JOB(get_group_id(2)), piece);
  const Pass pass = locate(tiles, low, levels);
  const int2 corner = tile_corner(tiles, get_group_id(2));
  const int2 at = corner + (int2)(pass.column, pass.spread_row);
  const int inside =
      at.x < image.params.width ? points_above(pass, image.params.height - corner.y) : 0;
  global const uchar* from =
      (global const uchar*)(row_of(image.pixels, at.y) + at.x * params.channels);
  int terms[16];
#pragma unroll
  for (int i = 0; i < 16; ++i, from += pixels_pitch * pass.spread_step) {
    terms[i] = i < inside ? *(global const raw*)from : params.blank;
  }
  if (params.term == TERM_VALUE) {
#pragma unroll
    for (int i = 0; i < 16; ++i) terms[i] = term_of(image, terms[i], TERM_VALUE);
  } else {
#pragma unroll
    for (int i = 0; i < 16; ++i) terms[i] = term_of(image, terms[i], kind_of(params.term));
  }
  if (is_weighted(params.term)) {
    // The terms rotate through a real loop, which takes no registers from the other cases.
#pragma unroll 1
    for (int i = 0; i < 16; ++i) {
      const int term = weighted_term(image, terms[0], at.x, at.y + i * pass.spread_step);
#pragma unroll
      for (int j = 0; j < 15; ++j) terms[j] = terms[j + 1];
      terms[15] = term;
    }
  } else if (mask_pitch != 0 || params.term == TERM_PRESENT) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      terms[i] = where_chosen(image, terms[i], selected(image, at.x, at.y + i * pass.spread_step));
    }
  }
  uint points[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) points[i] = residue_of(terms[i], field);
  run_levels(points, 4, (int2)(0, 4), twiddles, 0, TOPMOST, field, false);
  finish_forward(points, data, tiles, pass, twiddles, field, shared);
}

#else

KERNEL(256)
ntt_columns(global uint* data, Tiles tiles, int levels, global const Factor* twiddles,
            Field field) {
  local uint shared[4096];
  const Pass pass = locate(tiles, 0, levels);
  uint points[16];
  move_points(points, data, tiles, pass, true, false);
  run_levels(points, 4, (int2)(0, 4), twiddles, pass.block, NESTED, field, false);
  finish_forward(points, data, tiles, pass, twiddles, field, shared);
}

// Undoes a pass. The one that reaches the top level scales the valid outputs into a plane.
KERNEL(256)
ntt_store(global uint* data, Tiles tiles, int low, int levels, global const Factor* twiddles,
          Field field, Factor scale, global uint* out, Planes planes, SumPlanes digit) {
  local uint shared[4096];
  const Pass pass = locate(tiles, low, levels);
  uint points[16];
  move_points(points, data, tiles, pass, false, false);
  lower_levels(points, pass, twiddles, field, true);
  exchange(points, pass, true, shared);
  if (low + levels < tiles.log_height) {
    run_levels(points, 4, (int2)(0, 4), twiddles, pass.block, NESTED, field, true);
    move_points(points, data, tiles, pass, true, true);
    return;
  }
  run_levels(points, 4, (int2)(0, 4), twiddles, 0, TOPMOST, field, true);
  const uint tile = get_group_id(2), job = tile < tiles.count ? 0 : tile / tiles.count;
  const int2 corner = tile_corner(tiles, tile - job * tiles.count);
  if (pass.column >= min(tiles.step_x, planes.width - corner.x)) return;
  const int valid = points_above(pass, min(tiles.step_y, planes.height - corner.y));
  out += start_of(digit, planes, job) + (corner.y + pass.spread_row) * planes.pitch + corner.x +
         pass.column;
#pragma unroll
  for (int i = 0; i < 16; ++i, out += (ulong)planes.pitch * pass.spread_step) {
    if (i < valid) *out = below_p(times(points[i], scale, field), field);
  }
}

#endif

#endif
