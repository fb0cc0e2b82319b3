// Window sums without a mask on a GPU, second half: sums of the column sums along each row.
//
// Each window is the one before it, plus the column that enters, less the one that leaves: a
// running sum, which starts on the left with empty windows. A group takes `length` windows of
// BOX_ROWS rows. Only the first row has its column sums in memory; those of the rest follow from
// the pixels, which are fewer bytes. Axes: the sum, across, down.

#include "match/terms.cl"

#define RUN BOX_ROWS            // Adjacent windows that a work-item adds up, in local memory.
#define RUNS (BOX_GROUP / RUN)  // In a row.
#define SHARED_WORDS ((BOX_ROWS + 1) * BOX_GROUP * 33 / 32)  // For each digit.

// One group's share of one sum.
typedef struct {
  int2 corner;  // Its first window.
  int width;
  TermImage image;          // From there on, at the sum's first channel,
  global const uint* from;  // and so the column sums.
  uint from_plane;          // The size of one.
  int2 window;
  int channels;
  bool wide, two_in;
} Rows;

INLINE Rows open_rows(TermImage image, uint8 boxes, uint index, int2 window, int length,
                      global const uint* columns, Planes column_planes, Planes planes, bool wide) {
  const int2 corner = (int2)(get_group_id(1) * length, get_group_id(2) * BOX_ROWS);
  const int first = corner.x * image.params.channels + box_field(boxes, index, BOX_CHANNEL);
  image.pixels.start = (global uchar*)(row_of(image.pixels, corner.y) + first);
  image.params.height -= corner.y;
  const Rows rows = {corner,
                     min(planes.width - corner.x, length),
                     image,
                     columns + box_field(boxes, index, BOX_COLUMN_PLANE) * column_planes.size +
                         get_group_id(2) * column_planes.pitch + first,
                     column_planes.size,
                     window,
                     box_field(boxes, index, BOX_CHANNELS),
                     wide,
                     wide && box_field(boxes, index, BOX_COLUMN_DIGITS) > 1};
  return rows;
}

// Windows left of the first count only by their total, so one turn takes them all: a work-item adds
// those from its own `x` back to this.
INLINE int earliest(Rows rows, int x) {
  return x < 0 ? 1 - rows.window.x : x;
}

// Lets the compiler drop the upper words of narrow sums.
INLINE long kept(Rows rows, long sum) {
  return rows.wide ? sum : (int)sum;
}

// A column of samples, from `row` down. Rows below the image serve only the planes' padding.
INLINE void load_column(Rows rows, uint column, int row, int* samples) {
  const TermImage image = rows.image;
  const int steps = image.params.height - 1 - rows.window.y;
  global const uchar* from =
      (global const uchar*)(row_of(image.pixels, min(row, image.params.height - 1)) + column);
#pragma unroll
  for (int i = 0; i < BOX_ROWS - 1; ++i) {
    samples[i] = *(global const raw*)from;
    from += i < steps ? image.pixels.pitch : 0;
  }
}

INLINE long column_sum(Rows rows, uint column) {
  const int low = rows.from[column];
  return upsample(rows.two_in ? (int)rows.from[column + rows.from_plane] : low >> 31, (uint)low);
}

// Adds how the windows at x differ from those before them: the first itself, and the others by how
// that changes from row to row. No load has a branch, so that all are in flight together.
INLINE void add_changes(Rows rows, int term, int x, long* changes) {
  const TermImage image = rows.image;
#pragma unroll 1
  for (int c = 0; c < rows.channels; ++c) {
    const uint entering = (x + rows.window.x - 1) * image.params.channels + c,
               leaving = max(x - 1, 0) * image.params.channels + c;
    int top_left[BOX_ROWS - 1], top_right[BOX_ROWS - 1], left[BOX_ROWS - 1], right[BOX_ROWS - 1];
    load_column(rows, leaving, 0, top_left);
    load_column(rows, entering, 0, top_right);
    load_column(rows, leaving, rows.window.y, left);
    load_column(rows, entering, rows.window.y, right);
    const int leaves = x > 0 ? -1 : 0;
    changes[0] =
        kept(rows, changes[0] + column_sum(rows, entering) - (column_sum(rows, leaving) & leaves));
#pragma unroll
    for (int i = 0; i < BOX_ROWS - 1; ++i) {
      const int gained = term_of(image, right[i], term) - term_of(image, top_right[i], term),
                lost = term_of(image, left[i], term) - term_of(image, top_left[i], term);
      changes[i + 1] = kept(rows, changes[i + 1] + gained - (lost & leaves));
    }
  }
}

// The padding keeps work-items that stride by RUN or by RUNS on different banks.
INLINE uint padded(uint i) {
  return i + i / 32;
}

INLINE void put_shared(local uint* at, Rows rows, long value) {
  at[0] = value;
  if (rows.wide) at[SHARED_WORDS] = value >> 32;
}

INLINE long get_shared(local const uint* at, Rows rows) {
  return upsample(rows.wide ? (int)at[SHARED_WORDS] : 0, at[0]);
}

// Replaces each work-item's values, one for each row, with running sums along the rows. Work-item
// r carries row r's total from one call to the next.
INLINE void run_along(Rows rows, long* values, long* carried, local uint* shared) {
  const uint id = get_local_id(0);
  local uint *column = shared + padded(id), *run = shared + padded(id * RUN),
             *of_runs = shared + padded(BOX_ROWS * BOX_GROUP);
#pragma unroll
  for (int i = 0; i < BOX_ROWS; ++i) put_shared(column + padded(i * BOX_GROUP), rows, values[i]);
  barrier(CLK_LOCAL_MEM_FENCE);
  long total = 0;
#pragma unroll
  for (int i = 0; i < RUN; ++i) put_shared(run + i, rows, total += get_shared(run + i, rows));
  put_shared(of_runs + padded(id), rows, total);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < BOX_ROWS) {
    local uint* row = of_runs + padded(id * RUNS);
#pragma unroll 16
    for (int i = 0; i < RUNS; ++i) {
      const long next = get_shared(row + i, rows);
      put_shared(row + i, rows, *carried);
      *carried = kept(rows, *carried + next);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int i = 0; i < BOX_ROWS; ++i) {
    values[i] = get_shared(column + padded(i * BOX_GROUP), rows) +
                get_shared(of_runs + id / RUN + padded(i * RUNS), rows);
  }
}
