// Reading a level of a pyramid.

#include "common/sampler.cl"
#include "shared/locate.h"

#define LEVEL(name) global float *name, LevelShape name##_shape

#define SEARCH_ROWS (GPU_SHAPES ? GPU_SEARCH_ROWS : CPU_SEARCH_ROWS)

// The kernels that fill rows give a work-item one place on a GPU, and a row on a CPU.
#define FOR_EACH_PLACE(x, y, pitch)                                              \
  const int y = GPU_SHAPES ? (int)get_global_id(0) / (pitch) : get_global_id(0); \
  const int x##_first = GPU_SHAPES ? (int)get_global_id(0) % (pitch) : 0;        \
  for (int x = x##_first; x < (GPU_SHAPES ? x##_first + 1 : (pitch)); x += LANES)

#if LANES == 1
#define FLOATS_AT(address) (*(address))
#else
#define FLOATS_AT(address) LOOSE(floatv, address)
#endif

// Pixel (0, 0) of a channel.
INLINE global float* origin_of(global float* level, LevelShape shape, int channel) {
  return level + channel * shape.size + shape.margin * (shape.pitch + 1);
}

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
