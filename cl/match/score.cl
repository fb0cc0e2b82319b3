// From sums to scores. Everything stays an exact integer until one conversion to float; means are
// taken off by multiplying through with the pixel count.
//
// The host defines WIDE as 0 only where no sum has three digits and the centred ones fit 64 bits.
// With PARTIAL, each window has its own count of pixels and its own sums of the template's terms.
// With IN_TILE, the sums are the fused kernel's: unsigned words in a tile's own memory.

#include "match/formulas.cl"
#include "match/jobs.cl"
#include "match/modular.cl"
#include "match/wide.cl"

#ifndef IN_TILE
#define IN_TILE 0
#endif
#if IN_TILE
#define SUMS_IN WORK
typedef uint Total;
#else
#define SUMS_IN global
typedef long Total;
#endif

// (a - b) / q modulo p, where `inverse` is 1 / q.
INLINE uintv garner_step(uintv a, uintv b, Factor inverse, uint p) {
  const Field field = {p, -p};
  return below_p(times(a + 2 * p - b, inverse, field), field);
}

INLINE longv top_digit(uintv digit, uint p, int form) {
  const uint largest = form == FORM_SIGNED_RESIDUES ? p / 2 : p;
  return to_longv(as_intv(digit > largest ? digit - p : digit));
}

typedef struct {
  uintv low, middle, high;
} Digits;

// The windows that a work-item scores at once: side by side on a CPU, and on a GPU one above the
// other, which keeps its loads and stores in whole lines at any alignment.
typedef struct {
  SUMS_IN const uint* at;  // In the first plane.
  Planes planes;
  SUMS_IN const Total* totals;
  int job;
} Windows;

INLINE uintv digit_of(Windows windows, SumPlanes sum, int i) {
  uintv digit = 0;
  if (i >= sum.digits) return digit;
  SUMS_IN const uint* from =
      windows.at + (start_of(sum, windows.planes, windows.job) + i * windows.planes.size);
#if GPU_SHAPES
#pragma unroll
  for (int lane = 0; lane < LANES; ++lane, from += windows.planes.pitch) {
    LANE(uint, digit, lane) = *from;
  }
  return digit;
#else
  return load_digits(from);
#endif
}

// Loading is apart from value_of() so that all loads can start together.
INLINE Digits digits_of(Windows windows, SumPlanes sum) {
  const Digits digits = {digit_of(windows, sum, 0), digit_of(windows, sum, 1),
                         WIDE ? digit_of(windows, sum, 2) : (uintv)0};
  return digits;
}

// `room` is the columns and rows from `at` on.
INLINE void store_scores(View map, int2 at, int2 room, floatv scores) {
  global uint* first = (global uint*)row_of(map, at.y) + at.x;
#if GPU_SHAPES
  const uintv bits = as_uintv(scores);
  global uchar* to = (global uchar*)first;
#pragma unroll
  for (int lane = 0; lane < LANES; ++lane, to += map.pitch) {
    if (lane < room.y) *(global uint*)to = LANE(uint, bits, lane);
  }
#else
  store_digits(first, as_uintv(scores), room.x);
#endif
}

// The value of two or three residues, less the first and over p0 (Garner).
INLINE longv upper_part(Digits d, SumPlanes sum, Primes primes) {
  const uintv second =
      garner_step(d.middle, d.low, (Factor)(primes.inverse01, primes.quotient01), primes.p1);
  if (!WIDE || sum.digits == 2) return top_digit(second, primes.p1, sum.form);
  const uintv step =
      garner_step(d.high, d.low, (Factor)(primes.inverse02, primes.quotient02), primes.p2);
  const uintv third =
      garner_step(step, second, (Factor)(primes.inverse12, primes.quotient12), primes.p2);
  return to_longv(second) + top_digit(third, primes.p2, sum.form) * (long)primes.p1;
}

INLINE longv from_residues(Digits d, SumPlanes sum, Primes primes) {
  return to_longv(d.low) + upper_part(d, sum, primes) * (long)primes.p0;
}

