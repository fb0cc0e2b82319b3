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

// Of sixteen 8-bit pixels. It reads up to four bytes beyond them.
INLINE uchar16 gray_of_16(global const uchar* in, bool blue_first, int channels) {
  uint4 words[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const uchar16 bytes = LOOSE(uchar16, in + 4 * channels * i);
    words[i] = as_uint4(channels == 4 ? bytes : bytes.s0122345567889abb);
  }
  const int16 pixels = as_int16((uint16)(words[0], words[1], words[2], words[3]));
  return convert_uchar16(WEIGHED(pixels & 255, pixels >> 8 & 255, pixels >> 16 & 255, blue_first));
}

#endif
