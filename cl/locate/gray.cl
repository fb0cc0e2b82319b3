// The gray score: the zero-mean normalised correlation of intensities. The host's side of it is
// lib/src/locate/scores.cpp.

#include "locate/pose.cl"

// A point's weight, that times its value, that times its value again, and its offset in the image.
typedef float4 Tap;
#define TAPS_OF_POINT(shape) (shape).channels

// A tap for each lane, from the template at `place`.
INLINE void write_taps(global Tap* taps, LEVEL(pattern), int channel, float4 means, Place place,
                       floatv weight, intv offset) {
  floatv value = bilinear(origin_of(pattern, pattern_shape, channel), pattern_shape.pitch, place);
  weight = value == value ? weight : (floatv)0;
  value = value == value ? value - of_channel(means, channel) : (floatv)0;
  for (int lane = 0; lane < LANES; ++lane) {
    const float w = LANE(float, weight, lane), t = LANE(float, value, lane);
    taps[lane] = (Tap)(w, w * t, w * t * t, as_float(LANE(int, offset, lane)));
  }
}

// Sums of squares and products about the means, over all channels: t is the template and g the
// image. Below `flat`, g has no contrast.
typedef struct {
  floatv tt, gg, tg, flat;
} Spreads;

// The sums of g count from `level`, which keeps them from drowning in a large mean.
INLINE Spreads with_channel(Spreads all, floatv n, floatv t, floatv tt, floatv g, floatv gg,
                            floatv tg, floatv level) {
  all.tt += tt - t * t / n;
  all.gg += gg - g * g / n;
  all.tg += tg - t * g / n;
  all.flat += n * (FLAT * level) * (FLAT * level);
  return all;
}

INLINE floatv correlation(Spreads all) {
  return all.gg <= all.flat ? (floatv)0 : all.tg / (sqrt(all.tt) * sqrt(all.gg));
}

// One channel's sums over the taps whose pixels count, and the weight of all the taps.
enum { TAPS_N, TAPS_T, TAPS_TT, TAPS_G, TAPS_GG, TAPS_TG, TAPS_WHOLE, TAPS_SUMS };

// Of every `step`th tap, with the image less `level`.
INLINE void sum_taps(floatv* sums, floatv level, global const float* at, global const Tap* taps,
                     int count, int step) {
  float whole = 0;
#pragma unroll
  for (int i = 0; i < TAPS_SUMS; ++i) sums[i] = 0;
  for (int i = 0; i < count; i += step) {
    const Tap tap = taps[i];
    const floatv value = FLOATS_AT(at + as_int(tap.w));
    const floatv change = value == value ? value - level : (floatv)0, weighted = tap.x * change;
    sums[TAPS_N] = value == value ? sums[TAPS_N] + tap.x : sums[TAPS_N];
    sums[TAPS_T] = value == value ? sums[TAPS_T] + tap.y : sums[TAPS_T];
    sums[TAPS_TT] = value == value ? sums[TAPS_TT] + tap.z : sums[TAPS_TT];
    sums[TAPS_G] += weighted;
    sums[TAPS_GG] += weighted * change;
    sums[TAPS_TG] += tap.y * change;
    whole += tap.x;
  }
  sums[TAPS_WHOLE] = whole;
}

INLINE Spreads with_taps(Spreads all, const floatv* sums, floatv level) {
  return with_channel(all, sums[TAPS_N], sums[TAPS_T], sums[TAPS_TT], sums[TAPS_G], sums[TAPS_GG],
                      sums[TAPS_TG], level);
}

// `sums` are those of any channel.
INLINE floatv score_if_covered(Spreads all, const floatv* sums, float least_cover) {
  return sums[TAPS_N] / sums[TAPS_WHOLE] >= least_cover ? correlation(all) : (floatv)0;
}

// The cover of about 48 of the taps. `level` becomes one of their pixels, if any counts.
INLINE floatv sampled_cover(global const float* at, global const Tap* taps, int count,
                            floatv* level) {
  floatv seen = 0;
  float whole = 0;
  for (int i = 0; i < count; i += count / 48 | 1) {
    const Tap tap = taps[i];
    const floatv value = FLOATS_AT(at + as_int(tap.w));
    *level = value == value ? value : *level;
    seen = value == value ? seen + tap.x : seen;
    whole += tap.x;
  }
  return seen / whole;
}

