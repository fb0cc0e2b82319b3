// Rules out windows that cannot be hits, from sums over blocks of the image.
//
// The 16 windows whose corners lie in one patch all cover one rectangle of whole patches, the core.
// Each meets it with another part t of the template. A window's loss is no less than its loss on
// the core alone, so the image's side of a bound is made once for all 16, from small tables, and
// for all templates with that core. A product does not shrink with its pixels, so for LOSS_PRODUCT
// the core holds the windows instead, and t is padded with zeros. lib/src/match/bounds turns a
// score into the most loss that it allows.
//
// The bound. Let t have each channel's mean taken off, and let x be the core's samples less a whole
// number near each channel's mean. Cut the core into blocks of all channels, where block b has n_b
// samples, the sum S_b in x, and the mean g_b in t. What the blocks' means leave of x and of t is
// orthogonal to those means, so by Cauchy and Schwarz
//
//   x.t <= P = sum(S_b g_b) + sqrt(|x|^2 - sum(S_b^2 / n_b)) |rest of t|.
//
// The margin. Let u = 2^-24, let no term pass through more than N additions, and k = (N + 32) u.
// S_b and |x|^2 are exact integers, converted to within 4u and 8u. The table is right to u, and its
// rest is rounded up. OpenCL gives a quotient to 5u, and a root to 6u.
// 1. sum(S_b^2 / n_b) <= |x|^2, so the radicand is off by less than k |x|^2, which is added to it.
// 2. The terms of P add up to at most |x| |t| in size, so P falls short by less than k |x| |t|.
// 3. A channel's mean lies within 0.6 of the whole number that was taken off it. Samples are whole
//    too, so |x|^2 <= 2.5 V, where V is the core's centred energy. Thus V is right to 72u, and P
//    falls short by less than 1.6 k sqrt(V) |t|. Terms of the means add 12u of the full norms.
// 4. So P^2 / V falls short by less than (3.2 k + 120u) |t|^2 where it is below |t|^2, and 2P by
//    less than 1.6 k (V + |t|^2). As k >= 48u, a margin of 8k on the energies covers either, with
//    the last few roundings.
// 5. A mean is right to 8u of itself. Differences of means are reduced by 16u of both.
// No value exceeds 2^126. Fusing a product into a sum only removes a rounding.

#include "common/common.cl"
#include "shared/bounds.h"
#include "shared/search.h"

#pragma OPENCL FP_CONTRACT ON

#define ROUNDING 0x1p-24f

// k, for a core of this many blocks across and down.
INLINE float error_of(int across, int down) {
  return (across + down + 48) * ROUNDING;
}

// Where the lanes' cores start in the tables.
typedef struct {
  global const ulong* tables;
  uintv at;
  bool are_adjacent, are_narrow;
} Cores;

// Of narrow tables, only the low words of the corners' sums and differences are right.
INLINE ulongv corner(Cores cores, uint offset) {
  global const ulong* from = cores.tables + offset;
#if LANES == 1
  return from[cores.at];
#else
  global const uint* words = (global const uint*)cores.tables + offset;
  if (cores.are_adjacent) {
    return cores.are_narrow ? to_ulongv(LOOSE(uintv, words + cores.at.s0))
                            : LOOSE(ulongv, from + cores.at.s0);
  }
  ulongv lanes;
  if (cores.are_narrow) {
#pragma unroll
    for (int i = 0; i < LANES; ++i) lanes[i] = words[cores.at[i]];
  } else {
#pragma unroll
    for (int i = 0; i < LANES; ++i) lanes[i] = from[cores.at[i]];
  }
  return lanes;
#endif
}

// To within 4u. CPUs have no vector instruction for a long.
INLINE floatv float_of(longv value) {
  if (GPU_SHAPES) return to_floatv(value);
  return to_floatv(to_intv((as_ulongv(value) + 0x80000000) >> 32)) * 0x1p32f +
         to_floatv(to_intv(value));
}

INLINE longv times(intv a, intv b) {
  return to_longv(a) * to_longv(b);
}

// The image's side of a bound, but for its blocks.
typedef struct {
  longv offset;  // The whole numbers that were taken off, summed over the channels.
  uintv narrow_offset;
  floatv energy;  // |x|^2
  floatv factor;  // For the three losses: 1 / norm or 0; V; the norm.
  floatv means[4];
  float pixels;
} Core;

INLINE longv core_sum(Cores cores, PatchSums sums, int plane, int across, int down) {
  const uint top = plane * sums.size, bottom = top + down * sums.pitch;
  return as_longv(corner(cores, bottom + across) - corner(cores, bottom) -
                  corner(cores, top + across) + corner(cores, top));
}

