// Fits a warp to each window of a field, and measures how well the pixels bear it out. A team takes
// one window. Both images are planes of floats, in which NaN marks the pixels that do not count.

#define GPU_TEAM 128
#define FIT_SPACE local

#include "common/solver.cl"
#include "locate/level.cl"
#include "shared/fit.h"

INLINE Warp warp_of(Motion motion) {
  Warp warp = 0;
#if WARP >= WARP_AFFINE
  const float2 rotation = (float2)(2 + motion.dudx + motion.dvdy, motion.dudy - motion.dvdx) / 2;
  const float2 rest = (float2)(motion.dudx - motion.dvdy, motion.dudy + motion.dvdx) / 2;
  warp.z = atan2(rotation.y, rotation.x);
  warp.w = length(rotation);
  warp.s45 = (rotation.x * rest + rotation.y * (float2)(-rest.y, rest.x)) / (warp.w * warp.w);
#endif
  warp.xy = (float2)(motion.dx - floor(motion.dx), motion.dy - floor(motion.dy));
  return warp;
}

INLINE Motion motion_of(Warp warp, float2 whole) {
  Motion motion = {whole.x + warp.x, whole.y + warp.y, 0, 0, 0, 0};
#if WARP >= WARP_AFFINE
  const float2 rotation = rotation_of(warp);
  const float2 rest = rotation.x * warp.s45 + rotation.y * (float2)(warp.s5, -warp.s4);
  motion.dudx = rotation.x - 1 + rest.x;
  motion.dvdy = rotation.x - 1 - rest.x;
  motion.dudy = rest.y + rotation.y;
  motion.dvdx = rest.y - rotation.y;
#endif
  return motion;
}

// One channel of a window in both images. Values are read as value * scale - level, which brings
// them near 0 and to a size near 1. Each float2 is for the first image, then the second.
typedef struct {
  global const float *first, *second;  // The first starts at the window's corner.
  int first_pitch;
  LevelShape second_shape;
  int2 origin;  // The window's corner in the second plane, moved by the whole pixels of its shift.
  int2 size;
  int stride;
  float2 side;
  float2 scale, level;
} Pair;

INLINE float2 centre_of(Pair pair) {
  return convert_float2(pair.size - 1) / 2;
}

// At least 0 for the pixels of the half that is fitted, or for all if the whole window is.
INLINE floatv depth_in_half(Pair pair, floatv u, floatv v) {
  return u * pair.side.x + v * pair.side.y;
}

INLINE Place warped_place(Pair pair, Warp warp, float2 rotation, intv x, intv y) {
  const float2 centre = centre_of(pair);
  const Vector at = warped(warp, rotation, to_floatv(x) - centre.x, to_floatv(y) - centre.y);
  return place_at(pair.second_shape, pair.origin, at.x + centre.x, at.y + centre.y);
}

INLINE floatv in_second(Pair pair, Place at) {
  return interpolate_unbiased(FIT_TAPS, pair.second, pair.second_shape.pitch, at) * pair.scale.y -
         pair.level.y;
}

// Work-items take vectors of pixels in turn. A window that is sampled whole needs no runs.
INLINE int vectors_in_run(Pair pair) {
  return pair.stride == 1 ? 1 : FIT_RUN / LANES;
}

INLINE int runs_across(Pair pair) {
  const int run = vectors_in_run(pair) * LANES;
  return (pair.size.x + run - 1) / run;
}

INLINE int vector_count(Pair pair) {
  return (runs_across(pair) * pair.size.y + pair.stride - 1) / pair.stride * vectors_in_run(pair);
}

INLINE int2 vector_at(Pair pair, uint index) {
  const uint each = vectors_in_run(pair), across = runs_across(pair);
  const uint run = index / each * pair.stride;
  return (int2)((run % across * each + index % each) * LANES, run / across);
}

INLINE floatv or_else(floatv value, floatv other) {
  return fabs(value) < INFINITY ? value : other;
}

// Of the pixels at `at`, from as many of five in a line as count.
INLINE floatv gradient(global const float* at, int step, float scale) {
  const floatv before = FLOATS_AT(at - step) * scale, after = FLOATS_AT(at + step) * scale;
  const floatv far = FLOATS_AT(at + 2 * step) * scale - FLOATS_AT(at - 2 * step) * scale;
  const floatv whole = (after - before) * (2 / 3.0f) - far * (1 / 12.0f);
  if (!ANY(whole != whole)) return whole;
  const floatv own = FLOATS_AT(at) * scale;
  return or_else(
      whole, or_else((after - before) / 2, or_else(after - own, or_else(own - before, (floatv)0))));
}

