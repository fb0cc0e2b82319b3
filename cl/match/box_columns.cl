// Window sums without a mask, first half: sums down each column of samples.
//
// A work-item sums one window and then slides it down a chunk of rows. A tall window would make
// that first sum the main cost, so the same kernel first sums every chunk as a band, and a window
// starts from bands. The third axis is the term.

#include "match/terms.cl"

#define STRIP \
  (GPU_SHAPES ? 1 : CPU_BOX_STRIP / LANES)  // Vectors side by side: a CPU wants whole cache lines.
#define TOGETHER (GPU_SHAPES ? 8 : 1)  // Rows loaded together: a GPU wants many loads in flight.

// The part of the image that one work-item walks down.
typedef struct {
  TermImage image;
  int x, vectors;
} Strip;

// The terms of vector i in up to TOGETHER rows from y, and 0 for the rest.
INLINE void load_rows(Strip strip, int i, int y, int rows, int term, intv* terms) {
#if GPU_SHAPES
  global const uchar* from = (global const uchar*)(row_of(strip.image.pixels, y) + strip.x);
#pragma unroll
  for (int j = 0; j < TOGETHER; ++j, from += strip.image.pixels.pitch) {
    terms[j] = j < rows ? *(global const raw*)from : strip.image.params.blank;
  }
#pragma unroll
  for (int j = 0; j < TOGETHER; ++j) terms[j] = term_of(strip.image, terms[j], term);
#else
  terms[0] = term_of(strip.image, fetch(strip.image, strip.x + i * LANES, y), term);
#endif
}

// Adds the rows from `first` to the end of the window at `top`, then writes `count` windows.
INLINE void slide(Strip strip, int term, longv* sums, int first, int top, int window, int count,
                  global uint* to, Planes planes, int digits) {
  intv leaving[TOGETHER], entering[TOGETHER];
  for (int y = first; y < top + window; y += TOGETHER) {
    for (int i = 0; i < strip.vectors; ++i) {
      load_rows(strip, i, y, top + window - y, term, entering);
#pragma unroll
      for (int j = 0; j < TOGETHER; ++j) sums[i] += to_longv(entering[j]);
    }
  }
  for (int y = 0; y < count; y += TOGETHER) {
    for (int i = 0; i < strip.vectors; ++i) {
      load_rows(strip, i, top + y, count - 1 - y, term, leaving);
      load_rows(strip, i, top + y + window, count - 1 - y, term, entering);
      global uint* row = to + y * planes.pitch + i * LANES;
#pragma unroll
      for (int j = 0; j < TOGETHER; ++j, row += planes.pitch) {
        if (j < count - y) store_long(row, planes.size, digits, sums[i]);
        sums[i] += to_longv(entering[j] - leaving[j]);
      }
    }
  }
}

// Word z of `boxes` gives the term and the planes of sum z. `bands` holds two digits for each
// term, and a window starts from `band_count` of them. With `make_bands`, each chunk gives only its
// first sum, and those are the rows of `out`.
KERNEL(GROUP)
box_columns(TERM_IMAGE, uint8 boxes, int window, int chunk, int make_bands,
            global const uint* bands, Planes band_planes, int band_count, global uint* out,
            Planes planes) {
  const int x = get_global_id(0) * STRIP * LANES, z = get_global_id(2);
  if (x >= planes.width) return;
  const Strip strip = {OPEN_TERM_IMAGE, x,
                       GPU_SHAPES ? 1 : min(STRIP, (planes.width - x + LANES - 1) / LANES)};
  const int top = get_global_id(1) * chunk;

  longv sums[STRIP];
  for (int i = 0; i < STRIP; ++i) sums[i] = 0;
  bands += 2 * z * band_planes.size + get_global_id(1) * band_planes.pitch + x;
#pragma unroll 8
  for (int band = 0; band < band_count; ++band, bands += band_planes.pitch) {
    for (int i = 0; i < strip.vectors; ++i)
      sums[i] += load_long(bands + i * LANES, band_planes.size, 2);
  }

  const int term = box_field(boxes, z, BOX_TERM), digits = box_field(boxes, z, BOX_COLUMN_DIGITS);
  const int first = top + band_count * chunk;
  const int count = make_bands ? 1 : min(chunk, planes.height - top);
  out += box_field(boxes, z, BOX_COLUMN_PLANE) * planes.size +
         (make_bands ? get_global_id(1) : top) * planes.pitch + x;
  // The two common terms get loops of their own, with no choice left inside.
  if (term == TERM_VALUE) {
    slide(strip, TERM_VALUE, sums, first, top, window, count, out, planes, digits);
  } else if (term == TERM_SQUARE && sizeof(sample) < sizeof(float)) {
    slide(strip, TERM_SQUARE, sums, first, top, window, count, out, planes, digits);
  } else if (sizeof(sample) > 1) {
    slide(strip, term, sums, first, top, window, count, out, planes, digits);
  }
}
