// From a small 8-bit picture to the histogram of its square LBP codes, in one kernel.
//
// At this size the time goes into starting kernels, not into running them. A group reads its rows
// and the two around them once, in whole lines, because they may lie in host memory. All the rest
// happens in local memory, and each group writes a row of counts of its own.

#include "common/luma.cl"
#include "ops/histogram_count.cl"

#if GPU_SHAPES && defined(SAMPLE_U8)

#define STRIP_BYTES 12288  // The most that a group's rows may hold, with the two around them.

INLINE uint code_at(local const uchar* centre, int width) {
  uint code = 0;
#pragma unroll
  for (int bit = 0; bit < 8; ++bit) {
    const int place = bit < 4 ? bit : bit + 1;
    code |= (uint)(*centre >= centre[(place / 3 - 1) * width + place % 3 - 1]) << bit;
  }
  return code;
}

// The picture's rows have no gaps, and its buffer ends on a whole quad.
KERNEL(GROUP)
histogram_small(global const uint4* picture, int width, int height, int channels, int blue_first,
                int rows, global uint* counts, int bin_count, global const ulong* edges,
                int ranged) {
  local uint4 quads[STRIP_BYTES / 16 + 2];
  local uchar gray[STRIP_BYTES];
  local uint of_code[256], of_bin[FEW_BINS];
  const int id = get_local_id(0), top = get_group_id(0) * rows;
  const int first = max(top - 1, 0), end = min(top + rows + 1, height);
  const int start = first * width * channels, pixels = (end - first) * width;
  for (int i = id; 16 * i < start % 16 + pixels * channels; i += GROUP) {
    quads[i] = picture[start / 16 + i];
  }
  for (int i = id; i < 256; i += GROUP) of_code[i] = of_bin[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int i = id; i < pixels; i += GROUP) {
    local const uchar* pixel = (local const uchar*)quads + start % 16 + i * channels;
    gray[i] = channels == 1 ? pixel[0] : WEIGHED(pixel[0], pixel[1], pixel[2], blue_first);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int i = id; i < min(rows, height - top) * width; i += GROUP) {
    const int x = i % width, y = top + i / width;
    const bool border = x == 0 || y == 0 || x == width - 1 || y == height - 1;
    atomic_inc(of_code + (border ? 0 : code_at(gray + (top - first) * width + i, width)));
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const Bins bins = {bin_count, 256, edges, ranged};
  for (int code = id; code < 256; code += GROUP) {
    const uint bin = bin_of(code, bins);
    if (bin != NO_BIN) atomic_add(of_bin + bin, of_code[code]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = id; bin < bin_count; bin += GROUP) {
    counts[get_group_id(0) * bin_count + bin] = of_bin[bin];
  }
}

#endif