enum { LEVEL_COUNT, FIRST_SUM, SECOND_SUM, FIRST_SIZE, SECOND_SIZE, LEVEL_SUMS };

// The means of both images, and then those of their magnitudes. Nothing is interpolated.
INLINE float4 measure_levels(Pair pair, Warp warp, local float* shared) {
  const float2 rotation = rotation_of(warp);
  const int count = vector_count(pair);
  const float share = 1.0f / (count * LANES);  // So that no sum overflows.
  floatv mine[LEVEL_SUMS];
#pragma unroll
  for (int i = 0; i < LEVEL_SUMS; ++i) mine[i] = 0;
  for (int i = get_local_id(0); i < count; i += TEAM) {
    const int2 at = vector_at(pair, i);
    const intv x = at.x + LANE_INDEX;
    const floatv t = FLOATS_AT(pair.first + at.y * pair.first_pitch + at.x) * share;
    const floatv g =
        gathered(pair.second, warped_place(pair, warp, rotation, x, (intv)at.y).index) * share;
    const floatv both = x < pair.size.x ? t + g : (floatv)NAN;
    mine[LEVEL_COUNT] += both == both ? (floatv)share : (floatv)0;
    mine[FIRST_SUM] += both == both ? t : (floatv)0;
    mine[SECOND_SUM] += both == both ? g : (floatv)0;
    mine[FIRST_SIZE] += both == both ? fabs(t) : (floatv)0;
    mine[SECOND_SIZE] += both == both ? fabs(g) : (floatv)0;
  }
  float sums[LEVEL_SUMS];
  ADD_ACROSS_TEAM(mine, sums, LEVEL_SUMS, shared);
  return (float4)(sums[FIRST_SUM], sums[SECOND_SUM], sums[FIRST_SIZE], sums[SECOND_SIZE]) /
         max(sums[LEVEL_COUNT], share);
}

INLINE void terms_at(floatv* terms, Pair pair, Warp warp, float2 rotation, float per_radius,
                     int index) {
  const float2 centre = centre_of(pair);
  const int2 at = vector_at(pair, index);
  const intv x = at.x + LANE_INDEX;
  const floatv g = in_second(pair, warped_place(pair, warp, rotation, x, (intv)at.y));
  global const float* pixel = pair.first + at.y * pair.first_pitch + at.x;
  const floatv t = FLOATS_AT(pixel) * pair.scale.x - pair.level.x;
  const floatv u = (to_floatv(x) - centre.x) * per_radius, v = (at.y - centre.y) * per_radius;
  const floatv inside = x < pair.size.x ? t : (floatv)NAN;
  list_terms(terms, depth_in_half(pair, u, v) >= 0 ? inside : (floatv)NAN,
             gradient(pixel, 1, -pair.scale.x), gradient(pixel, pair.first_pitch, -pair.scale.x), g,
             u, v);
}

// The terms i and j of PAIR(i, j).
INLINE int2 terms_of_pair(int pair) {
  const int j = (int)((sqrt(8.0f * pair + 2) - 1) / 2);
  return (int2)(pair - PAIR(0, j), j);
}

// A GPU's registers cannot hold all the solver's sums. So the team shares the terms of its pixels,
// and each work-item keeps a block of 3 by 3 sums, over its share of those pixels.
enum {
  TRIPLES = (TERMS + 2) / 3,
  BLOCKS = PAIR(0, TRIPLES),
  SHARES = GPU_TEAM / BLOCKS,
  TERM_PITCH = GPU_TEAM + 7,
};

