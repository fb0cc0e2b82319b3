// From pictures to the detail that registration compares. The planes' margins are as wide as the
// blurs, so a buffer of planes is worked on as one long row of floats.

// A work-item takes one float of a row on a GPU, and the whole row on a CPU.
#define FOR_EACH_FLOAT(i, first, end, pitch)                            \
  for (int i = (first) + get_global_id(0) * (GPU_SHAPES ? 1 : (pitch)), \
           last = min(i + (GPU_SHAPES ? 1 : (pitch)), (end));           \
       i < last; i += LANES)

// A weighted mean of the floats that count, `step` apart; NaN unless the middle one does. It works
// on their differences from that one, so a flat picture stays exactly flat.
INLINE floatv blurred(global const float* at, int step, global const float* weights, int radius) {
  const floatv middle = FLOATS_AT(at);
  floatv sum = 0, total = weights[0];
  for (int i = 1; i <= radius; ++i) {
    const floatv before = FLOATS_AT(at - i * step) - middle,
                 after = FLOATS_AT(at + i * step) - middle;
    // Two floats count only as a pair, so a slope leaves no trace at an edge or a hole.
    const floatv both = before + after;
    sum += both == both ? both * weights[i] : 0;
    total += both == both ? 2 * weights[i] : (floatv)0;
  }
  return middle + sum / total;
}

// A hot or a dead pixel stands far outside the range of its eight neighbours, and takes the nearest
// of their values. Among equal neighbours it may be a single photon, and stays.
KERNEL(GROUP) remove_spikes(global const float* from, int pitch, int floats, global float* to) {
  FOR_EACH_FLOAT(i, 0, floats, pitch) {
    floatv value = NAN;
    if (i >= 2 * pitch && i < floats - 2 * pitch) {
      floatv low = INFINITY, high = -INFINITY;
#pragma unroll
      for (int j = 0; j < 9; ++j) {
        const floatv other = FLOATS_AT(from + i + (j / 3 - 1) * pitch + j % 3 - 1);
        if (j == 4) continue;
        low = other < low ? other : low;
        high = other > high ? other : high;
      }
      value = FLOATS_AT(from + i);
      const floatv limit = high > low ? 4 * (high - low) : INFINITY;
      value = value - high > limit ? high : low - value > limit ? low : value;
    }
    FLOATS_AT(to + i) = value;
  }
}

// `weights` are the fine blur's from its middle on, and then the coarse one's.
KERNEL(GROUP)
blur_rows(global const float* from, int pitch, int floats, global const float* weights, int2 radii,
          global float* fine, global float* coarse) {
  FOR_EACH_FLOAT(i, pitch, floats - pitch, pitch) {
    FLOATS_AT(fine + i) = blurred(from + i, 1, weights, radii.x);
    if (radii.y != 0) FLOATS_AT(coarse + i) = blurred(from + i, 1, weights + radii.x + 1, radii.y);
  }
}

KERNEL(GROUP)
blur_columns(global const float* fine, global const float* coarse, int pitch, int first, int end,
             global const float* weights, int2 radii, global float* band) {
  FOR_EACH_FLOAT(i, first, end, pitch) {
    const floatv detail = blurred(fine + i, pitch, weights, radii.x);
    const floatv shading =
        radii.y != 0 ? blurred(coarse + i, pitch, weights + radii.x + 1, radii.y) : 0;
    // What is left of a slope is rounding.
    FLOATS_AT(band + i) = fabs(detail - shading) <= fabs(shading) * 0x1p-21f ? 0 : detail - shading;
  }
}

// Axes: the strip of rows, and the plane. Without `has_means`, the means are taken for 0.
KERNEL(TEAM)
sum_strips(global const float* floats, FloatPlanes planes, global const PlaneLevel* levels,
           int has_means, global PlaneLevel* strips) {
  local float shared[TEAM_FLOATS(3)];
  const int strip = get_group_id(0), plane = get_group_id(1), top = strip * LEVEL_ROWS;
  const float mean = has_means ? levels[plane].mean : 0;
  floatv sums[3];
  sums[0] = sums[1] = sums[2] = 0;
  for (int y = top; y < min(top + LEVEL_ROWS, planes.height); ++y) {
    for (int x = get_local_id(0) * LANES; x < planes.width; x += TEAM * LANES) {
      const floatv value = FLOATS_AT(floats + index_in(planes, plane, x, y)) - mean;
      // The factor keeps the sums of the largest floats finite.
      sums[0] += value == value ? value * 0x1p-32f : 0;
      sums[1] += value == value ? fabs(value) * 0x1p-32f : 0;
      sums[2] += value == value ? (floatv)1 : 0;
    }
  }
  float totals[3];
  ADD_ACROSS_TEAM(sums, totals, 3, shared);
  if (get_local_id(0) != 0) return;
  global PlaneLevel* out = strips + plane * get_num_groups(0) + strip;
  out->mean = totals[0];
  out->spread = totals[1];
  out->pixels = totals[2];
}

KERNEL(GROUP)
join_strips(global const PlaneLevel* strips, int each, int count, int has_means,
            global PlaneLevel* levels) {
  const int plane = get_global_id(0);
  if (plane >= count) return;
  float3 sums = 0;
  for (int i = plane * each; i < (plane + 1) * each; ++i)
    sums += (float3)(strips[i].mean, strips[i].spread, strips[i].pixels);
  levels[plane].mean = (has_means ? levels[plane].mean : 0) + sums.x / sums.z * 0x1p32f;
  levels[plane].spread = sums.y / sums.z * 0x1p32f;
  levels[plane].pixels = sums.z;
}

// Gives each plane, which is the second axis, a spread of 1. Far beyond that, values are pressed
// together, so that a few hot pixels cannot decide.
KERNEL(GROUP)
normalise(global float* floats, FloatPlanes planes, global const PlaneLevel* levels,
          int has_means) {
  const int plane = get_group_id(1), first = index_in(planes, plane, 0, 0);
  const float mean = has_means ? levels[plane].mean : 0,
              spread = max(levels[plane].spread, FLT_MIN);
  FOR_EACH_FLOAT(i, first, first + planes.height * planes.pitch, planes.pitch) {
    const floatv value = (FLOATS_AT(floats + i) - mean) / spread;
    FLOATS_AT(floats + i) = value * rsqrt(1 + value * value * (1 / 1024.0f));
  }
}

// The second axis is the plane. A work-item takes a byte on a GPU, and a row on a CPU.
KERNEL(GROUP)
bin_planes(global const float* floats, FloatPlanes planes, ByteGrid how, global uchar* bytes) {
  const int plane = get_group_id(1);
  const int y = GPU_SHAPES ? get_global_id(0) / how.width : get_global_id(0);
  const int first = GPU_SHAPES ? get_global_id(0) % how.width : 0;
  if (y >= how.height) return;
  bytes += ((ulong)plane * how.height + y) * how.width;
  const int top = how.top + y * how.bin, next = how.bin - 1;
  for (int x = first; x < (GPU_SHAPES ? first + 1 : how.width); ++x) {
    const int left = how.left + x * how.bin;
    float value = NAN;
    if (left >= 0 && left < planes.width && top >= 0 && top < planes.height) {
      global const float* at = floats + index_in(planes, plane, left, top);
      value = (at[0] + at[next]) + (at[next * planes.pitch] + at[next * (planes.pitch + 1)]);
    }
    // A spread is 16 steps.
    bytes[x] = value == value ? (int)clamp(ZERO_BYTE + 0.5f + 4 * value, 1.0f, 255.0f) : how.hole;
  }
}