INLINE intv nearest(floatv value) {
  return to_intv(value + (value < 0 ? (floatv)-0.5f : (floatv)0.5f));
}

INLINE void measure_core(Core* core, Cores cores, Bounding bounding, int across, int down) {
  const PatchSums sums = bounding.sums;
  const int pixels = across * down * PHASES, low_bits = (1 << SPLIT) - 1;
  const float per_pixel = 1.0f / pixels;
  longv low = core_sum(cores, sums, sums.channels, across, down), high = 0;
  if (sums.planes > sums.channels + 1)
    high = core_sum(cores, sums, sums.channels + 1, across, down);
  longv others = core_sum(cores, sums, 0, across, down);
  uintv narrow_energy = to_uintv(low);
  floatv of_fractions = 0, of_means = 0;
  core->offset = 0;
#pragma unroll
  for (int c = 0; c < 4; ++c) core->means[c] = 0;
#pragma unroll 1
  for (int c = sums.channels - 1; c >= 0; --c) {
    const longv total = c > 0 ? core_sum(cores, sums, c, across, down) : others;
    others -= total;
    // sum((sample - whole)^2) = sum(sample^2) - whole * (sum(sample) + excess)
    intv whole, excess;
    if (cores.are_narrow) {
      whole = nearest(to_floatv(to_intv(total)) * per_pixel);
      excess = to_intv(total) - whole * pixels;
      narrow_energy -= as_uintv(whole) * as_uintv(to_intv(total) + excess);
    } else {
      whole = to_intv(float_of(total) * per_pixel);
      whole += nearest(float_of(total - times(whole, pixels)) * per_pixel);
      const longv left = total - times(whole, pixels), both = total + left;
      low -= times(whole, to_intv(both) & low_bits);
      high -= times(whole, to_intv(as_ulongv(both) >> SPLIT));
      excess = to_intv(left);
    }
    const floatv fraction = to_floatv(excess) * per_pixel;
    const floatv mean = to_floatv(whole) + fraction;
    core->offset += to_longv(whole);
    of_fractions += fraction * fraction;
    of_means += mean * mean;
#pragma unroll
    for (int i = 3; i > 0; --i) core->means[i] = core->means[i - 1];
    core->means[0] = mean;
  }
  core->energy = cores.are_narrow ? to_floatv(as_intv(narrow_energy))
                                  : float_of(high + (low >> SPLIT)) * (1 << SPLIT) +
                                        to_floatv(to_intv(low) & low_bits);
  core->narrow_offset = to_uintv(core->offset);
  core->pixels = pixels;
  core->factor = core->energy - of_fractions * core->pixels;
  if (bounding.loss == LOSS_DISTANCE) return;
  if (bounding.has_means) core->factor += of_means * core->pixels;
  core->factor = sqrt(core->factor);
  if (bounding.loss == LOSS_RESIDUAL) core->factor = core->factor > 0 ? 1 / core->factor : 0;
}

// The blocks of a level have two widths and two heights.
typedef struct {
  int2 least;         // In patches.
  float4 per_sample;  // 1 / n_b: of the least, the wider, the higher and the largest.
} BlockSizes;

INLINE BlockSizes block_sizes(Bounding bounding, int2 least) {
  const int4 patches = (least.x + (int4)(0, 1, 0, 1)) * (least.y + (int4)(0, 0, 1, 1));
  const BlockSizes sizes = {
      least, 1.0f / convert_float4(max(patches, (int4)1) * (PHASES * bounding.sums.channels))};
  return sizes;
}

// S_b, from a block's sum of samples. It adds the block's part to `*explained`.
INLINE floatv centred_block(const Core* core, Bounding bounding, BlockSizes sizes, ulongv sum,
                            int width, int height, floatv* explained) {
  const int patches = width * height, pixels = patches * PHASES;
  const float2 of_height = height > sizes.least.y ? sizes.per_sample.hi : sizes.per_sample.lo;
  floatv centred;
  if (patches <= bounding.narrow_patches) {
    centred = to_floatv(as_intv(to_uintv(sum) - core->narrow_offset * (uint)pixels));
  } else {
    centred = float_of(as_longv(sum) - core->offset * pixels);
  }
  *explained += centred * (centred * (width > sizes.least.x ? of_height.y : of_height.x));
  return centred;
}

