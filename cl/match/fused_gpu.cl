// The fused kernel's sums on a GPU. Pixels stay packed, four to a word, in local memory.
//
// Work-items that share windows split the template between them, and add their sums to the planes
// with atomics. So a tile of any size keeps the whole group busy.

#include "match/fused_tile.cl"

#if GPU_SHAPES

// A work-item goes down a column of words. Pixels outside the image serve only windows that are not
// scored, so any will do for them.
INLINE void load_pixels(local uint* work, FusedLayout layout, TermImage image, int2 corner,
                        int term) {
  const uint words = layout.pixel_words, rows = max(ITEMS / words, 1u);
  const int2 size = (int2)(image.params.width, image.params.height);
  for (uint i = get_local_id(0); i < words * rows; i += ITEMS) {
    const int2 first = place_of(i, words);
    const int x = corner.x + 4 * first.x;
    for (int c = 0; c < layout.channels; ++c) {
      local uint* to = work + c * words + first.x;
      if (layout.channels == 1 && x >= 3 && x + 8 <= size.x) {
#pragma unroll 4
        for (int y = first.y; y < layout.pixel_rows; y += rows) {
          global const uchar* from = row_of(image.pixels, clamp(corner.y + y, 0, size.y - 1)) + x;
          const uint skipped = (uint)(size_t)from % 4;
          global const uint* aligned = (global const uint*)(from - skipped);
          to[y * layout.pixel_pitch] = word_from((uint2)(aligned[0], aligned[1]), skipped);
        }
      } else {
#pragma unroll 2
        for (int y = first.y; y < layout.pixel_rows; y += rows) {
          global const uchar* row = row_of(image.pixels, clamp(corner.y + y, 0, size.y - 1));
          to[y * layout.pixel_pitch] = four_bytes(row + c, x, size.x, layout.channels);
        }
      }
      for (int y = first.y; term != BYTE_VALUE && y < layout.pixel_rows; y += rows) {
        const uint word = to[y * layout.pixel_pitch];
        uint terms = 0;
#pragma unroll
        for (int bit = 0; bit < 32; bit += 8) terms |= byte_term(word >> bit & 255, term) << bit;
        to[y * layout.pixel_pitch] = terms;
      }
    }
  }
}

#if PRODUCTS == 2

#define QUADS (MATRIX_TILE / 4)

// The matrix `a` holds the weights at sixteen shifts, four across and four down, so the columns of
// `b` are whole words of the image, four windows apart. Each product takes four rows of two words.
// Moving four rows down the template brings each `b` to the windows above, so they go round a ring.
// Words beyond the loaded pixels meet only zero weights, or windows outside the tile.
INLINE void add_products(local uint* work, FusedLayout layout, Correlation sum, int2 piece,
                         int2 windows) {
  const int warp = get_local_id(0) / 32, g = get_local_id(0) % 32 / 4, t = get_local_id(0) % 4;
  const int2 squares = (windows + MATRIX_TILE - 1) / MATRIX_TILE;
  const uint count = squares.x * squares.y, slices = max(ITEMS / 32 / count, 1u);
  const uint pairs = (piece.x + 3 + 7) / 8;
  const int steps = (piece.y + 3 + 3) / 4, stride = 4 * layout.pixel_pitch;
  for (uint unit = warp; unit < count * slices; unit += ITEMS / 32) {
    const int2 corner = (int2)(unit % count % squares.x, unit % count / squares.x) * MATRIX_TILE;
    uint4 sums[QUADS];
#pragma unroll
    for (int q = 0; q < QUADS; ++q) sums[q] = 0;
    for (uint k = unit / count; k < sum.channels * pairs; k += slices) {
      const int c = k / pairs, column = k % pairs * 2;
      local const uint* pixels = work + (corner.y + t) * layout.pixel_pitch +
                                 (sum.channel + c) * layout.pixel_words + corner.x / 4 + g + column;
      local const uint* middle = weights_at(work, layout, sum.weights + c * sum.weight_step) +
                                 column * layout.weight_rows + t - g / 2;
      local const uint *before = middle - layout.weight_rows, *after = middle + layout.weight_rows;
      uint2 ring[QUADS];
#pragma unroll
      for (int q = 0; q < QUADS - 1; ++q, pixels += stride) ring[q] = (uint2)(pixels[0], pixels[1]);
      for (int first = 0; first < steps; first += QUADS) {
#pragma unroll
        for (int s = 0; s < QUADS; ++s, pixels += stride) {
          if (first + s >= steps) break;
          ring[(s + QUADS - 1) % QUADS] = (uint2)(pixels[0], pixels[1]);
          const int row = 4 * (first + s), near = 8 * (g % 2), far = near + 16;
          const ulong left = upsample(middle[row], before[row]),
                      right = upsample(after[row], middle[row]);
          const uint4 a = (uint4)((uint)(left << near >> 32), (uint)(left << far >> 32),
                                  (uint)(right << near >> 32), (uint)(right << far >> 32));
#pragma unroll
          for (int q = 0; q < QUADS; ++q)
            sums[q] = add_matrix_product(a, ring[(s + q) % QUADS], sums[q]);
        }
      }
    }
    const int2 at = corner + (int2)(8 * t + g % 2, g / 2);
    const bool has_sums = at.x < windows.x && unit / count < sum.channels * pairs;
    local uint* to = plane_at(work, layout, sum.plane) + at.y * layout.plane_pitch + at.x;
#pragma unroll
    for (int q = 0; q < QUADS; ++q, to += 4 * layout.plane_pitch) {
      if (!has_sums || at.y + 4 * q >= windows.y) break;
      atomic_add(to, sums[q].x << sum.shift);
      atomic_add(to + 4, sums[q].y << sum.shift);
      atomic_add(to + 2, sums[q].z << sum.shift);
      atomic_add(to + 6, sums[q].w << sum.shift);
    }
  }
}

