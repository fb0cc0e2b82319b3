// Scores of integer images.

// Unless `wide`, the host has shown that the centred sums fit 64 bits; the upper halves then go
// unused and the compiler drops them.
INLINE floatv score_at(global const uint *at, uint size, Scoring scoring, global const long *totals,
                       Primes primes, bool wide) {
  const Digits digits[4] = {
      digits_of(at, size, scoring.products), digits_of(at, size, scoring.squares),
      digits_of(at, size, scoring.high_squares), digits_of(at, size, scoring.values)};
  const longv products = value_of(digits[0], scoring.products, primes);
  longv squares = value_of(digits[1], scoring.squares, primes);
  if (scoring.high_squares.digits != 0) {
    squares += value_of(digits[2], scoring.high_squares, primes) << SPLIT;
  }
  const longv template_squares = totals[TOTAL_SQUARES];
  Measures m = {(floatv)0, (floatv)0, (floatv)0, (floatv)0, (intv)0};
  if (scoring.method <= SQDIFF_NORMED) {
    const longv distance = as_longv(as_ulongv(squares) + as_ulongv(template_squares) -
                                    2 * as_ulongv(products));
    m.distance = to_floatv(distance < 0 ? (longv)0 : distance);  // Only clFFT goes below.
    if (scoring.method == SQDIFF) return m.distance;
  }
  Wide product = widen(products), image = widen(squares), pattern = widen(template_squares);
  if (scoring.method >= CCOEFF) {
    centre(&product, &image, &pattern, value_of(digits[3], scoring.values, primes), at, size,
           scoring, totals, primes);
  }
  m.product = wide ? wide_to_float(product) : to_floatv(as_longv(product.low));
  m.image_energy = wide ? wide_to_float(image) : to_floatv(as_longv(image.low));
  m.template_energy = wide ? wide_to_float(pattern) : to_floatv(as_longv(pattern.low));
  const longv high_bits = wide ? (product.high ^ image.high) | (product.high ^ pattern.high) : 0;
  m.identical = where_zero(as_longv((product.low ^ image.low) | (product.low ^ pattern.low)) | high_bits);
  return score_of(m, scoring, 0);
}

INLINE void score_block(global const uint *sums, Planes planes, Scoring scoring,
                        global const long *totals, Primes primes, View map, bool wide) {
  for (int y = get_global_id(1); y < planes.height; y += get_global_size(1)) {
    for (int x = get_global_id(0) * LANES; x < planes.width; x += get_global_size(0) * LANES) {
      const floatv score =
          score_at(sums + y * planes.pitch + x, planes.size, scoring, totals, primes, wide);
      store_digits((global uint *)row_of(map, y) + x, as_uintv(score), planes.width - x);
    }
  }
}

KERNEL(GROUP)
score_narrow(global const uint *sums, Planes planes, Scoring scoring, global const long *totals,
             Primes primes, IMAGE(map)) {
  score_block(sums, planes, scoring, totals, primes, VIEW(map), false);
}

KERNEL(GROUP)
score_wide(global const uint *sums, Planes planes, Scoring scoring, global const long *totals,
           Primes primes, IMAGE(map)) {
  score_block(sums, planes, scoring, totals, primes, VIEW(map), true);
}
