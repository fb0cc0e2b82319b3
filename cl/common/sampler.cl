// The sampler: it reads a picture between its pixels. NaN stands for a pixel that does not count.
//
// Each axis is interpolated by a piecewise cubic through 6 or 8 pixels, which is exact on the
// pixels and on a ramp. Where one of those pixels does not count, a straight line stands in.

#include "common/common.cl"

// Positions between pixels need not have the same bits on every device.
#pragma OPENCL FP_CONTRACT ON

// Six taps are the natural cubic spline. It is the quicker, and serves for scores, but it delays
// fine detail, which would bias a fit by a hundredth of a pixel. Eight taps are the least-squares
// fit to a perfect shift, for waves of up to 0.39 cycles a pixel whose amplitudes fall as a
// photograph's do. In that fit an error in phase weighs three times as much as one in amplitude.
enum { SCORE_TAPS = 6, FIT_TAPS = 8, MOST_TAPS = 8 };

#if LANES == 1
#define ANY(condition) (condition)
#else
// PoCL's any() branches on each lane.
INLINE bool ANY(intv condition) {
  const int4 four = (condition.lo | condition.hi).lo | (condition.lo | condition.hi).hi;
  return (as_long2(four).x | as_long2(four).y) != 0;
}
#endif

// The tap that lies `distance` pixels before the nearest one on its side has the weight
// u (1 - u) (x + y u), beyond that of a straight line. The place is `u` after that nearest pixel.
INLINE float2 cubic_coefficients(int taps, int distance) {
  if (taps == SCORE_TAPS) {
    const float2 outer = distance == 1 ? (float2)(-156, 114) : (float2)(26, -19);
    return (distance == 0 ? (float2)(206, -247) : outer) * (1 / 209.0f);
  }
  const float2 inner = distance == 0 ? (float2)(905, -810) : (float2)(-852, 292);
  const float2 outer = distance == 2 ? (float2)(268, 33) : (float2)(-62, -33);
  return (distance < 2 ? inner : outer) * (1 / 1024.0f);
}

// For a place `offset` beyond tap number taps / 2 - 1, from 0 to 1. `taps` is a constant.
INLINE void interpolation_weights(int taps, floatv offset, floatv* weights) {
  const floatv rest = 1 - offset, both = offset * rest;
#pragma unroll
  for (int i = 0; i < MOST_TAPS / 2; ++i) {
    if (i >= taps / 2) continue;
    const float2 cubic = cubic_coefficients(taps, i);
    const floatv before = cubic.x + cubic.y * offset, after = cubic.x + cubic.y * rest;
    weights[taps / 2 - 1 - i] = i == 0 ? both * before + rest : both * before;
    weights[taps / 2 + i] = i == 0 ? both * after + offset : both * after;
  }
}

INLINE floatv between(floatv a, floatv b, floatv share) {
  return a + (b - a) * share;
}

// What follows reads a plane of floats. Its start and its pitch are multiples of 16 bytes, and a
// margin of NaN spares all checks of bounds: a read reaches 4 rows and 8 columns from its place.

// A place between pixels: the index of the pixel above and to the left, and the way on from there.
typedef struct {
  intv index;
  floatv across, down;
} Place;

INLINE floatv gathered(global const float* plane, intv index) {
  floatv values;
#pragma unroll
  for (int i = 0; i < LANES; ++i) LANE(float, values, i) = plane[LANE(int, index, i)];
  return values;
}

// The pixels at `index`, and the next ones. A CPU pays for each load of a gather, however wide.
INLINE void gather_pairs(global const float* plane, intv index, floatv* left, floatv* right) {
#if LANES == 1
  *left = plane[index];
  *right = plane[index + 1];
#else
  longv pairs;
#pragma unroll
  for (int i = 0; i < LANES; ++i) LANE(long, pairs, i) = LOOSE(long, plane + LANE(int, index, i));
  *left = (floatv)(as_floatv(pairs.lo).even, as_floatv(pairs.hi).even);
  *right = (floatv)(as_floatv(pairs.lo).odd, as_floatv(pairs.hi).odd);
#endif
}

// The four pixels around a place, in row order. The nearest stands in for those that do not count.
typedef struct {
  floatv a, b, c, d;
} Cell;

INLINE Cell cell_at(global const float* plane, int pitch, Place at) {
  floatv a, b, c, d;
  gather_pairs(plane, at.index, &a, &b);
  gather_pairs(plane + pitch, at.index, &c, &d);
  const floatv upper = at.across < 0.5f ? a : b, lower = at.across < 0.5f ? c : d;
  const floatv nearest = at.down < 0.5f ? upper : lower;
  const Cell cell = {a == a ? a : nearest, b == b ? b : nearest, c == c ? c : nearest,
                     d == d ? d : nearest};
  return cell;
}