INLINE floatv rest_of(const Core* core, floatv explained, float error) {
  const floatv rest = core->energy - explained;
  return sqrt((rest > 0 ? rest : 0) + error * core->energy);
}

#define FOUR_PHASES _Pragma("unroll") for (int p = 0; p < 4; ++p)

// Turns P into the least loss, for the four phases at which `table` starts. Their energy is |t|^2,
// with the means' part for the ccorr methods, and its root for LOSS_PRODUCT. `scale` is the image's
// unit over the template's.
INLINE void to_losses(floatv* four, const Core* core, Bounding bounding, float4 energies,
                      global const float4* table, float scale, float error) {
  const float margin = 8 * error;
  if (bounding.loss == LOSS_DISTANCE) {
    FOUR_PHASES four[p] =
        (core->factor * (scale * scale) + COMPONENT(float, energies, p)) * (1 - margin) -
        2 * scale * four[p];
  }
#pragma unroll 1
  for (int c = 0; c < (bounding.has_means ? bounding.sums.channels : 0); ++c) {
    const float4 means = table[(ROW_MEANS + c) * 4];
    floatv own = core->means[0];
#pragma unroll
    for (int i = 1; i < 4; ++i) own = c == i ? core->means[i] : own;
    if (bounding.loss != LOSS_DISTANCE) {
      FOUR_PHASES four[p] += own * core->pixels * COMPONENT(float, means, p);
      continue;
    }
    own *= scale;
    FOUR_PHASES {
      const float mean = COMPONENT(float, means, p);
      const floatv apart = fabs(own - mean) - 16 * ROUNDING * (fabs(own) + fabs(mean));
      four[p] += (apart > 0 ? apart : 0) * apart * (core->pixels * (1 - margin));
    }
  }
  if (bounding.loss == LOSS_PRODUCT) {
    FOUR_PHASES four[p] = -four[p] - core->factor * (margin * COMPONENT(float, energies, p));
  } else if (bounding.loss == LOSS_RESIDUAL) {
    const float4 reduced = energies * (1 - margin);
    FOUR_PHASES {
      const floatv along = (four[p] > 0 ? four[p] : 0) * core->factor;
      four[p] = COMPONENT(float, reduced, p) - along * along;
    }
  }
}

INLINE float scale_of(Bounding bounding, global const BoundJob* job) {
  return as_float((clamp(bounding.field - job->field, -30, 10) + 127) << 23);
}

// The columns and rows of a job's windows, which may be 0 or less.
INLINE int2 map_of(Bounding bounding, global const BoundJob* job) {
  const int2 map = (int2)(bounding.width - job->width, bounding.height - job->height) + 1;
  return job->across != 0 ? min(map, (int2)(bounding.columns, bounding.rows)) : 0;
}

// Finishes the tables by summing down their columns. The second axis is the plane.
#if GPU_SHAPES
KERNEL(PATCH_GROUP) sum_columns(PatchSums sums, global ulong* tables) {
  enum { RUNS = PATCH_GROUP / GPU_SCAN_COLUMNS };
  local ulong totals[PATCH_GROUP];
  const int id = get_local_id(0), x = get_group_id(0) * GPU_SCAN_COLUMNS + id % GPU_SCAN_COLUMNS;
  const int length = sums.down / RUNS + 1, first = id / GPU_SCAN_COLUMNS * length;
  const int count = x <= sums.across ? min(length, sums.down + 1 - first) : 0;
  tables += get_group_id(1) * sums.size + first * sums.pitch + x;
  ulong total = 0;
#pragma unroll 8
  for (int y = 0; y < count; ++y) total += tables[y * sums.pitch];
  totals[id] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  total = 0;
  for (int i = id % GPU_SCAN_COLUMNS; i < id; i += GPU_SCAN_COLUMNS) total += totals[i];
  for (int y = 0; y < count; y += 8) {
    ulong rows[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) rows[i] = y + i < count ? tables[(y + i) * sums.pitch] : 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (y + i < count) tables[(y + i) * sums.pitch] = total += rows[i];
    }
  }
}
#else
KERNEL(1) sum_columns(PatchSums sums, global ulong* tables) {
  const int first = get_group_id(0) * CPU_SCAN_COLUMNS;
  const int end = min(first + CPU_SCAN_COLUMNS, sums.across + 1);
  global uint* words = (global uint*)tables;
  for (uint y = 0, row = get_group_id(1) * sums.size; y < sums.down; ++y, row += sums.pitch) {
#pragma unroll 1
    for (uint at = row + first; at < row + end; at += LANES) {
      if (sums.is_narrow) {
        LOOSE(uintv, words + at + sums.pitch) += LOOSE(uintv, words + at);
      } else {
        LOOSE(ulongv, tables + at + sums.pitch) += LOOSE(ulongv, tables + at);
      }
    }
  }
}
#endif

