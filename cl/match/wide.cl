// Signed 128-bit integers.

#include "common/common.cl"

typedef struct {
  ulongv low;
  longv high;
} Wide;

INLINE Wide widen(longv value) {
  const Wide wide = {as_ulongv(value), value >> 63};
  return wide;
}

INLINE Wide wide_sum(Wide a, Wide b) {
  const ulongv low = a.low + b.low;
  const Wide sum = {low, a.high + b.high + (low < a.low ? (longv)1 : (longv)0)};
  return sum;
}

INLINE Wide wide_difference(Wide a, Wide b) {
  const Wide difference = {a.low - b.low, a.high - b.high - (a.low < b.low ? (longv)1 : (longv)0)};
  return difference;
}

INLINE Wide wide_product(longv a, longv b) {
  const Wide product = {as_ulongv(a) * as_ulongv(b), mul_hi(a, b)};
  return product;
}

INLINE Wide wide_times(Wide a, uintv by) {
  const ulongv factor = to_ulongv(by);
  const ulongv carry = ((a.low >> 32) * factor + ((a.low & (ulong)UINT_MAX) * factor >> 32)) >> 32;
  const Wide product = {a.low * factor, a.high * as_longv(factor) + as_longv(carry)};
  return product;
}

// By 0 to 63 bits.
INLINE Wide wide_shifted(Wide a, int bits) {
  const Wide shifted = {a.low << bits,
                        as_longv(as_ulongv(a.high) << bits | a.low >> 1 >> (63 - bits))};
  return shifted;
}

// As a sum, because Oclgrind lacks the funnel shift that clang makes of wide_shifted(a, 1).
INLINE Wide wide_doubled(Wide a) {
  return wide_sum(a, a);
}

// Rounded once, to nearest.
INLINE floatv wide_to_float(Wide a) {
  const longv sign = a.high >> 63;
  const Wide flipped = {a.low ^ as_ulongv(sign), a.high ^ sign};
  const Wide size = wide_difference(flipped, widen(sign));
  // Keep the top 64 bits, and let the lowest of them say whether any were dropped.
  const ulongv high = as_ulongv(size.high), dropped = 64 - clz(high);
  const ulongv rest = size.low << 1 << (63 - dropped);
  const ulongv top =
      high << 1 << (63 - dropped) | size.low >> dropped | (rest != 0 ? (ulongv)1 : (ulongv)0);
  const uintv scale = to_uintv((dropped + 127) << 23 | as_ulongv(sign) << 31);
  return to_floatv(top) * as_floatv(scale);
}
