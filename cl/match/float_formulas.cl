// What the scorers of floats share. The image and the template are in fixed point, each with its
// own unit.

#include "match/score.cl"

INLINE int exponent_of_unit(int field) {
  return field - 156;
}

INLINE Wide value_of_three(Digits d, SumPlanes sum, Primes primes) {
  const longv words = as_longv(to_ulongv(d.high) << 32 | to_ulongv(d.middle));
  const Wide upper = sum.form == FORM_BINARY
                         ? wide_shifted(widen(words), 32)
                         : wide_times(widen(upper_part(d, sum, primes)), primes.p0);
  return wide_sum(widen(to_longv(d.low)), upper);
}

// The sum of squared differences in `wanted_unit`, for units over WIDEST_GAP apart. The terms can
// cancel only where the window is lost in the coarser unit anyway.
INLINE floatv distance_across_gap(Wide image, Wide pattern, Wide product, int image_unit,
                                  int template_unit, int wanted_unit) {
  const floatv squares = scaled(wide_to_float(image), 2 * image_unit - wanted_unit) +
                         scaled(wide_to_float(pattern), 2 * template_unit - wanted_unit);
  const floatv distance =
      squares - scaled(wide_to_float(product), image_unit + template_unit + 1 - wanted_unit);
  return squares == INFINITY ? squares : distance > 0 ? distance : (floatv)0;
}

// Stores the scores of those windows that a unit with a ceiling serves, each lane alone.
INLINE void store_finer(View map, int2 at, int2 room, floatv scores, Windows windows,
                        Scoring scoring, Primes primes) {
  const uintv finer = as_uintv(scores);
  const uintv oversized = to_uintv(sum_of(windows, scoring.oversized, primes));
  global uint* to = (global uint*)row_of(map, at.y) + at.x;
  for (int i = 0; i < min(LANES, room.x); ++i) {
    if (LANE(uint, oversized, i) == 0) to[i] = LANE(uint, finer, i);
  }
}
