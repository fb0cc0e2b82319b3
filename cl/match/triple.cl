// Signed 192-bit integers.

#include "match/wide.cl"

typedef struct {
  ulongv low;
  Wide upper;
} Triple;

INLINE Triple triple_sum(Triple a, Triple b) {
  const ulongv low = a.low + b.low;
  const Wide carry = widen(low < a.low ? (longv)1 : (longv)0);
  const Triple sum = {low, wide_sum(wide_sum(a.upper, b.upper), carry)};
  return sum;
}

INLINE Triple triple_product(Wide a, longv b) {
  // The low half is taken as signed, and the high half makes up for that.
  const Wide low = wide_product(as_longv(a.low), b);
  const Wide high = wide_product(a.high - (as_longv(a.low) >> 63), b);
  const Triple product = {low.low, wide_sum(high, widen(low.high))};
  return product;
}

INLINE Triple unsigned_triple_product(Wide a, ulongv b) {
  const longv top_bit = as_longv(b) >> 63;
  const Wide missed = {a.low & as_ulongv(top_bit), a.high & top_bit};
  const Triple as_signed = triple_product(a, as_longv(b));
  const Triple product = {as_signed.low, wide_sum(as_signed.upper, missed)};
  return product;
}

// 0 where the two are equal.
INLINE longv differing_bits(Triple a, Triple b) {
  return as_longv((a.low ^ b.low) | (a.upper.low ^ b.upper.low)) | (a.upper.high ^ b.upper.high);
}

// The value over 2^TRIPLE_EXPONENT, which keeps 168 bits within a float's range. It is rounded once
// if it is below 2^126 in size. Otherwise its lowest word is dropped first.
#define TRIPLE_EXPONENT 48
INLINE floatv triple_to_float(Triple a) {
  const longv middle = as_longv(a.upper.low);
  const longv excess = (a.upper.high ^ middle >> 63) | (a.upper.high ^ middle >> 62);
  const Wide kept = {excess == 0 ? a.low : a.upper.low, excess == 0 ? middle : a.upper.high};
  const longv exponent = (excess == 0 ? (longv)0 : (longv)64) - TRIPLE_EXPONENT;
  return wide_to_float(kept) * as_floatv(to_intv(exponent + 127) << 23);
}
