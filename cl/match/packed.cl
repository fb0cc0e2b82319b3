// Products of bytes, each behind one portable function. The host defines PRODUCTS as 0 for plain
// arithmetic, 1 for a packed dot product, and 2 for a matrix instruction too. It checks the last
// two against a known answer before it relies on them.

#include "common/common.cl"

#ifdef INTEL_GPU
int __builtin_IB_dp4a_uu(int sum, int a, int b) __attribute__((const));
#endif

// Adds the four products of two words' bytes. Where a compiler lacks the instruction that its
// device claims, the program must still build.
INLINE uint dot4(uint a, uint b, uint sum) {
#if PRODUCTS >= 1 && defined(__NV_CL_C_VERSION)
  __asm__("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#elif PRODUCTS >= 1 && defined(__AMDGCN__)
  return __builtin_amdgcn_udot4(a, b, sum, false);
#elif PRODUCTS >= 1 && defined(__opencl_c_integer_dot_product_input_4x8bit)
  return sum + dot(as_uchar4(a), as_uchar4(b));
#elif defined(INTEL_GPU)
  return __builtin_IB_dp4a_uu(sum, a, b);
#else
  const uint4 bits = (uint4)(0, 8, 16, 24), x = (uint4)a >> bits & 255, y = (uint4)b >> bits & 255;
  return mad24(x.x, y.x, mad24(x.y, y.y, mad24(x.z, y.z, mad24(x.w, y.w, sum))));
#endif
}

#if GPU_SHAPES

// The four bytes that start `bytes` into a pair of words.
INLINE uint word_from(uint2 pair, int bytes) {
  return (uint)(upsample(pair.y, pair.x) >> (8 * bytes & 31));
}

// Adds the products of four weights with the seven pixels of a pair, at each of four shifts.
INLINE uint4 add_shifted_products(uint2 pixels, uint weights, uint4 sums) {
#if PRODUCTS >= 1
  return (uint4)(dot4(pixels.x, weights, sums.x), dot4(word_from(pixels, 1), weights, sums.y),
                 dot4(word_from(pixels, 2), weights, sums.z),
                 dot4(word_from(pixels, 3), weights, sums.w));
#else
  const uint4 bits = (uint4)(0, 8, 16, 24);
  const uint4 w = (uint4)weights >> bits & 255;
  const uint8 p = (uint8)((uint4)pixels.x >> bits, (uint4)pixels.y >> bits) & 255;
  sums = mad24(p.s1234, (uint4)w.y, mad24(p.s0123, (uint4)w.x, sums));
  return mad24(p.s3456, (uint4)w.w, mad24(p.s2345, (uint4)w.z, sums));
#endif
}

#if PRODUCTS == 2
// NVIDIA's product of a 16 by 32 and a 32 by 8 matrix of bytes, by the 32 work-items of a warp.
// Work-item 4g + t holds words t and t + 4: of rows g and g + 8 of `a`, and of column g of `b`. It
// gets columns 2t and 2t + 1 of the same rows.
INLINE uint4 add_matrix_product(uint4 a, uint2 b, uint4 sums) {
  uint s0 = sums.x, s1 = sums.y, s2 = sums.z, s3 = sums.w;
  __asm__ volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(s0), "+r"(s1), "+r"(s2), "+r"(s3)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
  return (uint4)(s0, s1, s2, s3);
}
#endif

#else

// Each word holds two bytes, one in each half.
INLINE uint8 add_pair_products(uint8 pixels, uint weights, uint8 sums) {
#if PRODUCTS >= 1 && defined(__AVX2__)
  return sums + as_uint8(__builtin_ia32_pmaddwd256(as_short16(pixels), as_short16((uint8)weights)));
#else
  // A product of two bytes fits a half, so one multiplication gives both.
  const uint8 both = as_uint8(as_ushort16(pixels) * as_ushort16((uint8)weights));
  return sums + (both & 0xffff) + (both >> 16);
#endif
}

#endif
