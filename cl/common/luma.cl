// Gray from colour.

#include "common/common.cl"

// The weights of gray for integers. They add up to 2^15, so a sum of 16-bit samples fits an int.
enum { RED = 9798, GREEN = 19235, BLUE = 3735 };

// Of ints or of vectors of them.
#define WEIGHED(first, second, third, blue_first)                                                  \
  (((blue_first ? BLUE : RED) * (first) + GREEN * (second) + (blue_first ? RED : BLUE) * (third) + \
    16384) >>                                                                                      \
   15)

#if !GPU_SHAPES

// Eight pixels, one to a word. Products of pairs of shorts are one instruction on most CPUs.
INLINE int8 weigh_words(uint8 pixels, short16 outer_weights) {
  const short16 outer = as_short16(pixels & 0x00ff00ff);
  const int8 green = as_int8(pixels >> 8 & 0xff);
  const int8 sum = convert_int8(outer.even) * convert_int8(outer_weights.even) +
                   convert_int8(outer.odd) * convert_int8(outer_weights.odd);
  return (sum + (GREEN * green + 16384)) >> 15;
}

// Of sixteen 8-bit pixels. It reads up to four bytes beyond them.
INLINE uchar16 gray_of_16(global const uchar* in, bool blue_first, int channels) {
  uint4 words[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const uchar16 bytes = LOOSE(uchar16, in + 4 * channels * i);
    words[i] = as_uint4(channels == 4 ? bytes : bytes.s0122345567889abb);
  }
  const short16 weights = as_short16((int8)(blue_first ? RED << 16 | BLUE : BLUE << 16 | RED));
  return convert_uchar16((int16)(weigh_words((uint8)(words[0], words[1]), weights),
                                 weigh_words((uint8)(words[2], words[3]), weights)));
}

#endif
