// The two kernels of a bounded search that read pixels: see cl/match/bounds.cl.

#include "match/terms.cl"
#include "shared/bounds.h"

#ifdef SAMPLE_F32
#define HAS_HIGH_SQUARES 1
#else
#define HAS_HIGH_SQUARES 0
#endif

#ifdef SAMPLE_U8
#define PATCH_SUM int
#define to_patch_sum to_intv
#else
#define PATCH_SUM long
#define to_patch_sum to_longv
#endif
typedef VECTOR(PATCH_SUM) PatchSum;

// Sums the samples at `x` down a row of patches.
INLINE void add_column(TermImage image, int x, int y, PatchSum* values, PatchSum* squares,
                       PatchSum* high_squares) {
#pragma unroll
  for (int i = 0; i < PATCH; ++i) {
    const PatchSum value = to_patch_sum(term_of(image, fetch(image, x, y + i), TERM_VALUE));
    *values += value;
#if HAS_HIGH_SQUARES
    *squares += value * value & ((1 << SPLIT) - 1);
    *high_squares += value * value >> SPLIT;
#else
    *squares += value * value;
#endif
  }
}

// A group takes a row of the tables, and sums the patches above it from the left. The image comes
// as rows of samples. Holes count like other pixels: a window whose core holds one scores NaN, so
// any bound is right for it.
#if GPU_SHAPES
KERNEL(PATCH_GROUP) patch_sums(TERM_IMAGE, PatchSums sums, global ulong* tables) {
  enum { RUN = 16, RUNS = PATCH_GROUP / RUN, PITCH = PATCH_GROUP + RUNS };
  local ulong cells[6 * PITCH];
  const TermImage image = OPEN_TERM_IMAGE;
  const int id = get_local_id(0), y = ((int)get_group_id(0) - 1) * PATCH;
  local ulong* own = cells + id + id / RUN;  // The spare one after each run takes what precedes it.
  tables += get_group_id(0) * sums.pitch;
  ulong before = 0;
  for (int first = -1; first < sums.across; first += PATCH_GROUP) {
    PatchSum all = 0, squares = 0, high_squares = 0;
#pragma unroll 1
    for (int c = 0; c < sums.channels; ++c) {
      PatchSum values = 0;
#pragma unroll
      for (int i = 0; i < PATCH; ++i) {
        add_column(image, ((first + id) * PATCH + i) * sums.channels + c, y, &values, &squares,
                   &high_squares);
      }
      own[c * PITCH] = values;
      all += values;
    }
    own[0] = all;
    own[sums.channels * PITCH] = squares;
    own[(sums.channels + 1) * PITCH] = high_squares;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < sums.planes * RUNS) {
      local ulong* run = cells + id * (RUN + 1);
      ulong total = 0;
      for (int i = 0; i < RUN; ++i) run[i] = total += run[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < sums.planes) {
      local ulong* run = cells + id * PITCH;
      for (int i = 0; i < RUNS; ++i, run += RUN + 1) {
        run[RUN] = before;
        before += run[RUN - 1];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int p = 0; p < sums.planes && first + id < sums.across; ++p)
      tables[p * sums.size + first + id + 1] = own[p * PITCH] + own[p * PITCH + RUN - id % RUN];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
#else
KERNEL(1) patch_sums(TERM_IMAGE, PatchSums sums, global ulong* tables) {
  enum { RUN = 64 };  // Patches.
  PatchSum values[RUN], squares[RUN], high_squares[RUN];
  const TermImage image = OPEN_TERM_IMAGE;
  const int channels = sums.channels, y = ((int)get_group_id(0) - 1) * PATCH;
  tables += get_group_id(0) * sums.pitch;
  for (int p = 0; p < sums.planes; ++p) tables[p * sums.size] = 0;
  for (int first = 0; first < sums.across; first += RUN) {
    const int count = min((int)RUN, sums.across - first), samples = PATCH * channels;
    for (int i = 0; i * LANES < count * samples; ++i) {
      PatchSum sum = 0, low = 0, high = 0;
      add_column(image, first * samples + i * LANES, y, &sum, &low, &high);
      values[i] = sum;
      squares[i] = low;
      if (HAS_HIGH_SQUARES) high_squares[i] = high;
    }
#pragma unroll 1
    for (int p = 0; p < sums.planes; ++p) {
      const bool is_channel = p > 0 && p < channels;
      const PATCH_SUM* from = (const PATCH_SUM*)(p < channels    ? values
                                                 : p == channels ? squares
                                                                 : high_squares);
      global ulong* to = tables + p * sums.size + first;
      ulong total = *to;
      if (is_channel || channels == 1) {
        from += is_channel ? p : 0;
#pragma unroll 1
        for (int i = 1; i <= count; ++i, from += samples)
          to[i] = total += from[0] + from[channels] + from[2 * channels] + from[3 * channels];
        continue;
      }
#pragma unroll 1
      for (int i = 1; i <= count; ++i) {
#pragma unroll 1
        for (int c = 0; c < channels; ++c, from += PATCH)
          total += from[0] + from[1] + from[2] + from[3];
        to[i] = total;
      }
    }
  }
}
#endif

INLINE intv template_term(TermImage pattern, ListedSum sum, int x, int y) {
  if (sum.is_box) return x + LANE_INDEX < pattern.params.width ? (intv)1 : (intv)0;
  const intv plain = term_of(pattern, fetch(pattern, x, y), sum.template_term & TERM_KIND);
  if (is_weighted(sum.template_term)) return weighted_term(pattern, plain, x, y);
  return where_chosen(pattern, plain, selected(pattern, x, y));
}

// Only the count of pixels heeds holes, since a window with any scores NaN.
INLINE intv image_term(TermImage image, ListedSum sum, int x, int y) {
  const intv plain = term_of(image, fetch(image, x, y), sum.image_term);
  return sum.image_term == TERM_PRESENT ? where_chosen(image, plain, counts(image, x, y)) : plain;
}

// Adds to one word of a number that others add to as well, and returns the carry.
INLINE uint add_digit(global uint* digit, uint value) {
  return atomic_add(digit, value) + value < value;
}

// The exact sums of listed windows, as the direct engine would leave them for the scorers. A window
// takes `pieces` groups, which add to planes of zeros if there are several. The second axis is the
// sum. `list` holds the windows, and then the sums.
KERNEL(GROUP)
window_sums(TERM_IMAGE, IMAGE(templates), IMAGE(masks), TermParams of_templates, BATCH_OF_JOBS,
            global const ListedWindow* list, int count, int pieces, int columns, global uint* out,
            Planes planes) {
  local long2 shared[GROUP];
  const ListedWindow window = list[get_group_id(0) / pieces];
  const ListedSum sum = ((global const ListedSum*)(list + count))[get_group_id(1)];
  const int id = get_local_id(0), channels = params.channels;
  TermImage image = OPEN_TERM_IMAGE;
  TermImage pattern = {VIEW(templates), VIEW(masks), of_templates};
  pattern = template_piece(pattern, JOB(window.job), (int4)(0, 0, INT_MAX, INT_MAX));
  image.params.term = sum.image_term;
  pattern.params.term = sum.template_term;
  int left = window.x;
  if (sum.by_samples) {
    left *= channels;
    image.params.width *= channels;
    pattern.params.width *= channels;
    image.params.channels = pattern.params.channels = 1;
  }

  longv low = 0, high = 0;
  const int rows = GROUP / columns, first_row = get_group_id(0) % pieces * rows + id / columns;
#pragma unroll 1
  for (int c = 0; c < (sum.by_samples ? 1 : sum.channels); ++c) {
    image = at_channel(image, sum.by_samples ? 0 : sum.channel + c);
    pattern = at_channel(pattern, image.params.channel);
#pragma unroll 1
    for (int y = first_row; y < pattern.params.height; y += pieces * rows) {
#pragma unroll 1
      for (int x = id % columns * LANES; x < pattern.params.width; x += columns * LANES) {
        intv term = image_term(image, sum, left + x, window.y + y);
        if (sum.by_samples && sum.channels < channels) {
          const intv place = (channels == 3 ? x % 3 : x % 4) + LANE_INDEX;
          term = (channels == 3 ? place - (place * 11 >> 5) * 3 : place & (channels - 1)) ==
                         sum.channel
                     ? term
                     : (intv)0;
        }
        const longv product = to_longv(term) * to_longv(template_term(pattern, sum, x, y));
        if (sum.planes.digits < 3) {
          low += product;
        } else {
          low += product & (long)UINT_MAX;
          high += product >> 32;
        }
      }
    }
  }

  long2 total = 0;
  for (int i = 0; i < LANES; ++i) total += (long2)(LANE(long, low, i), LANE(long, high, i));
  for (int step = GROUP / 2; step > 0; step /= 2) {
    if (id >= step && id < 2 * step) shared[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) total += shared[id + step];
  }
  if (id != 0) return;
  out += start_of(sum.planes, planes, window.job) + window.slot;
#pragma unroll 1
  for (int i = 0; i < sum.planes.digits; ++i, out += planes.size) {
    const uint digit = (uint)total.x;
    total = (long2)((total.x >> 32) + total.y, 0);
    if (pieces == 1) {
      *out = digit;
    } else {
      total.x += add_digit(out, digit);
    }
  }
}