// For positions that meet pixels which do not count. Most have far too little cover, which a sample
// tells. A true part has 1.4 times `least_cover`, so its sample is four deviations above the limit.
INLINE floatv score_over_holes(global const float* at, LevelShape shape, global const Tap* taps,
                               int count, float least_cover) {
  Spreads all = {0, 0, 0, 0};
  floatv sums[TAPS_SUMS];
  for (int c = 0; c < shape.channels; ++c, at += shape.size, taps += count) {
    floatv level = 0;
    if (!ANY(sampled_cover(at, taps, count, &level) >= least_cover - 0.15f)) return 0;
    sum_taps(sums, level, at, taps, count, 1);
    all = with_taps(all, sums, level);
  }
  return score_if_covered(all, sums, least_cover);
}

// SEARCH_ROWS rows of positions. A score is NaN if its position meets a pixel that does not count.
INLINE void score_rows(global const float* at, LevelShape shape, global const Tap* taps, int count,
                       floatv* scores) {
  Spreads all[SEARCH_ROWS];
#pragma unroll
  for (int r = 0; r < SEARCH_ROWS; ++r) all[r].tt = all[r].gg = all[r].tg = all[r].flat = 0;
  for (int c = 0; c < shape.channels; ++c, at += shape.size, taps += count) {
    floatv level[SEARCH_ROWS], g[SEARCH_ROWS], gg[SEARCH_ROWS], tg[SEARCH_ROWS];
    float4 totals = 0;
    bool is_wanted = GPU_SHAPES;  // A CPU skips the sums if all would be NaN.
#pragma unroll
    for (int r = 0; r < SEARCH_ROWS; ++r) {
      level[r] = FLOATS_AT(at + as_int(taps[0].w) + r * shape.pitch);
      g[r] = gg[r] = tg[r] = 0;
      is_wanted = is_wanted || ANY(level[r] == level[r]);
    }
    for (int i = 0; i < (is_wanted ? count : 0); ++i) {
      const Tap tap = taps[i];
      totals += (float4)(tap.xyz, 0);
#pragma unroll
      for (int r = 0; r < SEARCH_ROWS; ++r) {
        const floatv change = FLOATS_AT(at + (as_int(tap.w) + r * shape.pitch)) - level[r];
        const floatv weighted = tap.x * change;
        g[r] += weighted;
        gg[r] += weighted * change;
        tg[r] += tap.y * change;
      }
    }
#pragma unroll
    for (int r = 0; r < SEARCH_ROWS; ++r) {
      all[r] = with_channel(all[r], totals.x, totals.y, totals.z, g[r], gg[r], tg[r], level[r]);
    }
  }
#pragma unroll
  for (int r = 0; r < SEARCH_ROWS; ++r) scores[r] = correlation(all[r]);
}

// What is known of the image under a candidate.
typedef struct {
  float4 means;
  float limit;  // How far from their mean the part's own pixels cannot lie.
} Lighting;

// `range` is that of the template's values.
INLINE Lighting lighting_of(global const Candidate* candidate, float range) {
  const Lighting lighting = {
      (float4)(candidate->mean_0, candidate->mean_1, candidate->mean_2, candidate->mean_3),
      candidate->gain > 0 ? candidate->gain * range : INFINITY};
  return lighting;
}

INLINE void store_lighting(global Candidate* candidate, Lighting lighting, float gain) {
  candidate->gain = gain;
  candidate->mean_0 = lighting.means.x;
  candidate->mean_1 = lighting.means.y;
  candidate->mean_2 = lighting.means.z;
  candidate->mean_3 = lighting.means.w;
}

