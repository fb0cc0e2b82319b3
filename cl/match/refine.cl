// Refines the position of a template on the pixels: inverse-compositional Gauss-Newton on the
// zero-mean normalised difference. A group takes one position.
//
// The image is interpolated by a windowed sinc over nine pixels on each axis. Unlike a spline it
// needs no pass over the image, and its pixels do not change while the position moves. A pixel that
// does not count is read as NaN. Near one, the parabola through three pixels stands in. All sums
// are made in a fixed order.

#include "match/terms.cl"
#include "shared/refine.h"

#define TAPS (2 * REFINE_REACH + 1)
#define REFINERS (GPU_SHAPES ? 128 : 1)
#define SHARED_FLOATS (GPU_SHAPES ? 17 * REFINERS + 16 : 1)
#define FURTHEST 1.25f  // Beyond this it has diverged.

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

INLINE intv is_number(floatv value) {
  return (as_intv(value) & INT_MAX) < INFINITY_BITS ? (intv)-1 : (intv)0;
}

INLINE floatv or_else(floatv value, floatv other) {
  return is_number(value) != 0 ? value : other;
}

// From as many of five pixels in a line as count.
INLINE floatv slope(floatv a, floatv b, floatv c, floatv d, floatv e) {
  const floatv near = d - b;
  return or_else(near * (2 / 3.0f) - (e - a) * (1 / 12.0f),
                 or_else(near * 0.5f, or_else(d - c, or_else(c - b, 0))));
}

// A sinc under a window of five lobes. The sine is the same at every tap but for its sign, so it
// drops out when the weights are made to add up to 1. A slight tilt then makes them exact on a
// ramp, or smooth pictures would be off by up to 0.015 pixel.
INLINE void interpolation_weights(float offset, float* weights) {
  float total = 0, moment = 0;
#pragma unroll
  for (int i = 0; i < TAPS; ++i) {
    const float distance = offset - (i - REFINE_REACH), u = distance * distance * 0.04f;
    const float window = (1 - u) * (1 - u);
    weights[i] =
        (i % 2 == 0 ? window : -window) * native_recip(fabs(distance) < 1e-7f ? 1e-7f : distance);
    total += weights[i];
    moment += weights[i] * (i - REFINE_REACH);
  }
  total = 1 / total;
  const float tilt =
      (offset - moment * total) * (3.0f / (REFINE_REACH * (REFINE_REACH + 1) * TAPS));
#pragma unroll
  for (int i = 0; i < TAPS; ++i) weights[i] = weights[i] * total + tilt * (i - REFINE_REACH);
}

INLINE floatv parabola(floatv before, floatv middle, floatv after, float offset) {
  return middle + offset / 2 * (after - before + offset * (after + before - 2 * middle));
}

// Sums over the pairs that count: f is the template, x and y its slopes, and g the image.
enum { N, F, G, X, Y, FF, GG, XX, XY, YY, FX, FY, GX, GY, MOMENTS };

INLINE void add_pair(floatv* sums, floatv f, floatv g, floatv x, floatv y) {
  const intv counted = is_number(f) & is_number(g);
  f = counted != 0 ? f : (floatv)0;
  g = counted != 0 ? g : (floatv)0;
  x = counted != 0 ? x : (floatv)0;
  y = counted != 0 ? y : (floatv)0;
  sums[N] += counted != 0 ? (floatv)1 : (floatv)0;
  sums[F] += f;
  sums[G] += g;
  sums[X] += x;
  sums[Y] += y;
  sums[FF] = mad(f, f, sums[FF]);
  sums[GG] = mad(g, g, sums[GG]);
  sums[XX] = mad(x, x, sums[XX]);
  sums[XY] = mad(x, y, sums[XY]);
  sums[YY] = mad(y, y, sums[YY]);
  sums[FX] = mad(f, x, sums[FX]);
  sums[FY] = mad(f, y, sums[FY]);
  sums[GX] = mad(g, x, sums[GX]);
  sums[GY] = mad(g, y, sums[GY]);
}

INLINE floatv along_row(TermImage image, Pair pair, int x, int y, const float* weights,
                        float offset) {
  const int2 at = pair.corner + (int2)(x - REFINE_REACH, y);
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
      sum = mad(levelled(fetched, pair.scale, pair.levels.y), (floatv)weights[i], sum);
    }
    return sum;
  }
  // The rare way is a true loop, so the weights move along instead of being indexed.
  float left[TAPS];
#pragma unroll
  for (int i = 0; i < TAPS; ++i) left[i] = weights[i];
  floatv before = 0, middle = 0, after = 0;
#pragma unroll 1
  for (int tap = -REFINE_REACH; tap <= REFINE_REACH; ++tap) {
    const floatv value = in_window(image, pair, x + tap, y);
    sum = mad(value, (floatv)left[0], sum);
#pragma unroll
    for (int i = 1; i < TAPS; ++i) left[i - 1] = left[i];
    if (tap > 1) continue;
    before = middle;
    middle = after;
    after = value;
  }
  return or_else(sum, parabola(before, middle, after, offset));
}

