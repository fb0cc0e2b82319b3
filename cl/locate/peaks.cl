// Lists the peaks among a block's scores. A list starts with its length, which goes on counting
// once it has `most` entries.

#include "locate/gray.cl"
// The scan needs its score first.
#include "locate/scan.cl"

// Whether a neighbour of (x, y) in a trial's plane scores above `score`. Those before it in row
// order need only be above `score - tie`.
INLINE bool is_beaten(global const ushort* plane, SearchBlock block, int x, int y, int score,
                      int tie) {
  int best = 0;
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    const int row = y + i / 3 - 1, column = x + i % 3 - 1;
    if ((uint)row < (uint)block.height && (uint)column < (uint)block.width)
      best = max(best, plane[row * block.pitch + column] + (i < 4 ? tie : 0));
  }
  return best > score;
}

INLINE int lowest_bit(uint bits) {
  return 31 - clz(bits & -bits);
}

// A bit for each peak in the run of scores from (first, y) of a trial. A peak beats its neighbours
// in its own trial, and so at most one position in four is one. It may fall short of the
// neighbouring trials by `tolerance`, since only finer levels can tell the angle of a round part.
// With a tolerance of 1, those are not read.
INLINE uint peaks_in_run(SearchBlock block, global const ushort* scores, int trial, int first,
                         int y, float tolerance) {
  const int plane = block.height * block.pitch;
  global const ushort* row = scores + trial * plane + y * block.pitch;
  const uint4 pairs = *(global const uint4*)(row + first);
  if ((pairs.x | pairs.y | pairs.z | pairs.w) == 0) return 0;
  const uint4 bits = (min(pairs & 0xffff, (uint4)1) | min(pairs >> 16, (uint4)1) << 1)
                     << (uint4)(0, 2, 4, 6);
  const int angle = trial % block.angles, scale = trial / block.angles;
  uint peaks = 0;
  for (uint left = bits.x | bits.y | bits.z | bits.w; left != 0; left &= left - 1) {
    const int x = first + lowest_bit(left), score = row[x];
    bool is_peak = !is_beaten(scores + trial * plane, block, x, y, score, 1);
    for (int s = max(scale - 1, 0); tolerance < 1 && s <= min(scale + 1, block.scales - 1); ++s) {
      for (int a = max(angle - 1, 0); is_peak && a <= min(angle + 1, block.angles - 1); ++a) {
        is_peak = !is_beaten(scores + (s * block.angles + a) * plane, block, x, y,
                             score + (int)(tolerance * FULL_SCORE), 0);
      }
    }
    if (is_peak) peaks |= left & -left;
  }
  return peaks;
}

// Writes `first` plus the number of each of the `bits` into a list, from entry `place`.
INLINE void write_peaks(global uint* list, uint most, uint place, uint first, uint bits) {
  for (; bits != 0 && place < most; bits &= bits - 1) list[1 + place++] = first + lowest_bit(bits);
}

// Lists the peaks, as `first_index` plus the index of their score. A GPU's group takes a compact
// patch and lists its peaks together, so that confirm_peaks() finds their pixels in its cache.
KERNEL(GROUP)
list_peaks(SearchBlock block, global const ushort* scores, float tolerance, uint first_index,
           uint most, global uint* peaks) {
  const int trial = get_global_id(1);
  first_index += trial * block.height * block.pitch;
#if GPU_SHAPES
  local uint count, start;
  if (get_local_id(0) == 0) count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int2 run = place_in_strips(LISTED_STRIP, block.height);
  const int x = run.x * LISTED_RUN, y = run.y;
  const uint bits = x < block.pitch ? peaks_in_run(block, scores, trial, x, y, tolerance) : 0;
  const uint place = bits != 0 ? atomic_add(&count, popcount(bits)) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) start = count != 0 ? atomic_add(peaks, count) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  write_peaks(peaks, most, start + place, first_index + y * block.pitch + x, bits);
#else
  const int y = get_global_id(0);
  for (int x = 0; x < block.pitch; x += LISTED_RUN) {
    const uint bits = peaks_in_run(block, scores, trial, x, y, tolerance);
    if (bits == 0) continue;
    write_peaks(peaks, most, atomic_add(peaks, popcount(bits)), first_index + y * block.pitch + x,
                bits);
  }
#endif
}

// The work-items that share one peak's taps. Each on its own would read a line of memory for
// every tap.
#define PEAK_TEAM (GPU_SHAPES ? 8 : 1)

// The gray score at one position. Only the first of a team gets it.
INLINE float score_peak(global const float* at, LevelShape shape, global const Tap* taps, int count,
                        float least_cover, local float* shared) {
#if GPU_SHAPES
  const int member = get_local_id(0) % PEAK_TEAM;
  shared += get_local_id(0) - member;
  Spreads all = {0, 0, 0, 0};
  float sums[TAPS_SUMS];
  for (int c = 0; c < shape.channels; ++c, at += shape.size, taps += count) {
    float level = NAN;
    for (int i = 0; i < count && isnan(level); ++i) level = at[as_int(taps[i].w)];
    sum_taps(sums, level, at, taps + member, count - member, PEAK_TEAM);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < TAPS_SUMS; ++i) shared[i * (GROUP + 1) + member] = sums[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member < TAPS_SUMS) {
      local float* row = shared + member * (GROUP + 1);
      float total = 0;
      for (int i = 0; i < PEAK_TEAM; ++i) total += row[i];
      *row = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < TAPS_SUMS; ++i) sums[i] = shared[i * (GROUP + 1)];
    all = with_taps(all, sums, level);
  }
  return score_if_covered(all, sums, least_cover);
#else
  // A CPU scores a few rows sooner than it minds holes. Only the first lane counts.
  floatv scores[SEARCH_ROWS];
  score_rows(at, shape, taps, count, scores);
  floatv score = scores[0];
  if (isnan(LANE(float, score, 0))) score = score_over_holes(at, shape, taps, count, least_cover);
  return LANE(float, score, 0);
#endif
}

// Lists likewise those of a block's `found` peaks whose gray score is at least `least_score`.
KERNEL(GROUP)
confirm_peaks(LEVEL(image), SearchBlock block, global const Tap* taps, int count, float least_score,
              float least_cover, global const uint* found, uint first_index, uint most,
              global uint* peaks) {
  local float shared[TAPS_SUMS * (GROUP + 1)];
  const uint teams = GROUP / PEAK_TEAM, share = (found[0] / teams / get_num_groups(0) + 1) * teams;
  const uint start = get_group_id(0) * share, end = min(start + share, found[0]);
  for (uint first = start; first < end; first += teams) {
    const uint i = first + get_local_id(0) / PEAK_TEAM;
    const int index = found[1 + min(i, end - 1)], row = index / block.pitch;
    global const Tap* own = taps + row / block.height * TAPS_OF_POINT(image_shape) * count;
    global const float* at = origin_of(image, image_shape, 0) +
                             (block.y + row % block.height) * image_shape.pitch + block.x +
                             index % block.pitch;
    const float score = score_peak(at, image_shape, own, count, least_cover, shared);
    if (i < end && get_local_id(0) % PEAK_TEAM == 0 && score >= least_score)
      write_peaks(peaks, most, atomic_inc(peaks), first_index + index, 1);
  }
}
