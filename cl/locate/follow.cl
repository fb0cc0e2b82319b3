// Improves poses on one level, and scores the final ones. A group takes one candidate, and makes
// all its sums in a fixed order.
//
// A step is inverse-compositional Gauss-Newton on the normalised difference: it fits the image as
// a + b * (template + its changes with position, angle and scale), by least squares. Angle and
// scale count in the pixels by which they move the farthest point. The template's slopes are free
// of the image's noise, but know nothing of what lies around the part. Where they lead to a lower
// score, template and image swap roles, and the steps climb the score itself.

#include "locate/level.cl"

#define TEAM (GPU_SHAPES ? 128 : 1)

// The terms of the fit: the template, its four changes, the image, and 1.
enum { T, X, Y, A, S, G, ONE, TERMS, PAIRS = TERMS * (TERMS + 1) / 2 };
// The sum of the products of two terms, where i <= j.
#define PAIR(i, j) ((j) * ((j) + 1) / 2 + (i))
#define SHARED_FLOATS(sums) (GPU_SHAPES ? (sums) * (TEAM + 5) : 1)

// Every work-item gets the group's sums. `count` is a constant, and at most PAIRS.
#if GPU_SHAPES
#define ADD_ACROSS_TEAM(mine, totals, count, shared)                                         \
  _Pragma("unroll") for (int i = 0; i < (count); ++i) shared[i * (TEAM + 4) + id] = mine[i]; \
  add_rows(shared, count);                                                                   \
  _Pragma("unroll") for (int i = 0; i < (count); ++i) totals[i] = shared[(count) * (TEAM + 4) + i]