#else

INLINE uint component(uint4 four, int i) {
  return i < 2 ? (i == 0 ? four.x : four.y) : i == 2 ? four.z : four.w;
}

// A work-item takes four by four windows, and walks down each column of weights.
INLINE void add_products(local uint* work, FusedLayout layout, Correlation sum, int2 piece,
                         int2 windows) {
  const int2 quads = (windows + 3) / 4;
  const uint count = quads.x * quads.y, slices = max(ITEMS / count, 1u),
             columns = (piece.x + 3) / 4;
  for (uint unit = get_local_id(0); unit < count * slices; unit += ITEMS) {
    const int x = unit % count % quads.x, y = unit % count / quads.x * 4;
    uint4 sums[4];
#pragma unroll
    for (int r = 0; r < 4; ++r) sums[r] = 0;
    for (uint k = unit / count; k < sum.channels * columns; k += slices) {
      const int c = k / columns, column = k % columns;
      local const uint* pixels =
          work + y * layout.pixel_pitch + (sum.channel + c) * layout.pixel_words + x + column;
      local const uint* weights =
          weights_at(work, layout, sum.weights + c * sum.weight_step) + column * layout.weight_rows;
      uint2 ring[4];
#pragma unroll
      for (int r = 0; r < 3; ++r, pixels += layout.pixel_pitch)
        ring[r] = (uint2)(pixels[0], pixels[1]);
      for (int row = 0; row < piece.y; row += 4) {
#pragma unroll
        for (int j = 0; j < 4; ++j, pixels += layout.pixel_pitch) {
          ring[(j + 3) % 4] = (uint2)(pixels[0], pixels[1]);
          const uint four = weights[row + j];
#pragma unroll
          for (int r = 0; r < 4; ++r)
            sums[r] = add_shifted_products(ring[(j + r) % 4], four, sums[r]);
        }
      }
    }
    if (unit / count >= sum.channels * columns) continue;
    local uint* to = plane_at(work, layout, sum.plane) + y * layout.plane_pitch + 4 * x;
#pragma unroll
    for (int r = 0; r < 4; ++r, to += layout.plane_pitch) {
#pragma unroll
      for (int i = 0; i < 4; ++i) atomic_add(to + i, component(sums[r], i) << sum.shift);
    }
  }
}

#endif

// The sum of `count` pixels, and of their squares: down a column, and along a row.
INLINE uint2 column_sums(local const uchar* bytes, int pitch, int count) {
  uint2 sums = 0;
#pragma unroll 2
  for (int i = 0; i < count; ++i, bytes += pitch) sums += (uint2)(*bytes, *bytes * *bytes);
  return sums;
}