// The solver's sums over the window, for work-item 0.
INLINE void sum_window(local float* totals, Pair pair, Warp warp, float radius,
                       local float* shared) {
  const float2 rotation = rotation_of(warp);
  const int id = get_local_id(0), count = vector_count(pair);
  floatv terms[TERMS];
#if GPU_SHAPES
  const int2 block = terms_of_pair(min(id / SHARES, BLOCKS - 1)) * 3 * TERM_PITCH;
  float3 top = 0, middle = 0, bottom = 0;
#pragma unroll 1
  for (int first = 0; first < count; first += TEAM) {
    terms_at(terms, pair, warp, rotation, 1 / radius, min(first + id, count - 1));
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < 3 * TRIPLES; ++i)
      shared[i * TERM_PITCH + id] = i < TERMS && first + id < count ? terms[i % TERMS] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_FIT
    for (int i = 0; i < TEAM; i += SHARES) {
      if (i + id % SHARES >= TEAM) continue;
      local const float *a = shared + block.x + i + id % SHARES,
                        *b = shared + block.y + i + id % SHARES;
      const float3 others = (float3)(b[0], b[TERM_PITCH], b[2 * TERM_PITCH]);
      top += a[0] * others;
      middle += a[TERM_PITCH] * others;
      bottom += a[2 * TERM_PITCH] * others;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  vstore3(top, 3 * id, shared);
  vstore3(middle, 3 * id + 1, shared);
  vstore3(bottom, 3 * id + 2, shared);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < PAIRS) {
    const int2 own = terms_of_pair(id);
    local const float* part =
        shared + PAIR(own.x / 3, own.y / 3) * SHARES * 9 + own.x % 3 * 3 + own.y % 3;
    float sum = 0;
    for (int i = 0; i < SHARES; ++i) sum += part[9 * i];
    totals[id] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#else
  floatv mine[PAIRS];
  CLEAR_PAIRS(mine);
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    terms_at(terms, pair, warp, rotation, 1 / radius, i);
    add_terms(mine, terms, 1);
  }
  ADD_ACROSS_TEAM(mine, totals, PAIRS, shared);
#endif
}

// The variance of the noise, in the first image's units, times the pixels that share it.
INLINE float noise_of(local const float* fit, float samples) {
  const float correlation = min(correlation_of(fit), 1.0f);
  const float shared_by = 2 * M_PI_F * fit[PAIR(T, T)] / (fit[PAIR(X, X)] + fit[PAIR(Y, Y)]);
  return fit[PAIR(T, T)] * (1 / (correlation * correlation) - 1) / samples *
         clamp(shared_by, 1.0f, 12.0f);
}

// The variances of dx and dy together, for a noise of 1, from the factors that a step leaves in
// `fit`. They are large if the window's detail lies in lines, or far from its centre.
INLINE float shift_variance(local float* fit) {
  if (LAST_FREE + 1 < G) eliminate(fit, LAST_FREE + 1);
  // The sums with T and with G have served, and make room for the solutions for dx and dy.
  float variance = 0;
  UNROLL_FIT
  for (int k = X; k < G + UNKNOWN_ZERO; ++k) {
    float2 rest = (float2)(k == X, k == Y);
    UNROLL_FIT
    for (int j = X; j < G; ++j) {
      if (j < k) rest -= fit[PAIR(j, k)] * (float2)(fit[PAIR(T, j)], fit[PAIR(j, G)]);
    }
    const float2 solved = rest / fit[PAIR(k, k)];
    fit[PAIR(T, k)] = solved.x;
    fit[PAIR(k, G)] = solved.y;
    variance += dot(rest, solved);
  }
  return variance;
}

// The change of the warp that moves the centre furthest for the least misfit: along an edge, round
// an arc, or into a corner. It is found from what shift_variance() left, and replaces that.
#define LOOSEST(k) fit[PAIR(k, G)]
INLINE void find_loosest_change(local float* fit) {
  float2 spread = 0;
  UNROLL_FIT
  for (int k = X; k < G + UNKNOWN_ZERO; ++k) {
    const float x = fit[PAIR(T, k)], y = fit[PAIR(k, G)];
    spread += (float2)(x * x - y * y, 2 * x * y) * fit[PAIR(k, k)];
  }
  const float angle = atan2(spread.y, spread.x) / 2;
  const float2 way = (float2)(cos(angle), sin(angle)) * (fit[PAIR(X, X)] + fit[PAIR(Y, Y)]);
  UNROLL_FIT
  for (int k = G - 1; k >= X + UNKNOWN_ZERO; --k) {
    float rest = 0;
    UNROLL_FIT
    for (int j = X; j < G; ++j) {
      if (j > k) rest += fit[PAIR(k, j)] * LOOSEST(j);
    }
    LOOSEST(k) = way.x * fit[PAIR(T, k)] + way.y * fit[PAIR(k, G)] - rest / fit[PAIR(k, k)];
  }
}

