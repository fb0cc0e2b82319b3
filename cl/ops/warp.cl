// Samples a plane for each channel at the places that a matrix gives. A work-item takes LANES
// pixels of a row on a GPU, and the whole row on a CPU. Places are in fixed point, so a whole one
// is exact however far from the origin it lies. The spline keeps amplitudes better than the taps of
// a fit.

#include "common/sampler.cl"
#include "shared/float_planes.h"

INLINE long joined(Fixed number) {
  return number.whole * (1L << 32) + number.fraction;
}

INLINE longv along(Fixed start, Fixed across, Fixed down, intv x, int y) {
  return joined(start) + y * joined(down) + to_longv(x) * joined(across);
}

// With 24 bits, so that it stays below 1.
INLINE floatv fraction_of(longv place) {
  return to_floatv(to_intv(place >> 8 & 0xFFFFFF)) * 0x1p-24f;
}

INLINE void store_sample(global uchar* row, int i, int element, float value) {
  if (element == ELEMENT_U8) row[i] = convert_uchar_sat_rte(value);
  if (element == ELEMENT_U16) ((global ushort*)row)[i] = convert_ushort_sat_rte(value);
  if (element == ELEMENT_S16) ((global short*)row)[i] = convert_short_sat_rte(value);
  if (element == ELEMENT_F32) ((global float*)row)[i] = value;
}

KERNEL(GROUP) warp(global const float* floats, FloatPlanes planes, Warping how, IMAGE(to)) {
  const int y = GPU_SHAPES ? get_global_id(0) / how.width : get_global_id(0);
  const int left = GPU_SHAPES ? get_global_id(0) % how.width : 0;
  if (y >= how.height) return;
  for (int x = left; x < (GPU_SHAPES ? left + 1 : how.width); x += LANES) {
    const intv columns = min(x + LANE_INDEX, (intv)(how.width - 1));
    const longv u = along(how.x, how.x_across, how.x_down, columns, y);
    const longv v = along(how.y, how.y_across, how.y_down, columns, y);
    const intv near_x = to_intv((u + (1L << 31)) >> 32), near_y = to_intv((v + (1L << 31)) >> 32);
    // Negative outside the source.
    const intv room =
        min(min(near_x, planes.width - 1 - near_x), min(near_y, planes.height - 1 - near_y));
    const intv corner = room >= 0 ? to_intv(v >> 32) * planes.pitch + to_intv(u >> 32) : 0;
    const intv closest = room >= 0 ? near_y * planes.pitch + near_x : 0;
    for (int c = 0; c < how.channels; ++c) {
      const int first = index_in(planes, c, 0, 0);
      const Place at = {first + corner, fraction_of(u), fraction_of(v)};
      const floatv nearest = gathered(floats, first + closest);
      floatv value = nearest;
      if (ANY(at.across + at.down != 0)) {
        const floatv sampled = interpolate(SCORE_TAPS, floats, planes.pitch, at);
        value = fabs(sampled) < INFINITY ? sampled : nearest;
        value = at.across + at.down != 0 ? value : nearest;
      }
      if (!how.keeps_nan) value = nearest == nearest ? value : how.outside;
      value = room >= 0 ? value : how.outside;
      for (int i = 0; i < LANES && x + i < how.width; ++i)
        store_sample(ROW(uchar, to, y), (x + i) * how.channels + c, how.element,
                     LANE(float, value, i));
    }
  }
}
