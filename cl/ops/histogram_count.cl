// Histograms of LBP codes over a grid of cells, for each picture of a stack.
//
// A group counts some rows of one cell in local memory and adds its totals to the result once.
// 8-bit codes are counted as they are and binned only then. Where there is room, the counters come
// in several copies, because texture codes crowd into a few bins.

#include "common/span.cl"
#include "ops/histogram_bins.cl"

#define COUNTERS 4096

// Where part `index` of `parts` equal parts of `length` starts.
INLINE int boundary(uint index, uint parts, int length) {
  // Dividing longs is slow.
  return mul_hi(index, (uint)length) == 0 ? index * length / parts : (ulong)index * length / parts;
}

KERNEL(GROUP) histogram_clear(IMAGE(counts), int bins, int cells) {
#pragma unroll 1
  for (uint i = get_global_id(0); i < (uint)bins * cells; i += get_global_size(0)) {
    ROW(uint, counts, i / bins)[i % bins] = 0;
  }
}

// `height` is one picture's, and a picture's mask starts `mask_step` rows after the one before.
// With `apart`, which needs 8-bit codes and at most FEW_BINS, each group writes a row of its own.
KERNEL(GROUP)
histogram_count(IMAGE(codes), int width, int height, IMAGE(mask), int mask_step, uint columns,
                uint lines, uint slices, IMAGE(counts), int bin_count, ulong code_count,
                global const ulong* edges, int ranged, int apart) {
  const uint cell = (uint)get_group_id(0) / slices, slice = (uint)get_group_id(0) % slices;
  const uint column = cell % columns, line = cell / columns % lines,
             picture = cell / columns / lines;
  const int left = boundary(column, columns, width);
  const int cell_width = boundary(column + 1, columns, width) - left;
  const int top = boundary(line, lines, height);
  const int cell_height = boundary(line + 1, lines, height) - top;
  const int first_row = top + boundary(slice, slices, cell_height);
  const int rows = top + boundary(slice + 1, slices, cell_height) - first_row;
  global uint* totals = ROW(uint, counts, apart ? get_group_id(0) : cell);

  local uint counters[COUNTERS], binned[FEW_BINS];
  const Bins bins = {bin_count, code_count, edges, ranged};
  const bool unbinned = sizeof(sample) == 1;
  // 8-bit codes beyond the pattern's have counters too, which are never read.
  const uint slots = unbinned ? (uint)code_count : bin_count <= COUNTERS ? bin_count : 0;
  // A few codes would not repay clearing the copies and adding them up.
  const uint copies = slots <= COUNTERS / 8 && (uint)rows * cell_width > 8 * slots ? 8 : 1;
  const uint id = get_local_id(0);
#pragma unroll 1
  for (uint i = id; i < slots * copies; i += GROUP) counters[i] = 0;
#pragma unroll 1
  for (uint i = id; i < min(bin_count, FEW_BINS); i += GROUP) binned[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint per_row = (cell_width + LANES - 1) / LANES;
  for (uint index = id; index < per_row * rows; index += GROUP) {
    const int x = index % per_row * LANES, y = first_row + index / per_row;
    global const sample* row = ROW(sample, codes, picture * height + y) + left;
    const intv lanes = ints_of(load_span(row, x, cell_width));
    intv counted = cell_width - x - LANE_INDEX;  // Where it is above 0.
    if (mask_pitch != 0) {
      counted =
          to_intv(load_bytes(ROW(uchar, mask, picture * mask_step + y) + left, x, cell_width));
    }
#pragma unroll
    for (int i = 0; i < LANES; ++i) {
      const uint slot = unbinned ? LANE(int, lanes, i) : bin_of(LANE(int, lanes, i), bins);
      if (LANE(int, counted, i) <= 0 || slot == NO_BIN) continue;
      if (slots == 0) {
        atomic_inc(totals + slot);
      } else if (GPU_SHAPES) {
        atomic_inc(counters + slot * copies + (id & (copies - 1)));
      } else {
        ++counters[slot * copies + (i & (copies - 1))];
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 1
  for (uint slot = id; slot < slots; slot += GROUP) {
    uint total = 0;
    for (uint copy = 0; copy < copies; ++copy) total += counters[slot * copies + copy];
    const uint bin = unbinned && total != 0 ? bin_of(slot, bins) : slot;
    if (total == 0 || bin == NO_BIN) continue;
    if (bin < FEW_BINS) {
      add_in_group(binned + bin, total);
    } else {
      atomic_add(totals + bin, total);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
  for (int bin = id; bin < min(bin_count, FEW_BINS); bin += GROUP) {
    if (apart) {
      totals[bin] = binned[bin];
    } else if (binned[bin] != 0) {
      atomic_add(totals + bin, binned[bin]);
    }
  }
}

// part / whole, rounded once. Dividing floats would not give the same bits on every device.
INLINE float share_of(uint part, uint whole) {
  if (part == 0) return 0;
  const int shift = 31 + clz(part);
  const ulong scaled = (ulong)part << shift;
  return (float)(scaled / whole | (scaled % whole != 0)) * as_float((127 - shift) << 23);
}

// Turns each row of counts into floats that add up to 1. A group takes a row.
KERNEL(GROUP) histogram_normalize(IMAGE(counts), int bins) {
  local uint total;
  global uint* row = ROW(uint, counts, get_group_id(0));
  if (get_local_id(0) == 0) total = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint mine = 0;
#pragma unroll 1
  for (int bin = get_local_id(0); bin < bins; bin += GROUP) mine += row[bin];
  atomic_add(&total, mine);
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
  for (int bin = get_local_id(0); bin < bins; bin += GROUP) {
    row[bin] = as_uint(share_of(row[bin], total));
  }
}
