// Signed 128-bit integers, and the few float operations that follow them. The latter use only
// products and sums, which every device rounds alike.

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

INLINE Wide wide_times(Wide a, uint factor) {
  const ulongv carry = ((a.low >> 32) * factor + ((a.low & (ulong)UINT_MAX) * factor >> 32)) >> 32;
  const Wide product = {a.low * factor, a.high * (long)factor + as_longv(carry)};
  return product;
}

// By 0 to 63 bits.
INLINE Wide wide_shifted(Wide a, int bits) {
  const Wide shifted = {a.low << bits,
                        as_longv(as_ulongv(a.high) << bits | a.low >> 1 >> (63 - bits))};
  return shifted;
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

// value 2^exponent, in steps that each stay within a float's range.
INLINE floatv scaled(floatv value, int exponent) {
  exponent = clamp(exponent, -375, 375);
  const float third = as_float((exponent / 3 + 127) << 23);
  return value * third * third * as_float((exponent - exponent / 3 * 2 + 127) << 23);
}

// 1 / sqrt(x) to within 2e-7, for x >= 1: a guess from the bits, then Newton's steps.
INLINE floatv inverse_root(floatv x) {
  floatv y = as_floatv(0x5f375a86 - (as_intv(x) >> 1));
#pragma unroll
  for (int i = 0; i < 3; ++i) y += y * (0.5f - 0.5f * x * y * y);
  return y;
}
