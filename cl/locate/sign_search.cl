// The gray method's coarse search for fine texture, by sign correlation. Each pixel becomes one
// bit, which tells whether it is brighter than its surroundings. A word holds the bits of a round
// patch, so a tap compares 32 pixels where the gray score's compares one.

#define SEARCH_ROWS (GPU_SHAPES ? GPU_SIGN_ROWS : CPU_SEARCH_ROWS)

#include "locate/level.cl"

// Each pixel less the mean of the 5x5 around it. NaN unless `least` of those count.
KERNEL(GROUP) high_pass(LEVEL(in), float least, global float* out) {
  const int pitch = in_shape.pitch;
  FOR_EACH_PLACE(column, row, pitch) {
    if (row * pitch >= in_shape.size) return;
    const int index = get_global_id(1) * in_shape.size + row * pitch + column;
    floatv sum = 0, count = 0;
    if ((uint)(row - in_shape.margin) < (uint)in_shape.height) {
      const floatv centre = FLOATS_AT(in + index);
#pragma unroll 1
      for (int dy = -2; dy <= 2; ++dy) {
#pragma unroll
        for (int dx = -2; dx <= 2; ++dx) {
          const floatv excess = centre - FLOATS_AT(in + index + dy * pitch + dx);
          sum += excess == excess ? excess : (floatv)0;
          count += excess == excess ? (floatv)1 : (floatv)0;
        }
      }
    }
    FLOATS_AT(out + index) = count >= least ? sum / count : (floatv)NAN;
  }
}

// Writes the signs of the patch around each float of a high-passed level in its place.
KERNEL(GROUP) pack_signs(LEVEL(in), global float* out) {
  const int pitch = in_shape.pitch;
  FOR_EACH_PLACE(column, row, pitch) {
    if (row * pitch >= in_shape.size) return;
    const int index = get_global_id(1) * in_shape.size + row * pitch + column;
    uintv word = 0;
    if ((uint)(row - in_shape.margin) < (uint)in_shape.height) {
#pragma unroll
      for (int i = 0; i < SIGN_PIXELS; ++i) {
        const floatv value = FLOATS_AT(in + index + sign_y(i) * pitch + sign_x(i));
        word |= value > 0 ? (uintv)(1U << i) : (uintv)0;
      }
    }
    FLOATS_AT(out + index) = as_floatv(word);
  }
}

// A patch's signs, the mask of those that are compared, their number, and its offset in the image.
typedef uint4 Tap;
#define TAPS_OF_POINT(shape) 1

// As many bright pixels as dark ones, so that an image whose signs are mostly alike scores 0.
INLINE Tap balanced(uint bright, uint dark, int offset) {
  while (popcount(bright) > popcount(dark)) bright &= bright - 1;
  while (popcount(dark) > popcount(bright)) dark &= dark - 1;
  return (Tap)(bright, bright | dark, popcount(bright | dark), as_uint(offset));
}

// Taps lie by trial. They serve a level of this `shape`. `pattern` is the high-passed template, and
// `centre` is its own.
KERNEL(GROUP)
make_taps(LEVEL(pattern), float2 centre, global const float* points, int first, int count,
          global const Trial* trials, LevelShape shape, global Tap* taps) {
  const float cosine = trials[get_global_id(1)].cosine, sine = trials[get_global_id(1)].sine;
  const float inverse = 1 / (cosine * cosine + sine * sine);
  taps += get_global_id(1) * count;
  FOR_EACH_PLACE(i, row, count) {
    if (row != 0) return;
    global const float* own = points + first + i;
    const floatv u = FLOATS_AT(own + POINT_X * MOST_SIGN_PATCHES);
    const floatv v = FLOATS_AT(own + POINT_Y * MOST_SIGN_PATCHES);
    const floatv faint = FLOATS_AT(own + SIGN_FAINT * MOST_SIGN_PATCHES);
    const intv channel = to_intv(FLOATS_AT(own + SIGN_CHANNEL * MOST_SIGN_PATCHES));
    const floatv column = floor(cosine * u + sine * v + 1), line = floor(cosine * v - sine * u + 1);
    uintv bright = 0, dark = 0;
#pragma unroll 4
    for (int j = 0; j < SIGN_PIXELS; ++j) {
      const floatv x = column + (float)sign_x(j), y = line + (float)sign_y(j);
      Place place = place_at(pattern_shape, 0, centre.x + (cosine * x - sine * y) * inverse,
                             centre.y + (sine * x + cosine * y) * inverse);
      place.index += channel * pattern_shape.size;
      const floatv value =
          bilinear(origin_of(pattern, pattern_shape, 0), pattern_shape.pitch, place);
      bright |= value > faint ? (uintv)(1U << j) : (uintv)0;
      dark |= value < -faint ? (uintv)(1U << j) : (uintv)0;
    }
    const intv offset = channel * shape.size + to_intv(line) * shape.pitch + to_intv(column);
    for (int lane = 0; lane < LANES && i + lane < count; ++lane) {
      taps[i + lane] =
          balanced(LANE(uint, bright, lane), LANE(uint, dark, lane), LANE(int, offset, lane));
    }
  }
}

