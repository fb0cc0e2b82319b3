// The number-theoretic transform for CPUs: sixteen lines at once, one in each lane.
//
// A tile is stored as squares of 16 by 16 points. The outer passes take sixteen image rows, which
// they stream from and to memory; the middle pass takes sixteen columns, and turns each square
// over to get them into lanes. So every butterfly is a whole vector with one twiddle, and a
// work-item's lines stay in its cache. Block b uses twiddles[b] at every level (see primes.hpp).
// Axes: sets of sixteen lines, tiles, and in the middle pass jobs.

#include "match/modular.cl"

#if !GPU_SHAPES

// From one row of squares to the next, in vectors.
INLINE uint band_stride(Tiles tiles) {
  return (1 << tiles.log_width) + SPARE_COLUMNS;
}

INLINE size_t tile_start(Tiles tiles, size_t tile) {
  return tile * band_stride(tiles) << (tiles.log_height - 4);
}

// The squares on either side of the diagonal of a square of 2 `side` change places. Each step is
// one instruction for each vector.
INLINE void swap_corners(uint16* square, int side) {
#pragma unroll
  for (int pair = 0; pair < 8; ++pair) {
    const int i = pair + pair / side * side;
    const uint16 a = square[i], b = square[i + side];
    uint16 upper, lower;
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      LANE(uint, upper, k) = k & side ? LANE(uint, b, k ^ side) : LANE(uint, a, k);
      LANE(uint, lower, k) = k & side ? LANE(uint, b, k) : LANE(uint, a, k ^ side);
    }
    square[i] = upper;
    square[i + side] = lower;
  }
}

INLINE void transpose(uint16* square) {
#pragma unroll
  for (int side = 8; side > 0; side /= 2) swap_corners(square, side);
}

static void transpose_in_place(global uint16* at) {
  uint16 square[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) square[i] = at[i];
  transpose(square);
#pragma unroll
  for (int i = 0; i < 16; ++i) at[i] = square[i];
}

// Point i of a line whose squares lie `stride` vectors apart.
INLINE size_t place(uint i, size_t stride) {
  return i / 16 * stride + i % 16;
}

// The top level, whose twiddle is 1.
INLINE void top_level(global uint16* line, size_t stride, uint length, Field field, bool inverse) {
  for (uint i = 0; i < length / 2; ++i) {
    global uint16 *low = line + place(i, stride), *high = line + place(i + length / 2, stride);
    uint16 a = *low, b = *high;
    butterfly(&a, &b, (Factor)0, true, field, inverse);
    *low = a;
    *high = b;
  }
}

// Two levels on `length` points from `start`, which are block `block` of the first of them.
// In the first block, two of the three twiddles are 1.
INLINE void two_levels(global uint16* line, size_t stride, uint start, uint length, uint block,
                       bool is_first, global const Factor* twiddles, Field field, bool inverse) {
  const Factor whole = twiddles[block], left = twiddles[2 * block], right = twiddles[2 * block + 1];
  const size_t one = place(length / 4, stride), two = place(length / 2, stride);
  for (uint i = start; i < start + length / 4; ++i) {
    global uint16* at = line + place(i, stride);
    uint16 a = at[0], b = at[one], c = at[two], d = at[one + two];
    if (!inverse) {
      butterfly(&a, &c, whole, is_first, field, false);
      butterfly(&b, &d, whole, is_first, field, false);
    }
    butterfly(&a, &b, left, is_first, field, inverse);
    butterfly(&c, &d, right, false, field, inverse);
    if (inverse) {
      butterfly(&a, &c, whole, is_first, field, true);
      butterfly(&b, &d, whole, is_first, field, true);
    }
    at[0] = a;
    at[one] = b;
    at[two] = c;
    at[one + two] = d;
  }
}

static void transform(global uint16* line, size_t stride, int log_length,
                      global const Factor* twiddles, Field field) {
  if (log_length % 2 != 0) top_level(line, stride, 1 << log_length, field, false);
  for (int level = log_length % 2; level < log_length; level += 2) {
    const uint length = 1 << (log_length - level);
    two_levels(line, stride, 0, length, 0, true, twiddles, field, false);
    for (uint block = 1; block < 1 << level; ++block) {
      two_levels(line, stride, block * length, length, block, false, twiddles, field, false);
    }
  }
}

static void transform_back(global uint16* line, size_t stride, int log_length,
                           global const Factor* twiddles, Field field) {
  for (int level = log_length - 2; level >= 0; level -= 2) {
    const uint length = 1 << (log_length - level);
    two_levels(line, stride, 0, length, 0, true, twiddles, field, true);
    for (uint block = 1; block < 1 << level; ++block) {
      two_levels(line, stride, block * length, length, block, false, twiddles, field, true);
    }
  }
  if (log_length % 2 != 0) top_level(line, stride, 1 << log_length, field, true);
}

#ifdef TERM_IMAGE

