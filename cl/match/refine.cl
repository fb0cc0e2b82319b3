// Refines the position of a template on the pixels, with the solver's translation. A team takes
// one position.
//
// Under a translation all pixels share the sampler's weights. So a work-item walks down a cell, and
// interpolates each row once for all the pixels that need it. A pixel that does not count is read
// as NaN.

#define WARP WARP_TRANSLATION
#define GPU_TEAM 128  // A work-item for each column of each cell of a window of 32 by 32.

#include "match/terms.cl"
#include "shared/refine.h"
// These come last, because they let the compiler fuse floating-point operations.
#include "common/sampler.cl"
#include "common/solver.cl"

#define TAPS FIT_TAPS
#define BEFORE (TAPS / 2 - 1)  // The taps before the pixel that a place lies beyond.
#define FURTHEST 1.25f         // A position that ends beyond this is not believed.

// How one channel of both images is read as floats near 0 and of a size near 1.
typedef struct {
  int2 corner;  // Of the window.
  float scale;
  float2 levels;
} Pair;

// An integer's level is a whole number, and adding to a float's bits is quicker than converting.
INLINE floatv levelled(intv fetched, float scale, float level) {
  if (sizeof(sample) == sizeof(float))
    return mad(as_floatv(fetched), (floatv)scale, (floatv)-level);
  return as_floatv(fetched + 0x4b400000) - (0x1.8p23f + level);
}

// A CPU's compiler takes minutes over a copy of this for each use.
#if GPU_SHAPES
INLINE
#else
static __attribute__((noinline))
#endif
floatv sample_at(TermImage image, int x, int y, float scale, float level) {
  const floatv value = levelled(fetch(image, x, y), scale, level);
  return counts(image, x, y) != 0 ? value : (floatv)NAN;
}

INLINE floatv in_template(TermImage pattern, Pair pair, int x, int y) {
  IN_VECTOR_REGISTERS(x);
  IN_VECTOR_REGISTERS(y);
  return sample_at(pattern, x, y, pair.scale, pair.levels.x);
}

INLINE floatv in_window(TermImage image, Pair pair, int x, int y) {
  IN_VECTOR_REGISTERS(x);
  IN_VECTOR_REGISTERS(y);
  return sample_at(image, pair.corner.x + x, pair.corner.y + y, pair.scale, pair.levels.y);
}

INLINE floatv or_else(floatv value, floatv other) {
  return fabs(value) < INFINITY ? value : other;
}

// From as many of five pixels in a line as count.
INLINE floatv gradient(floatv a, floatv b, floatv c, floatv d, floatv e) {
  const floatv near = d - b;
  return or_else(near * (2 / 3.0f) - (e - a) * (1 / 12.0f),
                 or_else(near * 0.5f, or_else(d - c, or_else(c - b, 0))));
}

INLINE floatv along_row(TermImage image, Pair pair, int x, int y, const floatv* weights,
                        float offset) {
  const int2 at = pair.corner + (int2)(x - BEFORE, y);
  const bool is_plain = image.mask.pitch == 0 && !image.params.screens &&
                        (uint)at.y < (uint)image.params.height && at.x >= 0 &&
                        at.x + LANES + TAPS - 1 <= image.params.width;
  floatv sum = 0;
  if (is_plain && (GPU_SHAPES || image.params.channels == 1)) {
    global const raw* from =
        (global const raw*)row_of(image.pixels, at.y) + at.x * image.params.channels;
#pragma unroll
    for (int i = 0; i < TAPS; ++i) {
#if GPU_SHAPES
      const int fetched = from[i * image.params.channels];
#elif defined(SAMPLE_F32)
      const intv fetched = LOOSE(intv, from + i);
#else
      const intv fetched = to_intv(LOOSE(VECTOR(SAMPLE), from + i));
#endif
      sum = mad(levelled(fetched, pair.scale, pair.levels.y), weights[i], sum);
    }
    return sum;
  }
  // The rare way is a true loop, so the weights move along instead of being indexed.
  floatv left[TAPS];
#pragma unroll
  for (int i = 0; i < TAPS; ++i) left[i] = weights[i];
  floatv before = 0, after = 0;
#pragma unroll 1
  for (int tap = -BEFORE; tap < TAPS - BEFORE; ++tap) {
    const floatv value = in_window(image, pair, x + tap, y);
    sum = mad(value, left[0], sum);
#pragma unroll
    for (int i = 1; i < TAPS; ++i) left[i - 1] = left[i];
    if (tap > 1) continue;
    before = after;
    after = value;
  }
  return or_else(sum, between(before, after, offset));
}

