// The passes that only floats, holes or weights need.

#include "match/sweep.cl"

// Fills in the ImageStats, at first zero, that lead each job of `results`.
KERNEL(GROUP) survey(TERM_IMAGE, BATCH_OF_JOBS, int columns, global Job* results) {
  local long shared[GROUP];
  const Job job = template_of_job(batch, jobs, get_global_id(1));
  const TermImage image = template_piece(OPEN_TERM_IMAGE, job, WHOLE);
  const int2 first = first_pixel(columns);
  intv largest = 0, worst = 0, count = 0;
  longv tiers = 0;
  for (int y = first.y; y < image.params.height; y += get_num_groups(0) * (GROUP / columns)) {
#pragma unroll(GPU_SHAPES ? 2 : 1)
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