// How fast a pixel with this gradient changes along the loosest change.
INLINE floatv along_loosest(local const float* fit, floatv across, floatv down, floatv u,
                            floatv v) {
  floatv terms[TERMS], sum = 0;
  list_terms(terms, 0, across, down, 0, u, v);
#pragma unroll
  for (int k = X; k < G; ++k) sum += terms[k] * LOOSEST(k);
  return sum;
}

// Pulls the window's shape towards the one that it started with.
INLINE void add_prior(local float* fit, Warp change, float weight, float radius) {
  const float pull = weight * fit[PAIR(T, G)] / fit[PAIR(T, T)];
  FOR_EACH_PARAMETER(i) {
    if (i <= WARP_DY) continue;
    fit[PAIR(TERM_OF(i), TERM_OF(i))] += weight;
    fit[PAIR(TERM_OF(i), G)] -= pull * PARAMETER(change, i) * leverage(i, radius);
  }
}

// Where the steps stand. Work-item 0 writes it.
typedef struct {
  Warp warp;
  StepHistory history;
  float2 means;
  float pixels;
  float to_go;  // Squared, as the error is. It is below 0 after a failure.
  float correlation, error, gain, variance, looseness;
} Progress;

INLINE void advance(local Progress* progress, local float* fit, Warp initial, float radius,
                    float stiffness, float samples, bool has_cover) {
  const float correlation = correlation_of(fit), noise = noise_of(fit, samples);
  progress->correlation = correlation;
  progress->gain = sqrt(fit[PAIR(T, T)] / fit[PAIR(G, G)]);
  progress->variance = fit[PAIR(T, T)] / samples;
  const float detail = (fit[PAIR(X, X)] + fit[PAIR(Y, Y)]) / 4;
  Warp warp = progress->warp;
  StepHistory history;
  history.last_step = progress->history.last_step;
  history.step_scale = progress->history.step_scale;
  add_prior(fit, warp - initial, noise * stiffness, radius);
  const WarpLimits limits = {radius, -INFINITY, INFINITY, 0.25f, 4};
  const float to_go = take_step(fit, limits, 1.5f, &history, &warp);
  const bool is_near = distance_between(warp, initial, radius) < fit_reach(radius);
  progress->to_go = has_cover && correlation > 0 && is_near ? to_go : -1;
  progress->warp = warp;
  progress->history.last_step = history.last_step;
  progress->history.step_scale = history.step_scale;
  const float spread = shift_variance(fit);
  progress->error = max(noise * spread, 1e-12f);
  progress->looseness = detail * spread;
}

// Evidence comes from quads: four pixels, two apart. Their differences along x and y are blind to
// shading, which unrelated windows often share. T stands for the first image and G for the second.
enum {
  TT_XX,
  TT_XY,
  TT_YY,
  GG_XX,
  GG_XY,
  GG_YY,
  TG_XX,
  TG_XY,
  TG_YY,
  LOOSE_TT,  // These three are along the loosest change.
  LOOSE_GG,
  LOOSE_TG,
  TWISTS,    // The squared differences along both axes at once.
  ENERGIES,  // The squares of the squared gradients.
  QUADS,
  EVIDENCE_SUMS
};

// Quads start at 0, 1, 4, 5 and so on along each axis, and so take each pixel once.
INLINE intv quad_start(intv number, int stride) {
  return (number >> 1) * 4 * stride + (number & 1);
}

