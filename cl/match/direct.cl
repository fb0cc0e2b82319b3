// Correlation by plain sums, of planes that unpack_term made. The second axis is the job.
//
// A work-item takes several rows of outputs and walks down each column of weights, so that a loaded
// term serves a product in each row. The sums have as many digits as their range needs.

#include "match/jobs.cl"
#include "match/planes.cl"

#define ROWS (GPU_SHAPES ? GPU_DIRECT_ROWS : CPU_DIRECT_ROWS)
#define TAPS (GPU_SHAPES ? 8 : 4)
#define FOLD 4  // This many products of two terms, and a word, fit a long.

typedef struct {
  uintv narrow;  // The sum, with one digit.
  longv wide;    // With two; with three, its low word and the last few products.
  longv high;    // With three, the rest.
} Accumulator;

INLINE void resume(Accumulator* sum, global const uint* from, uint plane_size, int digits,
                   bool accumulate) {
  sum->narrow = accumulate ? load_digits(from) : 0;
  sum->wide = accumulate && digits == 2 ? load_long(from, plane_size, 2) : to_longv(sum->narrow);
  sum->high = accumulate && digits == 3 ? load_long(from + plane_size, plane_size, 2) : 0;
}

INLINE void add_product(Accumulator* sum, intv term, int weight) {
  sum->narrow += as_uintv(term) * (uint)weight;
  sum->wide += to_longv(term) * (long)weight;
}

INLINE void fold(Accumulator* sum) {
  sum->high += sum->wide >> 32;
  sum->wide &= (long)UINT_MAX;
}

INLINE void finish(const Accumulator* sum, global uint* to, uint plane_size, int digits) {
  if (digits == 1) store_digits(to, sum->narrow, LANES);
  if (digits == 2) store_long(to, plane_size, 2, sum->wide);
  if (digits == 3) {
    store_digits(to, to_uintv(sum->wide), LANES);
    store_long(to + plane_size, plane_size, 2, sum->high);
  }
}

// Takes up to TAPS weights of a column.
INLINE void walk_down(Accumulator* sums, global const uint* terms, uint pitch,
                      global const int* weights, uint weight_pitch, int count, int digits) {
  intv ring[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS - 1; ++r, terms += pitch) ring[r] = as_intv(load_digits(terms));
#pragma unroll
  for (int j = 0; j < TAPS; ++j, terms += pitch, weights += weight_pitch) {
    if (j < count) {
      ring[(j + ROWS - 1) % ROWS] = as_intv(load_digits(terms));
#pragma unroll
      for (int r = 0; r < ROWS; ++r) add_product(&sums[r], ring[(j + r) % ROWS], *weights);
    }
    if (digits == 3 && j % FOLD == FOLD - 1) {
#pragma unroll
      for (int r = 0; r < ROWS; ++r) fold(&sums[r]);
    }
  }
}

// Of the job's template within `piece`: x, y, width and height.
INLINE int2 piece_size(Job job, int4 piece) {
  return min((int2)(job.width, job.height) - piece.xy, piece.zw);
}

INLINE void correlate(global const uint* terms, uint pitch, global const int* weights,
                      uint weight_pitch, int2 size, int2 windows, global uint* out, Planes planes,
                      bool accumulate, int digits) {
  const int2 first = first_place(planes, ROWS, get_group_id(0));
  if (first.y >= windows.y || size.y <= 0) return;
  for (int x = first.x; x < windows.x; x += COLUMN_STEP) {
    global uint* to = out + first.y * planes.pitch + x;
    Accumulator sums[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      resume(&sums[r], to + r * planes.pitch, planes.size, digits,
             accumulate && first.y + r < windows.y);
    }
    for (int i = 0; i < size.x; ++i) {
      global const uint* column = terms + first.y * pitch + x + i;
      global const int* weight = weights + i;
      int left = size.y;
      for (; left >= TAPS; left -= TAPS, column += TAPS * pitch, weight += TAPS * weight_pitch) {
        walk_down(sums, column, pitch, weight, weight_pitch, TAPS, digits);
      }
      if (left > 0) walk_down(sums, column, pitch, weight, weight_pitch, left, digits);
    }
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      if (first.y + r < windows.y) finish(&sums[r], to + r * planes.pitch, planes.size, digits);
    }
  }
}