// The jobs follow the rows of their tables.
#define BOUND_ARGUMENTS \
  Bounding bounding, global const float4 *rows, uint row_count, global const ulong *tables
#define JOBS ((global const BoundJob*)(rows + row_count * 4))

// The image's side of the coarsest level.
typedef struct {
  Core core;
  floatv blocks[16], rest;
} Coarse;

// A CPU measures this many vectors of cores at once, step by step, as each step is a long chain.
#define COARSE_RUN (GPU_SHAPES ? 1 : 4)

// For the adjacent cores of this size from the patch `first` on, as far as the tables go.
INLINE void measure_run(Coarse* run, global const ulong* tables, Bounding bounding, int2 first,
                        int2 size, bool is_narrow) {
  const int across = size.x, down = size.y;
  const int count =
      GPU_SHAPES ? 1 : min((bounding.sums.across - across - first.x) / LANES + 1, COARSE_RUN);
  const uint at = first.y * bounding.sums.pitch + first.x;
  if (is_narrow) bounding.narrow_patches = INT_MAX;
  UNROLL_ON_GPU
  for (int v = 0; v < count; ++v) {
    const Cores cores = {tables, at + v * LANES, true, is_narrow};
    measure_core(&run[v].core, cores, bounding, across, down);
    run[v].rest = 0;  // At first, what the blocks explain.
  }
  const BlockSizes sizes = block_sizes(bounding, (int2)(across, down) / 4);
  UNROLL_ON_GPU
  for (int j = 0; j < 4; ++j) {
    const int upper = block_edge(j, down, 2), lower = block_edge(j + 1, down, 2);
    const uint top = upper * bounding.sums.pitch, bottom = lower * bounding.sums.pitch;
    UNROLL_ON_GPU
    for (int v = 0; v < count; ++v) {
      const Cores cores = {tables, at + v * LANES, true, is_narrow};
      floatv explained = run[v].rest;
      ulongv before = corner(cores, bottom) - corner(cores, top);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int right = block_edge(i + 1, across, 2);
        const ulongv strip = corner(cores, bottom + right) - corner(cores, top + right);
        run[v].blocks[4 * j + i] =
            centred_block(&run[v].core, bounding, sizes, strip - before,
                          right - block_edge(i, across, 2), lower - upper, &explained);
        before = strip;
      }
      run[v].rest = explained;
    }
  }
  UNROLL_ON_GPU
  for (int v = 0; v < count; ++v) run[v].rest = rest_of(&run[v].core, run[v].rest, error_of(4, 4));
}

ONE_COPY void measure_coarsely(Coarse* run, global const ulong* tables, Bounding bounding,
                               int2 first, int2 size) {
  if (!GPU_SHAPES && bounding.sums.is_narrow) {
    measure_run(run, tables, bounding, first, size, true);
  } else {
    measure_run(run, tables, bounding, first, size, false);
  }
}