// A work-item's sums for one channel, with the image less `level`.
INLINE void measure_channel(floatv* sums, LEVEL(image), global const float* points,
                            RefineParams params, int channel, float level, float limit, int2 origin,
                            Warp warp, bool by_image) {
  global const float* plane = origin_of(image, image_shape, channel);
  global const float* values = points + 3 * channel * params.points;
  const float2 rotation = rotation_of(warp);
  const float unit = 1 / params.limits.radius;
  // The bias of six taps depends on a point's place between the pixels. It cancels unless most
  // points have about the same place. An affine fit has no registers for eight.
  const bool is_aligned =
      WARP < WARP_AFFINE && length(rotation - rint(rotation)) * params.limits.radius < 4;
  for (int i = get_local_id(0) * LANES; i < params.points; i += TEAM * LANES) {
    const floatv u = FLOATS_AT(points + POINT_X * params.points + i);
    const floatv v = FLOATS_AT(points + POINT_Y * params.points + i);
    const Place at = posed(image_shape, origin, warp, rotation, u, v);
    floatv t = FLOATS_AT(values + POINT_VALUE * params.points + i), g;
    floatv across = -FLOATS_AT(values + POINT_GRADIENT_X * params.points + i);
    floatv down = -FLOATS_AT(values + POINT_GRADIENT_Y * params.points + i);
    if (params.is_final && is_aligned) {
      g = interpolate_within(FIT_TAPS, plane, image_shape.pitch, at, level, limit);
    } else if (params.is_final) {
      g = interpolate_within(SCORE_TAPS, plane, image_shape.pitch, at, level, limit);
    } else {
      g = bilinear(plane, image_shape.pitch, at) - level;
    }
    if (by_image) {
      const Cell cell = cell_at(plane, image_shape.pitch, at);
      const floatv x = between(cell.b - cell.a, cell.d - cell.c, at.down);
      const floatv y = between(cell.c - cell.a, cell.d - cell.b, at.across);
      across = rotation.x * x - rotation.y * y;
      down = rotation.y * x + rotation.x * y;
      const floatv seen = g;
      g = t;
      t = seen;
    }
    add_points(sums, t, across, down, g, u * unit, v * unit,
               FLOATS_AT(points + POINT_WEIGHT * params.points + i));
  }
}

// Fills the solver's normal equations for a warp, and improves the lighting. With `by_image`, the
// image is the model and gives the gradients.
INLINE Measurement measure_fit(float* fit, Lighting* lighting, LEVEL(image),
                               global const float* points, RefineParams params, int2 origin,
                               Warp warp, bool by_image, local float* shared) {
  float weight = 0, flat = 0, offset = 0;
  CLEAR_PAIRS(fit);
  for (int c = 0; c < image_shape.channels; ++c) {
    const float level = of_channel(lighting->means, c);
    floatv sums[PAIRS];
    CLEAR_PAIRS(sums);
    measure_channel(sums, image, image_shape, points, params, c, level, lighting->limit, origin,
                    warp, by_image);
    const Means means = add_channel(fit, sums, shared);
    const float change = by_image ? 0 : means.g;
    lighting->means += (int4)(0, 1, 2, 3) == c ? (float4)change : (float4)0;
    weight = means.weight;
    offset += weight * change * change;
    flat += weight * (FLAT * level) * (FLAT * level);
  }
  const float of_model = fit[PAIR(T, T)], of_data = fit[PAIR(G, G)];
  const float contrast = by_image ? of_model : of_data, score = correlation_of(fit);
  const Measurement found = {
      score > 0 && weight >= params.least_weight && contrast > flat ? score : 0,
      sqrt(contrast) / sqrt(by_image ? of_data : of_model), offset > 1000 * contrast};
  return found;
}

// By how much a score rises between the pixels, at most, because interpolation smooths noise.
INLINE float noise_tolerance(float score, RefineParams params) {
  return (1 - score * score) * (params.is_final ? 0.4f : 1.2f);
}

#define POSE_SUMS GRAY_SUMS

// Adds to the score's own sums a template's pixel `t`, whose mean is `mean`, and the image at
// `place`. Returns 1 where both count, and 0 elsewhere.
INLINE floatv add_pixels(floatv* sums, floatv t, float mean, LEVEL(image), int channel, Place place,
                         Lighting lighting) {
  floatv g =
      interpolate_within(SCORE_TAPS, origin_of(image, image_shape, channel), image_shape.pitch,
                         place, of_channel(lighting.means, channel), lighting.limit);
  const floatv both = t * 0 + g;
  t = both == both ? t - mean : (floatv)0;
  g = both == both ? g : (floatv)0;
  sums[GRAY_T] += t;
  sums[GRAY_G] += g;
  sums[GRAY_TT] += t * t;
  sums[GRAY_GG] += g * g;
  sums[GRAY_TG] += t * g;
  return both == both ? (floatv)1 : (floatv)0;
}
