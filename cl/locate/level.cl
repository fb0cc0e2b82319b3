// Reading a level of a pyramid, on and between its pixels.

#include "common/common.cl"
#include "shared/locate.h"

// Poses need not have the same bits on every device.
#pragma OPENCL FP_CONTRACT ON

#define LEVEL(name) global float *name, LevelShape name##_shape

// Rounding leaves a flat region uneven by about this share of its value.
#define FLAT 1e-6f

// The kernels that fill rows give a work-item one place on a GPU, and a row on a CPU.
#define FOR_EACH_PLACE(x, y, pitch)                                              \
  const int y = GPU_SHAPES ? (int)get_global_id(0) / (pitch) : get_global_id(0); \
  const int x##_first = GPU_SHAPES ? (int)get_global_id(0) % (pitch) : 0;        \
  for (int x = x##_first; x < (GPU_SHAPES ? x##_first + 1 : (pitch)); x += LANES)

#if LANES == 1
#define ANY(condition) (condition)
#define FLOATS_AT(address) (*(address))
#else
#define ANY(condition) any(condition)
#define FLOATS_AT(address) LOOSE(floatv, address)
#endif

// Pixel (0, 0) of a channel.
INLINE global float* origin_of(global float* level, LevelShape shape, int channel) {
  return level + channel * shape.size + shape.margin * (shape.pitch + 1);
}

INLINE float of_channel(float4 values, int channel) {
  return channel < 2 ? (channel == 0 ? values.x : values.y) : (channel == 2 ? values.z : values.w);
}

// A place between pixels: the index of the pixel above and to the left, and the way on from there.
typedef struct {
  intv index;
  floatv across, down;
} Place;

// Far places move into the margin.
INLINE Place place_at(LevelShape shape, int2 origin, floatv x, floatv y) {
  const floatv left = floor(x), top = floor(y);
  const intv column = clamp(to_intv(left) + origin.x, (intv)-4, (intv)(shape.width + 2));
  const intv row = clamp(to_intv(top) + origin.y, (intv)-4, (intv)(shape.height + 2));
  const Place place = {row * shape.pitch + column, x - left, y - top};
  return place;
}

INLINE floatv gathered(global const float* plane, intv index) {
  floatv values;
#pragma unroll
  for (int i = 0; i < LANES; ++i) LANE(float, values, i) = plane[LANE(int, index, i)];
  return values;
}

// The four pixels around a place, in row order. The nearest stands in for those that do not count.
typedef struct {
  floatv a, b, c, d;
} Cell;

INLINE Cell cell_at(global const float* plane, int pitch, Place at) {
  const floatv a = gathered(plane, at.index), b = gathered(plane + 1, at.index);
  const floatv c = gathered(plane + pitch, at.index), d = gathered(plane + pitch + 1, at.index);
  const floatv upper = at.across < 0.5f ? a : b, lower = at.across < 0.5f ? c : d;
  const floatv nearest = at.down < 0.5f ? upper : lower;
  const Cell cell = {a == a ? a : nearest, b == b ? b : nearest, c == c ? c : nearest,
                     d == d ? d : nearest};
  return cell;
}

INLINE floatv between(floatv a, floatv b, floatv share) {
  return a + (b - a) * share;
}

// NaN unless the nearest pixel counts.
INLINE floatv bilinear(global const float* plane, int pitch, Place at) {
  const Cell cell = cell_at(plane, pitch, at);
  return between(between(cell.a, cell.b, at.across), between(cell.c, cell.d, at.across), at.down);
}

// The natural cubic spline through six pixels, between the middle two.
INLINE void spline_weights(floatv offset, floatv* weights) {
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    const floatv u = side == 0 ? offset : 1 - offset;
    weights[side == 0 ? 0 : 5] = ((u * 19 - 45) * u + 26) * u * (1 / 209.0f);
    weights[side == 0 ? 1 : 4] = ((u * -114 + 270) * u - 156) * u * (1 / 209.0f);
    weights[side == 0 ? 2 : 3] = ((u * 247 - 453) * u - 3) * u * (1 / 209.0f) + 1;
  }
}

// Where one of its 36 pixels does not count, it is bilinear().
INLINE floatv spline(global const float* plane, int pitch, Place at) {
  floatv across[6], down[6], sum = 0;
  spline_weights(at.across, across);
  spline_weights(at.down, down);
  global const float* corner = plane - 2 * pitch - 2;
#if LANES == 1
#pragma unroll
  for (int y = 0; y < 6; ++y) {
    global const float* row = corner + at.index + y * pitch;
    float along = 0;
#pragma unroll
    for (int x = 0; x < 6; ++x) along += row[x] * across[x];
    sum += along * down[y];
  }
#else
  float8 columns[LANES];
#pragma unroll 1
  for (int i = 0; i < LANES; ++i) {
    global const float* row = corner + ((int*)&at.index)[i];
    float8 column = 0;
#pragma unroll
    for (int y = 0; y < 6; ++y) column += LOOSE(float8, row + y * pitch) * ((float*)(down + y))[i];
    columns[i] = column;
  }
#pragma unroll
  for (int x = 0; x < 6; ++x) {
    floatv column;
#pragma unroll
    for (int i = 0; i < LANES; ++i) LANE(float, column, i) = LANE(float, columns[i], x);
    sum += column * across[x];
  }
#endif
  if (ANY(sum != sum)) sum = sum == sum ? sum : bilinear(plane, pitch, at);
  return sum;
}

// spline(), less `level`. An extreme pixel rings through its 36 neighbours, and would outweigh the
// part beside it. So the nearest pixel stands in for a value that is over `limit` both from that
// and from `level`.
INLINE floatv spline_within(global const float* plane, int pitch, Place at, float level,
                            float limit) {
  const floatv value = spline(plane, pitch, at) - level;
  if (!ANY(fabs(value) > limit)) return value;
  const intv step =
      (at.across < 0.5f ? (intv)0 : (intv)1) + (at.down < 0.5f ? (intv)0 : (intv)pitch);
  const floatv nearest = gathered(plane, at.index + step) - level;
  return min(fabs(value), fabs(value - nearest)) > limit ? nearest : value;
}