// Fills each job's plane of `losses`, from 4 by 4 blocks. A work-item takes `together` jobs, for
// one patch on a GPU and for a row of them on a CPU, which takes only one row in `row_step`.
KERNEL(GROUP)
bound_coarsely(BOUND_ARGUMENTS, int job_count, int together, int row_step, global float* losses) {
  const int first_job = get_global_id(1) * together, count = min(together, job_count - first_job);
#if GPU_SHAPES
  // Each product needs a float of the table, and local memory gives those the fastest.
  local float4 of_blocks[GPU_COARSE_JOBS * 64];
  for (int i = get_local_id(0); i < count * 64; i += GROUP)
    of_blocks[i] = rows[(JOBS[first_job + i / 64].tables[0] + ROW_BLOCKS) * 4 + i % 64];
  barrier(CLK_LOCAL_MEM_FENCE);
#define BLOCK_MEANS(b) of_blocks[(number - first_job) * 64 + (b)*4 + quarter]
#else
#define BLOCK_MEANS(b) row[(ROW_BLOCKS + (b)) * 4]
#endif
  const uint start = get_global_id(0) * (GPU_SHAPES ? 1 : bounding.pitch * row_step);
  if (start >= bounding.size) return;
  const int y = start / bounding.pitch;
#pragma unroll 1
  for (int first = start % bounding.pitch; first < bounding.pitch;
       first += GPU_SHAPES ? 1 << 30 : COARSE_RUN * LANES) {
    int4 measured = 0;
    Coarse run[COARSE_RUN];
#pragma unroll 1
    for (int number = first_job; number < first_job + count; ++number) {
      IN_VECTOR_REGISTERS(bounding);
      global const BoundJob* job = JOBS + number;
      const int4 own = (int4)(job->left, job->top, job->across, job->down);
      const int2 map = map_of(bounding, job);
      UNROLL_ON_GPU
      for (int v = 0; v < COARSE_RUN; ++v) {
        const int x = first + v * LANES;
        if (x >= bounding.pitch) break;
        floatv least = INFINITY;
        if (x * PATCH < map.x && y * PATCH < map.y) {
          if (own.x != measured.x || own.y != measured.y || own.z != measured.z ||
              own.w != measured.w) {
            measured = own;
            measure_coarsely(run, tables, bounding, (int2)(first, y) + own.xy, own.zw);
          }
          const float scale = scale_of(bounding, job);
          global const float4* row = rows + job->tables[0] * 4;
#pragma unroll 1
          for (int quarter = 0; quarter < 4; ++quarter, ++row) {
            const float4 rests = row[ROW_REST * 4], energies = row[ROW_ENERGY * 4];
            floatv four[4];
            FOUR_PHASES four[p] = 0;
#pragma unroll(GPU_SHAPES ? 16 : 4)
            for (int b = 0; b < 16; ++b) {
              const float4 means = BLOCK_MEANS(b);
              FOUR_PHASES four[p] += run[v].blocks[b] * COMPONENT(float, means, p);
            }
            FOUR_PHASES four[p] += run[v].rest * COMPONENT(float, rests, p);
            to_losses(four, &run[v].core, bounding, energies, row, scale, error_of(4, 4));
            FOUR_PHASES least = four[p] < least ? four[p] : least;
          }
          least = (x + LANE_INDEX) * PATCH < map.x ? least : INFINITY;
        }
        *(global floatv*)(losses + number * bounding.size + y * bounding.pitch + x) = least;
      }
    }
  }
}

// How a list holds the patch at this place of a plane of losses.
INLINE uint name_of(Bounding bounding, uint at) {
  return at / bounding.pitch << 16 | at % bounding.pitch;
}

// Lists each tile's patch of the least loss. A tile's width is a multiple of 16 patches. The second
// axis is the job.
KERNEL(GROUP)
pick_seeds(Bounding bounding, global const float* losses, int2 tile, uint room,
           global uint* patches) {
  local float leasts[GROUP];
  local uint places[GROUP];
  const uint id = get_local_id(0), across = (bounding.pitch + tile.x - 1) / tile.x;
  const uint left = get_group_id(0) % across * tile.x, top = get_group_id(0) / across * tile.y;
  const uint width = min((uint)tile.x, bounding.pitch - left);
  const uint bottom = min(top + tile.y, bounding.size / bounding.pitch);
  const uint columns = GPU_SHAPES ? 16 : 1;
  losses += get_group_id(1) * bounding.size;
  floatv lanes = INFINITY;
  uintv starts = 0;
  for (uint y = top + id / columns; y < bottom; y += GROUP / columns) {
    for (uint x = id % columns; x < width; x += 16) {
      const uint at = y * bounding.pitch + left + x;
      const floatv loss = *(global const floatv*)(losses + at);
      starts = loss < lanes ? (uintv)at : starts;
      lanes = loss < lanes ? loss : lanes;
    }
  }
  float least = INFINITY;
  uint place = 0;
  for (int i = 0; i < LANES; ++i) {
    if (!(LANE(float, lanes, i) < least)) continue;
    least = LANE(float, lanes, i);
    place = LANE(uint, starts, i) + i;
  }
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    if (id >= step && id < 2 * step) {
      leasts[id] = least;
      places[id] = place;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id >= step || !(leasts[id + step] < least)) continue;
    least = leasts[id + step];
    place = places[id + step];
  }
  if (id == 0) patches[get_group_id(1) * room + get_group_id(0)] = name_of(bounding, place);
}

INLINE global uint* tile_of(global Census* census, uint name) {
  const int log = census->log_side;
  return census->tiles + (name >> 16 >> log) * census->across + ((name & 0xffff) >> log);
}

// Adds the cost of a patch's survivors of a step to its tile. False if that has cost too much.
INLINE bool charge(global Census* census, uint name, int step, uint count) {
  return atomic_add(tile_of(census, name), census->costs[step] * count) <= census->most;
}

