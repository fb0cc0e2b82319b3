// Window sums without a mask, first half: sums down each column of samples.
//
// A work-item sums one window and then slides it down a chunk of rows. A tall window would make
// that first sum the main cost, so the same kernel first sums every chunk as a band, and a window
// starts from bands. The third axis is the term.

#define STRIP (GPU_SHAPES ? 1 : 16)  // Vectors side by side: a CPU wants whole cache lines.
#define BATCH (GPU_SHAPES ? 8 : 1)   // Rows loaded together: a GPU wants many loads in flight.

// The part of the image that one work-item walks down.
typedef struct {
  Source source;
  int x, vectors;
} Strip;

// The terms of vector i in up to BATCH rows from y, and 0 for the rest.
INLINE void load_batch(Strip strip, int i, int y, int rows, int term, intv* terms) {
#if GPU_SHAPES
  global const uchar* from = (global const uchar*)(row_of(strip.source.pixels, y) + strip.x);
#pragma unroll
  for (int j = 0; j < BATCH; ++j, from += strip.source.pixels.pitch) {
    terms[j] = j < rows ? *(global const raw*)from : strip.source.reading.bias;
  }
#pragma unroll
  for (int j = 0; j < BATCH; ++j) terms[j] = term_of(strip.source, terms[j], term);
#else
  terms[0] = term_of(strip.source, fetch(strip.source, strip.x + i * LANES, y), term);
#endif
}

// Adds the rows from `first` to the end of the window at `top`, then writes `count` windows.
INLINE void slide(Strip strip, int term, longv* sums, int first, int top, int window, int count,
                  global uint* to, Planes planes, int digits) {
  intv leaving[BATCH], entering[BATCH];
  for (int y = first; y < top + window; y += BATCH) {
    for (int i = 0; i < strip.vectors; ++i) {
      load_batch(strip, i, y, top + window - y, term, entering);
#pragma unroll
      for (int j = 0; j < BATCH; ++j) sums[i] += to_longv(entering[j]);
    }
  }
  for (int y = 0; y < count; y += BATCH) {
    for (int i = 0; i < strip.vectors; ++i) {
      load_batch(strip, i, top + y, count - 1 - y, term, leaving);
      load_batch(strip, i, top + y + window, count - 1 - y, term, entering);
      global uint* row = to + y * planes.pitch + i * LANES;
#pragma unroll
      for (int j = 0; j < BATCH; ++j, row += planes.pitch) {
        if (j < count - y) store_long(row, planes.size, digits, sums[i]);
        sums[i] += to_longv(entering[j] - leaving[j]);
      }
    }
  }
}

INLINE int component(int4 values, int i) {
  return i < 2 ? (i == 0 ? values.x : values.y) : (i == 2 ? values.z : values.w);
}

// Sum z is of terms[z], and has digits[z] planes from firsts[z]. `bands` holds two digits for each
// term, and a window starts from `band_count` of them. With `make_bands`, each chunk gives only its
// first sum, and those are the rows of `out`.
KERNEL(GROUP)
box_columns(SOURCE, int4 terms, int4 firsts, int4 digits, int window, int chunk, int make_bands,
            global const uint* bands, Planes band_planes, int band_count, global uint* out,
            Planes planes) {
  const int x = get_global_id(0) * STRIP * LANES, z = get_global_id(2);
  if (x >= planes.width) return;
  const Strip strip = {OPEN_SOURCE, x,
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

  const int term = component(terms, z), first = top + band_count * chunk;
  const int count = make_bands ? 1 : min(chunk, planes.height - top);
  out +=
      component(firsts, z) * planes.size + (make_bands ? get_global_id(1) : top) * planes.pitch + x;
  // The two common terms get loops of their own, with no choice left inside.
  if (term == VALUE) {
    slide(strip, VALUE, sums, first, top, window, count, out, planes, component(digits, z));
  } else if (term == SQUARE && sizeof(sample) < sizeof(float)) {
    slide(strip, SQUARE, sums, first, top, window, count, out, planes, component(digits, z));
  } else if (sizeof(sample) > 1) {
    slide(strip, term, sums, first, top, window, count, out, planes, component(digits, z));
  }
}
