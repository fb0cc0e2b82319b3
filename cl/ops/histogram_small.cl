// From a small 8-bit picture to the histogram of its square LBP codes, in one kernel.
//
// At this size the time goes into starting kernels, not into running them. A group reads its rows
// and the two around them once; a GPU's does so in whole lines, because they may lie in host
// memory. All the rest happens in local memory, and each group writes a row of counts of its own.

#include "common/luma.cl"
#include "ops/histogram_bins.cl"

// From the counts of the 256 codes to the group's row of the result. `of_bin` starts as zeros.
INLINE void write_bins(local const uint* of_code, local uint* of_bin, Bins bins,
                       global uint* counts) {
#pragma unroll 1
  for (int code = get_local_id(0); code < 256; code += GROUP) {
    const uint bin = bin_of(code, bins);
    if (bin != NO_BIN) add_in_group(of_bin + bin, of_code[code]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
  for (int bin = get_local_id(0); bin < bins.count; bin += GROUP) {
    counts[get_group_id(0) * bins.count + bin] = of_bin[bin];
  }
}

#if GPU_SHAPES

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
  write_bins(of_code, of_bin, bins, counts);
}

#else

#define LINE (STRIP_WIDTH + 32)  // With room for a vector that starts at the last pixel.
#define VECTOR_AT(address) LOOSE_IN(local, uchar16, address)

INLINE void gray_line(global const uchar* in, local uchar* out, int width, bool blue_first,
                      int channels) {
  // A vector reads beyond its pixels, so two are left over. The last overlaps the one before.
  const int end = width >= 18 ? width - 2 : 0;
  for (int next = 0; next < end; next += 16) {
    const int x = min(next, end - 16);
    VECTOR_AT(out + x) = channels == 1 ? LOOSE(uchar16, in + x)
                                       : gray_of_16(in + x * channels, blue_first, channels);
  }
  in += end * channels;
#pragma unroll 1
  for (int x = end; x < width; ++x, in += channels) {
    out[x] = channels == 1 ? in[0] : WEIGHED(in[0], in[1], in[2], blue_first);
  }
}

// The codes of sixteen pixels from x + 1 on.
INLINE uchar16 codes_at(local const uchar* above, local const uchar* here, local const uchar* below,
                        int x) {
  const uchar16 centre = VECTOR_AT(here + x + 1);
  uchar16 codes = 0;
#pragma unroll
  for (int bit = 0; bit < 8; ++bit) {
    const int place = bit < 4 ? bit : bit + 1;
    local const uchar* row = place < 3 ? above : place < 6 ? here : below;
    codes |= convert_uchar16(centre >= VECTOR_AT(row + x + place % 3)) & (uchar)(1 << bit);
  }
  return codes;
}

// Three lines of gray take turns. Neighbours count in different copies of the counters, because
// they often have the same code.
KERNEL(GROUP)
histogram_small(IMAGE(picture), int width, int height, int channels, int blue_first, int rows,
                global uint* counts, int bin_count, global const ulong* edges, int ranged) {
  local uchar gray[3][LINE], codes[LINE];
  local uint of_code[4][256], of_bin[FEW_BINS];
  for (int i = 0; i < 256; ++i) {
    of_code[0][i] = of_code[1][i] = of_code[2][i] = of_code[3][i] = of_bin[i] = 0;
  }
  const int top = get_group_id(0) * rows, first = max(top - 1, 0), inner = max(width - 2, 0);
  uint border = min(rows, height - top) * width;
  for (int y = first; y < min(top + rows + 1, height); ++y) {
    global const uchar* in = ROW(uchar, picture, y);
    if (channels == 1) gray_line(in, gray[y % 3], width, blue_first, 1);
    if (channels == 3) gray_line(in, gray[y % 3], width, blue_first, 3);
    if (channels == 4) gray_line(in, gray[y % 3], width, blue_first, 4);
    if (y < first + 2) continue;
    for (int x = 0; x < inner; x += 16) {
      VECTOR_AT(codes + x) = codes_at(gray[(y + 1) % 3], gray[(y + 2) % 3], gray[y % 3], x);
    }
    int x = 0;
    for (; x + 4 <= inner; x += 4) {
#pragma unroll
      for (int i = 0; i < 4; ++i) ++of_code[i][codes[x + i]];
    }
    for (; x < inner; ++x) ++of_code[0][codes[x]];
    border -= inner;
  }
  of_code[0][0] += border;
  for (int i = 0; i < 256; ++i) of_code[0][i] += of_code[1][i] + of_code[2][i] + of_code[3][i];

  const Bins bins = {bin_count, 256, edges, ranged};
  write_bins(of_code[0], of_bin, bins, counts);
}

#endif