// 1 for each patch from `at` on that is to be listed. `census` may be null.
INLINE intv listed_lanes(Bounding bounding, global const float* losses, uint at, float most_loss,
                         global Census* census) {
  const intv lanes = *(global const floatv*)(losses + at) <= most_loss ? (intv)1 : (intv)0;
  if (census == 0) return lanes;
  const uint name = name_of(bounding, at);
  if (!census->is_sample) return *tile_of(census, name) == 0 ? lanes : (intv)0;
  // The sample is a slanted lattice, so that it meets every column, and every row that it may.
  const int y = name >> 16, step = census->row_step, place = (name & 0xffff) + 53 * (y / step);
  if (y % step != 0) return 0;
  return ((place + LANE_INDEX) & (CENSUS_STEP / step - 1)) == 0 ? lanes : (intv)0;
}

// Lists the patches whose loss a hit can have, among `run` for each group. The second axis is the
// job.
KERNEL(GROUP)
list_patches(Bounding bounding, global const float* losses, global Tally* tallies, uint most_kept,
             uint room, uint run, global uint* patches, global Census* census) {
  local uint group_count, group_first;
  if (census != 0) census += get_group_id(1);
  global Tally* tally = tallies + get_group_id(1);
  const float most_loss = tally->most_loss;
  const uint start = get_group_id(0) * run + get_local_id(0) * LANES;
  const uint end = min((uint)(get_group_id(0) + 1) * run, bounding.size);
  losses += get_group_id(1) * bounding.size;
  if (get_local_id(0) == 0) group_count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  intv counts = 0;
  for (uint at = start; at < end; at += GROUP * LANES)
    counts += listed_lanes(bounding, losses, at, most_loss, census);
  uint count = 0;
  for (int i = 0; i < LANES; ++i) count += LANE(int, counts, i);
  uint slot = count != 0 ? atomic_add(&group_count, count) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0 && group_count != 0)
    group_first = atomic_add(tally->counts, group_count);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (count == 0 || group_first + group_count > most_kept) return;
  patches += get_group_id(1) * room + group_first;
  for (uint at = start; at < end; at += GROUP * LANES) {
    const intv bits = listed_lanes(bounding, losses, at, most_loss, census) << LANE_INDEX;
    uint lanes = 0;
#pragma unroll
    for (int i = 0; i < LANES; ++i) lanes |= LANE(int, bits, i);
    if (lanes == 0) continue;
    const uint first = name_of(bounding, at);
    if (census != 0 && census->is_sample) charge(census, first, 0, 1);
    for (; lanes != 0; lanes &= lanes - 1) patches[slot++] = first + popcount(~lanes & (lanes - 1));
  }
}

INLINE ulongv next_strip(ulongv* above, ulongv below) {
  const ulongv strip = below - *above;
  *above = below;
  return strip;
}

#define FINE_GROUP (GPU_SHAPES ? PATCH_GROUP : 1)

