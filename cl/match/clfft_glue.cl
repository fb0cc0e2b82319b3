// The steps before, between and after clFFT's transforms.

#include "match/planes.cl"

#define RUN (GPU_SHAPES ? 1 : CPU_CLFFT_RUN)  // Elements for each work-item.

// In place, from the ints that stage_term wrote.
KERNEL(GROUP) terms_to_floats(global int* data, uint count, float scale) {
  const uint first = get_global_id(0) * RUN;
  for (uint i = first; i < min(first + RUN, count); ++i) data[i] = as_int(data[i] * scale);
}

// The conjugate of the weights makes it a correlation.
KERNEL(GROUP)
multiply_spectra(global const float2* image, global const float2* weights, global float2* products,
                 uint count, int accumulate) {
  const uint first = get_global_id(0) * RUN;
  for (uint i = first; i < min(first + RUN, count); ++i) {
    const float2 a = image[i], b = weights[i];
    const float2 product = (float2)(a.x * b.x + a.y * b.y, a.y * b.x - a.x * b.y);
    products[i] = accumulate ? products[i] + product : product;
  }
}

// Writes a tile's valid outputs, times `scale`, as the nearest whole numbers.
KERNEL(GROUP)
round_to_digits(global const float* tile, int tile_width, float scale, global uint* out,
                Planes planes, uint corner, SumPlanes sum) {
  out += sum.first * planes.size + corner;
  const int2 first = first_place(planes, 1, get_group_id(0));
  const int y = first.y;
  if (y >= planes.height) return;
  for (int x = first.x; x < planes.width; x += GPU_SHAPES ? COLUMN_STEP : 1) {
    global uint* to = out + y * planes.pitch + x;
    const float value = tile[y * tile_width + x] * scale;
    if (sum.digits == 1) {
      to[0] = convert_int_sat_rte(value);
      continue;
    }
    // A float this large has no bits in the lowest word.
    const bool huge = sum.digits == 3 && fabs(value) >= 0x1p62f;
    const long whole = convert_long_sat_rte(huge ? value * 0x1p-32f : value);
    to[0] = huge ? 0 : whole;
    to[planes.size] = huge ? whole : whole >> 32;
    if (sum.digits == 3) to[2 * planes.size] = huge ? whole >> 32 : whole >> 63;
  }
}
