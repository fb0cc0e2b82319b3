// Improves and scores poses by the shape method, on one level. A team takes one candidate.
//
// Each of the template's edge points has a small patch, which is correlated with the image by
// itself, and so has its own brightness and contrast. The score is the share of the patches that
// correlate well. Each of those also tells how far its edge lies off, along its normal. The solver
// fits the pose to those distances, and Tukey's weights leave out the ones that disagree.

#include "locate/pose.cl"

// The solver's sums for the terms from X to G, and then the scores of the part and its negative.
enum { FIT_SUMS = PAIR(G - 1, G - 1) + 1, AS_SAME = FIT_SUMS, AS_NEGATIVE, EDGE_SUMS };

// The image under a patch.
typedef struct {
  floatv value, change;  // Its correlations with the patch's values, and with their changes.
} Likeness;

// NaN if the image is flat there, or has a hole.
INLINE Likeness compare_patch(LEVEL(image), global const float* own, RefineParams params,
                              int2 origin, Warp warp, float2 rotation) {
  const int count = params.points;
  global const float* plane = origin_of(image, image_shape, 0);
  const intv channel = to_intv(FLOATS_AT(own + EDGE_CHANNEL * count)) * image_shape.size;
  const floatv u = FLOATS_AT(own + POINT_X * count), v = FLOATS_AT(own + POINT_Y * count);
  const floatv p = FLOATS_AT(own + EDGE_STEP_X * count), q = FLOATS_AT(own + EDGE_STEP_Y * count);
  floatv middle = 0, n = 0, sum = 0, squares = 0, value = 0, change = 0;
#pragma unroll 1
  for (int i = 0; i < PATCH_PIXELS; ++i) {
    const float across = steps_across(i), along = steps_along(i);
    Place at = posed(image_shape, origin, warp, rotation, u + across * p - along * q,
                     v + across * q + along * p);
    at.index += channel;
    floatv g = params.is_final ? interpolate(SCORE_TAPS, plane, image_shape.pitch, at)
                               : bilinear(plane, image_shape.pitch, at);
    if (i == 0) middle = g;
    const floatv t = FLOATS_AT(own + (EDGE_VALUES + i) * count);
    g = t == t ? g - middle : (floatv)0;
    n += t == t ? (floatv)1 : (floatv)0;
    sum += g;
    squares += g * g;
    value += t == t ? t * g : (floatv)0;
    change += FLOATS_AT(own + (EDGE_CHANGES + i) * count) * g;
  }
  const floatv energy = squares - sum * sum / n, flat = 4 * FLAT * middle;
  const floatv unit = energy > max(flat * flat, FLT_MIN) ? rsqrt(energy) : (floatv)NAN;
  const Likeness likeness = {value * unit, change * unit};
  return likeness;
}

// It rises from 0 to 1 with the correlation from 0.6 to 0.9, and is 0 for NaN.
INLINE floatv share_seen(floatv correlation) {
  const floatv share = (correlation - 0.6f) * (1 / 0.3f);
  return share > 0 ? min(share, 1.0f) : (floatv)0;
}

