// Window sums without a mask, first half: sums down each column of samples.
//
// A work-item sums one window and then slides it down a chunk of rows. A tall window would make
// that first sum the main cost, so the same kernel first sums every chunk as a band, and a window
// starts from bands. The third axis is the term.

#define STRIP (GPU_SHAPES ? 1 : 8)  // Vectors side by side: a CPU wants whole cache lines.
#define BATCH (GPU_SHAPES ? 8 : 1)  // Rows loaded together: a GPU wants many loads in flight.

typedef struct {
  int term;
  Sum sum;
} ColumnSum;

typedef struct {
  ColumnSum at[4];
} ColumnSums;

// `bands` holds `band_count` bands to a window, in two digits for each term. With `make_bands`,
// each chunk gives only its first sum, and those are the rows of `out`.
KERNEL(GROUP)
box_columns(SOURCE, ColumnSums jobs, int window, int chunk, int make_bands, global const uint *bands,
            Planes band_planes, int band_count, global uint *out, Planes planes) {
  const Source source = OPEN_SOURCE;
  const int z = get_global_id(2);
  const ColumnSum job = z == 0 ? jobs.at[0] : z == 1 ? jobs.at[1] : z == 2 ? jobs.at[2] : jobs.at[3];
  const int x = get_global_id(0) * STRIP * LANES;
  if (x >= planes.width) return;
  const int vectors = min(STRIP, (planes.width - x + LANES - 1) / LANES);
  const int top = get_global_id(1) * chunk;

  longv sums[STRIP];
  for (int i = 0; i < STRIP; ++i) sums[i] = 0;
#pragma unroll 4
  for (int band = 0; band < band_count; ++band) {
    const uint at = 2 * z * band_planes.size + (get_global_id(1) + band) * band_planes.pitch + x;
    for (int i = 0; i < vectors; ++i) sums[i] += load_long(bands + at + i * LANES, band_planes.size, 2);
  }
  Source first_window = source;
  first_window.reading.height = min(reading.height, top + window);
  for (int y = top + band_count * chunk; y < top + window; y += BATCH) {
    for (int i = 0; i < vectors; ++i) {
      intv fetched[BATCH];
#pragma unroll
      for (int j = 0; j < BATCH; ++j) fetched[j] = fetch(first_window, x + i * LANES, y + j);
#pragma unroll
      for (int j = 0; j < BATCH; ++j) sums[i] += to_longv(term_of(source, fetched[j], job.term));
    }
  }

  const int first_row = make_bands ? get_global_id(1) : top;
  const int rows = make_bands ? 1 : min(chunk, planes.height - top);
  global uint *to = out + job.sum.first * planes.size + first_row * planes.pitch + x;
  for (int y = 0; y < rows; y += BATCH) {
    for (int i = 0; i < vectors; ++i) {
      intv leaving[BATCH], entering[BATCH];
#pragma unroll
      for (int j = 0; j < BATCH; ++j) {
        const int row = y + j + 1 < rows ? top + y + j : reading.height;
        leaving[j] = fetch(source, x + i * LANES, row);
        entering[j] = fetch(source, x + i * LANES, row + window);
      }
#pragma unroll
      for (int j = 0; j < BATCH; ++j) {
        if (y + j < rows) {
          store_long(to + (y + j) * planes.pitch + i * LANES, planes.size, job.sum.digits, sums[i]);
        }
        sums[i] += to_longv(term_of(source, entering[j], job.term) -
                            term_of(source, leaving[j], job.term));
      }
    }
  }
}
