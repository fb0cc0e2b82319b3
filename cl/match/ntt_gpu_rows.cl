// The middle pass: the transform along rows, the product of spectra and the way back, with one
// read and one write of memory.
//
// A group holds 8192 consecutive points, which are one row or several, 32 to a work-item. Three
// stages of 5, 5 and 3 levels run in registers; between them the points change hands through
// exactly 32 KiB of local memory. Spectra are stored as the last stage holds them.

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

INLINE void run_stage(uint* points, int stage, int log_width, global const Factor* twiddles,
                      Field field, bool inverse) {
  const uint id = get_local_id(0), last = (1 << log_width) - 1;
  if (stage == 0) run_levels(points, 5, 13 - log_width, twiddles, 0, REPEATED, field, inverse);
  if (stage == 1) run_levels(points, 5, 0, twiddles, id >> 3 & last >> 8, NESTED, field, inverse);
  if (stage == 2) run_levels(points, 5, 2, twiddles, id & last >> 5, TRANSPOSED, field, inverse);
}

// `from` and `to` may be one buffer. The second axis is the job, and all share `from`.
// `weights` holds a tile's spectrum for each, from `first_weights` on.
KERNEL(256)
ntt_middle(global const uint* from, global uint* to, global const uint4* weights, int first_weights,
           Tiles tiles, int steps, global const Factor* forward, global const Factor* backward,
           Field field) {
  local uint4 shared[GROUP_POINTS / 4];
  const uint id = get_local_id(0), start = get_group_id(0) * GROUP_POINTS;
  const int last_column = (1 << tiles.log_width) - 1;
  const uint job = get_group_id(1), log_points = tiles.log_width + tiles.log_height;
  to += job * tiles.count << log_points;
  global uint4* spectrum = (global uint4*)(to + start) + id;
  uint points[32];

  if (steps & STEP_FORWARD) {
    global const uint* in = from + start + id;
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      points[i] = (i * 256 & last_column) < tiles.live_in ? in[i * 256] : 0;
    }
    run_stage(points, 0, tiles.log_width, forward, field, false);
    hand_over(points, 0, 1, shared);
    run_stage(points, 1, tiles.log_width, forward, field, false);
    hand_over(points, 1, 2, shared);
    run_stage(points, 2, tiles.log_width, forward, field, false);
  } else {
    global const uint4* in = (global const uint4*)(from + start) + id;
#pragma unroll
    for (int i = 0; i < 8; ++i) unpack(in[i * 256], points + 4 * i);
  }

  if (steps & STEP_MULTIPLY) {
    weights += (((first_weights + job) << log_points) + (start & ((1 << log_points) - 1))) / 4 + id;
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
    run_stage(points, 2, tiles.log_width, backward, field, true);
    hand_over(points, 2, 1, shared);
    run_stage(points, 1, tiles.log_width, backward, field, true);
    hand_over(points, 1, 0, shared);
    run_stage(points, 0, tiles.log_width, backward, field, true);
    global uint* out = to + start + id;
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
