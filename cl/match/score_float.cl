// Scores of float images.

#include "match/float_formulas.cl"

INLINE Wide joined(longv low, longv high) {
  return wide_sum(widen(low), wide_shifted(widen(high), SPLIT));
}

INLINE Wide squares_of(Windows windows, SideSums side, Primes primes) {
  const Digits low = digits_of(windows, side.squares), high = digits_of(windows, side.high_squares);
  return joined(value_of(low, side.squares, primes), value_of(high, side.high_squares, primes));
}

INLINE floatv score_at(Windows windows, Cover cover, Job job, Scoring scoring, Primes primes,
                       int image_unit, int template_unit) {
  global const long* totals = windows.totals;
  const Digits of_products = digits_of(windows, scoring.products);
  const Digits of_values = digits_of(windows, scoring.of_image.values);
  Wide image = squares_of(windows, scoring.of_image, primes);
  Wide product = value_of_three(of_products, scoring.products, primes);
#if PARTIAL
  Wide pattern = squares_of(windows, scoring.of_template, primes);
#else
  Wide pattern = joined(totals[TOTAL_SQUARES], totals[TOTAL_SQUARES + 1]);
#endif
  const int gap = image_unit - template_unit, product_unit = image_unit + template_unit;
  const int wanted_unit = scoring.method == SQDIFF ? 0 : product_unit;

  Measures m;
  if (abs(gap) <= WIDEST_GAP) {
    const Wide distance = wide_difference(
        wide_sum(wide_shifted(image, 2 * max(gap, 0)), wide_shifted(pattern, 2 * max(-gap, 0))),
        wide_shifted(product, abs(gap) + 1));
    // An exact copy differs only by the rounding of the image to its coarser unit. How much of that
    // falls in a partial window is not known.
    const longv is_whole = to_longv(cover.pixels == job.pixels ? (intv)-1 : (intv)0);
    const Wide rounding =
        joined(is_whole & totals[TOTAL_ROUNDING], is_whole & totals[TOTAL_ROUNDING + 1]);
    m.identical = where_zero(wide_difference(rounding, distance).high >> 63);
    m.distance = scaled(wide_to_float(distance), product_unit - abs(gap) - wanted_unit);
    m.distance = m.identical != 0 ? (floatv)0 : m.distance;
  } else {
    m.distance =
        distance_across_gap(image, pattern, product, image_unit, template_unit, wanted_unit);
    m.identical = where_zero(as_longv(image.low | pattern.low) | image.high | pattern.high);
  }
  if (is_centred(scoring.method)) {
    centre(&product, &image, &pattern, cover.pixels,
           value_of(of_values, scoring.of_image.values, primes), windows, scoring, primes);
  }
  m.product = wide_to_float(product);
  m.image_energy = wide_to_float(image);
  m.template_energy = wide_to_float(pattern);
  return score_of(m, scoring.method, cover.per_pixel, product_unit) + 0.0f;  // Never -0.
}

// With a ceiling, it leaves the windows that a coarser unit has scored already.
KERNEL(GROUP) score_float(SCORE_ARGUMENTS, global const ImageStats* image_stats) {
  const uint2 turn = jobs_in_turn();
  const int number = turn.y, ceiling = scoring.unit.ceiling;
  const Job job = JOB(number);
  const int template_field = field_of(job.stats.max_abs_bits);
  const int image_field =
      scoring.unit.field != 0 ? scoring.unit.field : field_of(image_stats->max_abs_bits);
  const int2 end = windows_of(batch, job).zw, first = first_place(planes, 1, turn.x);
  if (first.y >= end.y || (ceiling != 0 && template_field > ceiling)) return;
  for (int x = first.x; x < end.x; x += COLUMN_STEP) {
    const Windows windows = {sums + first.y * planes.pitch + x, planes,
                             totals + (first_total + number) * TOTALS, number};
    const int2 at = (int2)(x, number * batch.map_rows + first.y), room = end - (int2)(x, first.y);
#if !GPU_SHAPES
    if (ceiling != 0 && all(to_intv(sum_of(windows, scoring.oversized, primes)) != 0)) continue;
#endif
    const Cover cover = cover_of(windows, scoring, job, primes);
    const floatv score = score_at(windows, cover, job, scoring, primes,
                                  exponent_of_unit(image_field), exponent_of_unit(template_field));
    if (ceiling == 0) {
      store_result(VIEW(map), VIEW(covers), at, room, score, cover, scoring, job);
    } else {
      store_finer(VIEW(map), at, room, final_score(score, cover, scoring, job), windows, scoring,
                  primes);
    }
    if (GPU_SHAPES) break;
  }
}
