// Reading a level of a pyramid.

#include "common/sampler.cl"
#include "locate/level_layout.cl"

#ifndef SEARCH_ROWS
#define SEARCH_ROWS (GPU_SHAPES ? GPU_SEARCH_ROWS : CPU_SEARCH_ROWS)
#endif

// Rounding leaves a flat region uneven by about this share of its value.
#define FLAT 1e-6f

INLINE float of_channel(float4 values, int channel) {
  return channel < 2 ? (channel == 0 ? values.x : values.y) : (channel == 2 ? values.z : values.w);
}

// Far places move into the margin.
INLINE Place place_at(LevelShape shape, int2 origin, floatv x, floatv y) {
  const floatv left = floor(x), top = floor(y);
  const intv column = clamp(to_intv(left) + origin.x, (intv)-4, (intv)(shape.width + 2));
  const intv row = clamp(to_intv(top) + origin.y, (intv)-4, (intv)(shape.height + 2));
  const Place place = {row * shape.pitch + column, x - left, y - top};
  return place;
}