// Bounds the patches of a job's list from `first` on: one for each lane, if the list has that many.
// On a GPU the members of a team take the rows of blocks in turn.
ONE_COPY void bound_patches(BOUND_ARGUMENTS, Refining refining, global const uint* patches,
                            int number, int job_count, int id, uint first, uint count,
                            global uint* kept, global Tally* tallies, global Census* census,
                            local float* shared) {
  const int member = id % refining.team;
  global Window* windows = (global Window*)(tallies + job_count + 1);
  global const BoundJob* job = JOBS + number;
  const int across = job->across, down = job->down;
  const int2 map = map_of(bounding, job);
  uintv places;
  for (int i = 0; i < LANES; ++i)
    LANE(uint, places, i) = patches[number * refining.room + min(first + i, count - 1)];
  const uintv y = places >> 16, x = places & 0xffff;
  const Cores cores = {tables, (y + job->top) * bounding.sums.pitch + x + job->left, false,
                       !GPU_SHAPES && bounding.sums.is_narrow};
  Core core;
  measure_core(&core, cores, bounding, across, down);

  const int log_across = log_blocks(refining.level, across),
            log_down = log_blocks(refining.level, down);
  const int split = GPU_SHAPES ? refining.split : 1, run = max((1 << log_across) / split, 4);
  const int first_block = min(member % split * run, 1 << log_across),
            end_block = min(first_block + run, 1 << log_across);
  const BlockSizes sizes = block_sizes(bounding, (int2)(across >> log_across, down >> log_down));
  rows += job->tables[refining.level] * 4;
  floatv sums[PHASES + 1];  // The last is what the blocks explain.
  UNROLL_ON_GPU
  for (int p = 0; p <= PHASES; ++p) sums[p] = 0;
#if GPU_SHAPES
#define STRIP(i, x) (corner(cores, bottom + (x)) - corner(cores, top + (x)))
#else
  // Gathering is slow, so the corners below a row of blocks are kept for the next.
  ulongv above[MOST_BLOCKS + 1];
#pragma unroll 1
  for (int i = 0; i <= 1 << log_across; ++i)
    above[i] = corner(cores, block_edge(i, across, log_across));
#define STRIP(i, x) next_strip(above + (i), corner(cores, bottom + (x)))
#endif
#pragma unroll 1
  for (int j = member / split; j < 1 << log_down && first < count; j += refining.team / split) {
    const int upper = block_edge(j, down, log_down), lower = block_edge(j + 1, down, log_down);
    if (upper == lower) continue;
    const uint top = upper * bounding.sums.pitch, bottom = lower * bounding.sums.pitch;
    global const float4* row = rows + (ROW_BLOCKS + (j << log_across) + first_block) * 4;
    floatv of_row[PHASES + 1];
#pragma unroll
    for (int p = 0; p <= PHASES; ++p) of_row[p] = 0;
    ulongv before = STRIP(0, block_edge(first_block, across, log_across));
#pragma unroll 1
    for (int start = first_block; start < end_block; start += 4, row += 16) {
      floatv blocks[4];
      UNROLL_ON_GPU
      for (int b = 0; b < 4; ++b) {
        const int i = start + b, right = block_edge(i + 1, across, log_across);
        const ulongv strip = STRIP(i + 1, right);
        blocks[b] = centred_block(&core, bounding, sizes, strip - before,
                                  right - block_edge(i, across, log_across), lower - upper,
                                  &of_row[PHASES]);
        before = strip;
      }
      UNROLL_ON_GPU
      for (int quarter = 0; quarter < 4; ++quarter) {
#pragma unroll
        for (int b = 0; b < 4; ++b) {
          const float4 means = row[4 * b + quarter];
          FOUR_PHASES of_row[4 * quarter + p] += blocks[b] * COMPONENT(float, means, p);
        }
      }
    }
#pragma unroll
    for (int p = 0; p <= PHASES; ++p) sums[p] += of_row[p];
  }
#if GPU_SHAPES
  for (int step = refining.team / 2; step > 0; step /= 2) {
    if (member >= step && member < 2 * step) {
#pragma unroll
      for (int p = 0; p <= PHASES; ++p) shared[p * PATCH_GROUP + id] = sums[p];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member >= step) continue;
#pragma unroll
    for (int p = 0; p <= PHASES; ++p) sums[p] += shared[p * PATCH_GROUP + id + step];
  }
#endif
  if (member != 0 || first >= count) return;

  const float error = error_of(1 << log_across, 1 << log_down), scale = scale_of(bounding, job);
  const floatv rest = rest_of(&core, sums[PHASES], error);
#if GPU_SHAPES
#define LOSS_OF(p) shared[(p)*PATCH_GROUP + id]  // The first member's places are still free.
#pragma unroll
  for (int p = 0; p < PHASES; ++p) LOSS_OF(p) = sums[p];
#else
#define LOSS_OF(p) sums[p]
#endif
  floatv least = INFINITY;
  intv likeliest = 0;
#pragma unroll 1
  for (int quarter = 0; quarter < 4; ++quarter) {
    const float4 rests = rows[ROW_REST * 4 + quarter], energies = rows[ROW_ENERGY * 4 + quarter];
    floatv four[4];
    FOUR_PHASES four[p] = LOSS_OF(4 * quarter + p) + rest * COMPONENT(float, rests, p);
    to_losses(four, &core, bounding, energies, rows + quarter, scale, error);
    FOUR_PHASES {
      floatv loss = as_intv(x * PATCH) + p < map.x ? four[p] : INFINITY;
      LOSS_OF(4 * quarter + p) = loss = as_intv(y * PATCH) + quarter < map.y ? loss : INFINITY;
      likeliest = loss < least ? (intv)(4 * quarter + p) : likeliest;
      least = loss < least ? loss : least;
    }
  }

#pragma unroll 1
  for (int i = 0; i < min((uint)LANES, count - first); ++i) {
    const int left = LANE(uint, x, i) * PATCH, top = LANE(uint, y, i) * PATCH;
    if (refining.keep == KEEP_SEEDS) {
      const int p = LANE(int, likeliest, i);
      const Window seed = {number, first + i, left + p % PATCH, top + p / PATCH,
                           LANE(float, least, i)};
      windows[number * count + first + i] = seed;
      continue;
    }
    const float most_loss = tallies[number].most_loss;
    if (!(LANE(float, least, i) <= most_loss)) continue;
    global uint* counter = tallies[number].counts + refining.step;
    if (refining.keep == KEEP_PATCHES) {
      if (census != 0 && !charge(census + number, LANE(uint, places, i), refining.step, 1))
        continue;
      const uint slot = atomic_inc(counter);
      if (slot < refining.most_kept) kept[number * refining.room + slot] = LANE(uint, places, i);
      continue;
    }
    uint phases = 0;
#pragma unroll 1
    for (int p = 0; p < PHASES; ++p) phases |= (LANE(float, LOSS_OF(p), i) <= most_loss) << p;
    if (census != 0) {
      charge(census + number, LANE(uint, places, i), refining.step, popcount(phases));
      continue;
    }
    uint slot = atomic_add(counter, popcount(phases));
    if (slot + popcount(phases) > refining.most_kept) continue;
    uint place = atomic_add(tallies[job_count].counts, popcount(phases));
#pragma unroll 1
    for (int p = 0; p < PHASES && place < refining.window_room; ++p) {
      if ((phases >> p & 1) == 0) continue;
      const Window window = {number, slot++, left + p % PATCH, top + p / PATCH,
                             LANE(float, LOSS_OF(p), i)};
      windows[place++] = window;
    }
  }
}

