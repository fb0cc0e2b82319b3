// The coarse search: it shrinks the image, scores every position at every trial of angle and scale,
// and lists the peaks.
//
// A trial moves each point of the template to the nearest pixel of the image, and takes the
// template's value there. So the search itself interpolates nothing, and neighbouring positions
// read neighbouring pixels.

#include "locate/peaks.cl"

INLINE floatv every_other(global const float* from) {
#if LANES == 1
  return *from;
#else
  return (floatv)(FLOATS_AT(from).even, FLOATS_AT(from + LANES).even);
#endif
}

// Pixel (x, y) is the binomial mean of those that count around (2x, 2y), if they have
// `least_weight`.
KERNEL(GROUP) shrink(LEVEL(in), float least_weight, LEVEL(out)) {
  const int channel = get_global_id(1);
  FOR_EACH_PLACE(column, row, out_shape.pitch) {
    if (row * out_shape.pitch >= out_shape.size) return;
    const int x = column - out_shape.margin, y = row - out_shape.margin;
    floatv sum = 0, total = 0;
    if ((uint)x < (uint)out_shape.width && (uint)y < (uint)out_shape.height) {
      global const float* centre = origin_of(in, in_shape, channel) + 2 * (y * in_shape.pitch + x);
#pragma unroll 1
      for (int dy = -2; dy <= 2; ++dy) {
        const float of_row = (dy == 0 ? 6 : dy % 2 != 0 ? 4 : 1) / 256.0f;
#pragma unroll
        for (int dx = -2; dx <= 2; ++dx) {
          const float weight = (dx == 0 ? 6 : dx % 2 != 0 ? 4 : 1) * of_row;
          const floatv value = every_other(centre + dy * in_shape.pitch + dx);
          sum += (value == value ? value : (floatv)0) * weight;
          total += value == value ? (floatv)weight : (floatv)0;
        }
      }
    }
    total = x + LANE_INDEX < out_shape.width ? total : (floatv)0;
    FLOATS_AT(out + channel * out_shape.size + row * out_shape.pitch + column) =
        total >= least_weight ? sum / total : (floatv)NAN;
  }
}

// Taps lie by trial, then by channel. They serve a level of this `shape`. `centre` is the
// template's.
KERNEL(GROUP)
make_taps(LEVEL(pattern), float2 centre, float4 means, global const float* points, int first,
          int count, global const Trial* trials, LevelShape shape, global Tap* taps) {
  const int channel = get_global_id(2);
  points += first;
  const float cosine = trials[get_global_id(1)].cosine, sine = trials[get_global_id(1)].sine;
  const float inverse = 1 / (cosine * cosine + sine * sine);
  taps += (get_global_id(1) * pattern_shape.channels + channel) * count;
  FOR_EACH_PLACE(i, row, count) {
    if (row != 0) return;
    const floatv u = FLOATS_AT(points + POINT_X * count + i);
    const floatv v = FLOATS_AT(points + POINT_Y * count + i);
    const floatv x = floor(cosine * u + sine * v + 0.5f), y = floor(cosine * v - sine * u + 0.5f);
    const Place place = place_at(pattern_shape, 0, centre.x + (cosine * x - sine * y) * inverse,
                                 centre.y + (sine * x + cosine * y) * inverse);
    write_taps(taps + i, pattern, pattern_shape, channel, means, place,
               FLOATS_AT(points + POINT_WEIGHT * count + i), to_intv(y) * shape.pitch + to_intv(x));
  }
}
