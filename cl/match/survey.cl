// Passes over a whole image or template. Groups take rows in turn; the third axis is the channel.
// Results gather by atomics, so they must start at 0.

INLINE Source channel_of(Source source) {
  source.pixels.start += get_global_id(2) * sizeof(sample);
  return source;
}

// The result is the work-item 0's.
static long group_total(longv mine, bool maximum, local long* shared) {
  const union {
    longv all;
    long at[LANES];
  } lanes = {mine};
  long total = 0;
  for (int i = 0; i < LANES; ++i) total = maximum ? max(total, lanes.at[i]) : total + lanes.at[i];
  const uint id = get_local_id(0);
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    if (id >= step && id < 2 * step) shared[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) total = maximum ? max(total, shared[id + step]) : total + shared[id + step];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return total;
}

// Finds the peak, whether any sample is not finite, and how many samples are selected.
KERNEL(GROUP) survey(IMAGE(pixels), IMAGE(mask), Reading reading, global uint* result) {
  local long shared[GROUP];
  const Source whole = {VIEW(pixels), VIEW(mask), reading, 0};
  const Source source = channel_of(whole);
  intv peak = 0, worst = 0, count = 0;
  for (int y = get_group_id(0); y < reading.height; y += get_num_groups(0)) {
#pragma unroll 4
    for (int x = get_local_id(0) * LANES; x < reading.width; x += GROUP * LANES) {
      const intv chosen = selected(source, x, y);
      count -= chosen;
#ifdef SAMPLE_F32
      const intv magnitude = fetch(source, x, y) & INT_MAX & chosen;
      worst = magnitude > worst ? magnitude : worst;
      peak = (magnitude < INFINITY_BITS ? magnitude : (intv)0) > peak ? magnitude : peak;
#endif
    }
  }
  const uint3 found = (uint3)(group_total(to_longv(peak), true, shared),
                              group_total(to_longv(worst), true, shared) >= INFINITY_BITS,
                              group_total(to_longv(count), false, shared));
  if (get_local_id(0) == 0) {
    atomic_max(result, found.x);
    atomic_max(result + 1, found.y);
    atomic_add(result + 2, found.z);
  }
}

// 64-bit atomics are optional. Each addition carries its own overflow, so the total comes out
// right.
INLINE void atomic_add_long(global uint* words, long value) {
  const uint low = (uint)value;
  const uint before = atomic_add(words, low);
  atomic_add(words + 1, (uint)(value >> 32) + (before + low < low));
}

// Sums a template's values and squares. For floats it also sums the squared differences that an
// exact copy shows because the image, with the peak `image_peak`, is rounded to a coarser unit.
// A group takes several rows at once if they are at most `columns` vectors long. A group that is
// alone stores its sums, and they need not start at 0.
KERNEL(GROUP)
template_totals(SOURCE, global const uint* image_peak, global uint* totals, int columns) {
  local long shared[GROUP];
  const Source source = channel_of(OPEN_SOURCE);
  const long low_bits = (1 << SPLIT) - 1;
  longv sums[5] = {0, 0, 0, 0, 0};
  const int rows = GROUP / columns, top = get_group_id(0) * rows + get_local_id(0) / columns;
  for (int y = top; y < reading.height; y += get_num_groups(0) * rows) {
#pragma unroll 4
    for (int x = get_local_id(0) % columns * LANES; x < reading.width; x += columns * LANES) {
      const intv fetched = fetch(source, x, y), chosen = selected(source, x, y);
      const longv value = to_longv(term_of(source, fetched, VALUE) & chosen);
      sums[0] += value;
#ifdef SAMPLE_F32
      sums[1] += value * value & low_bits;
      sums[2] += value * value >> SPLIT;
      const int gap = peak_field(*image_peak) - peak_field(source.peak);
      if (gap > 0 && gap <= WIDEST_GAP) {
        const longv error =
            value - to_longv(fixed_point(fetched, *image_peak) & chosen) * (1 << gap);
        sums[3] += error * error & low_bits;
        sums[4] += error * error >> SPLIT;
      }
#else
      sums[1] += value * value;
#endif
    }
  }
#pragma unroll
  for (int i = 0; i < (sizeof(sample) == sizeof(float) ? 5 : 2); ++i) {
    const long total = group_total(sums[i], false, shared);
    const int slot = i == 0 ? TOTAL_VALUES + get_global_id(2) : TOTAL_SQUARES + i - 1;
    if (get_local_id(0) == 0 && get_num_groups(0) * get_num_groups(2) == 1) {
      ((global long*)totals)[slot] = total;
    } else if (get_local_id(0) == 0) {
      atomic_add_long(totals + 2 * slot, total);
    }
  }
}

// Writes the source's term as one plane of ints, for the direct and clfft engines.
KERNEL(GROUP) stage_term(SOURCE, global uint* out, Planes planes) {
  const Source source = OPEN_SOURCE;
  for (int y = get_global_id(1); y < planes.height; y += get_global_size(1)) {
    for (int x = get_global_id(0) * LANES; x < planes.width; x += get_global_size(0) * LANES) {
      store_digits(out + y * planes.pitch + x, as_uintv(read_term(source, x, y)), LANES);
    }
  }
}
