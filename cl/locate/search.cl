// The coarse search: it shrinks the image, scores every position at every trial of angle and scale,
// and lists the peaks.
//
// A trial moves each point of the template to the nearest pixel of the image, and takes the
// template's value there. So the search itself interpolates nothing, and neighbouring positions
// read neighbouring pixels.

#include "locate/gray.cl"
// The scan needs its score first.
#include "locate/scan.cl"

INLINE floatv every_other(global const float* from) {
#if LANES == 1
  return *from;
#else
  return (floatv)(FLOATS_AT(from).even, FLOATS_AT(from + LANES).even);
#endif
}

// Pixel (x, y) is the binomial mean of those that count around (2x, 2y), if they have
// `least_weight`.
KERNEL(GROUP) shrink(LEVEL(in), float least_weight, LEVEL(out)) {
  const int channel = get_global_id(1);
  FOR_EACH_PLACE(column, row, out_shape.pitch) {
    if (row * out_shape.pitch >= out_shape.size) return;
    const int x = column - out_shape.margin, y = row - out_shape.margin;
    floatv sum = 0, total = 0;
    if ((uint)x < (uint)out_shape.width && (uint)y < (uint)out_shape.height) {
      global const float* centre = origin_of(in, in_shape, channel) + 2 * (y * in_shape.pitch + x);
#pragma unroll 1
      for (int dy = -2; dy <= 2; ++dy) {
        const float of_row = (dy == 0 ? 6 : dy % 2 != 0 ? 4 : 1) / 256.0f;
#pragma unroll
        for (int dx = -2; dx <= 2; ++dx) {
          const float weight = (dx == 0 ? 6 : dx % 2 != 0 ? 4 : 1) * of_row;
          const floatv value = every_other(centre + dy * in_shape.pitch + dx);
          sum += (value == value ? value : (floatv)0) * weight;
          total += value == value ? (floatv)weight : (floatv)0;
        }
      }
    }
    total = x + LANE_INDEX < out_shape.width ? total : (floatv)0;
    FLOATS_AT(out + channel * out_shape.size + row * out_shape.pitch + column) =
        total >= least_weight ? sum / total : (floatv)NAN;
  }
}

// Taps lie by trial, then by channel. They serve a level of this `shape`. `centre` is the
// template's.
KERNEL(GROUP)
make_taps(LEVEL(pattern), float2 centre, float4 means, global const float* points, int first,
          int count, global const Trial* trials, LevelShape shape, global Tap* taps) {
  const int channel = get_global_id(2);
  points += first;
  const float cosine = trials[get_global_id(1)].cosine, sine = trials[get_global_id(1)].sine;
  const float inverse = 1 / (cosine * cosine + sine * sine);
  taps += (get_global_id(1) * pattern_shape.channels + channel) * count;
  FOR_EACH_PLACE(i, row, count) {
    if (row != 0) return;
    const floatv u = FLOATS_AT(points + POINT_X * count + i);
    const floatv v = FLOATS_AT(points + POINT_Y * count + i);
    const floatv x = floor(cosine * u + sine * v + 0.5f), y = floor(cosine * v - sine * u + 0.5f);
    const Place place = place_at(pattern_shape, 0, centre.x + (cosine * x - sine * y) * inverse,
                                 centre.y + (sine * x + cosine * y) * inverse);
    write_taps(taps + i, pattern, pattern_shape, channel, means, place,
               FLOATS_AT(points + POINT_WEIGHT * count + i), to_intv(y) * shape.pitch + to_intv(x));
  }
}

// Whether a neighbour of (x, y) in a trial's plane scores above `score`. Those before it in row
// order need only be above `score - tie`.
INLINE bool is_beaten(global const ushort* plane, SearchBlock block, int x, int y, int score,
                      int tie) {
  for (int row = max(y - 1, 0); row <= min(y + 1, block.height - 1); ++row) {
    for (int column = max(x - 1, 0); column <= min(x + 1, block.width - 1); ++column) {
      const bool is_before = row < y || (row == y && column < x);
      if (plane[row * block.pitch + column] > score - (is_before ? tie : 0)) return true;
    }
  }
  return false;
}

// A list starts with its length, which goes on counting once it has `most` entries.
INLINE void append(global uint* list, uint most, uint entry) {
  const uint place = atomic_inc(list);
  if (place < most) list[1 + place] = entry;
}

// Lists the peaks, as `first_index` plus the index of their score. A peak beats its
// neighbours in its own trial, and so at most one position in four is one. It may fall short of
// the neighbouring trials by `tolerance`, since only finer levels can tell the angle of a round
// part. With a tolerance of 1, those are not read.
KERNEL(GROUP)
list_peaks(SearchBlock block, global const ushort* scores, float tolerance, uint first_index,
           uint most, global uint* peaks) {
  const int trial = get_global_id(1), plane = block.height * block.pitch;
  const int angle = trial % block.angles, scale = trial / block.angles;
  const int runs = block.pitch / LISTED_RUN;
  const int y = GPU_SHAPES ? (int)get_global_id(0) / runs : get_global_id(0);
  const int first = GPU_SHAPES ? (int)get_global_id(0) % runs : 0;
  if (y >= block.height) return;
  for (int run = first; run < (GPU_SHAPES ? first + 1 : runs); ++run) {
    const ulong2 all = ((global const ulong2*)(scores + trial * plane))[y * runs + run];
    if ((all.x | all.y) == 0) continue;
    for (int x = run * LISTED_RUN; x < (run + 1) * LISTED_RUN; ++x) {
      const int index = trial * plane + y * block.pitch + x, score = scores[index];
      if (score == 0 || is_beaten(scores + trial * plane, block, x, y, score, 1)) continue;
      bool is_peak = true;
      for (int s = max(scale - 1, 0); tolerance < 1 && s <= min(scale + 1, block.scales - 1); ++s) {
        for (int a = max(angle - 1, 0); is_peak && a <= min(angle + 1, block.angles - 1); ++a) {
          is_peak = !is_beaten(scores + (s * block.angles + a) * plane, block, x, y,
                               score + (int)(tolerance * FULL_SCORE), 0);
        }
      }
      if (is_peak) append(peaks, most, first_index + index);
    }
  }
}

// Lists likewise those of a block's `found` peaks whose gray score is at least `least_score`.
KERNEL(GROUP)
confirm_peaks(LEVEL(image), SearchBlock block, global const Tap* taps, int count, float least_score,
              float least_cover, global const uint* found, uint first_index, uint most,
              global uint* peaks) {
  for (uint i = get_global_id(0); i < found[0]; i += get_global_size(0)) {
    const int index = found[1 + i], row = index / block.pitch;
    global const Tap* own = taps + row / block.height * TAPS_OF_POINT(image_shape) * count;
    global const float* at = origin_of(image, image_shape, 0) +
                             (block.y + row % block.height) * image_shape.pitch + block.x +
                             index % block.pitch;
    // A CPU scores a few rows sooner than it minds holes. Only the first lane counts.
    floatv scores[SEARCH_ROWS];
    scores[0] = NAN;
    if (!GPU_SHAPES) score_rows(at, image_shape, own, count, scores);
    floatv score = scores[0];
    if (isnan(LANE(float, score, 0)))
      score = score_over_holes(at, image_shape, own, count, least_cover);
    if (LANE(float, score, 0) >= least_score) append(peaks, most, first_index + index);
  }
}