// Walks down a cell, with the last few rows of both images in hand.
INLINE void add_cell(floatv* sums, TermImage pattern, TermImage image, Pair pair, int2 at,
                     const float* across, const float* down, float2 offset) {
  floatv rows[TAPS], column[5];
#pragma unroll
  for (int i = 0; i < TAPS; ++i) rows[i] = column[i % 5] = 0;
  const int end = min(at.y + REFINE_CELL_HEIGHT, pattern.params.height);
#pragma unroll 1
  for (int y = at.y - 2 * REFINE_REACH; y < end; ++y) {
    // This adds 0. If it knew, Intel's compiler would keep each tap's address, and spill.
    if (GPU_SHAPES && sizeof(sample) > 1) at.x += y == INT_MIN + pattern.params.channels;
#pragma unroll
    for (int i = 1; i < TAPS; ++i) rows[i - 1] = rows[i];
    rows[TAPS - 1] = along_row(image, pair, at.x, y + REFINE_REACH, across, offset.x);
    if (y < at.y - 4) continue;
#pragma unroll
    for (int i = 1; i < 5; ++i) column[i - 1] = column[i];
    column[4] = in_template(pattern, pair, at.x, y + 2);
    if (y < at.y) continue;
    floatv g = 0;
#pragma unroll
    for (int i = 0; i < TAPS; ++i) g = mad(rows[i], (floatv)down[i], g);
    g = or_else(
        g, parabola(rows[REFINE_REACH - 1], rows[REFINE_REACH], rows[REFINE_REACH + 1], offset.y));
    add_pair(sums, column[2], g,
             slope(in_template(pattern, pair, at.x - 2, y), in_template(pattern, pair, at.x - 1, y),
                   column[2], in_template(pattern, pair, at.x + 1, y),
                   in_template(pattern, pair, at.x + 2, y)),
             slope(column[0], column[1], column[2], column[3], column[4]));
  }
}

