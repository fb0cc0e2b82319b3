// Improves poses on one level, and scores the final ones. A team takes one candidate.
//
// The solver's steps follow the template's gradients, which are free of the image's noise but know
// nothing of what lies around the part. Where they lead to a lower score, template and image swap
// roles, and the steps climb the score itself.

#include "locate/gray.cl"

// By how much the score may fall from the best one's while the pose still improves. Where all
// points lie alike among the pixels, the score favours half pixels.
INLINE float score_tolerance(Warp pose, Warp best, float best_score, RefineParams params) {
  const float2 rotation = rotation_of(pose);
  const bool is_aligned = length(rotation - rint(rotation)) * params.limits.radius < 1;
  const bool is_near = distance_between(pose, best, params.limits.radius) < 0.75f;
  return 0.003f + (is_aligned && is_near ? noise_tolerance(best_score, params) : 0);
}

// A candidate with too little cover scores 0.
KERNEL(TEAM)
follow(LEVEL(image), global const float* points, RefineParams params,
       global Candidate* candidates) {
  local float shared[TEAM_FLOATS(PAIRS)];
  IN_VECTOR_REGISTERS(params);
  global Candidate* mine = candidates + get_group_id(0);
  const int2 origin = (int2)(mine->x, mine->y);
  Warp pose = warp_of(mine), best = pose, settled = pose;
  float score = 0, best_score = 0, settled_score = 0, gain = 0;
  Lighting lighting = lighting_of(mine, params.range);
  StepHistory history = no_steps();
  bool by_image = false, is_done = false;
  for (int round = 0, rounds = params.steps; !is_done || (params.climbs && !by_image); ++round) {
    if (is_done) {
      settled = best = pose;
      settled_score = score;
      best_score = 0;
      rounds = round + params.steps;
      by_image = true;
      history = no_steps();
    }
    float fit[PAIRS];
    const Measurement found = measure_fit(fit, &lighting, image, image_shape, points, params,
                                          origin, pose, by_image, shared);
    if (round == 0 && found.is_imprecise) continue;

    score = found.score;
    if (score > best_score) {
      best = pose;
      best_score = score;
      gain = found.gain;
    }
    if (score < best_score - (by_image ? 1e-6f : score_tolerance(pose, best, best_score, params))) {
      is_done = by_image &&
                (round >= rounds || distance_between(pose, best, params.limits.radius) < 0.1f);
      pose = by_image && !is_done ? (pose + best) / 2 : best;
      score = best_score;
      if (!by_image) rounds = round + 1 + params.steps;
      by_image = true;
      history = no_steps();
      continue;
    }
    is_done = score == 0 || round >= rounds;
    if (is_done) continue;

    const float squared = take_step(fit, params.limits, by_image ? 4.0f : 1.5f, &history, &pose);
    const float tolerance = by_image ? 0.01f : params.tolerance;
    is_done = !(squared > tolerance * tolerance);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  if (settled_score > 0 &&
      score < settled_score + 0.005f + score_tolerance(settled, pose, score, params)) {
    pose = settled;
    score = settled_score;
  }
  FOR_EACH_PARAMETER(i) mine->warp[i] = PARAMETER(pose, i);
  mine->score = score;
  store_lighting(mine, lighting, gain);
}

// There are many of these groups, so smaller ones fill a GPU more evenly.
#undef GPU_TEAM
#define GPU_TEAM 128

// The sums over every pixel of the template, for the host to add up. A group takes SCORED_ROWS rows
// of one channel, and they lie by candidate, then by channel. Its work-items form a compact patch,
// which meets few rows of the image at any angle.
KERNEL(TEAM)
score_poses(LEVEL(image), LEVEL(pattern), float4 pattern_means, float range,
            global const int2* core_rows, global const Candidate* candidates,
            global float* results) {
  local float shared[TEAM_FLOATS(POSE_SUMS)];
  const int id = get_local_id(0), channel = get_global_id(1);
  global const Candidate* mine = candidates + get_global_id(2);
  const int2 origin = (int2)(mine->x, mine->y);
  const Warp pose = warp_of(mine);
  const float2 rotation = rotation_of(pose);
  const float2 centre = (float2)(pattern_shape.width - 1, pattern_shape.height - 1) / 2;
  const Lighting lighting = lighting_of(mine, range);
  floatv lanes[POSE_SUMS];
#pragma unroll
  for (int i = 0; i < POSE_SUMS; ++i) lanes[i] = 0;
  for (int i = id; i / SCORED_ROWS * LANES < pattern_shape.width; i += TEAM) {
    const int x = i / SCORED_ROWS * LANES, y = get_group_id(0) * SCORED_ROWS + i % SCORED_ROWS;
    const floatv t =
        FLOATS_AT(origin_of(pattern, pattern_shape, channel) + y * pattern_shape.pitch + x);
    if (!ANY(t == t)) continue;
    const intv column = x + LANE_INDEX;
    const Place place =
        posed(image_shape, origin, pose, rotation, to_floatv(column) - centre.x, y - centre.y);
    const floatv counted = add_pixels(lanes, t, of_channel(pattern_means, channel), image,
                                      image_shape, channel, place, lighting);
    lanes[POSED_N] += counted;
    lanes[POSED_CORE] += column >= core_rows[y].x && column <= core_rows[y].y ? counted : (floatv)0;
  }
  float sums[POSE_SUMS];
  ADD_ACROSS_TEAM(lanes, sums, POSE_SUMS, shared);
  if (id != 0) return;
  const size_t row = get_global_id(2) * image_shape.channels + channel;
  results += (row * get_num_groups(0) + get_group_id(0)) * POSE_SUMS;
#pragma unroll
  for (int i = 0; i < POSE_SUMS; ++i) results[i] = sums[i];
}
