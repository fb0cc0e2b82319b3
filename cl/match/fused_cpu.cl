// The fused kernel's sums on a CPU. A work-item keeps a tile in a slot of memory that stays in its
// cache. The word at x holds the pixels x and x + 1, so one instruction takes two weights to eight
// windows.

#include "match/fused_tile.cl"

#if !GPU_SHAPES

INLINE void load_pixels(global uint* work, FusedLayout layout, TermImage image, int2 corner,
                        int term) {
  for (int y = 0; y < layout.pixel_rows; ++y) {
    for (int c = 0; c < layout.channels; ++c) {
      global uint* to = work + y * layout.pixel_pitch + c * layout.pixel_words;
      uint16 later = 0;
      for (int x = layout.pixel_words - 16; x >= 0; x -= 16) {
        const uint16 own =
            byte_term(as_uint16(fetch(at_channel(image, c), corner.x + x, corner.y + y)), term);
        LOOSE(uint16, to + x) = own | (uint16)(own.s12345678, own.s9abc, own.sdef, later.s0) << 16;
        later = own;
      }
    }
  }
}

// Eight by four windows stay in registers, and walk down each column of weights.
INLINE void add_products(global uint* work, FusedLayout layout, Correlation sum, int2 piece,
                         int2 windows) {
  const size_t pitch = layout.pixel_pitch;
  for (int y = 0; y < windows.y; y += 4) {
    for (int x = 0; x < windows.x; x += 8) {
      uint8 sums[4] = {0, 0, 0, 0};
      for (int c = 0; c < sum.channels; ++c) {
        global const uint* weights = weights_at(work, layout, sum.weights + c * sum.weight_step);
        global const uint* top = work + y * pitch + (sum.channel + c) * layout.pixel_words + x;
        for (int column = 0; column < piece.x; column += 2, weights += layout.weight_rows) {
          global const uint* pixels = top + column;
          uint8 ring[4];
#pragma unroll
          for (int r = 0; r < 3; ++r, pixels += pitch) ring[r] = LOOSE(uint8, pixels);
          for (int row = 0; row < piece.y; row += 4) {
#pragma unroll
            for (int j = 0; j < 4; ++j, pixels += pitch) {
              ring[(j + 3) % 4] = LOOSE(uint8, pixels);
#pragma unroll
              for (int r = 0; r < 4; ++r)
                sums[r] = add_pair_products(ring[(j + r) % 4], weights[row + j], sums[r]);
            }
          }
        }
      }
      global uint* to = plane_at(work, layout, sum.plane) + y * layout.plane_pitch + x;
#pragma unroll
      for (int r = 0; r < 4; ++r) LOOSE(uint8, to + r * layout.plane_pitch) += sums[r] << sum.shift;
    }
  }
}

// The values of one channel, or the squares of all.
INLINE uint16 box_terms(global const uint* pixels, FusedLayout layout, int plane) {
  if (plane < layout.squares) return LOOSE(uint16, pixels + plane * layout.pixel_words) & 0xffff;
  uint16 squares = 0;
#pragma unroll 1
  for (int c = 0; c < layout.channels; ++c) {
    const uint16 value = LOOSE(uint16, pixels + c * layout.pixel_words) & 0xffff;
    squares += value * value;
  }
  return squares;
}

// Window sums with no mask. A row of column sums slides down; it follows the rows of pixels.
INLINE void add_boxes(global uint* work, FusedLayout layout, int2 piece, int2 windows) {
  const int pitch = layout.pixel_pitch;
  global uint* columns = work + layout.pixel_rows * pitch;
  for (int plane = 0; plane < layout.products; ++plane) {
    for (int y = 1 - piece.y; y < windows.y; ++y) {
      for (int x = 0; x < windows.x + piece.x - 1; x += 16) {
        uint16 sums = box_terms(work + (y + piece.y - 1) * pitch + x, layout, plane);
        if (y > 0) sums -= box_terms(work + (y - 1) * pitch + x, layout, plane);
        LOOSE(uint16, columns + x) = y == 1 - piece.y ? sums : LOOSE(uint16, columns + x) + sums;
      }
      if (y < 0) continue;
      global uint* to = plane_at(work, layout, plane) + y * layout.plane_pitch;
      for (int x = 0; x < windows.x; x += 16) {
        uint16 sums = LOOSE(uint16, to + x);
#pragma unroll 2
        for (int i = 0; i < piece.x; ++i) sums += LOOSE(uint16, columns + x + i);
        LOOSE(uint16, to + x) = sums;
      }
    }
  }
}

INLINE void finish_boxes(global uint* work, FusedLayout layout, int2 windows, bool any) {}

INLINE void clear_words(global uint* words, int count) {
  for (int i = 0; i < count; ++i) words[i] = 0;
}

#endif
