// Window sums without a mask on a GPU, second half: sums of the column sums along each row.
//
// Each window is the one before it, plus the column that enters, less the one that leaves: a
// running sum, which starts left of the row with empty windows. A group takes a row; the second
// axis is the sum. Sums of one digit have a kernel of their own, in which the upper words drop out.

#include "match/planes.cl"

#if GPU_SHAPES

typedef struct {
  global const uint* from;
  global uint* to;
  uint from_plane, to_plane;  // Sizes.
  int step, channels;
  bool wide, two_in, two_out;
} Row;

INLINE long sample_at(Row row, uint i) {
  const int low = row.from[i];
  if (!row.wide) return low;
  const int high = row.from[i + (row.two_in ? row.from_plane : 0)];
  return upsample(row.two_in ? high : high >> 31, (uint)low);
}

INLINE void put_sum(Row row, int x, long sum) {
  row.to[x] = sum;
  if (row.two_out) row.to[x + row.to_plane] = sum >> 32;
}

#define ROW_GROUP 256
#define ITEMS 8
#define SHARED_WORDS ((ROW_GROUP * ITEMS + ROW_GROUP + 64) * 33 / 32)  // For each digit.

// The padding keeps work-items that stride by ITEMS or by 16 on different banks.
INLINE void put_shared(local uint* shared, Row row, uint i, long value) {
  shared[i + i / 32] = value;
  if (row.wide) shared[SHARED_WORDS + i + i / 32] = value >> 32;
}

INLINE long get_shared(local const uint* shared, Row row, uint i) {
  return upsample(row.wide ? (int)shared[SHARED_WORDS + i + i / 32] : 0, shared[i + i / 32]);
}

INLINE void sum_row(Row row, int window, int width, local uint* shared) {
  const uint id = get_local_id(0), of_items = ROW_GROUP * ITEMS, of_sixteens = of_items + ROW_GROUP;
  const uint of_group = of_sixteens + 16;
  long carried = 0;
  for (int first = 1 - window; first < width; first += ROW_GROUP * ITEMS) {
    const int start = first + id;
    long mine[ITEMS] = {0};
#pragma unroll 1
    for (int c = 0; c < row.channels; ++c) {
#pragma unroll
      for (int i = 0; i < ITEMS; ++i) {
        // Beyond the row's end the last window is repeated, so that no load needs a branch.
        const int x = min(start + i * ROW_GROUP, width - 1);
        const long leaving = sample_at(row, max(x - 1, 0) * row.step + c);
        mine[i] += sample_at(row, (x + window - 1) * row.step + c) - (leaving & -x >> 31);
      }
    }
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) put_shared(shared, row, i * ROW_GROUP + id, mine[i]);
    barrier(CLK_LOCAL_MEM_FENCE);

    // Three tiers of running sums: a work-item's own, sixteen work-items', and the group's.
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) {
      mine[i] = get_shared(shared, row, id * ITEMS + i) + (i > 0 ? mine[i - 1] : 0);
    }
    put_shared(shared, row, of_items + id, mine[ITEMS - 1]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 16) {
      long total = 0;
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        const long next = get_shared(shared, row, of_items + 16 * id + i);
        put_shared(shared, row, of_items + 16 * id + i, total);
        total += next;
      }
      put_shared(shared, row, of_sixteens + id, total);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id <= 16) {
      long total = 0;
#pragma unroll 4
      for (int i = 0; i < id; ++i) total += get_shared(shared, row, of_sixteens + i);
      put_shared(shared, row, of_group + id, total);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const long before = carried + get_shared(shared, row, of_group + id / 16) +
                        get_shared(shared, row, of_items + id);
    carried += get_shared(shared, row, of_group + 16);
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) put_shared(shared, row, id * ITEMS + i, before + mine[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) {
      const int x = start + i * ROW_GROUP;
      if (x >= 0 && x < width) put_sum(row, x, get_shared(shared, row, i * ROW_GROUP + id));
    }
  }
}

INLINE Row open_row(global const uint* columns, Planes column_planes, uint8 boxes, int step,
                    global uint* out, Planes planes, bool wide) {
  const uint y = get_group_id(0), index = get_group_id(1);
  const Row row = {columns + box_field(boxes, index, BOX_COLUMN_PLANE) * column_planes.size +
                       y * column_planes.pitch + box_field(boxes, index, BOX_CHANNEL),
                   out + box_field(boxes, index, BOX_PLANE) * planes.size + y * planes.pitch,
                   column_planes.size,
                   planes.size,
                   step,
                   box_field(boxes, index, BOX_CHANNELS),
                   wide,
                   wide && box_field(boxes, index, BOX_COLUMN_DIGITS) > 1,
                   wide && box_field(boxes, index, BOX_DIGITS) > 1};
  return row;
}

KERNEL(ROW_GROUP)
box_rows_narrow(global const uint* columns, Planes column_planes, uint8 boxes, int step, int window,
                global uint* out, Planes planes) {
  local uint shared[SHARED_WORDS];
  sum_row(open_row(columns, column_planes, boxes, step, out, planes, false), window, planes.width,
          shared);
}

KERNEL(ROW_GROUP)
box_rows_wide(global const uint* columns, Planes column_planes, uint8 boxes, int step, int window,
              global uint* out, Planes planes) {
  local uint shared[2 * SHARED_WORDS];
  sum_row(open_row(columns, column_planes, boxes, step, out, planes, true), window, planes.width,
          shared);
}

#endif