// NaN unless the nearest pixel counts.
INLINE floatv bilinear(global const float* plane, int pitch, Place at) {
  const Cell cell = cell_at(plane, pitch, at);
  return between(between(cell.a, cell.b, at.across), between(cell.c, cell.d, at.across), at.down);
}

// Interpolates down each of the columns that start at `corner` and the pixels after it.
INLINE void interpolate_columns(int taps, global const float* plane, int pitch, intv corner,
                                const floatv* weights, floatv* columns) {
#if LANES == 1
  // A GPU pays for each load from scattered places, however wide. So it loads aligned vectors, and
  // then drops the columns before the corner. Skipping a vector that is not needed is slower.
  float4 left = 0, middle = 0, right = 0;
#pragma unroll
  for (int y = 0; y < MOST_TAPS; ++y) {
    if (y >= taps) continue;
    global const float4* row = (global const float4*)(plane + ((corner & ~3) + y * pitch));
    left += row[0] * weights[y];
    middle += row[1] * weights[y];
    right += row[2] * weights[y];
  }
  const float16 wide = (corner & 2) != 0 ? (float16)(left.zw, middle, right, right, right.xy)
                                         : (float16)(left, middle, right, right);
  const float8 kept = (corner & 1) != 0 ? wide.s12345678 : wide.lo;
#pragma unroll
  for (int x = 0; x < MOST_TAPS; ++x) columns[x] = COMPONENT(float, kept, x);
#else
  float8 of_lane[LANES];
#pragma unroll 1
  for (int i = 0; i < LANES; ++i) {
    global const float* row = plane + ((int*)&corner)[i];
    float8 sum = 0;
#pragma unroll
    for (int y = 0; y < taps; ++y)
      sum += LOOSE(float8, row + y * pitch) * ((const float*)(weights + y))[i];
    of_lane[i] = sum;
  }
#pragma unroll
  for (int x = 0; x < taps; ++x) {
#pragma unroll
    for (int i = 0; i < LANES; ++i) LANE(float, columns[x], i) = LANE(float, of_lane[i], x);
  }
#endif
}

// NaN unless all taps count.
INLINE floatv interpolate_cubic(int taps, global const float* plane, int pitch, Place at) {
  floatv across[MOST_TAPS], down[MOST_TAPS], columns[MOST_TAPS], sum = 0;
  interpolation_weights(taps, at.down, down);
  interpolate_columns(taps, plane, pitch, at.index - (taps / 2 - 1) * (pitch + 1), down, columns);
  interpolation_weights(taps, at.across, across);
#pragma unroll
  for (int x = 0; x < MOST_TAPS; ++x) {
    if (x < taps) sum += columns[x] * across[x];
  }
  return sum;
}

// NaN unless the nearest pixel counts.
INLINE floatv interpolate(int taps, global const float* plane, int pitch, Place at) {
  floatv sum = interpolate_cubic(taps, plane, pitch, at);
  if (ANY(sum != sum)) sum = sum == sum ? sum : bilinear(plane, pitch, at);
  return sum;
}

// NaN unless three of the four pixels around the place count. Their plane then gives the fourth.
// Among scattered holes, the nearest pixel standing in would bias a fit.
INLINE floatv interpolate_unbiased(int taps, global const float* plane, int pitch, Place at) {
  const floatv sum = interpolate_cubic(taps, plane, pitch, at);
  if (!ANY(sum != sum)) return sum;
  floatv a, b, c, d;
  gather_pairs(plane, at.index, &a, &b);
  gather_pairs(plane + pitch, at.index, &c, &d);
  const floatv upper = between(a == a ? a : b - d + c, b == b ? b : a - c + d, at.across);
  const floatv lower = between(c == c ? c : a - b + d, d == d ? d : b - a + c, at.across);
  return sum == sum ? sum : between(upper, lower, at.down);
}

// interpolate(), less `level`. An extreme pixel rings through all its neighbours, and would
// outweigh the part beside it. So the nearest pixel stands in for a value that is over `limit` both
// from that pixel and from `level`.
INLINE floatv interpolate_within(int taps, global const float* plane, int pitch, Place at,
                                 float level, float limit) {
  const floatv value = interpolate(taps, plane, pitch, at) - level;
  if (!ANY(fabs(value) > limit)) return value;
  const intv step =
      (at.across < 0.5f ? (intv)0 : (intv)1) + (at.down < 0.5f ? (intv)0 : (intv)pitch);
  const floatv nearest = gathered(plane, at.index + step) - level;
  return min(fabs(value), fabs(value - nearest)) > limit ? nearest : value;
}
