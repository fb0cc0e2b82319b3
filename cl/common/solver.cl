// The solver: inverse-compositional Gauss-Newton on the zero-mean normalised difference. The build
// option WARP is one of the warps in shared/warp.h.
//
// A step fits the image as a + b * (template + its change with each parameter), by least squares.
// Each channel has its own a. A team makes a step thus:
//   1. add_points() for a channel's points, then add_channel(), for each channel. That gives the
//      normal equations, `fit`.
//   2. take_step(), which solves them and moves the warp.
// Steps count in the pixels by which they move the template's farthest point.

#include "common/team.cl"
#include "shared/warp.h"

#pragma OPENCL FP_CONTRACT ON

// The address space of `fit`. Where it is too large for registers, a kernel defines this as
// `local`, adds up the sums itself, and lets one work-item do the rest.
#ifndef FIT_SPACE
#define FIT_SPACE
#define FIT_IS_PRIVATE
#endif
// Compilers would copy all of a quadratic fit to registers, and spill, if they unrolled its loops.
// Mesa ignores the pragma, so their bounds also add a 0 that it cannot know.
#if WARP == WARP_QUADRATIC && !defined(FIT_IS_PRIVATE)
#define UNROLL_FIT _Pragma("unroll 1")
#define UNKNOWN_ZERO (int)get_group_id(1)
#else
#define UNROLL_FIT _Pragma("unroll")
#define UNKNOWN_ZERO 0
#endif

#if WARP == WARP_TRANSLATION
typedef float2 Warp;
#elif WARP == WARP_SIMILARITY
typedef float4 Warp;
#elif WARP == WARP_AFFINE
typedef float8 Warp;
#elif WARP == WARP_QUADRATIC
typedef float16 Warp;
#endif
#define PARAMETER(warp, i) COMPONENT(float, warp, i)
#define FOR_EACH_PARAMETER(i) _Pragma("unroll") for (int i = 0; i < WARP; ++i)

// The terms of the fit: the template, its changes, the image, and 1. The changes with angle and
// scale come last, because those two have limits.
enum { T, X, Y, G = WARP + 1, ONE, TERMS, LAST_FREE = WARP == WARP_TRANSLATION ? Y : WARP - 2 };
#define TERM_OF(i) ((i) <= WARP_DY ? X + (i) : (i) <= WARP_SCALE ? WARP - 3 + (i) : (i)-1)
// The sum of the products of two terms, where i <= j.
#define PAIR(i, j) ((j) * ((j) + 1) / 2 + (i))
enum { PAIRS = PAIR(ONE, ONE) + 1 };
#define CLEAR_PAIRS(sums) _Pragma("unroll") for (int i = 0; i < PAIRS; ++i) sums[i] = 0

// The pixels by which a unit of parameter `i` moves the farthest point.
INLINE float leverage(int i, float radius) {
  return i <= WARP_DY ? 1 : i < WARP_CURVATURE ? radius : radius * radius;
}

// The cosine and the sine, each times the scale.
INLINE float2 rotation_of(Warp warp) {
#if WARP >= WARP_SIMILARITY
  return (float2)(cos(warp.z), sin(warp.z)) * warp.w;
#else
  return (float2)(1, 0);
#endif
}

typedef struct {
  floatv x, y;
} Vector;

INLINE Vector warped(Warp warp, float2 rotation, floatv u, floatv v) {
  floatv p = u, q = v;
#if WARP >= WARP_AFFINE
  p += warp.s4 * u + warp.s5 * v;
  q += warp.s5 * u - warp.s4 * v;
#endif
#if WARP >= WARP_QUADRATIC
  p += (warp.s6 * u + warp.s7 * v) * u + warp.s8 * v * v;
  q += (warp.s9 * u + warp.sa * v) * u + warp.sb * v * v;
#endif
  const Vector place = {warp.x + (rotation.x * p + rotation.y * q),
                        warp.y + (rotation.x * q - rotation.y * p)};
  return place;
}

// Roughly how far apart two warps put the farthest point.
INLINE float distance_between(Warp a, Warp b, float radius) {
  const float scale = length(rotation_of(a));
  Warp change = a - b;
  float squared = 0;
  FOR_EACH_PARAMETER(i) {
    const float way = PARAMETER(change, i) * leverage(i, radius);
    squared += way * way * (i <= WARP_DY || i == WARP_SCALE ? 1 : scale * scale);
  }
  return sqrt(squared);
}