// Walks down a cell, with the last few rows of both images in hand.
INLINE void add_cell(floatv* sums, TermImage pattern, TermImage image, Pair pair, int2 at,
                     const floatv* across, const floatv* down, float2 offset) {
  floatv rows[TAPS], column[5];
#pragma unroll
  for (int i = 0; i < TAPS; ++i) rows[i] = column[i % 5] = 0;
  const int end = min(at.y + REFINE_CELL_HEIGHT, pattern.params.height);
#pragma unroll 1
  for (int y = at.y - (TAPS - 1); y < end; ++y) {
    // This adds 0. If it knew, Intel's compiler would keep each tap's address, and spill.
    if (GPU_SHAPES && sizeof(sample) > 1) at.x += y == INT_MIN + pattern.params.channels;
#pragma unroll
    for (int i = 1; i < TAPS; ++i) rows[i - 1] = rows[i];
    rows[TAPS - 1] = along_row(image, pair, at.x, y + TAPS / 2, across, offset.x);
    if (y < at.y - 4) continue;
#pragma unroll
    for (int i = 1; i < 5; ++i) column[i - 1] = column[i];
    column[4] = in_template(pattern, pair, at.x, y + 2);
    if (y < at.y) continue;
    floatv g = 0;
#pragma unroll
    for (int i = 0; i < TAPS; ++i) g = mad(rows[i], down[i], g);
    g = or_else(g, between(rows[BEFORE], rows[BEFORE + 1], offset.y));
    const floatv along_x = gradient(
        in_template(pattern, pair, at.x - 2, y), in_template(pattern, pair, at.x - 1, y), column[2],
        in_template(pattern, pair, at.x + 1, y), in_template(pattern, pair, at.x + 2, y));
    const floatv along_y = gradient(column[0], column[1], column[2], column[3], column[4]);
    add_points(sums, column[2], -along_x, -along_y, g, 0, 0, 1);
  }
}

// A work-item's sums for one channel. With `levels_only`, only the means will be right, and nothing
// is interpolated.
INLINE void measure_channel(floatv* sums, TermImage pattern, TermImage image, Pair pair,
                            bool levels_only, float2 offset) {
  pair.corner += convert_int2(floor(offset));
  offset -= floor(offset);
  floatv across[TAPS], down[TAPS];
  interpolation_weights(TAPS, offset.x, across);
  interpolation_weights(TAPS, offset.y, down);
  const int2 cell = (int2)(REFINE_CELL_WIDTH, REFINE_CELL_HEIGHT);
  const int2 all = ((int2)(pattern.params.width, pattern.params.height) + cell - 1) / cell;
  int2 stride = 1, cells = all;
  while ((long)cells.x * cells.y > REFINE_CELLS) {
    stride += cells.x > cells.y ? (int2)(1 + stride.x / 4, 0) : (int2)(0, 1 + stride.y / 4);
    cells = (all + stride - 1) / stride;
  }
  const int per_cell = REFINE_CELL_WIDTH / LANES;
  for (int i = get_local_id(0); i < cells.x * cells.y * per_cell; i += TEAM) {
    const int2 at = (int2)(i / per_cell % cells.x, i / per_cell / cells.x) * stride * cell +
                    (int2)(i % per_cell, 0);
    if (!levels_only) {
      add_cell(sums, pattern, image, pair, at, across, down, offset);
      continue;
    }
#pragma unroll 1
    for (int y = at.y; y < at.y + cell.y; ++y) {
      add_points(sums, in_template(pattern, pair, at.x, y), 0, 0, in_window(image, pair, at.x, y),
                 0, 0, 1);
    }
  }
}

