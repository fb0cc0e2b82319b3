// What both shapes of the fused kernel share: a tile's working memory, and its weights.

#include "match/packed.cl"
#include "match/terms.cl"
#include "shared/fused.h"

#if GPU_SHAPES
#define WORK local
#define ITEMS FUSED_GROUP
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define ADD_TO(word, value) atomic_add(word, value)
#else
#define WORK global
#define ITEMS 1
#define SYNC()
#define ADD_TO(word, value) (*(word) += (value))
#endif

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

// Four samples, `step` bytes apart, of a row that is `width` long. Those outside it are 0.
INLINE uint four_bytes(global const uchar* row, int x, int width, int step) {
#if GPU_SHAPES
  if (step == 1 && x >= 3 && x + 8 <= width) {
    const uint skipped = (uint)(size_t)(row + x) % 4;
    global const uint* words = (global const uint*)(row + x - skipped);
    return word_from((uint2)(words[0], words[1]), skipped);
  }
#else
  if (step == 1 && x >= 0 && x + 4 <= width) return LOOSE(uint, row + x);
#endif
  uint word = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i)
    word |= ((uint)(x + i) < (uint)width ? row[(x + i) * step] : 0u) << 8 * i;
  return word;
}

INLINE uint4 bytes_of(uint word) {
  return (uint4)word >> (uint4)(0, 8, 16, 24) & 255;
}

// 1 in each byte whose pixel lies in the piece and is selected.
INLINE uint selected_bytes(TermImage piece, int x, int y, int width) {
  const uint mask = four_bytes(piece.mask.start + y * piece.mask.pitch, x, width, 1);
  return (((mask & 0x7f7f7f7f) + 0x7f7f7f7f) | mask) >> 7 & 0x01010101;
}

// Loads a piece of a template, and its mask, between margins of zeros. A word holds four weights on
// a GPU, and two on a CPU. With `count` it also adds to the template's totals.
INLINE void load_weights(WORK uint* work, FusedLayout layout, TermImage piece, bool count) {
  const uint across = GPU_SHAPES ? layout.weight_columns : layout.weight_columns / 2;
  const int margin = GPU_SHAPES ? 1 : 0;  // A CPU's is never read.
  uint squares = 0;
  for (int c = 0; c < layout.channels + layout.masked; ++c) {
    WORK uint* to = weights_at(work, layout, c);
    uint values = 0;
    for (uint i = get_local_id(0); i < across * layout.weight_rows; i += ITEMS) {
      const int column = i % across - margin, y = i / across - WEIGHT_MARGIN;
      const int width = (uint)y < (uint)piece.params.height ? piece.params.width : 0;
      uint word = layout.masked ? selected_bytes(piece, 4 * column, y, width) : 0x01010101;
      if (c < layout.channels) {
        word = word * 255 &
               four_bytes(row_of(piece.pixels, y) + c, 4 * column, width, layout.channels);
      }
      const uint4 bytes = bytes_of(word);
      if (GPU_SHAPES) {
        to[column * layout.weight_rows + y] = word;
      } else {
        to[2 * column * layout.weight_rows + y] = bytes.x | bytes.y << 16;
        to[(2 * column + 1) * layout.weight_rows + y] = bytes.z | bytes.w << 16;
      }
      const uint4 squared = c < layout.channels ? bytes * bytes : (uint4)0;
      values += bytes.x + bytes.y + bytes.z + bytes.w;
      squares += squared.x + squared.y + squared.z + squared.w;
    }
    if (count && c < layout.channels && values != 0)
      ADD_TO(work + layout.totals + WORD_VALUES + c, values);
  }
  if (count && squares != 0) ADD_TO(work + layout.totals + WORD_SQUARES, squares);
}
