// Improves poses on one level, and scores the final ones. A team takes one candidate.
//
// The solver's steps follow the template's gradients, which are free of the image's noise but know
// nothing of what lies around the part. Where they lead to a lower score, template and image swap
// roles, and the steps climb the score itself.

#include "locate/gray.cl"

// An affine fit would run out of registers if the roles could swap.
#define MAY_SWAP (WARP < WARP_AFFINE)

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
follow(LEVEL(image), global const float* points, global const RefineParams* jobs,
       global Candidate* candidates) {
  local float shared[TEAM_FLOATS(PAIRS)];
  // An affine fit has no registers for these. A round either writes `best` or reads it.
  local RefineParams params;
  local Warp best;
  local float gain;
  global Candidate* mine = candidates + get_group_id(0);
  if (get_local_id(0) == 0) params = jobs[mine->job];
  barrier(CLK_LOCAL_MEM_FENCE);
  points += params.first_float;
  IN_VECTOR_REGISTERS(image_shape);
  const int2 origin = (int2)(mine->x, mine->y);
  Warp pose = warp_of(mine), settled = pose;
  float score = 0, best_score = 0, settled_score = 0;
  if (get_local_id(0) == 0) gain = 0;
  Lighting lighting = lighting_of(mine, params.range);
  StepHistory history;
  forget_steps(&history);
  bool by_image = false, is_done = false;
  for (int round = 0, rounds = params.steps; !is_done || (MAY_SWAP && params.climbs && !by_image);
       ++round) {
    if (MAY_SWAP && is_done) {
      settled = pose;
      settled_score = score;
      best_score = 0;
      rounds = round + params.steps;
      by_image = true;
      forget_steps(&history);
    }
    float fit[PAIRS];
    const Measurement found = measure_fit(fit, &lighting, image, image_shape, points, params,
                                          origin, pose, by_image, shared);
    if (round == 0 && found.is_imprecise) continue;

    score = found.score;
    // A candidate that rises too slowly to reach the level's least score ends.
    if (round >= 1 && max(best_score, score + 3 * (score - best_score)) < params.hopeless)
      score = best_score = 0;
    if (score > best_score) {
      if (get_local_id(0) == 0) {
        best = pose;
        gain = found.gain;
      }
      best_score = score;
    } else if (score < best_score &&
               score < best_score -
                           (by_image ? 1e-6f : score_tolerance(pose, best, best_score, params))) {
      if (!MAY_SWAP) {
        pose = best;
        score = best_score;
        break;
      }
      is_done = by_image &&
                (round >= rounds || distance_between(pose, best, params.limits.radius) < 0.1f);
      pose = by_image && !is_done ? (pose + best) / 2 : best;
      score = best_score;
      if (!by_image) rounds = round + 1 + params.steps;
      by_image = true;
      forget_steps(&history);
      continue;
    }
    is_done = score == 0 || round >= rounds;
    if (is_done) continue;

    const float squared = take_step(fit, params.limits, by_image ? 4.0f : 1.5f, &history, &pose);
    pose = within_strain(pose);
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

#include "locate/score_poses.cl"
