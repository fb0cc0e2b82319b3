// Circular local binary patterns, by scikit-image's conventions.
//
// A group makes a tile of codes. It copies those pixels and the ones around them to local memory,
// as floats and with zeros beyond the picture, so that sampling needs no checks. A work-item takes
// blocks of LANES by BLOCK_ROWS pixels; each row that it interpolates serves the pixel above it and
// the one below. The host defines TILE_WIDTH, TILE_HEIGHT and BLOCK_ROWS.
//
// Samples lie on whole steps, so on integer images STEPS^2 * (sample - centre) is a whole number,
// below 2^50. Its sign is found exactly in 32-bit arithmetic: floats give the number to within
// 2^28, and where it is small, integers that wrap around give all of it.

#include "common/common.cl"
#include "ops/lbp_mapping.cl"
#include "shared/lbp.h"

#define TILE_PITCH (TILE_WIDTH + MOST_SPREAD)
#define BLOCKS_ACROSS (TILE_WIDTH / LANES)
#define BLOCKS (BLOCKS_ACROSS * TILE_HEIGHT / BLOCK_ROWS)

// A position in one picture of the stack. Beyond the left or the top edge it wraps around.
typedef struct {
  View picture;
  uint width, height, x, y;
  bool in_tile;  // A constant in each kernel.
  local float* copy;
} Place;

INLINE Place moved(Place place, int dx, int dy) {
  place.x += dx;
  place.y += dy;
  if (place.in_tile) place.copy += dy * TILE_PITCH + dx;
  return place;
}

INLINE floatv load_from_picture(Place at) {
#if GPU_SHAPES
  // With no branch, several loads start together. A mask, not `?`: on that, Mesa 25 never finishes
  // compiling for recent cards.
  const float value = row_of(at.picture, min(at.y, at.height - 1))[min(at.x, at.width - 1)];
  return as_float(as_int(value) & -((at.x < at.width) & (at.y < at.height)));
#else
  if (at.y >= at.height) return 0;
  global const sample* row = row_of(at.picture, at.y);
  if (at.x < at.width && at.x + LANES <= at.width) {
    return to_floatv(LOOSE(VECTOR(SAMPLE), row + at.x));
  }
  floatv lanes = 0;
#pragma unroll 1
  for (uint i = 0; i < LANES; ++i) {
    if (at.x + i < at.width) ((float*)&lanes)[i] = row[at.x + i];
  }
  return lanes;
#endif
}

#if GPU_SHAPES
#define COPY_AT(place) *(place).copy
#else
#define COPY_AT(place) LOOSE_IN(local, floatv, (place).copy)
#endif

INLINE floatv load(Place from, int dx, int dy) {
  const Place at = moved(from, dx, dy);
  return at.in_tile ? COPY_AT(at) : load_from_picture(at);
}

INLINE void copy_to_tile(Place corner, int dx, int dy) {
  const Place at = moved(corner, dx, dy);
  COPY_AT(at) = load_from_picture(at);
}

INLINE void fill_tile(Place corner, int spread_x, int spread_y) {
  const int rows = TILE_HEIGHT + spread_y;
#if GPU_SHAPES
  const int id = get_local_id(0), x = id % TILE_WIDTH, step = GROUP / TILE_WIDTH;
#pragma unroll
  for (int i = 0; i < BLOCK_ROWS; ++i) copy_to_tile(corner, x, id / TILE_WIDTH + i * step);
  for (int y = TILE_HEIGHT + id / TILE_WIDTH; y < rows; y += step) copy_to_tile(corner, x, y);
  if (id % MOST_SPREAD >= spread_x) return;
  for (int y = id / MOST_SPREAD; y < rows; y += GROUP / MOST_SPREAD) {
    copy_to_tile(corner, TILE_WIDTH + id % MOST_SPREAD, y);
  }
#else
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < TILE_PITCH; x += LANES) copy_to_tile(corner, x, y);
  }
#endif
}

