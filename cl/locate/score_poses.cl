// Compares every pixel of a template with the image, at the final poses.

#include "locate/gray.cl"

// There are many of these groups, so smaller ones fill a GPU more evenly.
#undef GPU_TEAM
#define GPU_TEAM 128

// The sums over every pixel of the template, for the host to add up. A group takes SCORED_ROWS rows
// of one channel, and they lie by candidate, then by channel. Its work-items form a compact patch,
// which meets few rows of the image at any angle.
KERNEL(TEAM)
score_poses(LEVEL(image), LEVEL(pattern), float4 pattern_means, float range,
            global const int2* core_rows, global const Candidate* candidates, uint first,
            global float* results, uint first_result) {
  local float shared[TEAM_FLOATS(POSE_SUMS)];
  const int id = get_local_id(0), channel = get_global_id(1);
  global const Candidate* mine = candidates + first + get_global_id(2);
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
  results += first_result + (row * get_num_groups(0) + get_group_id(0)) * POSE_SUMS;
#pragma unroll
  for (int i = 0; i < POSE_SUMS; ++i) results[i] = sums[i];
}
