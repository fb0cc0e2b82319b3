// Images that are made from the caller's before they are compared. A work-item takes a pixel on a
// GPU, and a row on a CPU.

#include "common/common.cl"

#define FOR_EACH_PIXEL(x, y, size)                                            \
  const int y = GPU_SHAPES ? get_global_id(0) / (size).s0 : get_global_id(0); \
  const int x##_first = GPU_SHAPES ? get_global_id(0) % (size).s0 : 0;        \
  for (int x = x##_first; y < (size).s1 && x < (GPU_SHAPES ? x##_first + 1 : (size).s0); ++x)

KERNEL(GROUP) drop_alpha(IMAGE(from), IMAGE(to), int2 size) {
  FOR_EACH_PIXEL(x, y, size) {
#pragma unroll
    for (int c = 0; c < 3; ++c) ROW(raw, to, y)[3 * x + c] = ROW(raw, from, y)[4 * x + c];
  }
}

// Only products and sums have the same bits on every device, so this takes two of Newton's steps
// towards the inverse root, from a guess that divides the exponent. It is right to 0.02%.
INLINE float sixth_root(float value) {
  float inverse = as_float(0x4A0E0000 - as_int(value) / 6);
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const float cube = inverse * inverse * inverse;
    inverse *= (7 - value * cube * cube) * (1 / 6.0f);
  }
  const float square = inverse * inverse;
  return value < FLT_MIN ? 0 : value * square * square * inverse;
}

// The cube root of each pixel's distance from `colour`, over the first `channels` of the `stride`
// that it has. Integers give 0 to 254 in a byte, and 255 for nodata. Floats give NaN for that.
KERNEL(GROUP)
distance_from(IMAGE(from), IMAGE(to), int2 size, int stride, int channels, float4 colour,
              float nodata) {
  FOR_EACH_PIXEL(x, y, size) {
    global const sample* pixel = ROW(sample, from, y) + x * stride;
    const int step = channels == 1 ? 0 : 1;
    const float3 value = (float3)(pixel[0], pixel[step], pixel[2 * step]);
    const float3 apart = value - (channels == 1 ? colour.xxx : colour.xyz);
    const float squares = apart.x * apart.x + apart.y * apart.y + apart.z * apart.z;
    const bool is_nodata = value.x == nodata && value.y == nodata && value.z == nodata;
#ifdef SAMPLE_F32
    ROW(float, to, y)[x] = is_nodata || !isfinite(squares) ? NAN : sixth_root(squares);
#else
    const float unit = sizeof(sample) == 1 ? 1 / (3 * 255.0f * 255) : 1 / (3 * 65535.0f * 65535);
    ROW(uchar, to, y)
    [x] = is_nodata ? 255 : min((int)(254 * sixth_root(squares * unit) + 0.5f), 254);
#endif
  }
}