// Takes the top bit of `verdict`, which says that a sample is below the centre.
INLINE uintv with_bit(uintv bits, uintv verdict) {
#if GPU_SHAPES
  return to_uintv(upsample(bits, verdict) >> 31);  // Two shifts would be too much for Oclgrind.
#else
  return bits << 1 | verdict >> 31;
#endif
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

// NaN counts as below.
INLINE uintv is_negative(floatv value) {
  return value >= 0 ? (uintv)0 : (uintv)UINT_MAX;
}

INLINE uintv is_below(floatv value, floatv centre) {
  return is_negative(excess(value, centre));
}

INLINE void compare_between(Place corner, int right, int down, const floatv* centres,
                            uintv* below) {
  // A corner with no weight repeats its neighbour, so that a NaN there does no harm.
  const Place beside = moved(corner, right != 0, 0), under = moved(corner, 0, down != 0);
  const Place opposite = moved(beside, 0, down != 0);
  const float across = right * (1.0f / STEPS);
#pragma unroll
  for (int y = 0; y < BLOCK_ROWS; ++y) {
    const floatv c = centres[y];
    const floatv top =
        between(excess(load(corner, 0, y), c), excess(load(beside, 0, y), c), across);
    const floatv bottom =
        between(excess(load(under, 0, y), c), excess(load(opposite, 0, y), c), across);
    below[y] = with_bit(below[y], is_negative(between(top, bottom, down * (1.0f / STEPS))));
  }
}

#else

// A whole number, twice: rounded, and modulo 2^32.
typedef struct {
  floatv rough;
  uintv low;
} Number;

// The integer is the pixel plus a constant, which cancels between a sample and the centre.
INLINE Number number_of(floatv pixel) {
  const Number number = {pixel, as_uintv(pixel + 0x1.8p23f)};
  return number;
}

// plus + (STEPS - share) * a + share * b
INLINE Number mixed(Number plus, Number a, Number b, int share) {
#pragma OPENCL FP_CONTRACT ON  // The bound holds however this is rounded.
  const float weight = share, rest = STEPS - share;
  plus.rough = weight * b.rough + (rest * a.rough + plus.rough);
  plus.low += (uint)(STEPS - share) * a.low + (uint)share * b.low;
  return plus;
}

INLINE Number along_row(Place corner, int y, int right) {
  const Number nothing = {(floatv)-0.0f, (uintv)0};  // Compilers may not drop the addition of +0.
  return mixed(nothing, number_of(load(corner, 0, y)), number_of(load(corner, 1, y)), right);
}

INLINE uintv is_below(floatv value, floatv centre) {
  return as_uintv(value - centre);
}

INLINE void compare_between(Place corner, int right, int down, const floatv* centres,
                            uintv* below) {
  Number upper = along_row(corner, 0, right);
#pragma unroll
  for (int y = 0; y < BLOCK_ROWS; ++y) {
    Number centre = number_of(centres[y]);
    centre.rough *= -(float)STEPS * STEPS;
    centre.low *= -(uint)STEPS * STEPS;
    const Number lower = along_row(corner, y + 1, right);
    const Number excess = mixed(centre, upper, lower, down);
    below[y] =
        with_bit(below[y], fabs(excess.rough) < 0x1p30f ? excess.low : as_uintv(excess.rough));
    upper = lower;
  }
}

#endif

INLINE void store_code(global void* row, uint x, int code_bytes, uint code) {
  if (code_bytes == 1) ((global uchar*)row)[x] = code;
  if (code_bytes == 2) ((global ushort*)row)[x] = code;
  if (code_bytes == 4) ((global uint*)row)[x] = code;
}

INLINE void store_block(View view, Place block, int code_bytes, const uintv* codes) {
  UNROLL_ON_GPU for (int y = 0; y < BLOCK_ROWS; ++y) {
    if (block.y + y >= block.height) continue;
    global uchar* to = (global uchar*)row_of(view, block.y + y) + (size_t)block.x * code_bytes;
#if GPU_SHAPES
    store_code(to, 0, code_bytes, codes[y]);
#else
    if (block.x + LANES > block.width) {
#pragma unroll 1
      for (uint i = 0; block.x + i < block.width; ++i) {
        store_code(to, i, code_bytes, ((const uint*)(codes + y))[i]);
      }
      continue;
    }
    if (code_bytes == 1) LOOSE(uchar16, to) = convert_uchar16(codes[y]);
    if (code_bytes == 2) LOOSE(ushort16, to) = convert_ushort16(codes[y]);
    if (code_bytes == 4) LOOSE(uint16, to) = codes[y];
#endif
  }
}

INLINE void make_block(Place block, View codes, int code_bytes, int mapping, const Circle* circle,
                       local const uint2* samples) {
  floatv centres[BLOCK_ROWS];
  uintv below[BLOCK_ROWS];
#pragma unroll
  for (int y = 0; y < BLOCK_ROWS; ++y) {
    centres[y] = load(block, 0, y);
    below[y] = UINT_MAX;
  }
#pragma unroll 1
  for (int p = circle->points - 1; p >= 0; --p) {
    const uint2 at = samples[p];
    const Place corner = moved(block, circle->left + at.x / STEPS, circle->top + at.y / STEPS);
    const int right = at.x % STEPS, down = at.y % STEPS;
    if ((right | down) != 0) {
      compare_between(corner, right, down, centres, below);
      continue;
    }
#pragma unroll
    for (int y = 0; y < BLOCK_ROWS; ++y) {
      below[y] = with_bit(below[y], is_below(load(corner, 0, y), centres[y]));
    }
  }
  uintv bits[BLOCK_ROWS];
#pragma unroll
  for (int y = 0; y < BLOCK_ROWS; ++y) bits[y] = ~below[y];
  map_codes(bits, below, BLOCK_ROWS, circle->points, mapping);
  if (code_bytes == 1) store_block(codes, block, 1, bits);
  if (code_bytes == 2) store_block(codes, block, 2, bits);
  if (code_bytes == 4) store_block(codes, block, 4, bits);
}

// Groups take the tiles in row order, picture after picture. `height` is one picture's.
#define CIRCLE_ARGUMENTS \
  IMAGE(image), IMAGE(codes), uint width, uint height, int code_bytes, int mapping, Circle circle

// Indexing the argument itself would make some compilers copy it to private memory.
INLINE void share_samples(const Circle* circle, local uint2* samples) {
  if (get_local_id(0) != 0) return;
#pragma unroll
  for (int p = 0; p < MOST_POINTS; ++p) samples[p] = (uint2)(circle->x[p], circle->y[p]);
}

// This group's tile: its corner in its picture, and that picture's first row in the stack.
INLINE uint3 own_tile(uint width, uint height) {
  const uint across = (width - 1) / TILE_WIDTH + 1, down = (height - 1) / TILE_HEIGHT + 1;
  const uint group = get_group_id(0), line = group / across;
  return (uint3)(group % across * TILE_WIDTH, line % down * TILE_HEIGHT, line / down * height);
}

INLINE void make_tile(View image, View codes, uint width, uint height, int code_bytes, int mapping,
                      const Circle* circle, local uint2* samples, bool tiled, local float* tile) {
  share_samples(circle, samples);
  const uint3 own = own_tile(width, height);
  image.start = (global uchar*)row_of(image, own.z);
  codes.start = (global uchar*)row_of(codes, own.z);
  const Place corner = {image, width, height, own.x + circle->left, own.y + circle->top,
                        tiled, tile};
  if (tiled) fill_tile(corner, circle->spread_x, circle->spread_y);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint turn = 0; turn < BLOCKS / GROUP; ++turn) {
    const uint i = turn * GROUP + get_local_id(0);
    const Place block = moved(corner, i % BLOCKS_ACROSS * LANES - circle->left,
                              i / BLOCKS_ACROSS * BLOCK_ROWS - circle->top);
    if (block.x < width && block.y < height) {
      make_block(block, codes, code_bytes, mapping, circle, samples);
    }
  }
}

KERNEL(GROUP) lbp_circle(CIRCLE_ARGUMENTS) {
  local uint2 samples[MOST_POINTS];
  local float tile[(TILE_HEIGHT + MOST_SPREAD) * TILE_PITCH];
  make_tile(VIEW(image), VIEW(codes), width, height, code_bytes, mapping, &circle, samples, true,
            tile);
}

// For a circle that spreads too far for a tile: the same, straight from the picture.
KERNEL(GROUP) lbp_wide_circle(CIRCLE_ARGUMENTS) {
  local uint2 samples[MOST_POINTS];
  make_tile(VIEW(image), VIEW(codes), width, height, code_bytes, mapping, &circle, samples, false,
            (local float*)samples);
}