// The model `t` is fitted to `g` at points (u, v), the farthest at 1. `across` and `down` are the
// model's changes with dx and dy. A point is left out unless both `t` and `g` are finite.
INLINE void list_terms(floatv* terms, floatv t, floatv across, floatv down, floatv g, floatv u,
                       floatv v) {
  const floatv both = fabs(t + g);
  terms[T] = both < INFINITY ? t : (floatv)0;
  terms[X] = across = both < INFINITY ? across : (floatv)0;
  terms[Y] = down = both < INFINITY ? down : (floatv)0;
  terms[G] = both < INFINITY ? g : (floatv)0;
  terms[ONE] = both < INFINITY ? (floatv)1 : (floatv)0;
#if WARP >= WARP_SIMILARITY
  terms[TERM_OF(WARP_ANGLE)] = across * v - down * u;
  terms[TERM_OF(WARP_SCALE)] = across * u + down * v;
#endif
#if WARP >= WARP_AFFINE
  terms[TERM_OF(WARP_STRETCH)] = across * u - down * v;
  terms[TERM_OF(WARP_SHEAR)] = across * v + down * u;
#endif
#if WARP >= WARP_QUADRATIC
#pragma unroll
  for (int i = 0; i < 6; ++i) {
    terms[TERM_OF(WARP_CURVATURE + i)] =
        (i < 3 ? across : down) * (i % 3 < 2 ? u : v) * (i % 3 < 1 ? u : v);
  }
#endif
}

INLINE void add_terms(floatv* sums, const floatv* terms, floatv weight) {
#pragma unroll
  for (int j = 0; j < TERMS; ++j) {
    const floatv weighted = weight * terms[j];
    sums[PAIR(j, ONE)] += weighted;
#pragma unroll
    for (int i = 0; i < TERMS; ++i) {
      if (i <= j && j < ONE) sums[PAIR(i, j)] += weighted * terms[i];
    }
  }
}

INLINE void add_points(floatv* sums, floatv t, floatv across, floatv down, floatv g, floatv u,
                       floatv v, floatv weight) {
  floatv terms[TERMS];
  list_terms(terms, t, across, down, g, u, v);
  add_terms(sums, terms, weight);
}

typedef struct {
  float weight;  // Of the points that count.
  float t, g;
} Means;

// Adds one channel's sums to `fit`, about their means.
INLINE Means add_about_means(FIT_SPACE float* fit, FIT_SPACE const float* sums) {
  const float weight = max(sums[PAIR(ONE, ONE)], 1e-9f);
  UNROLL_FIT
  for (int j = 0; j <= G; ++j) {
    const float mean = sums[PAIR(j, ONE)] / weight;
#pragma unroll
    for (int i = 0; i <= G; ++i) {
      if (i <= j) fit[PAIR(i, j)] += sums[PAIR(i, j)] - mean * sums[PAIR(i, ONE)];
    }
  }
  const Means means = {weight, sums[PAIR(T, ONE)] / weight, sums[PAIR(G, ONE)] / weight};
  return means;
}

#ifdef FIT_IS_PRIVATE
// Adds up the team's sums for one channel first. `shared` holds TEAM_FLOATS(PAIRS).
INLINE Means add_channel(float* fit, const floatv* mine, local float* shared) {
  float sums[PAIRS];
  ADD_ACROSS_TEAM(mine, sums, PAIRS, shared);
  return add_about_means(fit, sums);
}
#endif

// Of model and image. NaN if either is flat. A step needs it to be above 0.
INLINE float correlation_of(FIT_SPACE const float* fit) {
  return fit[PAIR(T, G)] / (sqrt(fit[PAIR(T, T)]) * sqrt(fit[PAIR(G, G)]));
}

// Leaves in the later terms what term `k` does not explain.
INLINE void eliminate(FIT_SPACE float* fit, int k) {
  UNROLL_FIT
  for (int j = X; j <= G; ++j) {
    if (j <= k) continue;
    const float share = fit[PAIR(k, j)] / fit[PAIR(k, k)];
    UNROLL_FIT
    for (int i = X; i <= G; ++i) {
      if (i > k && i <= j) fit[PAIR(i, j)] -= share * fit[PAIR(k, i)];
    }
  }
}