INLINE void add_quads(floatv* sums, Pair pair, Warp warp, float gain, local const float* fit,
                      float per_radius) {
  const float2 rotation = rotation_of(warp), centre = centre_of(pair);
  const int stride = (int)sqrt((float)pair.stride);
  const int2 quads = (pair.size + 4 * stride - 1) / (4 * stride) * 2;
#pragma unroll 1
  for (int i = get_local_id(0); i * LANES < quads.x * quads.y; i += TEAM) {
    const intv number = i * LANES + LANE_INDEX;
    const intv row = to_intv((to_floatv(number) + 0.5f) / quads.x);
    const intv left = quad_start(number - row * quads.x, stride), top = quad_start(row, stride);
    floatv tx = 0, ty = 0, twist = 0, gx = 0, gy = 0;
#pragma unroll 1
    for (int corner = 0; corner < 4; ++corner) {
      const intv x = left + (corner & 1) * 2, y = top + (corner & 2);
      const intv index =
          min(y, (intv)(pair.size.y - 1)) * pair.first_pitch + min(x, (intv)(pair.size.x - 1));
      const floatv own = gathered(pair.first, index) * pair.scale.x - pair.level.x;
      const floatv t = max(x - pair.size.x, y - pair.size.y) < 0 ? own : (floatv)NAN;
      const floatv g = in_second(pair, warped_place(pair, warp, rotation, x, y)) * gain;
      const float across = corner & 1 ? 0.25f : -0.25f, down = corner & 2 ? 0.25f : -0.25f;
      tx += across * t;
      ty += down * t;
      twist += 4 * across * down * t;
      gx += across * g;
      gy += down * g;
    }
    const floatv u = (to_floatv(left + 1) - centre.x) * per_radius;
    const floatv v = (to_floatv(top + 1) - centre.y) * per_radius;
    const floatv size = depth_in_half(pair, u, v) >= 0 ? fabs(tx + gx) : (floatv)NAN;
    const floatv one = size < INFINITY ? (floatv)1 : (floatv)0;
    tx = one != 0 ? tx : one;
    ty = one != 0 ? ty : one;
    gx = one != 0 ? gx : one;
    gy = one != 0 ? gy : one;
    const floatv energy = tx * tx + ty * ty;
    sums[TT_XX] += tx * tx;
    sums[TT_XY] += tx * ty;
    sums[TT_YY] += ty * ty;
    sums[GG_XX] += gx * gx;
    sums[GG_XY] += gx * gy;
    sums[GG_YY] += gy * gy;
    sums[TG_XX] += tx * gx;
    sums[TG_XY] += (tx * gy + ty * gx) / 2;
    sums[TG_YY] += ty * gy;
    sums[TWISTS] += one != 0 ? twist * twist : one;
    sums[ENERGIES] += energy * energy;
    sums[QUADS] += one;
    const floatv lt = along_loosest(fit, tx, ty, u, v), lg = along_loosest(fit, gx, gy, u, v);
    sums[LOOSE_TT] += lt * lt;
    sums[LOOSE_GG] += lg * lg;
    sums[LOOSE_TG] += lt * lg;
  }
}

// The root of twice the log of the likelihood ratio, for this many independent samples.
INLINE float significance(float correlation, float samples) {
  const float unexplained = 1 - min(correlation * correlation, 0.9999f);
  return correlation > 0 && samples > 0 ? sqrt(-samples * log(unexplained)) : 0;
}

INLINE void weigh_evidence(const float* sums, Fit* result) {
  const float3 tt = (float3)(sums[TT_XX], sums[TT_XY], sums[TT_YY]);
  const float3 gg = (float3)(sums[GG_XX], sums[GG_XY], sums[GG_YY]);
  const float3 tg = (float3)(sums[TG_XX], sums[TG_XY], sums[TG_YY]);
  // Quads count for less if a few hold all the detail, and if it is smooth or lies in straight
  // lines, which have no twist.
  const float energy = tt.x + tt.z;
  const float busy = min(2 * energy / sums[ENERGIES] * energy, sums[QUADS]);
  const float samples = 2 * busy * min(2 * sums[TWISTS] / energy, 1.0f);
  result->coherence = fmax((tg.x + tg.z) * rsqrt(energy) * rsqrt(gg.x + gg.z), 0.0f);
  result->evidence = significance(result->coherence, samples - 2);
  const float angle = atan2(2 * tt.y, tt.x - tt.z);
  const float3 weakest = (float3)(1 - cos(angle), -2 * sin(angle), 1 + cos(angle)) / 2;
  const float weak = dot(weakest, tt);
  result->least_evidence = significance(dot(weakest, tg) * rsqrt(weak) * rsqrt(dot(weakest, gg)),
                                        busy * min(sums[TWISTS] / weak, 1.0f) - 1);
  result->evidence = max(result->evidence, result->least_evidence);
  result->loose_coherence =
      fmax(sums[LOOSE_TG] * rsqrt(sums[LOOSE_TT]) * rsqrt(sums[LOOSE_GG]), 0.01f);
}

