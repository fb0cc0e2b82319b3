// Passes over whole templates, or over an image as if it were one. Groups along the first axis take
// rows in turn, several at once if they are at most `columns` vectors long. The second axis is the
// job. Results gather by atomics.

#include "match/terms.cl"

#define WHOLE (int4)(0, 0, INT_MAX, INT_MAX)

enum { SUM, MAXIMUM, UNION };

INLINE long combined(long a, long b, int how) {
  return how == SUM ? a + b : how == MAXIMUM ? max(a, b) : a | b;
}

// The result is the work-item 0's. Neither this nor put_total() may be static: clang would fold the
// local array into it, and PoCL would then share that between groups.
long group_total(longv mine, int how, local long* shared) {
  long total = 0;
  for (int i = 0; i < LANES; ++i) total = combined(total, LANE(long, mine, i), how);
  const uint id = get_local_id(0);
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    if (id >= step && id < 2 * step) shared[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) total = combined(total, shared[id + step], how);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return total;
}

INLINE int2 first_pixel(int columns) {
  const int id = get_local_id(0);
  return (int2)(id % columns * LANES, get_group_id(0) * (GROUP / columns) + id / columns);
}

// Fills in the ImageStats, at first zero, that lead each job of `results`.
KERNEL(GROUP) survey(TERM_IMAGE, BATCH_OF_JOBS, int columns, global Job* results) {
  local long shared[GROUP];
  const Job job = template_of_job(batch, jobs, get_global_id(1));
  const TermImage image = template_piece(OPEN_TERM_IMAGE, job, WHOLE);
  const int2 first = first_pixel(columns);
  intv largest = 0, worst = 0, count = 0;
  longv tiers = 0;
  for (int y = first.y; y < image.params.height; y += get_num_groups(0) * (GROUP / columns)) {
#pragma unroll 2
    for (int x = first.x; x < image.params.width; x += columns * LANES) {
      const intv chosen = counts(image, x, y);
      count -= chosen;
#ifdef SAMPLE_F32
      for (int c = 0; c < params.channels; ++c) {
        const intv magnitude = fetch(at_channel(image, c), x, y) & INT_MAX & chosen;
        const intv finite = magnitude & is_finite(magnitude);
        worst = magnitude > worst ? magnitude : worst;
        largest = finite > largest ? finite : largest;
        tiers |=
            (longv)1 << to_longv(as_uintv((finite >> 23) + TIER_EXPONENTS - 1) / TIER_EXPONENTS);
      }
#endif
    }
  }
  global ImageStats* result = &results[batch.start + get_global_id(1)].stats;
  const uint samples = group_total(to_longv(count), SUM, shared) * params.channels;
  if (get_local_id(0) == 0) atomic_add(&result->samples, samples);
#ifdef SAMPLE_F32
  const uint max_abs_bits = group_total(to_longv(largest), MAXIMUM, shared);
  const uint has_non_finite = group_total(to_longv(worst), MAXIMUM, shared) >= INFINITY_BITS;
  const long all_tiers = group_total(tiers, UNION, shared);
  if (get_local_id(0) != 0) return;
  atomic_max(&result->max_abs_bits, max_abs_bits);
  atomic_or(&result->has_non_finite, has_non_finite);
  atomic_or(&result->low_tiers, (uint)all_tiers);
  atomic_or(&result->high_tiers, (uint)(all_tiers >> 32));
#endif
}

// 64-bit atomics are optional. Each addition carries its own overflow, so the total comes out
// right.
INLINE void atomic_add_long(global uint* words, long value) {
  const uint low = (uint)value;
  const uint before = atomic_add(words, low);
  atomic_add(words + 1, (uint)(value >> 32) + (before + low < low));
}

// A group that is alone stores its sum, which then need not start at 0.
void put_total(longv mine, global long* total, local long* shared) {
  const long sum = group_total(mine, SUM, shared);
  if (get_local_id(0) != 0) return;
  if (get_num_groups(0) == 1) {
    *total = sum;
  } else {
    atomic_add_long((global uint*)total, sum);
  }
}

