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

// Four columns of eight rows. The loads put the halves in their places, so that each later step is
// one instruction.
INLINE void read_columns(global const uint4* from, uint8* columns) {
  uint8 rows[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) rows[i] = (uint8)(from[4 * i], from[4 * i + 16]);
  const uint16 upper = (uint16)(rows[0], rows[1]), lower = (uint16)(rows[2], rows[3]);
  const uint16 left = (uint16)(upper.s08194c5d, lower.s08194c5d);
  const uint16 right = (uint16)(upper.s2a3b6e7f, lower.s2a3b6e7f);
  columns[0] = left.s018945cd;
  columns[1] = left.s23ab67ef;
  columns[2] = right.s018945cd;
  columns[3] = right.s23ab67ef;
}

// Two squares of 8 by 8, or one twice, are turned over and change places.
INLINE void swap_squares(global uint8* a, global uint8* b) {
  uint8 of_a[8], of_b[8];
  read_columns((global const uint4*)a, of_a);
  read_columns((global const uint4*)a + 1, of_a + 4);
  read_columns((global const uint4*)b, of_b);
  read_columns((global const uint4*)b + 1, of_b + 4);
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    a[2 * i] = of_b[i];
    b[2 * i] = of_a[i];
  }
}

ONE_COPY void transpose_in_place(global uint16* square) {
  global uint8* at = (global uint8*)square;
  swap_squares(at, at);
  swap_squares(at + 1, at + 16);
  swap_squares(at + 17, at + 17);
}

// Point i of a line whose squares lie `stride` vectors apart.
INLINE size_t place(uint i, size_t stride) {
  return i / 16 * stride + i % 16;
}

// The top level, whose twiddle is 1, on the square at `start` and the one half a line on. Only
// lines with an odd number of levels take it by itself.
INLINE void top_level(global uint16* line, size_t stride, uint start, int log_length, Field field,
                      bool inverse) {
  if (log_length % 2 == 0) return;
  global uint16 *low = line + place(start, stride),
                *high = low + place(1 << (log_length - 1), stride);
  for (uint i = 0; i < 16; ++i) {
    uint16 a = low[i], b = high[i];
    butterfly(&a, &b, (Factor)0, true, field, inverse);
    low[i] = a;
    high[i] = b;
  }
}

// Word by word, so that each goes straight from memory into all lanes.
INLINE Factor factor_at(global const Factor* at) {
  return (Factor)(((global const uint*)at)[0], ((global const uint*)at)[1]);
}