// The image's terms are the same for all jobs if `unpacked.size` is 0.
#define DIRECT_KERNEL(digits)                                                                     \
  KERNEL(GROUP)                                                                                   \
  direct_##digits(BATCH_OF_JOBS, int4 piece, global const uint* terms, Planes unpacked,           \
                  global uint* out, Planes planes, SumPlanes sum, int accumulate,                 \
                  global const int* weights, Planes of_weights) {                                 \
    const uint number = get_global_id(1);                                                         \
    const Job job = JOB(number);                                                                  \
    correlate(terms + number * unpacked.size, unpacked.pitch, weights + number * of_weights.size, \
              of_weights.pitch, piece_size(job, piece), windows_of(batch, job).zw,                \
              out + start_of(sum, planes, number), planes, accumulate, digits);                   \
  }

DIRECT_KERNEL(1)
DIRECT_KERNEL(2)
DIRECT_KERNEL(3)

// The same for weights that are all 1, first half: a work-item slides a sum of `digits` digits down
// `rows` rows of one column.
KERNEL(GROUP)
direct_columns(BATCH_OF_JOBS, int4 piece, global const uint* terms, Planes unpacked,
               global uint* out, Planes columns, int digits, int rows) {
  const uint number = get_global_id(1);
  const Job job = JOB(number);
  const int2 size = piece_size(job, piece), first = first_place(columns, rows, get_group_id(0));
  const int2 windows = windows_of(batch, job).zw;
  if (first.y >= windows.y || size.y <= 0) return;
  for (int x = first.x; x < windows.x + size.x - 1; x += COLUMN_STEP) {
    global const uint* leaving = terms + number * unpacked.size + first.y * unpacked.pitch + x;
    global const uint* entering = leaving;
    global uint* to = out + number * digits * columns.size + first.y * columns.pitch + x;
    longv total = 0;
#pragma unroll 4
    for (int y = 0; y < size.y - 1; ++y, entering += unpacked.pitch)
      total += load_long(entering, 0, 1);
#pragma unroll 4
    for (int y = 0; y < min(rows, windows.y - first.y); ++y) {
      const longv with_last = total + load_long(entering + y * unpacked.pitch, 0, 1);
      total = with_last - load_long(leaving + y * unpacked.pitch, 0, 1);
      store_long(to + y * columns.pitch, columns.size, digits, with_last);
    }
  }
}

// The second half adds those up along each row.
KERNEL(GROUP)
direct_rows(BATCH_OF_JOBS, int4 piece, global const uint* sums, Planes columns, int digits,
            global uint* out, Planes planes, SumPlanes sum, int accumulate) {
  const uint number = get_global_id(1);
  const Job job = JOB(number);
  const int2 size = piece_size(job, piece), windows = windows_of(batch, job).zw;
  const int2 first = first_place(planes, 1, get_group_id(0));
  if (first.y >= windows.y || size.y <= 0) return;
  for (int x = first.x; x < windows.x; x += COLUMN_STEP) {
    global const uint* from = sums + number * digits * columns.size + first.y * columns.pitch + x;
    global uint* to = out + start_of(sum, planes, number) + first.y * planes.pitch + x;
    longv total = accumulate ? load_long(to, planes.size, sum.digits) : 0;
    if (digits == 1) {
#pragma unroll 8
      for (int i = 0; i < size.x; ++i) total += load_long(from + i, 0, 1);
    } else {
#pragma unroll 4
      for (int i = 0; i < size.x; ++i) total += load_long(from + i, columns.size, 2);
    }
    store_long(to, planes.size, sum.digits, total);
  }
}
