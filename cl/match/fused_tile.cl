// What both shapes of the fused kernel share: a tile's working memory, and its weights.

#include "match/packed.cl"
#include "match/terms.cl"
#include "shared/fused.h"

#if GPU_SHAPES
#define WORK local
// The faster the products, the more a work-item's fixed costs weigh. With plain ones, an older AMD
// card needs the work-items more: its local memory holds only two groups.
#define ITEMS (PRODUCTS == 0 ? 256 : 128)
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define ADD_TO(word, value) atomic_add(word, value)
#else
#define WORK global
#define ITEMS 1
#define SYNC()
#define ADD_TO(word, value) (*(word) += (value))
#endif

// The column and row of item i, below 2^16, in rows of `across`. The division is the same for all
// items, and so leaves the loops.
INLINE int2 place_of(uint i, uint across) {
  const uint row = mul_hi(2 * i, INT_MAX / across + 1);
  return (int2)(i - row * across, row);
}

// A square of a byte is two bytes, which are summed apart.
enum { BYTE_VALUE, BYTE_SQUARE_LOW, BYTE_SQUARE_HIGH };

INLINE uintv byte_term(uintv value, int term) {
  return term == BYTE_VALUE ? value : value * value >> (term == BYTE_SQUARE_HIGH ? 8 : 0) & 255;
}

// The sum of the products of some channels' pixels with weights, times 2^shift.
typedef struct {
  int channel, channels;
  int weights, weight_step;  // Those of the first channel, and the way to the next one's.
  int plane, shift;
} Correlation;

INLINE WORK uint* plane_at(WORK uint* work, FusedLayout layout, int plane) {
  return work + layout.planes + plane * layout.plane_size;
}

// The first weight of a channel, in the first of its columns.
INLINE WORK uint* weights_at(WORK uint* work, FusedLayout layout, int channel) {
  return work + layout.weights + (channel * layout.weight_columns + 1) * layout.weight_rows +
         WEIGHT_MARGIN;
}

// Four samples, `step` bytes apart, from x on. Beyond the row's `width` its ends are repeated, so
// that no load needs a branch and many can be in flight.
INLINE uint four_bytes(global const uchar* row, int x, int width, int step) {
  uint word = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) word |= (uint)row[clamp(x + i, 0, width - 1) * step] << 8 * i;
  return word;
}

// 255 in each byte of the word at x, a multiple of 4, that lies in a row of `width`.
INLINE uint bytes_inside(int x, int width) {
  return x < 0 || x >= width ? 0 : UINT_MAX >> 8 * max(x + 4 - width, 0);
}

// One column of a channel's weights, or of the mask. Returns their sum and that of their squares.
INLINE uint2 load_column(WORK uint* to, FusedLayout layout, TermImage piece, int channel,
                         int2 first, int step, bool masked) {
  const int2 size = (int2)(piece.params.width, piece.params.height);
  const uint inside = bytes_inside(4 * first.x, size.x);
  uint2 totals = 0;
#pragma unroll 2
  for (int y = first.y; y < layout.weight_rows - WEIGHT_MARGIN; y += step) {
    const int row = clamp(y, 0, size.y - 1);
    uint chosen = y == row ? inside : 0;
    if (masked) {
      const uint mask =
          four_bytes(piece.mask.start + row * piece.mask.pitch, 4 * first.x, size.x, 1);
      chosen &= (((mask & 0x7f7f7f7f) + 0x7f7f7f7f | mask) >> 7 & 0x01010101) * 255;
    }
    const uint samples = four_bytes(row_of(piece.pixels, row) + min(channel, layout.channels - 1),
                                    4 * first.x, size.x, layout.channels);
    const uint word = chosen & (channel < layout.channels ? samples : 0x01010101);
    if (GPU_SHAPES) {
      to[first.x * layout.weight_rows + y] = word;
    } else {
      to[2 * first.x * layout.weight_rows + y] = (word & 255) | (word & 0xff00) << 8;
      to[(2 * first.x + 1) * layout.weight_rows + y] = (word >> 16 & 255) | word >> 24 << 16;
    }
    totals = (uint2)(dot4(word, 0x01010101, totals.x), dot4(word, word, totals.y));
  }
  return totals;
}

// Loads a piece of a template, and its mask, between margins of zeros. A word holds four weights on
// a GPU, and two on a CPU. With `count` it also adds to the template's totals.
INLINE void load_weights(WORK uint* work, FusedLayout layout, TermImage piece, bool count) {
  const uint across = GPU_SHAPES ? layout.weight_columns : layout.weight_columns / 2;
  const int2 margin = (int2)(GPU_SHAPES ? 1 : 0, WEIGHT_MARGIN);  // A CPU never reads the left one.
  const uint rows = max(ITEMS / across, 1u);
  for (int c = 0; c < layout.channels + layout.masked; ++c) {
    WORK uint* to = weights_at(work, layout, c);
    for (uint i = get_local_id(0); i < across * rows; i += ITEMS) {
      const int2 first = place_of(i, across) - margin;
      const uint2 totals = layout.masked || !GPU_SHAPES
                               ? load_column(to, layout, piece, c, first, rows, layout.masked)
                               : load_column(to, layout, piece, c, first, rows, false);
      if (!count || c == layout.channels || totals.x == 0) continue;
      ADD_TO(work + layout.totals + TOTAL_VALUES + c, totals.x);
      ADD_TO(work + layout.totals + TOTAL_SQUARES, totals.y);
    }
  }
}

// What `pack_weights` writes for each job: its weights as they lie in a tile's memory, and its
// totals.
INLINE int packed_words(FusedLayout layout) {
  return layout.planes - layout.weights + WORD_BEST_KEY;
}

INLINE WORK uint* place_of_packed(WORK uint* work, FusedLayout layout, int i) {
  const int at = layout.weights + i;
  return work + (at < layout.planes ? at : at - layout.planes + layout.totals);
}
