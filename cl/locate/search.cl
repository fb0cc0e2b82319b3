// The coarse search: it shrinks the image, scores every position at every trial of angle and scale,
// and lists the peaks.
//
// A trial moves each point of the template to the nearest pixel of the image, and takes the
// template's value there. So the search itself interpolates nothing, and neighbouring positions
// read neighbouring pixels.

#include "locate/level.cl"

#define ROWS (GPU_SHAPES ? GPU_SEARCH_ROWS : CPU_SEARCH_ROWS)
#define FULL_SCORE 65535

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

// A tap is a point's weight, that times its value, that times its value again, and its offset in a
// level of this `pitch`. They lie by trial, then by channel. `centre` is the template's.
KERNEL(GROUP)
make_taps(LEVEL(pattern), float2 centre, float4 means, global const float* points, int count,
          global const Trial* trials, int pitch, global float4* taps) {
  const int channel = get_global_id(2);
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
    floatv value = bilinear(origin_of(pattern, pattern_shape, channel), pattern_shape.pitch, place);
    floatv weight = value == value ? FLOATS_AT(points + POINT_WEIGHT * count + i) : (floatv)0;
    value = value == value ? value - of_channel(means, channel) : (floatv)0;
    intv offset = to_intv(y) * pitch + to_intv(x);
    for (int lane = 0; lane < LANES; ++lane) {
      const float w = LANE(float, weight, lane), t = LANE(float, value, lane);
      taps[i + lane] = (float4)(w, w * t, w * t * t, as_float(LANE(int, offset, lane)));
    }
  }
}

// Sums of squares and products about the means, over all channels: t is the template and g the
// image. Below `flat`, g has no contrast.
typedef struct {
  floatv tt, gg, tg, flat;
} Spreads;

// The sums of g count from `level`, which keeps them from drowning in a large mean.
INLINE Spreads with_channel(Spreads all, floatv n, floatv t, floatv tt, floatv g, floatv gg,
                            floatv tg, floatv level) {
  all.tt += tt - t * t / n;
  all.gg += gg - g * g / n;
  all.tg += tg - t * g / n;
  all.flat += n * (FLAT * level) * (FLAT * level);
  return all;
}

INLINE floatv correlation(Spreads all) {
  return all.gg <= all.flat ? (floatv)0 : all.tg / (sqrt(all.tt) * sqrt(all.gg));
}

// For positions that meet pixels which do not count.
INLINE floatv score_over_holes(global const float* at, LevelShape shape, global const float4* taps,
                               int count, float least_cover) {
  Spreads all = {0, 0, 0, 0};
  floatv cover = 0;
  for (int c = 0; c < shape.channels; ++c, at += shape.size, taps += count) {
    floatv n = 0, t = 0, tt = 0, g = 0, gg = 0, tg = 0, level = NAN;
    float whole = 0;
    for (int i = 0; i < count; ++i) {
      const float4 tap = taps[i];
      const floatv value = FLOATS_AT(at + as_int(tap.w));
      level = level == level ? level : value;
      const floatv counted = value == value ? (floatv)1 : (floatv)0;
      const floatv change = value == value ? value - level : (floatv)0;
      whole += tap.x;
      n += tap.x * counted;
      t += tap.y * counted;
      tt += tap.z * counted;
      g += tap.x * change;
      gg += tap.x * change * change;
      tg += tap.y * change;
    }
    all = with_channel(all, n, t, tt, g, gg, tg, level);
    cover = n / whole;
  }
  return cover >= least_cover ? correlation(all) : (floatv)0;
}

