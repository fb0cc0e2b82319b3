// Where the pixels of a level of a pyramid lie.

#include "common/common.cl"
#include "shared/locate.h"

#define LEVEL(name) global float *name, LevelShape name##_shape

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
