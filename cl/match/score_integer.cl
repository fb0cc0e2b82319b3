// Scores of integer images.

#include "match/score.cl"

INLINE longv squares_of(Windows windows, Digits low, SideSums side, Primes primes) {
  const longv squares = value_of(low, side.squares, primes);
  if (side.high_squares.digits == 0) return squares;
  return squares + (sum_of(windows, side.high_squares, primes) << SPLIT);
}

// Unless WIDE, the upper halves go unused and the compiler drops them.
INLINE floatv score_at(Windows windows, Cover cover, Scoring scoring, Primes primes) {
  const Digits of_products = digits_of(windows, scoring.products);
  const Digits of_squares = digits_of(windows, scoring.of_image.squares);
  const Digits of_values = digits_of(windows, scoring.of_image.values);
  const longv products = value_of(of_products, scoring.products, primes);
  const longv squares = squares_of(windows, of_squares, scoring.of_image, primes);
  const longv template_squares =
      PARTIAL ? squares_of(windows, digits_of(windows, scoring.of_template.squares),
                           scoring.of_template, primes)
              : (longv)windows.totals[TOTAL_SQUARES];
  Measures m = {(floatv)0, (floatv)0, (floatv)0, (floatv)0, (intv)0};
  if (scoring.method == SQDIFF || scoring.method == SQDIFF_NORMED) {
    const longv distance =
        as_longv(as_ulongv(squares) + as_ulongv(template_squares) - 2 * as_ulongv(products));
    m.distance = to_floatv(distance < 0 ? (longv)0 : distance);  // Only clFFT goes below.
    if (scoring.method == SQDIFF) return m.distance;
  }
  Wide product = widen(products), image = widen(squares), pattern = widen(template_squares);
  if (is_centred(scoring.method)) {
    centre(&product, &image, &pattern, cover.pixels,
           value_of(of_values, scoring.of_image.values, primes), windows, scoring, primes);
  }
  m.product = WIDE ? wide_to_float(product) : to_floatv(as_longv(product.low));
  m.image_energy = WIDE ? wide_to_float(image) : to_floatv(as_longv(image.low));
  m.template_energy = WIDE ? wide_to_float(pattern) : to_floatv(as_longv(pattern.low));
  const longv high_bits = WIDE ? (product.high ^ image.high) | (product.high ^ pattern.high) : 0;
  m.identical =
      where_zero(as_longv((product.low ^ image.low) | (product.low ^ pattern.low)) | high_bits);
  return score_of(m, scoring.method, cover.per_pixel, 0);
}

KERNEL(GROUP) score(SCORE_ARGUMENTS) {
  const int number = get_global_id(1);
  const Job job = JOB(number);
  const int2 end = windows_of(batch, job).zw, first = first_place(planes, LANES_DOWN);
  if (first.y >= end.y) return;
  for (int x = first.x; x < end.x; x += COLUMN_STEP) {
    const Windows windows = {sums + first.y * planes.pitch + x, planes,
                             totals + (first_total + number) * TOTALS};
    const Cover cover = cover_of(windows, scoring, job, primes);
    store_result(VIEW(map), VIEW(covers), (int2)(x, number * batch.map_rows + first.y),
                 end - (int2)(x, first.y), score_at(windows, cover, scoring, primes), cover,
                 scoring, job);
    if (GPU_SHAPES) break;
  }
}
