// The kernels of a bounded search that read pixels: see cl/match/bounds.cl.

#include "match/terms.cl"
#include "shared/bounds.h"

// A lane sums at most 2^15 products, which for bytes fit an int.
#ifdef SAMPLE_U8
#define PATCH_SUM int
#define to_patch_sum to_intv
#else
#define PATCH_SUM long
#define to_patch_sum to_longv
#endif
typedef VECTOR(PATCH_SUM) PatchSum;

INLINE void add_square(PatchSum value, PatchSum* squares, PatchSum* high_squares) {
#ifdef SAMPLE_F32
  *squares += value * value & ((1 << SPLIT) - 1);
  *high_squares += value * value >> SPLIT;
#else
  *squares += value * value;
#endif
}

INLINE void add_sample(TermImage image, intv fetched, PatchSum* values, PatchSum* squares,
                       PatchSum* high_squares) {
  const PatchSum value = to_patch_sum(term_of(image, fetched, TERM_VALUE));
  *values += value;
  add_square(value, squares, high_squares);
}

// Sums the samples at `x` down a row of patches.
INLINE void add_column(TermImage image, int x, int y, PatchSum* values, PatchSum* squares,
                       PatchSum* high_squares) {
#pragma unroll
  for (int i = 0; i < PATCH; ++i)
    add_sample(image, fetch(image, x, y + i), values, squares, high_squares);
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
typedef JOIN(PATCH_SUM, 4) FourSums;

INLINE intv raw_samples(global const sample* from) {
  return to_intv(LOOSE(rawv, from));
}

INLINE FourSums in_fours(PatchSum lanes) {
  return (lanes.even + lanes.odd).even + (lanes.even + lanes.odd).odd;
}

// Writes the running sums of `vectors` vectors after the table's place `at`, and returns the last.
INLINE ulong put_running(global ulong* tables, bool is_narrow, uint at, const PatchSum* parts,
                         int vectors, ulong before) {
#pragma unroll 1
  for (int i = 0; i < vectors; ++i, at += LANES) {
    PatchSum sums = parts[i];
    sums += (PatchSum)((PATCH_SUM)0, sums.lo, sums.s89ab, sums.scde);
    sums += (PatchSum)((JOIN(PATCH_SUM, 2))0, sums.lo, sums.s89ab, sums.scd);
    sums += (PatchSum)((FourSums)0, sums.lo, sums.s89ab);
    sums += (PatchSum)((JOIN(PATCH_SUM, 8))0, sums.lo);
    if (is_narrow) {
      LOOSE(uintv, (global uint*)tables + at + 1) = to_uintv(sums) + (uint)before;
    } else {
      LOOSE(ulongv, tables + at + 1) = as_ulongv(to_longv(sums)) + before;
    }
    before += sums.sf;
  }
  return before;
}

ONE_COPY void sum_patches(TermImage image, PatchSums sums, global ulong* tables, int row) {
  enum { RUN = 64 };  // Patches.
  PatchSum values[RUN];
  PatchSum fours[3][RUN / 4];  // Of four samples each: their values, squares and high squares.
  const int channels = sums.channels, y = (row - 1) * PATCH, samples = PATCH * channels;
  // Vectors that start before this sample lie inside the image.
  const int inside = y >= 0 && y + PATCH <= image.params.height ? image.params.width - LANES : 0;
  ulong totals[6];
  for (int p = 0; p < sums.planes; ++p) {
    const uint at = p * sums.size + row * sums.pitch;
    totals[p] = 0;
    if (sums.is_narrow) {
      ((global uint*)tables)[at] = 0;
    } else {
      tables[at] = 0;
    }
  }
  for (int first = 0; first < sums.across; first += RUN) {
    const int vectors = (min((int)RUN, sums.across - first) + LANES - 1) / LANES;
    for (int i = 0; i < vectors * samples; ++i) {
      PatchSum sum = 0, low = 0, high = 0;
      const int x = first * samples + i * LANES;
      if (x < inside) {
#pragma unroll
        for (int j = 0; j < PATCH; ++j)
          add_sample(image, raw_samples(row_of(image.pixels, y + j) + x), &sum, &low, &high);
      } else {
        add_column(image, x, y, &sum, &low, &high);
      }
      values[i] = sum;
      ((FourSums*)fours[0])[i] = in_fours(sum);
      ((FourSums*)fours[1])[i] = in_fours(low);
      if (sizeof(sample) == sizeof(float)) ((FourSums*)fours[2])[i] = in_fours(high);
    }
#pragma unroll 1
    for (int p = 0; p < sums.planes; ++p) {
      PatchSum* parts = fours[max(p + 1 - channels, 0)];
      PATCH_SUM* to = (PATCH_SUM*)parts;
      if (p > 0 && p < channels) {
        const PATCH_SUM* from = (const PATCH_SUM*)values + p;
#pragma unroll 1
        for (int i = 0; i < vectors * LANES; ++i, from += samples)
          to[i] = from[0] + from[channels] + from[2 * channels] + from[3 * channels];
      } else if (channels > 1) {
        const PATCH_SUM* from = to;
#pragma unroll 1
        for (int i = 0; i < vectors * LANES; ++i, from += channels)
          to[i] = from[0] + from[1] + from[2] + (channels > 3 ? from[3] : 0);
      }
      totals[p] = put_running(tables, sums.is_narrow, p * sums.size + row * sums.pitch + first,
                              parts, vectors, totals[p]);
    }
  }
}

KERNEL(1) patch_sums(TERM_IMAGE, PatchSums sums, global ulong* tables) {
  sum_patches(OPEN_TERM_IMAGE, sums, tables, get_group_id(0));
}
#endif

// Writes a byte for each group's cell of the image: whether any of its pixels does not count.
KERNEL(GROUP) find_holes(TERM_IMAGE, global uchar* flags) {
  local uint has_hole;
  if (get_local_id(0) == 0) has_hole = 0;
  if (GPU_SHAPES) barrier(CLK_LOCAL_MEM_FENCE);
  const TermImage image = OPEN_TERM_IMAGE;
  intv missing = 0;
#pragma unroll 1
  for (int i = get_local_id(0) * LANES; i < HOLE_CELL * HOLE_CELL; i += GROUP * LANES) {
    const int x = get_group_id(0) * HOLE_CELL + i % HOLE_CELL;
    const int y = get_group_id(1) * HOLE_CELL + i / HOLE_CELL;
    if (y < params.height)
      missing |= x + LANE_INDEX < params.width ? ~counts(image, x, y) : (intv)0;
  }
  if (any(missing)) atomic_or(&has_hole, 1);
  if (GPU_SHAPES) barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) flags[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = has_hole;
}

typedef struct {
  Term image_term, template_term;
  int channel, channels, digits, plane;
} ListedSum;

INLINE ListedSum listed_sum(uint16 words, int number) {
  const uint8 eight = number & 8 ? words.hi : words.lo;
  const uint4 four = number & 4 ? eight.hi : eight.lo;
  const uint2 two = number & 2 ? four.hi : four.lo;
  const uint word = number & 1 ? two.hi : two.lo;
  const ListedSum sum = {word >> LISTED_IMAGE_TERM & 15, word >> LISTED_TEMPLATE_TERM & 255,
                         word >> LISTED_CHANNEL & 15,    word >> LISTED_CHANNELS & 15,
                         word >> LISTED_DIGITS & 15,     word >> LISTED_PLANE};
  return sum;
}

// What a work-item adds up of a window. `high_products` counts 2^32 times, and `high_squares`
// 2^SPLIT times. Only floats need either, or the count of finite samples.
typedef struct {
  PatchSum products, high_products, squares, high_squares, present;
} Moments;

// Adds the samples where `chosen` is -1, and returns those of the image.
INLINE PatchSum add_samples(Moments* sums, TermImage image, intv of_image, TermImage pattern,
                            intv of_template, intv chosen) {
  const PatchSum value = to_patch_sum(term_of(image, of_image, TERM_VALUE) & chosen);
  const PatchSum product = value * to_patch_sum(term_of(pattern, of_template, TERM_VALUE));
  add_square(value, &sums->squares, &sums->high_squares);
#ifdef SAMPLE_F32
  sums->products += product & (long)UINT_MAX;
  sums->high_products += product >> 32;
  sums->present -= to_patch_sum(is_finite(of_image) & chosen);
#else
  sums->products += product;
#endif
  return value;
}

INLINE long lanes_total(PatchSum lanes) {
  long total = 0;
  for (int i = 0; i < LANES; ++i) total += LANE(PATCH_SUM, lanes, i);
  return total;
}

// The pixels of a window that a work-item takes: from `first` on, in steps of `step`.
typedef struct {
  int2 corner, first, step;
} Share;

ONE_COPY void add_pixels(Moments* sums, long* values, TermImage image, TermImage pattern,
                         Share share) {
  const int turns = ((pattern.params.width - 1) / share.step.x + 1) *
                    ((pattern.params.height - 1) / share.step.y + 1);
#pragma unroll 1
  for (int c = 0; c < image.params.channels; ++c) {
    const TermImage of_image = at_channel(image, c), of_template = at_channel(pattern, c);
    PatchSum own = 0;
    int left = 0, y = share.first.y;
    // A GPU starts the loads of several turns at once. Nothing is selected beyond the template.
    enum { AT_ONCE = GPU_SHAPES ? 4 : 1 };
#pragma unroll 1
    for (int turn = 0; turn < turns; turn += AT_ONCE) {
      intv samples[AT_ONCE], weights[AT_ONCE], chosen[AT_ONCE];
#pragma unroll
      for (int i = 0; i < AT_ONCE; ++i) {
        const int x = left + share.first.x;
        samples[i] = fetch(of_image, share.corner.x + x, share.corner.y + y);
        weights[i] = fetch(of_template, x, y);
        chosen[i] = selected(pattern, x, y);
        left = left + share.step.x < pattern.params.width ? left + share.step.x : 0;
        y += left == 0 ? share.step.y : 0;
      }
#pragma unroll
      for (int i = 0; i < AT_ONCE; ++i)
        own += add_samples(sums, image, samples[i], pattern, weights[i], chosen[i]);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) values[i] = i == c ? lanes_total(own) : values[i];
  }
}

#if !GPU_SHAPES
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

// The same as add_pixels(), for rows of at least 16. A vector would have to gather the samples of
// one channel, so this takes them as they lie. A row's last vector overlaps the one before.
ONE_COPY void add_rows(Moments* sums, long* values, TermImage image, TermImage pattern,
                       Share share) {
  const int channels = image.params.channels, width = pattern.params.width;
  const int whole = pattern.mask.pitch != 0 ? 0 : width / LANES * LANES;
#pragma unroll 1
  for (int part = 0; part < channels; ++part) {
    PatchSum own = 0;
#pragma unroll 1
    for (int y = share.first.y; y < pattern.params.height; y += share.step.y) {
      global const sample* of_image =
          row_of(image.pixels, share.corner.y + y) + share.corner.x * channels + part * LANES;
      global const sample* of_template = row_of(pattern.pixels, y) + part * LANES;
#pragma unroll 1
      for (long i = 0; i < whole * channels; i += LANES * channels) {
        own += add_samples(sums, image, raw_samples(of_image + i), pattern,
                           raw_samples(of_template + i), -1);
      }
#pragma unroll 1
      for (int next = whole; next < width; next += LANES) {
        const int x = min(next, width - LANES);
        char16 chosen = convert_char16(LANE_INDEX) >= (char)(next - x);
        if (pattern.mask.pitch != 0)
          chosen &= LOOSE(uchar16, pattern.mask.start + y * pattern.mask.pitch + x) != (uchar16)0;
        own += add_samples(sums, image, raw_samples(of_image + x * channels), pattern,
                           raw_samples(of_template + x * channels),
                           to_intv(for_samples(chosen, channels, part)));
      }
    }
#pragma unroll 1
    for (int i = 0, c = part * LANES % channels; i < LANES; ++i, c = c + 1 < channels ? c + 1 : 0)
      values[c] += own[i];
  }
}
#endif

// Any one sum of the model, as the products. Only the count of pixels heeds holes, since a window
// with any scores NaN.
ONE_COPY void add_terms(long* totals, TermImage image, TermImage pattern, ListedSum sum,
                        Share share) {
  image.params.term = sum.image_term;
  pattern.params.term = sum.template_term;
  longv low = 0, high = 0;
#pragma unroll 1
  for (int c = sum.channel; c < sum.channel + sum.channels; ++c) {
    image = at_channel(image, c);
    pattern = at_channel(pattern, c);
#pragma unroll 1
    for (int y = share.first.y; y < pattern.params.height; y += share.step.y) {
#pragma unroll 1
      for (int x = share.first.x; x < pattern.params.width; x += share.step.x) {
        const int2 at = share.corner + (int2)(x, y);
        intv term = term_of(image, fetch(image, at.x, at.y), sum.image_term);
        if (sum.image_term == TERM_PRESENT)
          term = where_chosen(image, term, counts(image, at.x, at.y));
        // A template with no weights comes here only for that count.
        const intv factor =
            is_weighted(sum.template_term)
                ? weighted_term(
                      pattern,
                      term_of(pattern, fetch(pattern, x, y), sum.template_term & TERM_KIND), x, y)
                : selected(pattern, x, y) & 1;
        const longv product = to_longv(term) * to_longv(factor);
        low += product & (long)UINT_MAX;
        high += product >> 32;
      }
    }
  }
  for (int i = 0; i < LANES; ++i) {
    totals[0] += LANE(long, low, i);
    totals[1] += LANE(long, high, i);
  }
}

// The places of a window's totals: those of Moments, and then each channel's values.
enum { PRODUCTS, HIGH_PRODUCTS, SQUARES, HIGH_SQUARES, PRESENT, VALUES, WINDOW_TOTALS = 9 };

// A sum is x + y 2^32.
INLINE long2 total_of(ListedSum sum, local const long* totals, bool is_alone) {
  if (is_alone || sum.template_term == TERM_VALUE)
    return (long2)(totals[PRODUCTS], totals[HIGH_PRODUCTS]);
  const long squares = totals[SQUARES];
  return (long2)(sum.image_term == TERM_VALUE        ? totals[VALUES + sum.channel]
                 : sum.image_term == TERM_PRESENT    ? totals[PRESENT]
                 : sum.image_term == TERM_SQUARE     ? squares
                 : sum.image_term == TERM_SQUARE_LOW ? squares & ((1 << SPLIT) - 1)
                                                     : totals[HIGH_SQUARES] + (squares >> SPLIT),
                 0);
}

#define WINDOW_ITEMS (GPU_SHAPES ? WINDOW_GROUP : 1)

// The exact sums of listed windows, as the direct engine would leave them for the scorers. Each sum
// that is alone takes a place on the second axis, and the others share the last. If a window has
// several pieces, they add to planes of zeros. The windows take turns at each piece, and find the
// template in the cache.
KERNEL(WINDOW_ITEMS)
window_sums(TERM_IMAGE, IMAGE(templates), IMAGE(masks), TermParams of_templates, BATCH_OF_JOBS,
            global const uint* list, Listing listing, global const uint* floors,
            WindowSumming summing, uint16 sums, global uint* out, Planes planes) {
  local long shared[WINDOW_TOTALS * WINDOW_ITEMS], totals[WINDOW_TOTALS];
  const Window window =
      ((global const Window*)(list + listing.first_word))[get_group_id(0) % listing.count];
  if (!is_listed(listing, window) || (floors != 0 && floors[window.job] == 0)) return;
  const int id = get_local_id(0), first_sum = get_group_id(1), job = window.job - listing.first_job;
  const int alone = summing.alone, pieces = summing.pieces, columns = summing.columns;
  const int rows = WINDOW_ITEMS / columns;
  IN_VECTOR_REGISTERS(sums);
  const TermImage image = OPEN_TERM_IMAGE;
  TermImage pattern = {VIEW(templates), VIEW(masks), of_templates};
  pattern = template_piece(pattern, JOB(job), (int4)(0, 0, INT_MAX, INT_MAX));
  const Share share = {(int2)(window.x, window.y),
                       (int2)(id % columns, get_group_id(0) / listing.count * rows + id / columns),
                       (int2)(columns * LANES, pieces * rows)};

  long own[WINDOW_TOTALS];
#pragma unroll
  for (int i = 0; i < WINDOW_TOTALS; ++i) own[i] = 0;
  if (first_sum < alone) {
    add_terms(own, image, pattern, listed_sum(sums, first_sum), share);
  } else {
    Moments moments = {(PatchSum)0, (PatchSum)0, (PatchSum)0, (PatchSum)0, (PatchSum)0};
#if !GPU_SHAPES
    if (pattern.params.width >= LANES)
      add_rows(&moments, own + VALUES, image, pattern, share);
    else
#endif
      add_pixels(&moments, own + VALUES, image, pattern, share);
    own[PRODUCTS] = lanes_total(moments.products);
    own[HIGH_PRODUCTS] = lanes_total(moments.high_products);
    own[SQUARES] = lanes_total(moments.squares);
    own[HIGH_SQUARES] = lanes_total(moments.high_squares);
    own[PRESENT] = lanes_total(moments.present);
  }

#if GPU_SHAPES
  enum { RUNS = 8 };  // Of each total, which as many work-items add up.
#pragma unroll
  for (int i = 0; i < WINDOW_TOTALS; ++i) shared[i * WINDOW_ITEMS + id] = own[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < WINDOW_TOTALS * RUNS) {
    local long* run = shared + id / RUNS * WINDOW_ITEMS + id % RUNS;
    long total = 0;
    for (int i = 0; i < WINDOW_ITEMS; i += RUNS) total += run[i];
    *run = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < WINDOW_TOTALS) {
    long total = 0;
    for (int i = 0; i < RUNS; ++i) total += shared[id * WINDOW_ITEMS + i];
    totals[id] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#else
  for (int i = 0; i < WINDOW_TOTALS; ++i) totals[i] = own[i];
#endif

  const int end = first_sum < alone ? first_sum + 1 : summing.sums;
#pragma unroll 1
  for (int number = first_sum + id; number < end; number += WINDOW_ITEMS) {
    const ListedSum sum = listed_sum(sums, number);
    long2 total = total_of(sum, totals, first_sum < alone);
    global uint* to = out + (sum.plane + job * summing.per_job) * planes.size +
                      (window.slot - listing.first_slot);
#pragma unroll 1
    for (int i = 0; i < sum.digits; ++i, to += planes.size) {
      const uint digit = (uint)total.x;
      total = (long2)((total.x >> 32) + total.y, 0);
      if (pieces == 1) {
        *to = digit;
      } else if (atomic_add(to, digit) + digit < digit) {
        ++total.x;  // Each addition carries its own overflow.
      }
    }
  }
}
