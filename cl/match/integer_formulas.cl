// From the sums of an integer image's window to its score.

#include "match/score.cl"

// The template's energy, as score_of() takes it, for windows that it covers whole.
INLINE Wide energy_of(global const long* totals, Scoring scoring, Job job) {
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

// Unless WIDE, the upper halves go unused and the compiler drops them.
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
    m.distance = to_floatv(distance < 0 ? (longv)0 : distance);  // Only clFFT goes below.
    if (scoring.method == SQDIFF) return m.distance;
  }
  Wide product = widen(products), image = widen(squares), pattern = widen(template_squares);
  if (is_centred(scoring.method)) {
    centre(&product, &image, &pattern, cover.pixels, sums.first_values, windows, scoring, primes);
  }
  if (!PARTIAL) pattern = energy;
  m.product = WIDE ? wide_to_float(product) : to_floatv(as_longv(product.low));
  m.image_energy = WIDE ? wide_to_float(image) : to_floatv(as_longv(image.low));
  m.template_energy = WIDE ? wide_to_float(pattern) : to_floatv(as_longv(pattern.low));
  const longv high_bits = WIDE ? (product.high ^ image.high) | (product.high ^ pattern.high) : 0;
  m.identical =
      where_zero(as_longv((product.low ^ image.low) | (product.low ^ pattern.low)) | high_bits);
  return score_of(m, scoring.method, cover.per_pixel, 0);
}
