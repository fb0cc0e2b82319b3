// Window sums without a mask, second half: sums of the column sums along each row.
//
// Each window is the one before it, plus the column that enters, less the one that leaves: a running
// sum, which starts left of the row with empty windows. A group takes a row; the second axis is the
// sum.

typedef struct {
  Sum columns;
  int channel, channels;  // Those that the sum covers.
  Sum sum;
} RowSum;

typedef struct {
  RowSum at[7];
} RowSums;

INLINE long column_at(global const uint *row, uint plane_size, RowSum job, int step, int x) {
  global const uint *from = row + x * step + job.channel;
  long total = job.columns.digits > 1 ? upsample((int)from[plane_size], from[0]) : (int)from[0];
  for (int c = 1; c < job.channels; ++c) {
    total += job.columns.digits > 1 ? upsample((int)from[c + plane_size], from[c]) : (int)from[c];
  }
  return total;
}

INLINE void put_sum(global uint *to, uint plane_size, int digits, long sum) {
  to[0] = sum;
  if (digits > 1) to[plane_size] = sum >> 32;
}

#define ROW_GROUP (GPU_SHAPES ? 256 : 1)
#define ITEMS 8

INLINE uint padded(uint i) {
  return i + i / 16;  // Keeps work-items that stride by ITEMS on different banks.
}

KERNEL(ROW_GROUP)
box_rows(global const uint *columns, Planes column_planes, RowSums jobs, int step, int window,
         global uint *out, Planes planes) {
  RowSum job = jobs.at[0];
#pragma unroll
  for (int i = 1; i < 7; ++i) {
    if (get_global_id(1) == i) job = jobs.at[i];
  }
  const uint y = get_group_id(0), size = column_planes.size;
  global const uint *row = columns + job.columns.first * size + y * column_planes.pitch;
  global uint *to = out + job.sum.first * planes.size + y * planes.pitch;
  long carried = 0;

#if GPU_SHAPES
  local long changes[ROW_GROUP * ITEMS * 17 / 16], of_items[ROW_GROUP * 17 / 16], of_sixteens[16];
  const uint id = get_local_id(0);
  for (int start = 1 - window; start < planes.width; start += ROW_GROUP * ITEMS) {
    long mine[ITEMS];
    if (job.channels == 1) {
      // With no branch between them, these loads all start together.
      uint2 entering[ITEMS], leaving[ITEMS];
      global const uint *low = row + job.channel, *high = low + size;
      const bool two = job.columns.digits > 1;
#pragma unroll
      for (int i = 0; i < ITEMS; ++i) {
        const int x = start + i * ROW_GROUP + id;
        const bool enters = x < planes.width, leaves = enters && x > 0;
        const int in = (x + window - 1) * step, past = (x - 1) * step;
        entering[i] = (uint2)(enters ? low[in] : 0, enters && two ? high[in] : 0);
        leaving[i] = (uint2)(leaves ? low[past] : 0, leaves && two ? high[past] : 0);
      }
#pragma unroll
      for (int i = 0; i < ITEMS; ++i) {
        changes[padded(i * ROW_GROUP + id)] = two ? as_long(entering[i]) - as_long(leaving[i])
                                                  : (long)(int)entering[i].x - (int)leaving[i].x;
      }
    } else {
#pragma unroll 1
      for (int i = 0; i < ITEMS; ++i) {
        const int x = start + i * ROW_GROUP + id;
        long change = 0;
        if (x < planes.width) change = column_at(row, size, job, step, x + window - 1);
        if (x < planes.width && x > 0) change -= column_at(row, size, job, step, x - 1);
        changes[padded(i * ROW_GROUP + id)] = change;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Three tiers of running sums: a work-item's own, sixteen work-items', and the group's.
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) {
      mine[i] = changes[padded(id * ITEMS + i)] + (i > 0 ? mine[i - 1] : 0);
    }
    of_items[padded(id)] = mine[ITEMS - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 16) {
      long total = 0;
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        const long next = of_items[17 * id + i];
        of_items[17 * id + i] = total;
        total += next;
      }
      of_sixteens[id] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    long before = 0;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      if (i == id / 16) before = carried + of_items[padded(id)];
      carried += of_sixteens[i];
    }
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) changes[padded(id * ITEMS + i)] = before + mine[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) {
      const int x = start + i * ROW_GROUP + id;
      if (x >= 0 && x < planes.width) {
        put_sum(to + x, planes.size, job.sum.digits, changes[padded(i * ROW_GROUP + id)]);
      }
    }
  }
#else
  if (step == 1 && job.sum.digits == 1) {
    uint sum = 0;
    for (int x = 0; x < window - 1; ++x) sum += row[x];
    for (int x = 0; x < planes.width; ++x) {
      const uint entering = row[x + window - 1];
      to[x] = sum + entering;
      sum += entering - row[x];
    }
    return;
  }
  for (int x = 0; x < window - 1; ++x) carried += column_at(row, size, job, step, x);
  for (int x = 0; x < planes.width; ++x) {
    carried += column_at(row, size, job, step, x + window - 1);
    put_sum(to + x, planes.size, job.sum.digits, carried);
    carried -= column_at(row, size, job, step, x);
  }
#endif
}