// The way from the window at `corner` to where the job's template fits best, or 0 if that diverges.
// Unless `wanted`, it does nothing.
INLINE float2 refined(TermImage templates, TermImage image, Job job, int2 corner, bool wanted,
                      local float* shared) {
  TermImage pattern = template_piece(templates, job, (int4)(0, 0, INT_MAX, INT_MAX));
  IN_VECTOR_REGISTERS(corner);
  IN_VECTOR_REGISTERS(image);
  const int exponent = clamp(254 - field_of(job.stats.max_abs_bits), 1, 254);
  const float scale = sizeof(sample) == sizeof(float) ? as_float(exponent << 23) : 1;
  const WarpLimits limits = {1, 0, 0, 1, 1};
  StepHistory history = no_steps();
  float8 levels = 0;
  Warp offset = 0;
  float to_go = INFINITY, least_pairs = 0;  // The first is squared, and below 0 after a failure.
  // The first round finds the levels, so that no sum of squares drowns in them.
  for (int round = 0; wanted && round <= REFINE_STEPS && to_go > 1e-6f; ++round) {
    float fit[PAIRS], pairs = 0;
    CLEAR_PAIRS(fit);
    // `levels` holds a pair of means for each channel. Rotating it puts the current pair first.
#pragma unroll 1
    for (int c = 0; c < 4; ++c, levels = levels.s23456701) {
      if (c >= templates.params.channels) continue;
      const Pair pair = {corner, scale, levels.s01};
      floatv sums[PAIRS];
      CLEAR_PAIRS(sums);
      measure_channel(sums, at_channel(pattern, c), at_channel(image, c), pair, round == 0, offset);
      const Means means = add_channel(fit, sums, shared);
      const float2 both = (float2)(means.t, means.g);
      if (round == 0) levels.s01 = sizeof(sample) == sizeof(float) ? both : rint(both);
      pairs = means.weight;
    }
    if (round == 0) {
      least_pairs = max(pairs / 8, 9.0f);  // A fit to fewer would be noise.
      continue;
    }
    const bool can_step = pairs >= least_pairs && correlation_of(fit) > 0;
    to_go = take_step(fit, limits, 1.5f, &history, &offset);
    const float reach = REFINE_REACH - BEFORE;
    if (!(can_step && fabs(offset.x) < reach && fabs(offset.y) < reach)) to_go = -1;
  }
  const bool has_settled = to_go >= 0 && to_go < 0.04f * 0.04f;
  return has_settled && max(fabs(offset.x), fabs(offset.y)) <= FURTHEST ? offset : 0;
}

#define SECOND_IMAGE IMAGE(second), IMAGE(second_mask), TermParams second_params

// Adds to the subpixel positions of those hits whose jobs lie from the batch's first up to `end`.
// The first image holds the templates, and the second starts at `origin`. The host defines the
// words of a DeviceMatch.
KERNEL(TEAM)
refine_hits(TERM_IMAGE, SECOND_IMAGE, BATCH_OF_JOBS, int end, global uint* hits, ulong first_word,
            int2 origin) {
  local float shared[TEAM_FLOATS(PAIRS)];
  global uint* words = hits + first_word + get_group_id(0) * HIT_WORDS;
  const int number = words[HIT_JOB];
  const bool is_ours = (int)words[HIT_TEMPLATE] >= 0 && number >= batch.start && number < end;
  const TermImage image = {VIEW(second), VIEW(second_mask), second_params};
  const float2 offset = refined(OPEN_TERM_IMAGE, image, JOB(is_ours ? number - batch.start : 0),
                                (int2)(words[HIT_X], words[HIT_Y]) - origin, is_ours, shared);
  if (get_local_id(0) != 0 || !is_ours) return;
  words[HIT_SUBPIXEL_X] = as_uint(as_float(words[HIT_SUBPIXEL_X]) + offset.x);
  words[HIT_SUBPIXEL_Y] = as_uint(as_float(words[HIT_SUBPIXEL_Y]) + offset.y);
}