// Four work-items add up each row, and its total goes behind the rows.
INLINE void add_rows(local float* shared, int rows) {
  const int id = get_local_id(0);
  local float* part = shared + id / 4 * (TEAM + 4) + id % 4;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 4 * rows) {
    float sum = 0;
    for (int i = 0; i < TEAM; i += 4) sum += part[i];
    *part = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 4 * rows && id % 4 == 0) {
    shared[rows * (TEAM + 4) + id / 4] = (part[0] + part[1]) + (part[2] + part[3]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
#else
#define ADD_ACROSS_TEAM(mine, totals, count, shared) \
  for (int i = 0; i < (count); ++i) totals[i] = add_lanes(mine[i])

INLINE float add_lanes(floatv lanes) {
  const float4 four = (lanes.lo + lanes.hi).lo + (lanes.lo + lanes.hi).hi;
  return (four.x + four.y) + (four.z + four.w);
}
#endif

// A pose is dx, dy, angle and scale. This is its cosine and sine, each times the scale.
INLINE float2 turn_of(float4 pose) {
  return (float2)(cos(pose.z), sin(pose.z)) * pose.w;
}

INLINE Place posed(LevelShape shape, int2 origin, float2 shift, float2 turn, floatv u, floatv v) {
  return place_at(shape, origin, shift.x + (turn.x * u + turn.y * v),
                  shift.y + (turn.x * v - turn.y * u));
}

INLINE float4 means_of(global const Candidate* candidate) {
  return (float4)(candidate->mean_0, candidate->mean_1, candidate->mean_2, candidate->mean_3);
}

// How far from their mean the part's own pixels cannot lie.
INLINE float limit_of(global const Candidate* candidate, float range) {
  return candidate->gain > 0 ? candidate->gain * range : INFINITY;
}

// The model `t`, with its slopes, is fitted to `g` at points (u, v), the farthest at 1.
INLINE void add_points(floatv* sums, floatv t, floatv across, floatv down, floatv g, floatv u,
                       floatv v, floatv weight) {
  const floatv both = t + g;
  across = both == both ? across : (floatv)0;
  down = both == both ? down : (floatv)0;
  floatv terms[TERMS];
  terms[T] = both == both ? t : (floatv)0;
  terms[X] = across;
  terms[Y] = down;
  terms[A] = across * v - down * u;
  terms[S] = across * u + down * v;
  terms[G] = both == both ? g : (floatv)0;
  terms[ONE] = 1;
  weight = both == both ? weight : (floatv)0;
#pragma unroll
  for (int j = 0; j < TERMS; ++j) {
    const floatv weighted = weight * terms[j];
#pragma unroll
    for (int i = 0; i < TERMS; ++i) {
      if (i <= j) sums[PAIR(i, j)] += weighted * terms[i];
    }
  }
}

// Leaves in the later terms what term `k` does not explain.
#define ELIMINATE(fit, k)                                     \
  _Pragma("unroll") for (int j = (k) + 1; j <= G; ++j) {      \
    const float share = fit[PAIR(k, j)] / fit[PAIR(k, k)];    \
    _Pragma("unroll") for (int i = (k) + 1; i <= G; ++i) {    \
      if (i <= j) fit[PAIR(i, j)] -= share * fit[PAIR(k, i)]; \
    }                                                         \
  }

// The best step of at most a pixel in each part that keeps angle and scale in their ranges.
INLINE float4 solve(float* fit, Following how, float4 pose) {
  const float gain = fit[PAIR(T, T)] / fit[PAIR(T, G)];
  // A little damping leaves alone what nothing fixes, such as the angle of a disc.
  const float damping = 1e-4f * (fit[PAIR(X, X)] + fit[PAIR(Y, Y)]) + 1e-9f * fit[PAIR(T, T)];
  ELIMINATE(fit, T)
#pragma unroll
  for (int i = X; i <= S; ++i) fit[PAIR(i, i)] += damping;
  ELIMINATE(fit, X)
  ELIMINATE(fit, Y)
  const float2 low = (float2)(how.low_angle - pose.z, how.low_scale / pose.w - 1) * how.radius;
  const float2 high = (float2)(how.high_angle - pose.z, how.high_scale / pose.w - 1) * how.radius;
  const float2 least = max(low, -1.0f), most = min(high, 1.0f);
  const float aa = fit[PAIR(A, A)], as = fit[PAIR(A, S)], ss = fit[PAIR(S, S)];
  const float2 pull = (float2)(fit[PAIR(A, G)], fit[PAIR(S, G)]) * gain;
  float angle = clamp((ss * pull.x - as * pull.y) / (aa * ss - as * as), least.x, most.x);
  const float scale = clamp((pull.y - as * angle) / ss, least.y, most.y);
  angle = clamp((pull.x - as * scale) / aa, least.x, most.x);
  const float y = (fit[PAIR(Y, G)] * gain - fit[PAIR(Y, A)] * angle - fit[PAIR(Y, S)] * scale) /
                  fit[PAIR(Y, Y)];
  const float x = (fit[PAIR(X, G)] * gain - fit[PAIR(X, A)] * angle - fit[PAIR(X, S)] * scale -
                   fit[PAIR(X, Y)] * y) /
                  fit[PAIR(X, X)];
  return (float4)(clamp((float2)(x, y), -1.0f, 1.0f), angle, scale);
}

INLINE float4 moved(float4 pose, float4 step, Following how) {
  const float2 turn = turn_of(pose);
  return (float4)(pose.x + (turn.x * step.x + turn.y * step.y),
                  pose.y + (turn.x * step.y - turn.y * step.x),
                  clamp(pose.z + step.z / how.radius, how.low_angle, how.high_angle),
                  clamp(pose.w + pose.w * step.w / how.radius, how.low_scale, how.high_scale));
}

// The sums of one channel, with the image less `level`.
INLINE void measure(floatv* sums, LEVEL(image), global const float* points, Following how,
                    int channel, float level, float limit, int2 origin, float4 pose,
                    bool by_image) {
  global const float* plane = origin_of(image, image_shape, channel);
  global const float* values = points + 3 * channel * how.points;
  const float2 turn = turn_of(pose);
  const float unit = 1 / how.radius;
  for (int i = get_local_id(0) * LANES; i < how.points; i += TEAM * LANES) {
    const floatv u = FLOATS_AT(points + POINT_X * how.points + i);
    const floatv v = FLOATS_AT(points + POINT_Y * how.points + i);
    const Place at = posed(image_shape, origin, pose.xy, turn, u, v);
    floatv t = FLOATS_AT(values + POINT_VALUE * how.points + i), g;
    floatv across = -FLOATS_AT(values + POINT_SLOPE_X * how.points + i);
    floatv down = -FLOATS_AT(values + POINT_SLOPE_Y * how.points + i);
    if (how.by_spline) {
      g = spline_within(plane, image_shape.pitch, at, level, limit);
    } else {
      g = bilinear(plane, image_shape.pitch, at) - level;
    }
    if (by_image) {
      const Cell cell = cell_at(plane, image_shape.pitch, at);
      const floatv x = between(cell.b - cell.a, cell.d - cell.c, at.down);
      const floatv y = between(cell.c - cell.a, cell.d - cell.b, at.across);
      across = turn.x * x - turn.y * y;
      down = turn.y * x + turn.x * y;
      const floatv seen = g;
      g = t;
      t = seen;
    }
    add_points(sums, t, across, down, g, u * unit, v * unit,
               FLOATS_AT(points + POINT_WEIGHT * how.points + i));
  }
}

INLINE float distance_between(float4 a, float4 b, Following how) {
  return length((a - b) * (float4)(1, 1, how.radius * a.w, how.radius));
}

// By how much the score may fall from the best one's while the pose still improves. Interpolation
// smooths noise. So where all points lie alike among the pixels, the score favours half pixels.
INLINE float slack_at(float4 pose, float4 best, float best_score, Following how) {
  const float2 turn = turn_of(pose);
  const bool is_aligned = length(turn - rint(turn)) * how.radius < 1;
  const bool is_near = distance_between(pose, best, how) < 0.75f;
  const float of_noise = (1 - best_score * best_score) * (how.by_spline ? 0.4f : 1.2f);
  return 0.003f + (is_aligned && is_near ? of_noise : 0);
}

// A candidate with too little cover scores 0.
KERNEL(TEAM)
follow(LEVEL(image), global const float* points, Following how, global Candidate* candidates) {
  local float shared[SHARED_FLOATS(PAIRS)];
  const int id = get_local_id(0);
  IN_VECTOR_REGISTERS(how);
  global Candidate* mine = candidates + get_group_id(0);
  const int2 origin = (int2)(mine->x, mine->y);
  float4 pose = (float4)(mine->dx, mine->dy, mine->angle, mine->scale);
  float4 best = pose, means = means_of(mine), last_step = 0;
  float score = 0, best_score = 0, pace = 1;
  float4 settled = pose;
  float settled_score = 0, gain = 0;
  const float limit = limit_of(mine, how.range);
  bool by_image = false, is_done = false;
  for (int round = 0, rounds = how.steps; !is_done || (how.climbs && !by_image); ++round) {
    if (is_done) {
      settled = best = pose;
      settled_score = score;
      best_score = 0;
      rounds = round + how.steps;
      by_image = true;
      last_step = 0;
      pace = 1;
    }
    float fit[PAIRS], weight = 0, flat = 0, offset = 0;
#pragma unroll
    for (int i = 0; i < PAIRS; ++i) fit[i] = 0;
    for (int c = 0; c < image_shape.channels; ++c) {
      const float level = of_channel(means, c);
      floatv lanes[PAIRS];
#pragma unroll
      for (int i = 0; i < PAIRS; ++i) lanes[i] = 0;
      measure(lanes, image, image_shape, points, how, c, level, limit, origin, pose, by_image);
      float sums[PAIRS];
      ADD_ACROSS_TEAM(lanes, sums, PAIRS, shared);
      weight = max(sums[PAIR(ONE, ONE)], 1e-9f);
#pragma unroll
      for (int j = 0; j <= G; ++j) {
        const float mean = sums[PAIR(j, ONE)] / weight;
#pragma unroll
        for (int i = 0; i <= G; ++i) {
          if (i <= j) fit[PAIR(i, j)] += sums[PAIR(i, j)] - mean * sums[PAIR(i, ONE)];
        }
      }
      const float change = by_image ? 0 : sums[PAIR(G, ONE)] / weight;
      means += (int4)(0, 1, 2, 3) == c ? (float4)change : (float4)0;
      offset += weight * change * change;
      flat += weight * (FLAT * level) * (FLAT * level);
    }
    const float contrast = by_image ? fit[PAIR(T, T)] : fit[PAIR(G, G)];
    // Sums that drowned in the mean are made again, now that it is known.
    if (round == 0 && offset > 1000 * contrast) continue;

    score = fit[PAIR(T, G)] / (sqrt(fit[PAIR(T, T)]) * sqrt(fit[PAIR(G, G)]));
    if (!(score > 0 && weight >= how.least_weight && contrast > flat)) score = 0;
    if (score > best_score) {
      best = pose;
      best_score = score;
      gain = sqrt(contrast) / sqrt(by_image ? fit[PAIR(G, G)] : fit[PAIR(T, T)]);
    }
    if (score < best_score - (by_image ? 1e-6f : slack_at(pose, best, best_score, how))) {
      is_done = by_image && (round >= rounds || distance_between(pose, best, how) < 0.1f);
      pose = by_image && !is_done ? (pose + best) / 2 : best;
      score = best_score;
      if (!by_image) rounds = round + 1 + how.steps;
      by_image = true;
      last_step = 0;
      pace = 1;
      continue;
    }
    is_done = score == 0 || round >= rounds;
    if (is_done) continue;

    const float4 stiffness =
        (float4)(fit[PAIR(X, X)], fit[PAIR(Y, Y)], fit[PAIR(A, A)], fit[PAIR(S, S)]) /
        (fit[PAIR(X, X)] + fit[PAIR(Y, Y)] + 1e-9f * fit[PAIR(T, T)]);
    const float4 step = solve(fit, how, pose);
    // On sharp detail the slopes are too low and steps overshoot, and on blur they fall short. The
    // share of the last step that is still to go tells by how much.
    const float to_go =
        dot(step * stiffness, last_step) / (dot(last_step * stiffness, last_step) + 1e-12f);
    pace = clamp(pace / clamp(1 - to_go, 0.5f, 4.0f), 0.2f, by_image ? 4.0f : 1.5f);
    last_step = step;
    const float squared = dot(step * (stiffness + 0.1f), step);
    const float tolerance = by_image ? 0.01f : how.tolerance;
    is_done = !(squared > tolerance * tolerance);
    if (isfinite(squared)) pose = moved(pose, step * pace, how);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (id != 0) return;
  if (settled_score > 0 && score < settled_score + 0.005f + slack_at(settled, pose, score, how)) {
    pose = settled;
    score = settled_score;
  }
  mine->dx = pose.x;
  mine->dy = pose.y;
  mine->angle = pose.z;
  mine->scale = pose.w;
  mine->score = score;
  mine->gain = gain;
  mine->mean_0 = means.x;
  mine->mean_1 = means.y;
  mine->mean_2 = means.z;
  mine->mean_3 = means.w;
}

// The sums over every pixel of the template, for the host to add up. A group takes SCORED_ROWS rows
// of one channel, and they lie by candidate, then by channel. Its work-items form a compact patch,
// which meets few rows of the image at any angle.
KERNEL(TEAM)
score_poses(LEVEL(image), LEVEL(pattern), float4 pattern_means, float range,
            global const int2* core_rows, global const Candidate* candidates,
            global float* results) {
  local float shared[SHARED_FLOATS(POSED_SUMS)];
  const int id = get_local_id(0), channel = get_global_id(1);
  global const Candidate* mine = candidates + get_global_id(2);
  const int2 origin = (int2)(mine->x, mine->y);
  const float4 pose = (float4)(mine->dx, mine->dy, mine->angle, mine->scale);
  const float2 turn = turn_of(pose);
  const float2 centre = (float2)(pattern_shape.width - 1, pattern_shape.height - 1) / 2;
  const float2 levels =
      (float2)(of_channel(pattern_means, channel), of_channel(means_of(mine), channel));
  global const float* plane = origin_of(image, image_shape, channel);
  const float limit = limit_of(mine, range);
  floatv lanes[POSED_SUMS];
#pragma unroll
  for (int i = 0; i < POSED_SUMS; ++i) lanes[i] = 0;
  for (int i = id; i / SCORED_ROWS * LANES < pattern_shape.width; i += TEAM) {
    const int x = i / SCORED_ROWS * LANES, y = get_group_id(0) * SCORED_ROWS + i % SCORED_ROWS;
    floatv t = FLOATS_AT(origin_of(pattern, pattern_shape, channel) + y * pattern_shape.pitch + x);
    if (!ANY(t == t)) continue;
    const Place place = posed(image_shape, origin, pose.xy, turn,
                              to_floatv(x + LANE_INDEX) - centre.x, y - centre.y);
    floatv g = spline_within(plane, image_shape.pitch, place, levels.y, limit);
    const floatv both = t * 0 + g;
    t = both == both ? t - levels.x : (floatv)0;
    g = both == both ? g : (floatv)0;
    const floatv counted = both == both ? (floatv)1 : (floatv)0;
    const intv column = x + LANE_INDEX;
    lanes[POSED_N] += counted;
    lanes[POSED_CORE] += column >= core_rows[y].x && column <= core_rows[y].y ? counted : (floatv)0;
    lanes[POSED_T] += t;
    lanes[POSED_G] += g;
    lanes[POSED_TT] += t * t;
    lanes[POSED_GG] += g * g;
    lanes[POSED_TG] += t * g;
  }
  float sums[POSED_SUMS];
  ADD_ACROSS_TEAM(lanes, sums, POSED_SUMS, shared);
  if (id != 0) return;
  const size_t row = get_global_id(2) * image_shape.channels + channel;
  results += (row * get_num_groups(0) + get_group_id(0)) * POSED_SUMS;
#pragma unroll
  for (int i = 0; i < POSED_SUMS; ++i) results[i] = sums[i];
}