// Every work-item gets the group's sums.
INLINE void add_across_group(const floatv* mine, float* totals, local float* shared) {
#if GPU_SHAPES
  const uint id = get_local_id(0);
  local float* results = shared + 17 * REFINERS;
#pragma unroll
  for (int i = 0; i < MOMENTS; ++i) shared[17 * id + i] = mine[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  local float* part = shared + id / 16 * 16 * 17 + id % 16;
  if (id % 16 < MOMENTS) {
    float sum = 0;
    for (int i = 0; i < 16; ++i) sum += part[17 * i];
    *part = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < MOMENTS) {
    float sum = 0;
    for (int i = 0; i < REFINERS / 16; ++i) sum += part[16 * 17 * i];
    results[id] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int i = 0; i < MOMENTS; ++i) totals[i] = results[i];
#else
#pragma unroll
  for (int i = 0; i < MOMENTS; ++i) {
    const float4 four = (mine[i].lo + mine[i].hi).lo + (mine[i].lo + mine[i].hi).hi;
    totals[i] = (four.x + four.y) + (four.z + four.w);
  }
#endif
}

// With `levels_only`, only the count and the plain sums are right, and nothing is interpolated.
INLINE void measure(TermImage pattern, TermImage image, Pair pair, bool levels_only, float2 offset,
                    float* totals, local float* shared) {
  float across[TAPS], down[TAPS];
  interpolation_weights(offset.x, across);
  interpolation_weights(offset.y, down);
  const int2 cell = (int2)(REFINE_CELL_WIDTH, REFINE_CELL_HEIGHT);
  const int2 all = ((int2)(pattern.params.width, pattern.params.height) + cell - 1) / cell;
  int2 stride = 1, cells = all;
  while ((long)cells.x * cells.y > REFINE_CELLS) {
    stride += cells.x > cells.y ? (int2)(1 + stride.x / 4, 0) : (int2)(0, 1 + stride.y / 4);
    cells = (all + stride - 1) / stride;
  }
  floatv sums[MOMENTS];
#pragma unroll
  for (int i = 0; i < MOMENTS; ++i) sums[i] = 0;
  const int per_cell = REFINE_CELL_WIDTH / LANES;
  for (int i = get_local_id(0); i < cells.x * cells.y * per_cell; i += REFINERS) {
    const int2 at = (int2)(i / per_cell % cells.x, i / per_cell / cells.x) * stride * cell +
                    (int2)(i % per_cell, 0);
    if (!levels_only) {
      add_cell(sums, pattern, image, pair, at, across, down, offset);
      continue;
    }
#pragma unroll 1
    for (int y = at.y; y < at.y + cell.y; ++y) {
      add_pair(sums, in_template(pattern, pair, at.x, y), in_window(image, pair, at.x, y), 0, 0);
    }
  }
  add_across_group(sums, totals, shared);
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
  float8 levels = 0;
  float2 offset = 0;
  float last = INFINITY, least_pairs = 0;
  // The first round finds the levels, so that no sum of squares drowns in them.
  for (int round = 0; wanted && round <= REFINE_STEPS && last > 1e-3f; ++round) {
    float2 energies = 0, with_template = 0, with_image = 0;
    float pairs = 0, xx = 0, xy = 0, yy = 0;
    // The levels turn with the channel, which brings its own to the front.
#pragma unroll 1
    for (int c = 0; c < 4; ++c, levels = levels.s23456701) {
      if (c >= templates.params.channels) continue;
      const Pair pair = {corner, scale, levels.s01};
      float s[MOMENTS];
      measure(at_channel(pattern, c), at_channel(image, c), pair, round == 0, offset, s, shared);
      const float4 mean = (float4)(s[F], s[G], s[X], s[Y]) / max(s[N], 1.0f);
      if (round == 0) levels.s01 = sizeof(sample) == sizeof(float) ? mean.xy : rint(mean.xy);
      pairs = s[N];
      energies += (float2)(s[FF], s[GG]) - (float2)(s[F], s[G]) * mean.xy;
      with_template += (float2)(s[FX], s[FY]) - s[F] * mean.zw;
      with_image += (float2)(s[GX], s[GY]) - s[G] * mean.zw;
      xx += s[XX] - s[X] * mean.z;
      xy += s[XY] - s[X] * mean.w;
      yy += s[YY] - s[Y] * mean.w;
    }
    if (round == 0) {
      least_pairs = max(pairs / 8, 9.0f);  // A fit to fewer would be noise.
      continue;
    }
    // A little damping leaves the position alone along stripes, where nothing fixes it.
    const float trace = xx + yy;
    const float a = xx / trace + 1e-4f, b = xy / trace, d = yy / trace + 1e-4f;
    const float2 pull = (with_template - with_image * sqrt(energies.x / energies.y)) / trace;
    const float2 step =
        (float2)(d * pull.x - b * pull.y, a * pull.y - b * pull.x) / (a * d - b * b);
    offset += step;
    const bool is_near = fabs(offset.x) <= 2 * FURTHEST && fabs(offset.y) <= 2 * FURTHEST;
    last = is_near && pairs >= least_pairs ? max(fabs(step.x), fabs(step.y)) : -1;
  }
  return last >= 0 && last < 0.05f && max(fabs(offset.x), fabs(offset.y)) <= FURTHEST ? offset : 0;
}

#define SECOND_IMAGE IMAGE(second), IMAGE(second_mask), TermParams second_params

// The first image holds the templates. The host defines the words of a Shift and of a DeviceMatch.
KERNEL(REFINERS)
refine_shifts(TERM_IMAGE, SECOND_IMAGE, BATCH_OF_JOBS, global uint* results, ulong first_word) {
  local float shared[SHARED_FLOATS];
  const Job job = JOB(get_group_id(0));
  global uint* words = results + first_word + (ulong)job.index * SHIFT_WORDS;
  const bool has_shift = words[SHIFT_STATUS] == STATUS_OK || words[SHIFT_STATUS] == STATUS_EDGE;
  const float2 whole = has_shift ? as_float2((uint2)(words[SHIFT_DX], words[SHIFT_DY])) : 0;
  const TermImage image = {VIEW(second), VIEW(second_mask), second_params};
  const float2 offset = refined(OPEN_TERM_IMAGE, image, job,
                                (int2)(job.x, job.y) + convert_int2(whole), has_shift, shared);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) != 0 || !has_shift) return;
  words[SHIFT_DX] = as_uint(whole.x + offset.x);
  words[SHIFT_DY] = as_uint(whole.y + offset.y);
}

// Adds to the subpixel positions of those hits whose jobs lie from the batch's first up to `end`.
KERNEL(REFINERS)
refine_hits(TERM_IMAGE, SECOND_IMAGE, BATCH_OF_JOBS, int end, global uint* hits, ulong first_word) {
  local float shared[SHARED_FLOATS];
  global uint* words = hits + first_word + get_group_id(0) * HIT_WORDS;
  const int number = words[HIT_JOB];
  const bool is_ours = (int)words[HIT_TEMPLATE] >= 0 && number >= batch.start && number < end;
  const TermImage image = {VIEW(second), VIEW(second_mask), second_params};
  const float2 offset = refined(OPEN_TERM_IMAGE, image, JOB(is_ours ? number - batch.start : 0),
                                (int2)(words[HIT_X], words[HIT_Y]), is_ours, shared);
  if (get_local_id(0) != 0 || !is_ours) return;
  words[HIT_SUBPIXEL_X] = as_uint(as_float(words[HIT_SUBPIXEL_X]) + offset.x);
  words[HIT_SUBPIXEL_Y] = as_uint(as_float(words[HIT_SUBPIXEL_Y]) + offset.y);
}