INLINE uintv mismatches(global const float* at, Tap tap) {
  return (as_uintv(FLOATS_AT(at + as_int(tap.w))) ^ tap.x) & tap.y;
}

// A carry-save adder: it adds two bits to each of `sum`, and returns the carries.
INLINE uintv add_bits(uintv* sum, uintv a, uintv b) {
  const uintv odd = a ^ b, carries = (a & b) | (odd & *sum);
  *sum ^= odd;
  return carries;
}

// Counts of bits that may be added up 31 times, and their total. PoCL's popcount() takes a vector
// apart, so a CPU counts in each byte.
#if LANES == 1
#define count_bits popcount
#define total_of(counts) (counts)
#else
INLINE uintv count_bits(uintv word) {
  word -= word >> 1 & 0x55555555U;
  word = (word & 0x33333333U) + (word >> 2 & 0x33333333U);
  return (word + (word >> 4)) & 0x0f0f0f0fU;
}

INLINE uintv total_of(uintv counts) {
  counts = (counts & 0x00ff00ffU) + (counts >> 8 & 0x00ff00ffU);
  return (counts & 0xffffU) + (counts >> 16);
}
#endif

// SEARCH_ROWS rows of positions. Counting a word's bits is slow, so SIGN_TAPS words share that.
INLINE void score_rows(global const float* at, LevelShape shape, global const Tap* taps, int count,
                       floatv* scores) {
  uintv ones[SEARCH_ROWS], twos[SEARCH_ROWS], fours[SEARCH_ROWS];
#pragma unroll
  for (int r = 0; r < SEARCH_ROWS; ++r) ones[r] = twos[r] = fours[r] = 0;
  uint compared = 0;
  for (int i = 0; i < count; i += SIGN_TAPS) {
    const Tap a = taps[i], b = taps[i + 1], c = taps[i + 2], d = taps[i + 3];
    compared += a.z + b.z + c.z + d.z;
#pragma unroll
    for (int r = 0; r < SEARCH_ROWS; ++r) {
      global const float* row = at + r * shape.pitch;
      const uintv first = add_bits(&ones[r], mismatches(row, a), mismatches(row, b));
      const uintv second = add_bits(&ones[r], mismatches(row, c), mismatches(row, d));
      fours[r] += count_bits(add_bits(&twos[r], first, second));
    }
  }
  const float cost = 2.0f / max(compared, 1U);
#pragma unroll
  for (int r = 0; r < SEARCH_ROWS; ++r) {
    const uintv all =
        4 * total_of(fours[r]) + total_of(2 * count_bits(twos[r]) + count_bits(ones[r]));
    scores[r] = (compared != 0 ? 1.0f : 0.0f) - to_floatv(as_intv(all)) * cost;
  }
}

// Holes count as dark, which on the whole neither adds to a score nor takes from it.
INLINE floatv score_over_holes(global const float* at, LevelShape shape, global const Tap* taps,
                               int count, float least_cover) {
  return 0;
}

#include "locate/scan.cl"