// ROWS rows of positions. A score is NaN if its position meets a pixel that does not count.
INLINE void score_rows(global const float* at, LevelShape shape, global const float4* taps,
                       int count, floatv* scores) {
  Spreads all[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; ++r) all[r].tt = all[r].gg = all[r].tg = all[r].flat = 0;
  for (int c = 0; c < shape.channels; ++c, at += shape.size, taps += count) {
    floatv level[ROWS], g[ROWS], gg[ROWS], tg[ROWS];
    float4 totals = 0;
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      level[r] = FLOATS_AT(at + as_int(taps[0].w) + r * shape.pitch);
      g[r] = gg[r] = tg[r] = 0;
    }
    for (int i = 0; i < count; ++i) {
      const float4 tap = taps[i];
      totals += (float4)(tap.xyz, 0);
#pragma unroll
      for (int r = 0; r < ROWS; ++r) {
        const floatv change = FLOATS_AT(at + (as_int(tap.w) + r * shape.pitch)) - level[r];
        const floatv weighted = tap.x * change;
        g[r] += weighted;
        gg[r] += weighted * change;
        tg[r] += tap.y * change;
      }
    }
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      all[r] = with_channel(all[r], totals.x, totals.y, totals.z, g[r], gg[r], tg[r], level[r]);
    }
  }
#pragma unroll
  for (int r = 0; r < ROWS; ++r) scores[r] = correlation(all[r]);
}

// Scores below `least_score` become 0.
KERNEL(GROUP)
search(LEVEL(image), SearchBlock block, global const Trial* trials, global const float4* taps,
       int count, float least_score, float least_cover, global ushort* scores) {
  global const Trial* trial = trials + get_global_id(1);
  taps += get_global_id(1) * image_shape.channels * count;
  scores += get_global_id(1) * block.height * block.pitch;
  FOR_EACH_PLACE(x, strip, block.pitch) {
    const int top = strip * ROWS;
    if (top >= block.height) return;
    global const float* at =
        origin_of(image, image_shape, 0) + (block.y + top) * image_shape.pitch + block.x + x;
    floatv plain[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; ++r) plain[r] = 0;
    if (x + LANES > trial->left && x <= trial->right && top + ROWS > trial->top &&
        top <= trial->bottom) {
      score_rows(at, image_shape, taps, count, plain);
    }
#pragma unroll 1
    for (int y = top; y < min(top + ROWS, block.height); ++y, at += image_shape.pitch) {
      floatv score = y >= trial->top && y <= trial->bottom ? plain[0] : (floatv)0;
#pragma unroll
      for (int r = 1; r < ROWS; ++r) plain[r - 1] = plain[r];
      score = x + LANE_INDEX >= trial->left && x + LANE_INDEX <= trial->right ? score : (floatv)0;
      if (ANY(score != score)) {
        score =
            score == score ? score : score_over_holes(at, image_shape, taps, count, least_cover);
      }
      score = score >= least_score ? min(score, 1.0f) * FULL_SCORE : (floatv)0;
      *(global VECTOR(ushort)*)(scores + y * block.pitch + x) = VECTOR(convert_ushort)(score);
    }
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

// Lists the indices of the peaks after their number, which must start as 0. A peak beats its
// neighbours in its own trial, and so at most one position in four is one. It may fall short of
// the neighbouring trials by `slack`, since only finer levels can tell the angle of a round part.
KERNEL(GROUP)
list_peaks(SearchBlock block, global const ushort* scores, float slack, global uint* peaks) {
  const int trial = get_global_id(1), plane = block.height * block.pitch;
  const int angle = trial % block.angles, scale = trial / block.angles;
  FOR_EACH_PLACE(first, y, block.pitch) {
    if (y >= block.height) return;
    for (int x = first; x < first + LANES; ++x) {
      const int index = trial * plane + y * block.pitch + x, score = scores[index];
      if (score == 0 || is_beaten(scores + trial * plane, block, x, y, score, 1)) continue;
      bool is_peak = true;
      for (int s = max(scale - 1, 0); s <= min(scale + 1, block.scales - 1); ++s) {
        for (int a = max(angle - 1, 0); is_peak && a <= min(angle + 1, block.angles - 1); ++a) {
          is_peak = !is_beaten(scores + (s * block.angles + a) * plane, block, x, y,
                               score + (int)(slack * FULL_SCORE), 0);
        }
      }
      if (is_peak) peaks[1 + atomic_inc(peaks)] = index;
    }
  }
}
