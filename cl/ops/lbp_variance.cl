// The variance of a circle's samples: scikit-image's `var`. Groups take the tiles of lbp_circle.cl,
// but read straight from the picture, so any radius will do.
//
// Pixels are taken relative to one beside the first sample, and samples relative to the first. So a
// bright ground costs no precision, and a flat region gives exactly 0.

#include "ops/lbp_circle.cl"

// The sample that lies `steps` from `corner`, less `ground`.
INLINE floatv sample_above(Place corner, uint2 steps, floatv ground) {
  const Place at = moved(corner, steps.x / STEPS, steps.y / STEPS);
  const int right = steps.x % STEPS, down = steps.y % STEPS;
  // A corner with no weight repeats its neighbour, so that a NaN there does no harm.
  const floatv a = load(at, 0, 0) - ground, b = load(at, right != 0, 0) - ground;
  const floatv c = load(at, 0, down != 0) - ground, d = load(at, right != 0, down != 0) - ground;
  const float across = right * (1.0f / STEPS);
  const floatv top = a + across * (b - a), bottom = c + across * (d - c);
  return top + down * (1.0f / STEPS) * (bottom - top);
}

// `share` is 1 / points.
INLINE floatv variance_of(Place corner, local const uint2* samples, int points, float share) {
  const floatv ground = load(corner, samples[0].x / STEPS, samples[0].y / STEPS);
  floatv first = 0, sum = 0, squares = 0;
#pragma unroll 1
  for (int p = 0; p < points; ++p) {
    const floatv value = sample_above(corner, samples[p], ground);
    if (p == 0) first = value;
    sum += value - first;
    squares += (value - first) * (value - first);
  }
  const floatv variance = (squares - sum * share * sum) * share;
  return variance > 0 ? variance : (floatv)as_float(0x7fc00000);  // One NaN for all devices.
}

KERNEL(GROUP)
lbp_variance(IMAGE(image), IMAGE(variances), uint width, uint height, float share, Circle circle) {
  local uint2 samples[MOST_POINTS];
  share_samples(&circle, samples);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint3 own = own_tile(width, height);
  const View picture = make_view(ROW(uchar, image, own.z), image_pitch);
#pragma unroll 1
  for (uint i = get_local_id(0); i < BLOCKS_ACROSS * TILE_HEIGHT; i += GROUP) {
    const uint x = own.x + i % BLOCKS_ACROSS * LANES, y = own.y + i / BLOCKS_ACROSS;
    if (x >= width || y >= height) continue;
    const Place corner = {
        picture, width, height, x + circle.left, y + circle.top, false, (local float*)samples};
    floatv variance = variance_of(corner, samples, circle.points, share);
    global float* row = ROW(float, variances, own.z + y);
#pragma unroll
    for (uint lane = 0; lane < LANES; ++lane) {
      if (x + lane < width) row[x + lane] = LANE(float, variance, lane);
    }
  }
}
