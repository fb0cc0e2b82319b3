// From sums to scores. Everything stays an exact integer until one conversion to float; means are
// taken off by multiplying through with the pixel count.
//
// The host defines WIDE as 0 only where no sum has three digits and the centred ones fit 64 bits.

#include "match/modular.cl"
#include "match/wide.cl"

enum { SQDIFF, SQDIFF_NORMED, CCORR, CCORR_NORMED, CCOEFF, CCOEFF_NORMED };

typedef struct {
  int method, channels;
  uint pixels;  // That the mask selects.
  float per_pixel;
  Sum products, values /* of channel 0; the others follow */, squares, high_squares, not_finite;
} Scoring;

// The primes, and the factors 1/p0 mod p1, 1/p0 mod p2 and 1/p1 mod p2.
typedef struct {
  uint p[3];
  uint inverse[3], inverse_quotient[3];
} Primes;

// (a - b) / p_i modulo the larger-numbered prime p.
INLINE uintv garner_step(uintv a, uintv b, Primes primes, int i, uint p) {
  const Field field = {p, -p};
  const Factor inverse = (Factor)(primes.inverse[i], primes.inverse_quotient[i]);
  return below_p(times(a + 2 * p - b, inverse, field), field);
}

INLINE longv top_digit(uintv digit, uint p, int form) {
  const uint largest = form == SIGNED_RESIDUES ? p / 2 : p;
  return to_longv(as_intv(digit > largest ? digit - p : digit));
}

typedef struct {
  uintv at[3];
} Digits;

// The windows that a work-item scores at once: side by side on a CPU, and on a GPU one above the
// other, which keeps its loads and stores in whole lines at any alignment.
#define LANES_DOWN (GPU_SHAPES ? LANES : 1)

typedef struct {
  global const uint* at;  // In the first plane.
  Planes planes;
} Windows;

// Loading is apart from value_of() so that all loads can start together.
INLINE Digits digits_of(Windows windows, Sum sum) {
  Digits digits;
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    global const uint* from = windows.at + (sum.first + i) * windows.planes.size;
    UintLanes lanes = {(uintv)0};
    if (i < sum.digits && (WIDE || i < 2)) {
#if GPU_SHAPES
#pragma unroll
      for (int lane = 0; lane < LANES; ++lane, from += windows.planes.pitch) lanes.at[lane] = *from;
#else
      lanes.all = load_digits(from);
#endif
    }
    digits.at[i] = lanes.all;
  }
  return digits;
}

INLINE void store_scores(View map, int x, int y, Planes planes, floatv scores) {
#if GPU_SHAPES
  const UintLanes lanes = {as_uintv(scores)};
#pragma unroll
  for (int lane = 0; lane < LANES; ++lane) {
    if (y + lane < planes.height) row_of(map, y + lane)[x] = lanes.at[lane];
  }
#else
  store_digits(row_of(map, y) + x, as_uintv(scores), planes.width - x);
#endif
}

// The value of two or three residues, less the first and over p0 (Garner).
INLINE longv upper_part(Digits d, Sum sum, Primes primes) {
  const uintv second = garner_step(d.at[1], d.at[0], primes, 0, primes.p[1]);
  if (!WIDE || sum.digits == 2) return top_digit(second, primes.p[1], sum.form);
  const uintv step = garner_step(d.at[2], d.at[0], primes, 1, primes.p[2]);
  const uintv third = garner_step(step, second, primes, 2, primes.p[2]);
  return to_longv(second) + top_digit(third, primes.p[2], sum.form) * (long)primes.p[1];
}

// For sums that fit 64 bits, as all do but the products of floats.
INLINE longv value_of(Digits d, Sum sum, Primes primes) {
  if (sum.form == BINARY) {
    if (sum.digits <= 1) return to_longv(as_intv(d.at[0]));
    return as_longv(to_ulongv(d.at[1]) << 32 | to_ulongv(d.at[0]));
  }
  if (sum.digits == 1) return top_digit(d.at[0], primes.p[0], sum.form);
  return to_longv(d.at[0]) + upper_part(d, sum, primes) * (long)primes.p[0];
}

// What the scores are made from. For the ccoeff methods all but the distance are times `pixels`.
typedef struct {
  floatv product, image_energy, template_energy;
  floatv distance;  // For sqdiff_normed, in the unit of the product.
  intv identical;   // Not 0 where the normalised correlation is exactly 1.
} Measures;

INLINE floatv score_of(Measures m, Scoring scoring, int product_exponent) {
  if (scoring.method == SQDIFF) return m.distance;
  if (scoring.method == CCORR || scoring.method == CCOEFF) {
    const floatv value = scoring.method == CCORR ? m.product : m.product * scoring.per_pixel;
    return product_exponent == 0 ? value : scaled(value, product_exponent);
  }
  const floatv least = m.image_energy < m.template_energy ? m.image_energy : m.template_energy;
  const floatv norm = inverse_root(m.image_energy) * inverse_root(m.template_energy);
  if (scoring.method == SQDIFF_NORMED) {
    const floatv ratio = least == 0 ? (floatv)1 : m.distance * norm;
    return m.identical != 0 ? (floatv)0 : ratio < 1 ? ratio : (floatv)1;
  }
  const floatv ratio = m.identical != 0 ? (floatv)1 : m.product * norm;
  return least == 0 ? (floatv)0 : ratio > 1 ? (floatv)1 : ratio < -1 ? (floatv)-1 : ratio;
}

INLINE intv where_zero(longv value) {
  return to_intv(value == 0 ? (longv)1 : (longv)0);
}

INLINE longv channel_sum(Windows windows, Scoring scoring, int channel, Primes primes) {
  Sum sum = scoring.values;
  sum.first += channel * sum.digits;
  return value_of(digits_of(windows, sum), sum, primes);
}

// Takes the means off three sums. `first` is the window's sum of channel 0.
INLINE void centre(Wide* product, Wide* image, Wide* pattern, longv first, Windows windows,
                   Scoring scoring, global const long* totals, Primes primes) {
  *product = wide_times(*product, scoring.pixels);
  *image = wide_times(*image, scoring.pixels);
  *pattern = wide_times(*pattern, scoring.pixels);
#pragma unroll 1
  for (int c = 0; c < scoring.channels; ++c) {
    const longv i = c == 0 ? first : channel_sum(windows, scoring, c, primes);
    const longv t = totals[TOTAL_VALUES + c];
    *product = wide_difference(*product, wide_product(i, t));
    *image = wide_difference(*image, wide_product(i, i));
    *pattern = wide_difference(*pattern, wide_product(t, t));
  }
}
