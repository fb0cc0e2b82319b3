// How the fused kernel lays out one tile's work.
#pragma once

#include "shared/sums.h"

SHARED_BEGIN

// The fastest way in which a device multiplies bytes.
typedef enum { PRODUCTS_PORTABLE, PRODUCTS_PACKED, PRODUCTS_MATRIX } Products;

enum {
  FUSED_WORDS = 8192,          // Of local memory: the baseline's 32 KiB.
  FUSED_MATRIX_WORDS = 12288,  // Every device with the matrix instruction has 48 KiB.
  MATRIX_TILE = 32,            // The windows on each axis that one warp takes.
  // Weights have this many rows of zeros above them, and one column on their left.
  WEIGHT_MARGIN = 3,
};

// The words that follow the planes of sums start with the template's totals.
enum { WORD_BEST_KEY = TOTAL_SQUARES + 1, WORD_BEST_PLACE, FUSED_TOTALS };

// Sizes and offsets are in words. The pixels come first, each row channel by channel.
typedef struct {
  int method, channels, masked;
  int is_packed;      // The weights come from `pack_weights`.
  int columns, rows;  // The windows of a tile, in multiples of 4.
  int across, tiles;  // In a row of the block, and in all of it.
  int jobs, jobs_per_group;
  int piece_width, piece_height;
  int pixel_words, pixel_pitch, pixel_rows;
  int weights, weight_columns, weight_rows;  // By channel and column; the mask is a last channel.
  int planes, plane_pitch, plane_size;
  // The planes are those of list_sums(): any channels' values, then any squares, then the products.
  // So there are values unless `squares` is 0, and squares unless it equals `products`.
  int squares, products;
  int totals;
  int words;
} FusedLayout;

// With holes, bitmaps of the pixels and of the template follow the totals. Their rows have a word
// to spare.
SHARED_FUNCTION int hole_pitch(int pixel_words) {
  return (pixel_words + 7) / 8 + 1;
}

SHARED_END