// The planes hold the parts of the images from `corners` on: the first's, then the second's. A fit
// needs `least_cover` of the window's pixels.
KERNEL(TEAM)
fit_windows(LEVEL(first), LEVEL(second), int4 corners, float least_cover,
            global const FitStart* starts, global Fit* fits) {
  // This also holds 15 terms.
  local float shared[TEAM_FLOATS(EVIDENCE_SUMS + 1)];
  local float totals[PAIRS], fit[PAIRS];
  local Progress progress;
  const bool leads = get_local_id(0) == 0;
  FitStart start = starts[get_group_id(0)];
  IN_VECTOR_REGISTERS(start);
  IN_VECTOR_REGISTERS(second_shape);
  IN_VECTOR_REGISTERS(corners);
  IN_VECTOR_REGISTERS(least_cover);
  const float2 whole = floor((float2)(start.motion.dx, start.motion.dy));
  const int channels = first_shape.channels;
  Pair pair;
  pair.first_pitch = first_shape.pitch;
  pair.second_shape = second_shape;
  pair.origin = (int2)(start.x, start.y) + convert_int2(whole) - corners.zw;
  pair.size = (int2)(start.width, start.height);
  pair.stride = start.stride;
  pair.side = (float2)(start.side_x, start.side_y);
  first += (start.y - corners.y) * first_shape.pitch + start.x - corners.x;

  // `levels` holds a pair of means for each channel. Rotating it puts the current pair first.
  float8 levels = 0;
#define FOR_EACH_CHANNEL(c)                                                                    \
  _Pragma("unroll 1") for (int c = 0; c < 4;                                                   \
                           ++c,                                                                \
                           levels = levels.s23456701) if (pair.first =                         \
                                                              origin_of(first, first_shape,    \
                                                                        min(c, channels - 1)), \
                                                          pair.second =                        \
                                                              origin_of(second, second_shape,  \
                                                                        min(c, channels - 1)), \
                                                          pair.level = levels.s01, c < channels)

  float2 sizes = 0;
  FOR_EACH_CHANNEL(c) {
    const float4 means = measure_levels(pair, warp_of(start.motion), shared);
    levels.s01 = means.xy;
    sizes = max(sizes, means.zw);
  }
  pair.scale = as_float2(clamp(254 - (as_int2(sizes) >> 23), (int2)1, (int2)254) << 23);
  levels *= pair.scale.xyxyxyxy;

  if (start.side_x != 0 || start.side_y != 0) least_cover /= 2;
  const float least_pixels = max(least_cover * start.width * start.height / start.stride, 9.0f);
  if (leads) {
    progress.warp = warp_of(start.motion);
    progress.history.last_step = 0;
    progress.history.step_scale = 1;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  // Under noise, steps far below the shift's own error gain nothing.
  float tolerance = 0, to_go = INFINITY;
  for (int step = 0; step < FIT_STEPS && to_go > 4e-6f + 0.03f * tolerance; ++step) {
    if (leads) CLEAR_PAIRS(fit);
    FOR_EACH_CHANNEL(c) {
      sum_window(totals, pair, progress.warp, start.radius, shared);
      if (leads) {
        const Means means = add_about_means(fit, totals);
        progress.pixels = means.weight;
        progress.means = (float2)(means.t, means.g);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      levels.s01 += progress.means;
    }
    if (leads) {
      advance(&progress, fit, warp_of(start.motion), start.radius, start.stiffness,
              progress.pixels * channels, progress.pixels >= least_pixels);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    to_go = progress.to_go;
    tolerance = min(progress.error, 0.1f);
    if (step + 1 >= POOR_FIT_STEPS && progress.correlation < 0.8f) break;
  }

  const bool has_settled = to_go >= 0 && to_go < 0.04f * 0.04f + 0.25f * tolerance;
  if (leads) find_loosest_change(fit);
  barrier(CLK_LOCAL_MEM_FENCE);
  floatv mine[EVIDENCE_SUMS];
#pragma unroll
  for (int i = 0; i < EVIDENCE_SUMS; ++i) mine[i] = 0;
  FOR_EACH_CHANNEL(c) {
    if (has_settled) add_quads(mine, pair, progress.warp, progress.gain, fit, 1 / start.radius);
  }
  float sums[EVIDENCE_SUMS];
  ADD_ACROSS_TEAM(mine, sums, EVIDENCE_SUMS, shared);
  if (!leads) return;
  // Channels mostly show the same detail, so together they count as one.
  sums[QUADS] /= channels;
  sums[ENERGIES] *= channels;
  Fit result = {
      motion_of(progress.warp, whole), min(progress.correlation, 1.0f), 0, 0, 0, 0, 0, 0, 0};
  if (has_settled) {
    result.contrast = sqrt(progress.variance) / pair.scale.x;
    result.error = sqrt(progress.error);
    result.looseness = progress.looseness;
    weigh_evidence(sums, &result);
  }
  fits[get_group_id(0)] = result;
}