// Unless `piece` is empty, each tile is that piece of a job's template.
KERNEL(1)
ntt_load(TERM_IMAGE, BATCH_OF_JOBS, int4 piece, global uint16* data, Tiles tiles,
         global const Factor* twiddles, Field field) {
  TermImage image = OPEN_TERM_IMAGE;
  if (piece.z != 0) image = template_piece(image, JOB(get_global_id(1)), piece);
  const int2 corner = tile_corner(tiles, get_global_id(1)) + (int2)(0, 16 * get_global_id(0));
  global uint16* line =
      data + tile_start(tiles, get_global_id(1)) + get_global_id(0) * band_stride(tiles);
  if (corner.y >= image.params.height) {
    for (int x = 0; x < 1 << tiles.log_width; ++x) line[x] = 0;
    return;
  }
  for (int x = 0; x < 1 << tiles.log_width; x += 16) {
    for (int y = 0; y < 16; ++y) {
      intv term = term_of(image, fetch(image, corner.x + x, corner.y + y), params.term);
      if (mask_pitch != 0 || params.term == TERM_PRESENT) {
        term = where_chosen(image, term, selected(image, corner.x + x, corner.y + y));
      }
      line[x + y] = residue_of(term, field);
    }
    transpose_in_place(line + x);
  }
  transform(line, 16, tiles.log_width, twiddles, field);
}

#else

// Each square of a column lies in a page of its own, and a CPU does not read ahead into those by
// itself. `at` is in row y.
INLINE void read_ahead(global const uint16* at, int count, int y, Tiles tiles) {
  const int squares = 8;
  if (y + 16 * squares >= 1 << tiles.log_height) return;
  for (int i = 0; i < count; ++i) PREFETCH(at + squares * band_stride(tiles) + i);
}

static void transform_columns(global uint16* line, Tiles tiles, global const Factor* twiddles,
                              Field field) {
  const size_t stride = band_stride(tiles);
  const int height = 1 << tiles.log_height;
  for (int y = 0; y < height; y += 16) {
    global uint16* square = line + place(y, stride);
    read_ahead(square, 16, y, tiles);
    if (y < tiles.live_in) {
      transpose_in_place(square);
    } else {
      for (int i = 0; i < 16; ++i) square[i] = 0;
    }
  }
  transform(line, stride, tiles.log_height, twiddles, field);
}

// `from` and `weights` are the factors. `from` and `to` may be one buffer, and STEP_FORWARD changes
// `from`.
KERNEL(1)
ntt_middle(global uint16* from, global uint16* to, global const uint16* weights, Factors factors,
           Tiles tiles, int steps, global const Factor* forward, global const Factor* backward,
           Field field) {
  const size_t stride = band_stride(tiles), column = 16 * get_global_id(0);
  const int height = 1 << tiles.log_height;
  const size_t tile = get_global_id(1), job = get_global_id(2);
  from += tile_start(tiles, job * factors.first_per_job + tile) + column;
  to += tile_start(tiles, job * tiles.count + tile) + column;
  weights += tile_start(tiles, factors.second_start + job * factors.second_per_job) + column;
  if (steps & STEP_FORWARD) transform_columns(from, tiles, forward, field);
  for (int y = 0; y < height; ++y) {
    const size_t at = place(y, stride);
    if (steps & STEP_MULTIPLY) read_ahead(weights + at, 1, y, tiles);
    const uint16 value = steps & STEP_MULTIPLY ? product(from[at], weights[at], field)
                                               : below_p(below_twice(from[at], field), field);
    to[at] = steps & STEP_ACCUMULATE ? below_twice(value + to[at], field) : value;
  }
  if (steps & STEP_INVERSE) {
    transform_back(to, stride, tiles.log_height, backward, field);
    for (int y = 0; y < tiles.live_out; y += 16) transpose_in_place(to + place(y, stride));
  }
}

KERNEL(1)
ntt_store(global uint16* data, Tiles tiles, global const Factor* twiddles, Field field,
          Factor scale, global uint* out, Planes planes, SumPlanes digit) {
  const int2 corner = tile_corner(tiles, get_global_id(1) % tiles.count);
  const int top = 16 * get_global_id(0);
  const int columns = min(tiles.step_x, planes.width - corner.x);
  const int rows = min(16, min(tiles.step_y, planes.height - corner.y) - top);
  if (rows <= 0) return;
  global uint16* line =
      data + tile_start(tiles, get_global_id(1)) + get_global_id(0) * band_stride(tiles);
  transform_back(line, 16, tiles.log_width, twiddles, field);
  out += start_of(digit, planes, get_global_id(1) / tiles.count) + (corner.y + top) * planes.pitch +
         corner.x;
  for (int x = 0; x < columns; x += 16) {
    transpose_in_place(line + x);
    for (int y = 0; y < rows; ++y) {
      store_digits(out + y * planes.pitch + x, below_p(times(line[x + y], scale, field), field),
                   columns - x);
    }
  }
}

#endif

#endif
