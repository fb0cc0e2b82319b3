// Reads pixels of any type into planes of floats. A work-item writes one float on a GPU, and a row
// on a CPU. Together they write the whole buffer, margins too.

#include "common/common.cl"
#include "shared/float_planes.h"

INLINE float sample_at(global const uchar* row, int i, int element) {
  if (element == ELEMENT_U8) return row[i];
  if (element == ELEMENT_F32) return ((global const float*)row)[i];
  return element == ELEMENT_U16 ? (float)((global const ushort*)row)[i]
                                : (float)((global const short*)row)[i];
}

// A `channel` of -1 gives the sum of the colours, which does not count if it is infinite.
INLINE float pixel_at(global const uchar* row, int x, int channel, int element, int channels,
                      float nodata) {
  float sum = 0, own = 0;
  bool has_data = false;
  for (int c = 0; c < channels; ++c) {
    const float value = sample_at(row, x * channels + c, element);
    has_data |= value != nodata;
    if (c < 3) sum += value;
    if (c == channel) own = value;
  }
  return !has_data ? NAN : channel >= 0 ? own : isinf(sum) ? NAN : sum;
}

KERNEL(GROUP)
import_planes(IMAGE(from), IMAGE(mask), PlaneImport how, FloatPlanes planes, int count, int floats,
              global float* to) {
  const uint start = get_global_id(0) * (GPU_SHAPES ? 1 : planes.pitch);
  if (start >= floats) return;
  const int line = (int)(start / planes.pitch) - planes.first / planes.pitch;
  const int left = start % planes.pitch, right = GPU_SHAPES ? left + 1 : planes.pitch;
  const int plane = line / planes.rows, y = line % planes.rows;
  const int source_y = plane * how.frame_rows + y, channel = how.frame_rows > 0 ? -1 : plane;
  const int end = line >= 0 && plane < count && y < planes.height ? min(right, planes.width) : left;
  global const uchar* row = ROW(uchar, from, source_y);
  to += start - left;
#if !GPU_SHAPES
  // With constants, the compiler makes vector loops of the common cases.
#define IMPORT_GRAY(type)                                                                    \
  if (how.channels == 1 && how.element == type) {                                            \
    for (int x = left; x < end; ++x) to[x] = pixel_at(row, x, channel, type, 1, how.nodata); \
  } else
  IMPORT_GRAY(ELEMENT_U8)
  IMPORT_GRAY(ELEMENT_U16)
  IMPORT_GRAY(ELEMENT_F32)
#endif
  {
    for (int x = left; x < end; ++x)
      to[x] = pixel_at(row, x, channel, how.element, how.channels, how.nodata);
  }
  for (int x = left; x < end && mask_pitch != 0; ++x) {
    if (ROW(uchar, mask, source_y)[x] == 0) to[x] = NAN;
  }
  for (int x = max(left, end); x < right; ++x) to[x] = NAN;
}