// The best step of at most a pixel in each parameter that keeps angle and scale in their ranges.
INLINE Warp solve(FIT_SPACE float* fit, WarpLimits limits, Warp warp) {
  const float gain = fit[PAIR(T, T)] / fit[PAIR(T, G)];
  // A little damping leaves alone what nothing fixes, such as the angle of a disc.
  const float damping = 1e-4f * (fit[PAIR(X, X)] + fit[PAIR(Y, Y)]) + 1e-9f * fit[PAIR(T, T)];
#pragma unroll
  for (int k = X; k < G; ++k) fit[PAIR(k, k)] += damping;
  UNROLL_FIT
  for (int k = T; k <= LAST_FREE + UNKNOWN_ZERO; ++k) eliminate(fit, k);
#define BY_TERM(k) fit[PAIR(k, G)]  // The solution replaces the right-hand side.
#if WARP >= WARP_SIMILARITY
  enum { A = TERM_OF(WARP_ANGLE), S = TERM_OF(WARP_SCALE) };
  const float2 low = (float2)(limits.low_angle - warp.z, limits.low_scale / warp.w - 1);
  const float2 high = (float2)(limits.high_angle - warp.z, limits.high_scale / warp.w - 1);
  const float2 least = max(low * limits.radius, -1.0f), most = min(high * limits.radius, 1.0f);
  const float aa = fit[PAIR(A, A)], as = fit[PAIR(A, S)], ss = fit[PAIR(S, S)];
  const float2 rhs = (float2)(fit[PAIR(A, G)], fit[PAIR(S, G)]) * gain;
  const float angle = clamp((ss * rhs.x - as * rhs.y) / (aa * ss - as * as), least.x, most.x);
  BY_TERM(S) = clamp((rhs.y - as * angle) / ss, least.y, most.y);
  BY_TERM(A) = clamp((rhs.x - as * BY_TERM(S)) / aa, least.x, most.x);
#endif
  UNROLL_FIT
  for (int k = LAST_FREE; k >= X + UNKNOWN_ZERO; --k) {
    float rest = fit[PAIR(k, G)] * gain;
    UNROLL_FIT
    for (int j = X; j < G; ++j) {
      if (j > k) rest -= fit[PAIR(k, j)] * BY_TERM(j);
    }
    BY_TERM(k) = rest / fit[PAIR(k, k)];
  }
  Warp step = 0;
  FOR_EACH_PARAMETER(i) PARAMETER(step, i) = clamp(BY_TERM(TERM_OF(i)), -1.0f, 1.0f);
  return step;
}

INLINE Warp moved(Warp warp, Warp step, WarpLimits limits) {
  const float2 rotation = rotation_of(warp);
  FOR_EACH_PARAMETER(i) PARAMETER(step, i) /= leverage(i, limits.radius);
  step.xy = rotation.x * step.xy + rotation.y * (float2)(step.y, -step.x);
#if WARP >= WARP_SIMILARITY
  step.z = clamp(warp.z + step.z, limits.low_angle, limits.high_angle);
  step.w = clamp(warp.w + warp.w * step.w, limits.low_scale, limits.high_scale);
  warp.zw = 0;
#endif
  return warp + step;
}

// What one step tells the next.
typedef struct {
  Warp last_step;
  float step_scale;
} StepHistory;

// Mesa would keep a returned struct of this alignment in scratch memory.
INLINE void forget_steps(StepHistory* history) {
  history->last_step = 0;
  history->step_scale = 1;
}

// Moves the warp, and spoils `fit`. Returns about the square of the distance that was still to go,
// in which a parameter weighs less if the template hardly shows it.
INLINE float take_step(FIT_SPACE float* fit, WarpLimits limits, float largest_step_scale,
                       StepHistory* history, Warp* warp) {
  const float unit = 1 / (fit[PAIR(X, X)] + fit[PAIR(Y, Y)] + 1e-9f * fit[PAIR(T, T)]);
  float stiffness[WARP];
  FOR_EACH_PARAMETER(i) stiffness[i] = fit[PAIR(TERM_OF(i), TERM_OF(i))] * unit;
  Warp step = solve(fit, limits, *warp), last = history->last_step;
  float with_last = 0, of_last = 1e-12f, squared = 0;
  FOR_EACH_PARAMETER(i) {
    with_last += stiffness[i] * PARAMETER(last, i) * PARAMETER(step, i);
    of_last += stiffness[i] * PARAMETER(last, i) * PARAMETER(last, i);
    squared += (stiffness[i] + 0.1f) * PARAMETER(step, i) * PARAMETER(step, i);
  }
  // On sharp detail the gradients are too low and steps overshoot, and on blur they fall short. The
  // share of the last step that is still to go tells by how much.
  const float achieved = clamp(1 - with_last / of_last, 0.5f, 4.0f);
  history->step_scale = clamp(history->step_scale / achieved, 0.2f, largest_step_scale);
  history->last_step = step;
  if (isfinite(squared)) *warp = moved(*warp, step * history->step_scale, limits);
  return squared;
}
