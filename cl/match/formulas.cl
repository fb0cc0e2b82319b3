// The six methods, from exact integers that were each converted to float once. They use only
// products and sums, which every device rounds alike. The host defines the methods' numbers.

#include "common/common.cl"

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

// 1 / x to within 1e-7, for x >= 1.
INLINE floatv inverse(floatv x) {
  const floatv root = inverse_root(x), y = root * root;
  return y + y * (1 - x * y);
}

// For a value below 2^48 in size, rounded once. CPUs have no vector instruction for any long, but
// each half is exact as a float, and only their sum rounds.
INLINE floatv small_to_float(longv value) {
  if (GPU_SHAPES) return to_floatv(value);
  return to_floatv(to_intv(as_ulongv(value) >> 24)) * 0x1p24f +
         to_floatv(to_intv(value) & 0xffffff);
}

INLINE intv where_zero(longv value) {
  return to_intv(value == 0 ? (longv)1 : (longv)0);
}

// What the scores are made from. For the ccoeff methods all but the distance are times the number
// of pixels.
typedef struct {
  floatv product, image_energy, template_energy;
  floatv distance;  // For sqdiff_normed, in the unit of the product.
  intv identical;   // Not 0 where the normalised correlation is exactly 1.
} Measures;

INLINE bool is_centred(int method) {
  return method == CCOEFF || method == CCOEFF_NORMED;
}

INLINE bool is_normed(int method) {
  return method == SQDIFF_NORMED || method == CCORR_NORMED || method == CCOEFF_NORMED;
}

INLINE floatv score_of(Measures m, int method, floatv per_pixel, int product_exponent) {
  if (method == SQDIFF) return m.distance;
  if (!is_normed(method)) {
    const floatv value = method == CCORR ? m.product : m.product * per_pixel;
    return product_exponent == 0 ? value : scaled(value, product_exponent);
  }
  const floatv least = m.image_energy < m.template_energy ? m.image_energy : m.template_energy;
  const floatv norm = inverse_root(m.image_energy) * inverse_root(m.template_energy);
  if (method == SQDIFF_NORMED) {
    const floatv ratio = least == 0 ? (floatv)1 : m.distance * norm;
    return m.identical != 0 ? (floatv)0 : ratio < 1 ? ratio : (floatv)1;
  }
  const floatv ratio = m.identical != 0 ? (floatv)1 : m.product * norm;
  return least == 0 ? (floatv)0 : ratio > 1 ? (floatv)1 : ratio < -1 ? (floatv)-1 : ratio;
}