INLINE uint2 row_sums(local const uint* words, int count) {
  uint2 sums = 0;
#pragma unroll 2
  for (int x = 0; x < count; x += 4) {
    const uint word = words[x / 4] & bytes_inside(x, count);
    sums = (uint2)(dot4(word, 0x01010101, sums.x), dot4(word, word, sums.y));
  }
  return sums;
}

// Window sums with no mask, first half: adds how each differs from its neighbours on the left and
// above. Inside the tile that takes four pixels, and on its first row and column two lines.
INLINE void add_boxes(local uint* work, FusedLayout layout, int2 piece, int2 windows) {
  const int pitch = 4 * layout.pixel_pitch;
  const bool has_values = layout.squares > 0, has_squares = layout.squares < layout.products;
  local uint* squares = plane_at(work, layout, layout.squares);
  for (int c = 0; c < layout.channels; ++c) {
    local const uchar* bytes = (local const uchar*)(work + c * layout.pixel_words);
    local uint* values = plane_at(work, layout, c);
    const int2 lines = windows + piece - 1;
    for (int i = get_local_id(0); i < lines.x + lines.y; i += ITEMS) {
      const bool is_column = i < lines.x;
      const int line = is_column ? i : i - lines.x, step = is_column ? 1 : layout.plane_pitch;
      const int2 extent = is_column ? (int2)(piece.x, windows.x) : (int2)(piece.y, windows.y);
      const uint2 sums = is_column ? column_sums(bytes + line, pitch, piece.y)
                                   : row_sums((local const uint*)(bytes + line * pitch), piece.x);
      // The columns alone make the first window.
      if (is_column || line >= extent.x) {
        const int enters = max(line - extent.x + 1, 0) * step;
        if (has_squares) atomic_add(squares + enters, sums.y);
        if (has_values) atomic_add(values + enters, sums.x);
      }
      if (line + 1 < extent.y) {
        if (has_squares) atomic_sub(squares + (line + 1) * step, sums.y);
        if (has_values) atomic_sub(values + (line + 1) * step, sums.x);
      }
    }
    const uint across = max(windows.x - 1, 1), rows = max(ITEMS / across, 1u);
    for (uint i = get_local_id(0); i < (windows.x - 1) * rows; i += ITEMS) {
      const int2 first = place_of(i, across);
#pragma unroll 2
      for (int y = first.y; y < windows.y - 1; y += rows) {
        local const uchar *above = bytes + y * pitch + first.x, *below = above + piece.y * pitch;
        const uint2 plus = (uint2)(above[0], below[piece.x]),
                    minus = (uint2)(above[piece.x], below[0]);
        const uint2 of_squares = plus * plus - minus * minus;
        // An atomic needs no load that the next row would wait for.
        const int at = (y + 1) * layout.plane_pitch + first.x + 1;
        if (has_squares) atomic_add(squares + at, of_squares.x + of_squares.y);
        if (has_values) atomic_add(values + at, plus.x + plus.y - minus.x - minus.y);
      }
    }
  }
}

// The second half: running sums along the rows, or down the columns, of every plane.
INLINE void run_along(local uint* work, FusedLayout layout, int2 windows, bool down) {
  const uint lines = down ? windows.x : windows.y;
  const int length = down ? windows.y : windows.x, step = down ? layout.plane_pitch : 1;
  for (uint i = get_local_id(0); i < lines * layout.products; i += ITEMS) {
    local uint* at =
        plane_at(work, layout, i / lines) + i % lines * (down ? 1 : layout.plane_pitch);
    uint sum = 0;
    for (int done = 0; done < length; done += 4, at += 4 * step) {
      const uint4 next = (uint4)(at[0], at[step], at[2 * step], at[3 * step]);
      at[0] = sum += next.x;
      at[step] = sum += next.y;
      at[2 * step] = sum += next.z;
      at[3 * step] = sum += next.w;
    }
  }
}

INLINE void finish_boxes(local uint* work, FusedLayout layout, int2 windows, bool any) {
  for (int down = 0; down < (any ? 2 : 0); ++down) {
    run_along(work, layout, windows, down);
    SYNC();
  }
}

INLINE void clear_words(local uint* words, int count) {
  for (int i = get_local_id(0); i < count; i += ITEMS) words[i] = 0;
}

#endif