// For sums that fit 64 bits, as all do but the products of floats.
INLINE longv value_of(Digits d, SumPlanes sum, Primes primes) {
  if (IN_TILE) return to_longv(d.low);
  if (sum.form == FORM_BINARY) {
    if (sum.digits <= 1) return to_longv(as_intv(d.low));
    return as_longv(to_ulongv(d.middle) << 32 | to_ulongv(d.low));
  }
  if (sum.digits == 1) return top_digit(d.low, primes.p0, sum.form);
  return from_residues(d, sum, primes);
}

INLINE longv sum_of(Windows windows, SumPlanes sum, Primes primes) {
  return value_of(digits_of(windows, sum), sum, primes);
}

INLINE longv channel_sum(Windows windows, SumPlanes values, int channel, Primes primes) {
  values.first += channel * values.digits;
  return sum_of(windows, values, primes);
}

// Of two channels' sums, which unless WIDE fit an int.
INLINE Wide product_of_sums(longv a, longv b) {
  return WIDE ? wide_product(a, b) : widen(to_longv(to_intv(a)) * to_longv(to_intv(b)));
}

// Takes the means off three sums. `first` is the window's sum of channel 0.
INLINE void centre(Wide* product, Wide* image, Wide* pattern, uintv pixels, longv first,
                   Windows windows, Scoring scoring, Primes primes) {
  *product = wide_times(*product, pixels);
  *image = wide_times(*image, pixels);
  *pattern = wide_times(*pattern, pixels);
#pragma unroll(IN_TILE&& GPU_SHAPES ? 4 : 1)
  for (int c = 0; c < (IN_TILE ? 4 : scoring.channels); ++c) {
    if (c > 0 && c >= scoring.channels) break;
    const longv i = c == 0 ? first : channel_sum(windows, scoring.of_image.values, c, primes);
    const longv t = PARTIAL ? channel_sum(windows, scoring.of_template.values, c, primes)
                            : (longv)windows.totals[TOTAL_VALUES + c];
    *product = wide_difference(*product, product_of_sums(i, t));
    *image = wide_difference(*image, product_of_sums(i, i));
    *pattern = wide_difference(*pattern, wide_product(t, t));
  }
}

// How much of a template meets pixels that count.
typedef struct {
  uintv pixels;
  floatv per_pixel;
  intv is_enough;  // -1 or 0.
} Cover;

INLINE Cover cover_of(Windows windows, Scoring scoring, Job job, Primes primes) {
  Cover cover = {(uintv)job.pixels, (floatv)job.per_pixel, (intv)-1};
  if (scoring.present.digits == 0) return cover;
  const uintv present = to_uintv(sum_of(windows, scoring.present, primes));
  if (PARTIAL) {
    const uint least = ((ulong)job.pixels * scoring.least_cover + UINT_MAX) >> 32;
    cover.pixels = present;
    cover.per_pixel = present == job.pixels ? cover.per_pixel : inverse(to_floatv(present));
    cover.is_enough = present >= max(least, 1u) ? (intv)-1 : (intv)0;
  } else {
    cover.is_enough = present == job.pixels * scoring.counted_channels ? (intv)-1 : (intv)0;
  }
  return cover;
}

// A partial window's score is scaled up to the whole template.
INLINE floatv final_score(floatv score, Cover cover, Scoring scoring, Job job) {
  if (PARTIAL && !is_normed(scoring.method)) {
    score = cover.pixels == job.pixels ? score : score * (cover.per_pixel * job.pixels);
  }
  return cover.is_enough != 0 ? score : as_floatv((uintv)NAN_BITS);
}

INLINE void store_result(View map, View covers, int2 at, int2 room, floatv score, Cover cover,
                         Scoring scoring, Job job) {
  store_scores(map, at, room, final_score(score, cover, scoring, job));
  if (PARTIAL && covers.pitch != 0) {
    store_scores(covers, at, room,
                 cover.pixels == job.pixels ? (floatv)1 : to_floatv(cover.pixels) * job.per_pixel);
  }
}

// In `map` and `covers`, each job's rows follow those of the one before.
#define SCORE_ARGUMENTS                                                                  \
  BATCH_OF_JOBS, global const uint *sums, Planes planes, Scoring scoring, Primes primes, \
      global const long *totals, int first_total, IMAGE(map), IMAGE(covers)