// Sums each template's values and squares. For floats it also sums the squared differences that an
// exact copy shows because the image is rounded to a coarser unit. That is `image_field`, or if
// that is 0, the one for `image_stats`.
KERNEL(GROUP)
template_totals(TERM_IMAGE, BATCH_OF_JOBS, int columns, int image_field,
                global const ImageStats* image_stats, global long* totals) {
  local long shared[GROUP];
  const TermImage whole = template_piece(OPEN_TERM_IMAGE, JOB(get_global_id(1)), WHOLE);
  const int2 first = first_pixel(columns);
  totals += get_global_id(1) * TOTALS;
  longv squares = 0;
#ifdef SAMPLE_F32
  const long low_bits = (1 << SPLIT) - 1;
  longv high_squares = 0, rounding = 0, high_rounding = 0;
  if (image_field == 0) image_field = field_of(image_stats->max_abs_bits);
  const int gap = image_field - whole.params.unit.field;
#endif
  for (int c = 0; c < params.channels; ++c) {
    const TermImage image = at_channel(whole, c);
    longv values = 0;
    for (int y = first.y; y < image.params.height; y += get_num_groups(0) * (GROUP / columns)) {
#pragma unroll 4
      for (int x = first.x; x < image.params.width; x += columns * LANES) {
        const intv fetched = fetch(image, x, y), chosen = selected(image, x, y);
        const longv value = to_longv(term_of(image, fetched, TERM_VALUE) & chosen);
        values += value;
#ifdef SAMPLE_F32
        squares += value * value & low_bits;
        high_squares += value * value >> SPLIT;
        if (gap > 0 && gap <= WIDEST_GAP) {
          const longv error =
              value - to_longv(fixed_point(fetched, image_field) & chosen) * (1 << gap);
          rounding += error * error & low_bits;
          high_rounding += error * error >> SPLIT;
        }
#else
        squares += value * value;
#endif
      }
    }
    put_total(values, totals + TOTAL_VALUES + c, shared);
  }
  put_total(squares, totals + TOTAL_SQUARES, shared);
#ifdef SAMPLE_F32
  put_total(high_squares, totals + TOTAL_SQUARES + 1, shared);
  put_total(rounding, totals + TOTAL_ROUNDING, shared);
  put_total(high_rounding, totals + TOTAL_ROUNDING + 1, shared);
#endif
}

// A sum in two parts: see WEIGHTED_SPLIT.
typedef struct {
  longv low, high;
} Pair;

// `value` is at most 2^60 in size, and `factor` below 2^16, so that each part grows by less than
// 2^38.
INLINE void add_to_pair(Pair* sum, longv value, longv factor) {
  const long low_bits = ((long)1 << WEIGHTED_SPLIT) - 1;
  const longv low = (value & low_bits) * factor;
  sum->low += low & low_bits;
  sum->high += (value >> WEIGHTED_SPLIT) * factor + (low >> WEIGHTED_SPLIT);
}

INLINE void put_pair(const Pair* mine, global long* total, local long* shared) {
  put_total(mine->low, total, shared);
  put_total(mine->high, total + 1, shared);
}

// The same as template_totals, for weighted templates.
KERNEL(GROUP)
weighted_totals(TERM_IMAGE, BATCH_OF_JOBS, int columns, int image_field,
                global const ImageStats* image_stats, global long* totals) {
  local long shared[GROUP];
  const TermImage whole = template_piece(OPEN_TERM_IMAGE, JOB(get_global_id(1)), WHOLE);
  const int2 first = first_pixel(columns);
  totals += get_global_id(1) * WEIGHTED_TOTALS;
  longv w = 0, ww = 0;
  Pair ww_tt = {(longv)0, (longv)0}, rounding = {(longv)0, (longv)0};
#ifdef SAMPLE_F32
  if (image_field == 0) image_field = field_of(image_stats->max_abs_bits);
  const int gap = image_field - whole.params.unit.field;
#endif
  for (int c = 0; c < params.channels; ++c) {
    const TermImage image = at_channel(whole, c);
    longv w_t = 0;
    w = ww = 0;  // They are the same for each channel.
    Pair ww_t = {(longv)0, (longv)0};
    for (int y = first.y; y < image.params.height; y += get_num_groups(0) * (GROUP / columns)) {
      for (int x = first.x; x < image.params.width; x += columns * LANES) {
        const intv fetched = fetch(image, x, y), weight = mask_bytes(image, x, y);
        const longv value = to_longv(term_of(image, fetched, TERM_VALUE));
        const longv squared = to_longv(weight * weight);
        w += to_longv(weight);
        ww += squared;
        w_t += to_longv(weight) * value;
        add_to_pair(&ww_t, value, squared);
        add_to_pair(&ww_tt, value * value, squared);
#ifdef SAMPLE_F32
        if (gap > 0 && gap <= WIDEST_GAP) {
          const longv coarse = to_longv(fixed_point(fetched, image_field)) * (1 << gap);
          const longv error = squared != 0 ? value - coarse : (longv)0;
          add_to_pair(&rounding, error * error, squared);
        }
#endif
      }
    }
    put_total(w_t, totals + TOTAL_W_T + c, shared);
    put_pair(&ww_t, totals + TOTAL_WW_T + 2 * c, shared);
  }
  put_total(w, totals + TOTAL_W, shared);
  put_total(ww, totals + TOTAL_WW, shared);
  put_pair(&ww_tt, totals + TOTAL_WW_TT, shared);
  put_pair(&rounding, totals + TOTAL_WW_ROUNDING, shared);
}
