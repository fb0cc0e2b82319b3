// Window sums without a mask on a GPU, first half: sums down each column of samples, for the first
// of every BOX_ROWS rows of windows.
//
// A work-item sums one window and then slides it down a chunk of rows. A tall window would make
// that first sum the main cost, so the same kernel first sums every chunk as a band, and a window
// starts from bands. The third axis is the term.

#include "match/terms.cl"

#if GPU_SHAPES

#define TOGETHER BOX_ROWS  // Rows loaded together, so that many loads are in flight.

// The terms of column x in up to TOGETHER rows from y, and 0 for the rest.
INLINE void load_rows(TermImage image, int x, int y, int rows, int term, int* terms) {
  global const uchar* from = (global const uchar*)(row_of(image.pixels, y) + x);
#pragma unroll
  for (int j = 0; j < TOGETHER; ++j, from += image.pixels.pitch) {
    terms[j] = j < rows ? *(global const raw*)from : image.params.blank;
  }
#pragma unroll
  for (int j = 0; j < TOGETHER; ++j) terms[j] = term_of(image, terms[j], term);
}

// Adds the rows from `first` to the end of the window at `top`, then slides over `count` windows.
INLINE void slide(TermImage image, int x, int term, long sum, int first, int top, int window,
                  int count, global uint* to, Planes planes, int digits) {
  int leaving[TOGETHER], entering[TOGETHER];
#pragma unroll 1
  for (int y = first; y < top + window; y += TOGETHER) {
    load_rows(image, x, y, top + window - y, term, entering);
#pragma unroll
    for (int j = 0; j < TOGETHER; ++j) sum += entering[j];
  }
  store_long(to, planes.size, digits, sum);
  for (int y = top; y + TOGETHER < top + count; y += TOGETHER) {
    load_rows(image, x, y, TOGETHER, term, leaving);
    load_rows(image, x, y + window, TOGETHER, term, entering);
#pragma unroll
    for (int j = 0; j < TOGETHER; ++j) sum += entering[j] - leaving[j];
    store_long(to += planes.pitch, planes.size, digits, sum);
  }
}

// Word z of `boxes` gives the term and the planes of sum z. `bands` holds two digits for each
// term, and a window starts from `band_count` of them. With `make_bands`, each chunk gives only its
// first sum, and those are the rows of `out`.
KERNEL(GROUP)
box_columns(TERM_IMAGE, uint8 boxes, int window, int chunk, int make_bands,
            global const uint* bands, Planes band_planes, int band_count, global uint* out,
            Planes planes) {
  const int x = get_global_id(0), z = get_global_id(2), top = get_global_id(1) * chunk;
  if (x >= planes.width) return;
  const TermImage image = OPEN_TERM_IMAGE;

  long sum = 0;
  bands += 2 * z * band_planes.size + get_global_id(1) * band_planes.pitch + x;
#pragma unroll 4
  for (int band = 0; band < band_count; ++band, bands += band_planes.pitch) {
    sum += load_long(bands, band_planes.size, 2);
  }

  const int term = box_field(boxes, z, BOX_TERM), digits = box_field(boxes, z, BOX_COLUMN_DIGITS);
  const int first = top + band_count * chunk;
  const int count = make_bands ? 1 : min(chunk, planes.height * BOX_ROWS - top);
  out += box_field(boxes, z, BOX_COLUMN_PLANE) * planes.size +
         (make_bands ? get_global_id(1) : top / BOX_ROWS) * planes.pitch + x;
  // The common terms get loops of their own, with no choice left inside. Bytes have only those.
  if (term == TERM_VALUE) {
    slide(image, x, TERM_VALUE, sum, first, top, window, count, out, planes, digits);
  } else if (sizeof(sample) == 1) {
    slide(image, x, TERM_SQUARE, sum, first, top, window, count, out, planes, digits);
  } else {
    slide(image, x, term, sum, first, top, window, count, out, planes, digits);
  }
}

#endif
