// The middle pass: the transform along rows, the product of spectra and the way back, with one
// read and one write of memory.
//
// A group holds 8192 consecutive points, which are one row or several, 32 to a work-item. Three
// stages of 5, 5 and 3 levels run in registers; between them the points change hands through
// exactly 32 KiB of local memory. Spectra are stored as the last stage holds them. Several rows
// leave the first stage levels to spare, in which it can finish the columns.

#include "match/ntt_gpu_levels.cl"

#if GPU_SHAPES

#define GROUP_POINTS 8192

INLINE void unpack(uint4 four, uint* points) {
  points[0] = four.x;
  points[1] = four.y;
  points[2] = four.z;
  points[3] = four.w;
}

// Moves points between banks so that none of the three stages has a conflict.
INLINE uint swizzle(uint i) {
  return i ^ (i >> 5 & 7) << 2 ^ (i >> 8 & 3) << 3;
}

// Where a work-item's point i lies in each stage. The swizzle is linear, and splitting it this way
// leaves a few base addresses and constant offsets.
INLINE uint place(int stage, int i) {
  const uint id = get_local_id(0);
  const uint mine = stage == 0 ? id : stage == 1 ? (id >> 3) << 8 | (id & 7) : id << 5;
  const uint offset = i << (stage == 0 ? 8 : stage == 1 ? 3 : 0);
  return (swizzle(mine) ^ (swizzle(offset) & 31)) + (offset & ~31);
}

INLINE void hand_over(uint* points, int from, int to, local uint4* quads) {
  local uint* words = (local uint*)quads;
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    if (from != 2) {
      words[place(from, i)] = points[i];
    } else if (i % 4 == 0) {
      quads[place(from, i) / 4] = (uint4)(points[i], points[i + 1], points[i + 2], points[i + 3]);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    if (to != 2) {
      points[i] = words[place(to, i)];
    } else if (i % 4 == 0) {
      unpack(quads[place(to, i) / 4], points + i);
    }
  }
}

// While the right half of each block is zero, a level only copies the left one. Returns the first
// level that does more.
INLINE int copy_levels(uint* points, Tiles tiles) {
  const int spare = 13 - tiles.log_width, end = max((int)clz(tiles.live_in - 1) - 19, spare);
#pragma unroll
  for (int level = 0; level < 5; ++level) {
    if (level < spare || level >= end) continue;
#pragma unroll
    for (int i = 0; i < 32; ++i) points[i] = points[i & ~(16 >> level)];
  }
  return end;
}

// `group` counts from the tile's first.
INLINE void run_stage(uint* points, int stage, Tiles tiles, uint group,
                      global const Factor* twiddles, Field field, bool inverse) {
  const uint id = get_local_id(0), last = (1 << tiles.log_width) - 1;
  const int spare = 13 - tiles.log_width;
  if (stage == 0) {
    // The two axes commute, so one order serves both ways.
    const int2 of_columns = (int2)(spare - tiles.middle_levels, spare);
#pragma unroll
    for (int i = 0; i < MOST_SPARE_LEVELS; ++i) {
      const int level = inverse ? MOST_SPARE_LEVELS - 1 - i : i;
      run_level(points, 5, of_columns, level, twiddles, group, NESTED, field, inverse);
    }
    const int first = inverse ? spare : copy_levels(points, tiles);
    run_levels(points, 5, (int2)(first, 5), twiddles, spare, REPEATED, field, inverse);
  } else if (stage == 1) {
    const int skipped = clamp(spare - 5, 0, (int)MOST_SKIPPED_LEVELS);
    if (skipped > 0) twiddles += NARROW_TWIDDLES + 32 * (skipped - 1);
    const uint block = skipped > 0 ? 1 : id >> 3 & last >> 8;
    run_levels(points, 5, (int2)(skipped, 5), twiddles, block, NESTED, field, inverse);
  } else {
    run_levels(points, 5, (int2)(2, 5), twiddles, id & last >> 5, TRANSPOSED, field, inverse);
  }
}

// `from` and `weights` are the factors. `from` and `to` may be one buffer. The jobs are the first
// axis, so that they find what they share in the cache.
KERNEL(256)
ntt_middle(global const uint* from, global uint* to, global const uint4* weights, Factors factors,
           Tiles tiles, int steps, global const Factor* forward, global const Factor* backward,
           Field field) {
  local uint4 shared[GROUP_POINTS / 4];
  const uint id = get_local_id(0), job = get_group_id(0);
  const uint log_points = tiles.log_width + tiles.log_height;
  // Backwards, because the cache holds what the pass before wrote last, and so for the next pass.
  const uint start = (tiles.count << log_points) - ((uint)get_group_id(1) + 1) * GROUP_POINTS;
  const uint in_tile = start & ((1 << log_points) - 1), group = in_tile / GROUP_POINTS;
  const int last_column = (1 << tiles.log_width) - 1;
  from += (job * factors.first_per_job << log_points) + start;
  to += (job * tiles.count << log_points) + start;
  global uint4* spectrum = (global uint4*)to + id;
  uint points[32];

  if (steps & STEP_FORWARD) {
    global const uint* in = from + id;
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      points[i] = (i * 256 & last_column) < tiles.live_in ? in[i * 256] : 0;
    }
    run_stage(points, 0, tiles, group, forward, field, false);
    hand_over(points, 0, 1, shared);
    run_stage(points, 1, tiles, group, forward, field, false);
    hand_over(points, 1, 2, shared);
    run_stage(points, 2, tiles, group, forward, field, false);
  } else {
    global const uint4* in = (global const uint4*)from + id;
#pragma unroll
    for (int i = 0; i < 8; ++i) unpack(in[i * 256], points + 4 * i);
  }

  if (steps & STEP_MULTIPLY) {
    weights +=
        ((factors.second_start + job * factors.second_per_job << log_points) + in_tile) / 4 + id;
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      uint four[4];
      unpack(weights[i / 4 * 256], four);
      points[i] = product(points[i], four[i % 4], field);
    }
  } else {
#pragma unroll
    for (int i = 0; i < 32; ++i) points[i] = below_p(below_twice(points[i], field), field);
  }

  if (steps & STEP_ACCUMULATE) {
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      uint four[4];
      unpack(spectrum[i / 4 * 256], four);
      points[i] = below_twice(points[i] + four[i % 4], field);
    }
  }

  if (steps & STEP_INVERSE) {
    run_stage(points, 2, tiles, group, backward, field, true);
    hand_over(points, 2, 1, shared);
    run_stage(points, 1, tiles, group, backward, field, true);
    hand_over(points, 1, 0, shared);
    run_stage(points, 0, tiles, group, backward, field, true);
    global uint* out = to + id;
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      if ((i * 256 & last_column) < tiles.live_out) out[i * 256] = points[i];
    }
  } else {
#pragma unroll
    for (int i = 0; i < 32; i += 4) {
      spectrum[i * 64] = (uint4)(points[i], points[i + 1], points[i + 2], points[i + 3]);
    }
  }
}

#endif