// Two levels on `length` points from `start`, which are block `block` of the first of them.
// In the first block, two of the three twiddles are 1.
INLINE void two_levels(global uint16* line, size_t stride, uint start, uint length, uint block,
                       bool is_first, global const Factor* twiddles, Field field, bool inverse) {
  const Factor whole = factor_at(twiddles + block), left = factor_at(twiddles + 2 * block),
               right = factor_at(twiddles + 2 * block + 1);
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

// Two levels on the blocks of 2^log_block points that start among those from `start` to before
// `end`. Undoing takes the blocks that end there. If they `are_long`, the first has code of its
// own.
INLINE void blocks_at(global uint16* line, size_t stride, int log_block, bool are_long, uint start,
                      uint end, global const Factor* twiddles, Field field, bool inverse) {
  const uint length = 1 << log_block, slack = inverse ? 0 : length - 1;
  const uint last = (end + slack) >> log_block;
  uint block = (start + slack) >> log_block;
  if (are_long && block == 0 && last > 0) {
    two_levels(line, stride, 0, length, block++, true, twiddles, field, inverse);
  }
  for (; block < last; ++block) {
    two_levels(line, stride, block * length, length, block, false, twiddles, field, inverse);
  }
}

// A line goes depth first, in runs that fit the nearest cache.
INLINE uint run_length(int log_length) {
  return 1 << (log_length < 8 ? log_length : 8);
}

// The last two levels get code of their own, in which no loop has to start for each block.
ONE_COPY void transform_run(global uint16* line, size_t stride, int log_length, uint start,
                            global const Factor* twiddles, Field field) {
  const uint end = start + run_length(log_length);
  for (int log_block = log_length & ~1; log_block > 2; log_block -= 2) {
    blocks_at(line, stride, log_block, true, start, end, twiddles, field, false);
  }
  blocks_at(line, stride, 2, false, start, end, twiddles, field, false);
}

ONE_COPY void transform_run_back(global uint16* line, size_t stride, int log_length, uint start,
                                 global const Factor* twiddles, Field field) {
  const uint end = start + run_length(log_length);
  blocks_at(line, stride, 2, false, start, end, twiddles, field, true);
  for (int log_block = 4; log_block <= log_length; log_block += 2) {
    blocks_at(line, stride, log_block, true, start, end, twiddles, field, true);
  }
}

#ifdef TERM_IMAGE

// Sixteen rows from `corner` on, with the top level of their transform.
ONE_COPY void load_line(TermImage image, int2 corner, global uint16* line, int log_width,
                        Field field) {
  const int width = 1 << log_width, wanted = image.params.term;
  for (int x = 0; x < width; x += 16) {
    for (int y = 0; y < 16; ++y) {
      intv term = term_of(image, fetch(image, corner.x + x, corner.y + y), kind_of(wanted));
      if (is_weighted(wanted)) {
        term = weighted_term(image, term, corner.x + x, corner.y + y);
      } else if (image.mask.pitch != 0 || wanted == TERM_PRESENT) {
        term = where_chosen(image, term, selected(image, corner.x + x, corner.y + y));
      }
      line[x + y] = residue_of(term, field);
    }
    transpose_in_place(line + x);
    if (x >= width / 2) top_level(line, 16, x - width / 2, log_width, field, false);
  }
}

// Unless `piece` is empty, each tile is that piece of a job's template.
KERNEL(1)
ntt_load(TERM_IMAGE, BATCH_OF_JOBS, int4 piece, global uint16* data, Tiles tiles,
         global const Factor* twiddles, Field field) {
  TermImage image = OPEN_TERM_IMAGE;
  if (piece.z != 0) image = template_piece(image, JOB(get_global_id(1)), piece);
  const int2 corner = tile_corner(tiles, get_global_id(1)) + (int2)(0, 16 * get_global_id(0));
  global uint16* line =
      data + tile_start(tiles, get_global_id(1)) + get_global_id(0) * band_stride(tiles);
  const int width = 1 << tiles.log_width;
  if (corner.y >= image.params.height) {
    for (int x = 0; x < width; ++x) line[x] = 0;
    return;
  }
  load_line(image, corner, line, tiles.log_width, field);
  for (int x = 0; x < width; x += run_length(tiles.log_width)) {
    transform_run(line, 16, tiles.log_width, x, twiddles, field);
  }
}

#else

// Each square of a column lies in a page of its own, and a CPU does not read ahead into those by
// itself. `at` is in row y.
INLINE void read_ahead(global const uint16* at, int count, int y, int squares, Tiles tiles) {
  if (y + 16 * squares >= 1 << tiles.log_height) return;
  for (int i = 0; i < count; ++i) PREFETCH(at + squares * band_stride(tiles) + i);
}

static void open_square(global uint16* line, int y, Tiles tiles) {
  global uint16* square = line + place(y, band_stride(tiles));
  read_ahead(square, 16, y, 4, tiles);
  if (y < tiles.live_in) {
    transpose_in_place(square);
  } else {
    for (int i = 0; i < 16; ++i) square[i] = 0;
  }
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
  for (int y = 0; y < height / 2 && (steps & STEP_FORWARD); y += 16) {
    open_square(from, y, tiles);
    open_square(from, y + height / 2, tiles);
    top_level(from, stride, y, tiles.log_height, field, false);
  }
  const int run = run_length(tiles.log_height);
  for (int start = 0; start < height; start += run) {
    if (steps & STEP_FORWARD) transform_run(from, stride, tiles.log_height, start, forward, field);
    for (int y = start; y < start + run; ++y) {
      const size_t at = place(y, stride);
      if (steps & STEP_MULTIPLY) read_ahead(weights + at, 1, y, 8, tiles);
      const uint16 value = steps & STEP_MULTIPLY ? product(from[at], weights[at], field)
                                                 : below_p(below_twice(from[at], field), field);
      to[at] = steps & STEP_ACCUMULATE ? below_twice(value + to[at], field) : value;
    }
    if (steps & STEP_INVERSE)
      transform_run_back(to, stride, tiles.log_height, start, backward, field);
  }
  for (int y = 0; y < tiles.live_out && (steps & STEP_INVERSE); y += 16) {
    if (y < height / 2) top_level(to, stride, y, tiles.log_height, field, true);
    transpose_in_place(to + place(y, stride));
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
  const int width = 1 << tiles.log_width;
  for (int x = 0; x < width; x += run_length(tiles.log_width)) {
    transform_run_back(line, 16, tiles.log_width, x, twiddles, field);
  }
  out += start_of(digit, planes, get_global_id(1) / tiles.count) + (corner.y + top) * planes.pitch +
         corner.x;
  for (int x = 0; x < columns; x += 16) {
    if (x < width / 2) top_level(line, 16, x, tiles.log_width, field, true);
    transpose_in_place(line + x);
    for (int y = 0; y < rows; ++y) {
      store_digits(out + y * planes.pitch + x, below_p(times(line[x + y], scale, field), field),
                   columns - x);
    }
  }
}

#endif

#endif
