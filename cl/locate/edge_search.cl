// The shape method's coarse search. Its score is the mean cosine between the directions of the
// template's edges and of the image's gradients there. No pixel, however bright, adds more than 1.
//
// With POLARITY_ANY, both directions have their angles doubled, which makes opposite ones equal.

#include "locate/level.cl"

INLINE void double_angle(floatv* x, floatv* y) {
  const floatv sine = 2 * *x * *y;
  *x = *x * *x - *y * *y;
  *y = sine;
}

// Writes the direction of Sobel's gradient in place of each float of a level: the upper half of
// its cosine, and then that of its sine. It is 0 where the level is flat, and beside a hole.
KERNEL(GROUP) find_directions(LEVEL(in), int polarity, global float* out) {
  const int pitch = in_shape.pitch;
  FOR_EACH_PLACE(column, row, pitch) {
    if (row * pitch >= in_shape.size) return;
    const int index = get_global_id(1) * in_shape.size + row * pitch + column;
    uintv both = 0;
    if ((uint)(row - in_shape.margin) < (uint)in_shape.height) {
      global const float* at = in + index;
      const floatv falling = FLOATS_AT(at + pitch + 1) - FLOATS_AT(at - pitch - 1);
      const floatv rising = FLOATS_AT(at - pitch + 1) - FLOATS_AT(at + pitch - 1);
      floatv x = falling + rising + 2 * (FLOATS_AT(at + 1) - FLOATS_AT(at - 1));
      floatv y = falling - rising + 2 * (FLOATS_AT(at + pitch) - FLOATS_AT(at - pitch));
      const floatv squared = x * x + y * y, flat = 4 * FLAT * FLOATS_AT(at);
      const floatv unit = rsqrt(squared);
      x *= unit;
      y *= unit;
      if (polarity == POLARITY_ANY) double_angle(&x, &y);
      both = squared > max(flat * flat, FLT_MIN) ? (as_uintv(x) & 0xffff0000U) | as_uintv(y) >> 16
                                                 : (uintv)0;
    }
    FLOATS_AT(out + index) = as_floatv(both);
  }
}

// A point's direction times its weight, EDGE_INNER, and its offset in the image.
typedef float4 Tap;
#define TAPS_OF_POINT(shape) 1

// Taps lie by trial.
KERNEL(GROUP)
make_taps(int polarity, global const float* points, int first, int count,
          global const Trial* trials, LevelShape shape, global Tap* taps) {
  const float cosine = trials[get_global_id(1)].cosine, sine = trials[get_global_id(1)].sine;
  const float unit = rsqrt(cosine * cosine + sine * sine);
  taps += get_global_id(1) * count;
  FOR_EACH_PLACE(i, row, count) {
    if (row != 0) return;
    global const float* own = points + first + i;
    const floatv u = FLOATS_AT(own + POINT_X * count), v = FLOATS_AT(own + POINT_Y * count);
    const intv offset = to_intv(FLOATS_AT(own + EDGE_CHANNEL * count)) * shape.size +
                        to_intv(floor(cosine * v - sine * u + 0.5f)) * shape.pitch +
                        to_intv(floor(cosine * u + sine * v + 0.5f));
    const floatv p = unit * FLOATS_AT(own + EDGE_NORMAL_X * count);
    const floatv q = unit * FLOATS_AT(own + EDGE_NORMAL_Y * count);
    floatv x = cosine * p + sine * q, y = cosine * q - sine * p;
    if (polarity == POLARITY_ANY) double_angle(&x, &y);
    x *= FLOATS_AT(own + POINT_WEIGHT * count);
    y *= FLOATS_AT(own + POINT_WEIGHT * count);
    for (int lane = 0; lane < LANES; ++lane) {
      taps[i + lane] = (Tap)(LANE(float, x, lane), LANE(float, y, lane), own[EDGE_INNER * count],
                             as_float(LANE(int, offset, lane)));
    }
  }
}

INLINE void add_taps(global const float* at, int pitch, global const Tap* taps, int count,
                     floatv* scores) {
  floatv sines[SEARCH_ROWS];
#pragma unroll
  for (int r = 0; r < SEARCH_ROWS; ++r) sines[r] = 0;
  for (int i = 0; i < count; ++i) {
    const Tap tap = taps[i];
#pragma unroll
    for (int r = 0; r < SEARCH_ROWS; ++r) {
      // Left in the cosine's last bits, the sine changes it by under 1%.
      const floatv both = FLOATS_AT(at + (as_int(tap.w) + r * pitch));
      scores[r] += tap.x * both;
      sines[r] += tap.y * as_floatv(as_uintv(both) << 16);
    }
  }
#pragma unroll
  for (int r = 0; r < SEARCH_ROWS; ++r) scores[r] += sines[r];
}

// SEARCH_ROWS rows of positions. Another ground may reverse a part's outline. That then counts as
// unseen, as it does in the final score, and not against the inner edges.
INLINE void score_rows(global const float* at, LevelShape shape, global const Tap* taps, int count,
                       floatv* scores) {
  const int inner = taps[0].z;
  add_taps(at, shape.pitch, taps, inner, scores);
  floatv all[SEARCH_ROWS];
#pragma unroll
  for (int r = 0; r < SEARCH_ROWS; ++r) all[r] = scores[r];
  add_taps(at, shape.pitch, taps + inner, count - inner, all);
#pragma unroll
  for (int r = 0; r < SEARCH_ROWS; ++r)
    scores[r] = fabs(scores[r]) > fabs(all[r]) ? scores[r] : all[r];
}

// Holes have no direction, and score_rows() has already left them out.
INLINE floatv score_over_holes(global const float* at, LevelShape shape, global const Tap* taps,
                               int count, float least_cover) {
  return 0;
}

#include "locate/scan.cl"
