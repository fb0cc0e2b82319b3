// From the sums of an integer image's window to its score.

#include "match/score.cl"

// The template's energy, as score_of() takes it, for windows that it covers whole.
INLINE Wide energy_of(SUMS_IN const Total* totals, Scoring scoring, Job job) {
  Wide energy = widen(totals[TOTAL_SQUARES]);
  if (!is_centred(scoring.method)) return energy;
  energy = wide_times(energy, job.pixels);
#pragma unroll 1
  for (int c = 0; c < scoring.channels; ++c) {
    energy =
        wide_difference(energy, wide_product(totals[TOTAL_VALUES + c], totals[TOTAL_VALUES + c]));
  }
  return energy;
}

// Sums beside those that centre() reads itself.
typedef struct {
  longv products, squares, first_values;
  longv template_squares;  // Of a partial window.
} Sums;

INLINE longv squares_of(Windows windows, Digits low, SideSums side, Primes primes) {
  const longv squares = value_of(low, side.squares, primes);
  if (side.high_squares.digits == 0) return squares;
  return squares + (sum_of(windows, side.high_squares, primes) << SPLIT);
}

INLINE Sums sums_at(Windows windows, Scoring scoring, Primes primes) {
  const Digits of_products = digits_of(windows, scoring.products);
  const Digits of_squares = digits_of(windows, scoring.of_image.squares);
  const Digits of_values = digits_of(windows, scoring.of_image.values);
  const Sums sums = {value_of(of_products, scoring.products, primes),
                     squares_of(windows, of_squares, scoring.of_image, primes),
                     value_of(of_values, scoring.of_image.values, primes),
                     PARTIAL ? squares_of(windows, digits_of(windows, scoring.of_template.squares),
                                          scoring.of_template, primes)
                             : (longv)0};
  return sums;
}

// Unless WIDE, the upper half goes unused and the compiler drops it.
INLINE floatv sum_to_float(Wide sum) {
  if (WIDE) return wide_to_float(sum);
  return IN_TILE ? small_to_float(as_longv(sum.low)) : to_floatv(as_longv(sum.low));
}

// Without AVX-512, a CPU multiplies longs in parts and converts them one by one. Doubles that hold
// the same whole numbers give the same bits in half the instructions.
#if !GPU_SHAPES && !WIDE && defined(cl_khr_fp64)
#define HAS_DOUBLES

INLINE double16 as_whole_double(long16 value) {  // Below 2^51 in size.
  return as_double16(value + as_long(0x1.8p52)) - 0x1.8p52;
}

INLINE Measures centred_in_doubles(Sums sums, Windows windows, double pixels, Scoring scoring,
                                   Primes primes, long energy) {
  double16 product = as_whole_double(sums.products) * pixels;
  double16 image = as_whole_double(sums.squares) * pixels;
#pragma unroll 1
  for (int c = 0; c < scoring.channels; ++c) {
    const double16 values = as_whole_double(
        c == 0 ? sums.first_values : channel_sum(windows, scoring.of_image.values, c, primes));
    product -= values * (double)windows.totals[TOTAL_VALUES + c];
    image -= values * values;
  }
  const double16 off = product - (double)energy, apart = product - image;
  const Measures m = {convert_float16(product), convert_float16(image), (float16)(float)energy,
                      (float16)0, convert_float16(off * off + apart * apart) == 0};
  return m;
}
#endif

INLINE floatv score_of_sums(Sums sums, Windows windows, Cover cover, Scoring scoring, Primes primes,
                            Wide energy) {
#ifdef HAS_DOUBLES
  if (is_centred(scoring.method) && scoring.fits_doubles) {
    return score_of(
        centred_in_doubles(sums, windows, cover.pixels.s0, scoring, primes, energy.low.s0),
        scoring.method, cover.per_pixel, 0);
  }
#endif
  const longv products = sums.products, squares = sums.squares;
  const longv template_squares = PARTIAL ? sums.template_squares : as_longv(energy.low);
  Measures m = {(floatv)0, (floatv)0, (floatv)0, (floatv)0, (intv)0};
  if (scoring.method == SQDIFF || scoring.method == SQDIFF_NORMED) {
    const longv distance =
        as_longv(as_ulongv(squares) + as_ulongv(template_squares) - 2 * as_ulongv(products));
    // Only clFFT goes below 0.
    m.distance =
        IN_TILE ? to_floatv(to_uintv(distance)) : to_floatv(distance < 0 ? (longv)0 : distance);
    if (scoring.method == SQDIFF) return m.distance;
  }
  Wide product = widen(products), image = widen(squares), pattern = widen(template_squares);
  if (is_centred(scoring.method)) {
    centre(&product, &image, &pattern, cover.pixels, sums.first_values, windows, scoring, primes);
  }
  if (!PARTIAL) pattern = energy;
  m.product = sum_to_float(product);
  m.image_energy = sum_to_float(image);
  m.template_energy = sum_to_float(pattern);
  const longv high_bits = WIDE ? (product.high ^ image.high) | (product.high ^ pattern.high) : 0;
  m.identical =
      where_zero(as_longv((product.low ^ image.low) | (product.low ^ pattern.low)) | high_bits);
  return score_of(m, scoring.method, cover.per_pixel, 0);
}