// Bounds listed patches with the blocks of a finer level. The second axis is the job.
//
// The survivors go to `kept`, or to the list of windows. That follows the tallies, of which a last
// one counts them. Seeds are each patch's likeliest window, at the patch's place in its list. If
// there is a census, the list is a sample, and its windows are only counted.
KERNEL(FINE_GROUP)
bound_finely(BOUND_ARGUMENTS, Refining refining, global const uint* patches, global uint* kept,
             global Tally* tallies, global Census* census) {
  local float shared[GPU_SHAPES ? (PHASES + 1) * PATCH_GROUP : 1];
  const int number = get_group_id(1);
  global Window* windows = (global Window*)(tallies + get_num_groups(1) + 1);
  const bool is_seeding = refining.keep == KEEP_SEEDS;
  const uint listed = is_seeding ? refining.most_taken : tallies[number].counts[refining.step - 1];
  const int2 map = map_of(bounding, JOBS + number);
  const uint count = listed <= refining.most_taken && map.x > 0 && map.y > 0 ? listed : 0;
  for (uint i = get_global_id(0); is_seeding && count == 0 && i < listed; i += get_global_size(0))
    windows[number * listed + i].job = -1;

  const uint of_group = FINE_GROUP / refining.team * LANES;
#pragma unroll 1
  for (uint first = get_group_id(0) * of_group; first < count;
       first += get_num_groups(0) * of_group) {
    // A CPU takes few patches at a time, so it need not go on with a job that is lost.
    if (!GPU_SHAPES && !is_seeding &&
        atomic_or(tallies[number].counts + refining.step, 0) > refining.most_kept) {
      break;
    }
    IN_VECTOR_REGISTERS(bounding);
    IN_VECTOR_REGISTERS(rows);
    bound_patches(bounding, rows, row_count, tables, refining, patches, number, get_num_groups(1),
                  get_local_id(0), first + get_local_id(0) / refining.team, count, kept, tallies,
                  census, shared);
    if (GPU_SHAPES) barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// Gives listed windows their scores. With no floors `out` is the list itself. Otherwise
// those that reach their job's floor follow a first window, whose slot counts them.
KERNEL(GROUP)
keep_scores(global const uint* list, Listing listing, global const uint* floors,
            global const uint* scores, int lower_is_better, global Window* out) {
  const uint run = GPU_SHAPES ? 1 : CPU_KEPT_RUN, first = get_global_id(0) * run;
#pragma unroll 1
  for (uint i = first; i < min(first + run, listing.count); ++i) {
    Window window = ((global const Window*)(list + listing.first_word))[i];
    if (!is_listed(listing, window)) continue;
    const uint bits =
        scores[(window.job - listing.first_job) * listing.slots + window.slot - listing.first_slot];
    window.value = as_float(bits);
    if (floors == 0) {
      out[i] = window;
    } else if (floors[window.job] != 0 && key_of(bits, lower_is_better) >= floors[window.job]) {
      out[1 + atomic_inc(&out->slot)] = window;
    }
  }
}