// A work-item's sums. `sign` is that of the part's contrast. Edges that lie `cutoff` pixels off, or
// more, get no weight.
INLINE void measure_edges(floatv* sums, LEVEL(image), global const float* points,
                          RefineParams params, int2 origin, Warp warp, float sign, float cutoff) {
  const int count = params.points;
  const float2 rotation = rotation_of(warp);
  const float unit = 1 / params.limits.radius;
  for (int first = get_local_id(0) * LANES; first < count; first += TEAM * LANES) {
    global const float* own = points + first;
    const Likeness likeness =
        compare_patch(image, image_shape, own, params, origin, warp, rotation);
    const floatv correlation =
        params.polarity == POLARITY_ANY ? fabs(likeness.value) : sign * likeness.value;
    const floatv share = FLOATS_AT(own + POINT_WEIGHT * count);
    sums[AS_SAME] += share * share_seen(correlation);
    sums[AS_NEGATIVE] += share * share_seen(-correlation);

    // What the patch and its shift leave unexplained is noise, or belongs to something else. It
    // lowers the weight, but less so while the pose is rough.
    const floatv sharpness = FLOATS_AT(own + EDGE_SHARPNESS * count);
    const floatv distance = likeness.change / (likeness.value * sharpness);
    const floatv explained = likeness.value * likeness.value + likeness.change * likeness.change;
    const floatv tukey = 1 - distance * distance * (1 / (cutoff * cutoff));
    const floatv weight = share * tukey * tukey * sharpness * sharpness * explained * explained /
                          (1 - explained + (params.is_final ? 0.005f : 0.1f));
    const floatv inlier = correlation > 0 && tukey > 0 ? distance : (floatv)NAN;
    floatv terms[TERMS];
    list_terms(terms, 0, FLOATS_AT(own + EDGE_NORMAL_X * count),
               FLOATS_AT(own + EDGE_NORMAL_Y * count), inlier,
               FLOATS_AT(own + POINT_X * count) * unit, FLOATS_AT(own + POINT_Y * count) * unit);
    if (!params.is_affine) terms[TERM_OF(WARP_STRETCH)] = terms[TERM_OF(WARP_SHEAR)] = 0;
#pragma unroll
    for (int j = X; j <= G; ++j) {
      const floatv weighted = inlier == inlier ? weight * terms[j] : (floatv)0;
#pragma unroll
      for (int i = X; i <= G; ++i) {
        if (i <= j) sums[PAIR(i - X, j - X)] += weighted * terms[i];
      }
    }
  }
}

// Distances are in pixels already, so the fit has no template's term, and a gain of 1.
INLINE void fill_fit(float* fit, const float* sums) {
#pragma unroll
  for (int j = T; j <= G; ++j) {
    fit[PAIR(T, j)] = j == T || j == G ? 1 : 0;
#pragma unroll
    for (int i = X; i <= G; ++i) {
      if (i <= j) fit[PAIR(i, j)] = sums[PAIR(i - X, j - X)];
    }
  }
}

KERNEL(TEAM)
follow(LEVEL(image), global const float* points, global const RefineParams* jobs,
       global Candidate* candidates) {
  local float shared[TEAM_FLOATS(EDGE_SUMS)];
  global Candidate* mine = candidates + get_group_id(0);
  RefineParams params = jobs[mine->job];
  points += params.first_float;
  IN_VECTOR_REGISTERS(params);
  const int2 origin = (int2)(mine->x, mine->y);
  Warp pose = warp_of(mine);
  StepHistory history;
  forget_steps(&history);
  float score = 0, sign = mine->gain < 0 ? -1 : 1, cutoff = 2;
  for (int round = params.polarity == POLARITY_EITHER && mine->gain == 0 ? -1 : 0;; ++round) {
    floatv lanes[EDGE_SUMS];
#pragma unroll
    for (int i = 0; i < EDGE_SUMS; ++i) lanes[i] = 0;
    measure_edges(lanes, image, image_shape, points, params, origin, pose, sign, cutoff);
    float sums[EDGE_SUMS], fit[PAIRS];
    ADD_ACROSS_TEAM(lanes, sums, EDGE_SUMS, shared);
    score = sums[AS_SAME];
    if (round < 0) {
      sign = sums[AS_NEGATIVE] > score ? -1 : 1;
      continue;
    }
    if (round >= params.steps || (round >= 1 && score < params.hopeless)) break;

    fill_fit(fit, sums);
    const float spread = sqrt(fit[PAIR(G, G)] / (fit[PAIR(X, X)] + fit[PAIR(Y, Y)]));
    const float narrower = params.is_final ? fmin(fmax(4 * spread, 0.1f), cutoff) : cutoff;
    const float squared = take_step(fit, params.limits, 1.5f, &history, &pose);
    pose = within_strain(pose);
    if (!(squared > params.tolerance * params.tolerance) && narrower > 0.8f * cutoff) break;
    cutoff = narrower;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  FOR_EACH_PARAMETER(i) mine->warp[i] = PARAMETER(pose, i);
  mine->score = score;
  if (params.polarity == POLARITY_EITHER) mine->gain = sign;
}

#include "locate/score_poses.cl"
