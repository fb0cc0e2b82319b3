// Scores of integer images.

#include "match/score.cl"

// Unless WIDE, the upper halves go unused and the compiler drops them.
INLINE floatv score_at(Windows windows, Scoring scoring, global const long* totals, Primes primes) {
  const Digits digits[4] = {
      digits_of(windows, scoring.products), digits_of(windows, scoring.squares),
      digits_of(windows, scoring.high_squares), digits_of(windows, scoring.values)};
  const longv products = value_of(digits[0], scoring.products, primes);
  longv squares = value_of(digits[1], scoring.squares, primes);
  if (scoring.high_squares.digits != 0) {
    squares += value_of(digits[2], scoring.high_squares, primes) << SPLIT;
  }
  const longv template_squares = totals[TOTAL_SQUARES];
  Measures m = {(floatv)0, (floatv)0, (floatv)0, (floatv)0, (intv)0};
  if (scoring.method <= SQDIFF_NORMED) {
    const longv distance =
        as_longv(as_ulongv(squares) + as_ulongv(template_squares) - 2 * as_ulongv(products));
    m.distance = to_floatv(distance < 0 ? (longv)0 : distance);  // Only clFFT goes below.
    if (scoring.method == SQDIFF) return m.distance;
  }
  Wide product = widen(products), image = widen(squares), pattern = widen(template_squares);
  if (scoring.method >= CCOEFF) {
    centre(&product, &image, &pattern, value_of(digits[3], scoring.values, primes), windows,
           scoring, totals, primes);
  }
  m.product = WIDE ? wide_to_float(product) : to_floatv(as_longv(product.low));
  m.image_energy = WIDE ? wide_to_float(image) : to_floatv(as_longv(image.low));
  m.template_energy = WIDE ? wide_to_float(pattern) : to_floatv(as_longv(pattern.low));
  const longv high_bits = WIDE ? (product.high ^ image.high) | (product.high ^ pattern.high) : 0;
  m.identical =
      where_zero(as_longv((product.low ^ image.low) | (product.low ^ pattern.low)) | high_bits);
  return score_of(m, scoring, 0);
}

KERNEL(GROUP)
score(global const uint* sums, Planes planes, Scoring scoring, global const long* totals,
      Primes primes, IMAGE(map)) {
  const int y = get_global_id(1) * LANES_DOWN;
  for (int x = get_global_id(0); x < planes.width; x += LANES) {
    const Windows windows = {sums + y * planes.pitch + x, planes};
    store_scores(VIEW(map), x, y, planes, score_at(windows, scoring, totals, primes));
    if (GPU_SHAPES) break;
  }
}
