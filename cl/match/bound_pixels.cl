// The two kernels of a bounded search that read pixels: see cl/match/bounds.cl.

#include "match/terms.cl"
#include "shared/bounds.h"

#ifdef SAMPLE_F32
#define HAS_HIGH_SQUARES 1
#define RAW int
#else
#define HAS_HIGH_SQUARES 0
#define RAW SAMPLE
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

// With three digits, `low` takes the products' lowest words and `high` the rest.
INLINE void add_products(intv a, intv b, ListedSum sum, longv* low, longv* high) {
  const longv product = to_longv(a) * to_longv(b);
  if (sum.planes.digits == 3) {
    *low += product & (long)UINT_MAX;
    *high += product >> 32;
  } else {
    *low += product;
  }
}

#if !GPU_SHAPES
INLINE intv raw_samples(global const sample* from) {
  return to_intv(LOOSE(VECTOR(RAW), from));
}

// The lanes of 16 pixels, for the samples of their vector number `part`.
INLINE char16 for_samples(char16 pixels, int channels, int part) {
  if (channels == 1) return pixels;
  if (channels == 3) {
    return part == 0   ? pixels.s0001112223334445
           : part == 1 ? pixels.s55666777888999aa
                       : pixels.sabbbcccdddeeefff;
  }
  const char8 eight = part < 2 ? pixels.lo : pixels.hi;
  return part % 2 == 0 ? eight.s0000111122223333 : eight.s4444555566667777;
}

// A vector would have to gather the samples of one channel, so this takes them as they lie. A row's
// last vector overlaps the one before.
INLINE void add_plain_rows(TermImage image, TermImage pattern, ListedSum sum, ListedWindow window,
                           int first_row, int step, longv* low, longv* high) {
  const int channels = image.params.channels, width = pattern.params.width;
#pragma unroll 1
  for (int part = 0; part < channels; ++part) {
    const intv place = part * LANES + LANE_INDEX;
    const intv channel = (channels == 3 ? place % 3 : place & (channels - 1)) - sum.channel;
    const intv wanted = channel >= 0 && channel < sum.channels;
#pragma unroll 1
    for (int y = first_row; y < pattern.params.height; y += step) {
      global const sample* of_image =
          row_of(image.pixels, window.y + y) + window.x * channels + part * LANES;
      global const sample* of_template = row_of(pattern.pixels, y) + part * LANES;
      global const uchar* mask = pattern.mask.start + y * pattern.mask.pitch;
      intv narrow = 0;
#pragma unroll 1
      for (int next = 0; next < width; next += LANES) {
        const int x = min(next, width - LANES);
        const intv fetched = raw_samples(of_image + x * channels);
        intv term = sum.image_term == TERM_VALUE ? term_of(image, fetched, TERM_VALUE)
                                                 : term_of(image, fetched, sum.image_term);
        term &= wanted;
        if (x != next || pattern.mask.pitch != 0) {
          char16 chosen = convert_char16(LANE_INDEX) >= (char)(next - x);
          if (pattern.mask.pitch != 0) chosen &= LOOSE(uchar16, mask + x) != (uchar16)0;
          term &= to_intv(for_samples(chosen, channels, part));
        }
        if (sum.template_term == TERM_PRESENT) {
          if (sizeof(sample) == 1) narrow += term;
          if (sizeof(sample) != 1) *low += to_longv(term);
        } else {
          const intv other = term_of(pattern, raw_samples(of_template + x * channels), TERM_VALUE);
          if (sizeof(sample) == 1) narrow += term * other;
          if (sizeof(sample) != 1) add_products(term, other, sum, low, high);
        }
      }
      if (sizeof(sample) == 1) *low += to_longv(narrow);
    }
  }
}
#endif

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
  const int id = get_local_id(0);
  TermImage image = OPEN_TERM_IMAGE;
  TermImage pattern = {VIEW(templates), VIEW(masks), of_templates};
  pattern = template_piece(pattern, JOB(window.job), (int4)(0, 0, INT_MAX, INT_MAX));
  image.params.term = sum.image_term;
  pattern.params.term = sum.template_term;

  longv low = 0, high = 0;
  const int rows = GROUP / columns, first_row = get_group_id(0) % pieces * rows + id / columns;
  int channels = sum.channels;
#if !GPU_SHAPES
  if (!is_weighted(sum.template_term) && pattern.params.width >= LANES &&
      !(sum.image_term == TERM_PRESENT && (image.mask.pitch != 0 || image.params.screens))) {
    add_plain_rows(image, pattern, sum, window, first_row, pieces, &low, &high);
    channels = 0;
  }
#endif
#pragma unroll 1
  for (int c = 0; c < channels; ++c) {
    image = at_channel(image, sum.channel + c);
    pattern = at_channel(pattern, sum.channel + c);
#pragma unroll 1
    for (int x = id % columns * LANES; x < pattern.params.width; x += columns * LANES) {
#pragma unroll(GPU_SHAPES ? 4 : 1)
      for (int y = first_row; y < pattern.params.height; y += pieces * rows) {
        add_products(image_term(image, sum, window.x + x, window.y + y),
                     template_term(pattern, sum, x, y), sum, &low, &high);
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
