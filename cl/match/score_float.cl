// Scores of float images. The image and the template are in fixed point, each with its own unit.

#include "match/score.cl"

INLINE Wide joined(longv low, longv high) {
  return wide_sum(widen(low), wide_shifted(widen(high), SPLIT));
}

INLINE Wide value_of_three(Digits d, Sum sum, Primes primes) {
  const longv words = as_longv(to_ulongv(d.at[2]) << 32 | to_ulongv(d.at[1]));
  const Wide upper = sum.form == BINARY
                         ? wide_shifted(widen(words), 32)
                         : wide_times(widen(upper_part(d, sum, primes)), primes.p[0]);
  return wide_sum(widen(to_longv(d.at[0])), upper);
}

INLINE floatv score_at(Windows windows, Scoring scoring, global const long* totals, Primes primes,
                       int image_unit, int template_unit) {
  const Digits digits[5] = {
      digits_of(windows, scoring.products), digits_of(windows, scoring.squares),
      digits_of(windows, scoring.high_squares), digits_of(windows, scoring.values),
      digits_of(windows, scoring.not_finite)};
  Wide product = value_of_three(digits[0], scoring.products, primes);
  Wide image = joined(value_of(digits[1], scoring.squares, primes),
                      value_of(digits[2], scoring.high_squares, primes));
  Wide pattern = joined(totals[TOTAL_SQUARES], totals[TOTAL_SQUARES + 1]);
  const int gap = image_unit - template_unit, product_unit = image_unit + template_unit;
  const int wanted_unit = scoring.method == SQDIFF ? 0 : product_unit;

  Measures m;
  if (abs(gap) <= WIDEST_GAP) {
    const Wide distance = wide_difference(
        wide_sum(wide_shifted(image, 2 * max(gap, 0)), wide_shifted(pattern, 2 * max(-gap, 0))),
        wide_shifted(product, abs(gap) + 1));
    // An exact copy differs only by the rounding of the image to its coarser unit.
    const Wide rounding = joined(totals[TOTAL_ROUNDING], totals[TOTAL_ROUNDING + 1]);
    m.identical = where_zero(wide_difference(rounding, distance).high >> 63);
    m.distance = scaled(wide_to_float(distance), product_unit - abs(gap) - wanted_unit);
    m.distance = m.identical != 0 ? (floatv)0 : m.distance;
  } else {
    // The terms can cancel only where the window is lost in the coarser unit anyway.
    const floatv squares = scaled(wide_to_float(image), 2 * image_unit - wanted_unit) +
                           scaled(wide_to_float(pattern), 2 * template_unit - wanted_unit);
    const floatv distance =
        squares - scaled(wide_to_float(product), product_unit + 1 - wanted_unit);
    m.distance = squares == INFINITY ? squares : distance > 0 ? distance : (floatv)0;
    m.identical = where_zero(as_longv(image.low | pattern.low) | image.high | pattern.high);
  }
  if (scoring.method >= CCOEFF) {
    centre(&product, &image, &pattern, value_of(digits[3], scoring.values, primes), windows,
           scoring, totals, primes);
  }
  m.product = wide_to_float(product);
  m.image_energy = wide_to_float(image);
  m.template_energy = wide_to_float(pattern);
  const floatv score = score_of(m, scoring, product_unit) + 0.0f;  // Never -0.
  return digits[4].at[0] != 0 ? as_floatv((uintv)0x7fc00000) : score;
}

KERNEL(GROUP)
score_float(global const uint* sums, Planes planes, Scoring scoring, global const long* totals,
            Primes primes, IMAGE(map), global const uint* image_peak,
            global const uint* template_peak) {
  const int image_unit = unit_exponent(*image_peak), template_unit = unit_exponent(*template_peak);
  const int y = get_global_id(1) * LANES_DOWN;
  for (int x = get_global_id(0); x < planes.width; x += LANES) {
    const Windows windows = {sums + y * planes.pitch + x, planes};
    store_scores(VIEW(map), x, y, planes,
                 score_at(windows, scoring, totals, primes, image_unit, template_unit));
    if (GPU_SHAPES) break;
  }
}
