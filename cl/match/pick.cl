// Finds hits with no help from the host, in whole maps that lie one below the other.
//
// Each cell of each map knows its best candidate. Then, hit by hit, `pick_hit` takes the best of
// all cells, and `pick_candidates` searches again those cells whose candidate that hit took or
// hides. The host defines the words of a DeviceMatch.

#include "match/cells.cl"
#include "shared/pick.h"

INLINE Map stacked(View scores, Picking picking, StackedMap own, int job) {
  scores.start += (ulong)job * picking.map_rows * scores.pitch;
  const Map map = {scores, (int4)(0, 0, own.columns, own.rows), picking.lower_is_better};
  return map;
}

INLINE ulong first_hit_of(Picking picking, StackedMap own) {
  return picking.jobs_per_ranking == 1 ? (ulong)own.index * picking.top * HIT_WORDS : 0;
}

// Whether a hit is this window, or overlaps it too much.
INLINE bool hides(global const uint* hit, global const StackedMap* maps, Picking picking,
                  StackedMap own, int2 at) {
  if ((int)hit[HIT_TEMPLATE] < 0) return false;
  const int2 corner = (int2)(own.left, own.top) + at, size = (int2)(own.width, own.height);
  const int2 other = (int2)(hit[HIT_X], hit[HIT_Y]);
  const int2 other_size = (int2)(maps[hit[HIT_JOB]].width, maps[hit[HIT_JOB]].height);
  if (hit[HIT_TEMPLATE] == own.index && other.x == corner.x && other.y == corner.y) return true;
  const int2 common = max(min(corner + size, other + other_size) - max(corner, other), (int2)0);
  const ulong shared = (ulong)common.x * common.y;
  const ulong joined = (ulong)size.x * size.y + (ulong)other_size.x * other_size.y - shared;
  return picking.peaks_only &&
         shared > mul_hi(upsample(picking.overlap_high, picking.overlap_low), 2 * joined);
}

// The second axis is the job. `found` hits of each ranking are known.
KERNEL(GROUP)
pick_candidates(IMAGE(scores), global const StackedMap* maps, int first_job, Picking picking,
                int found, global const uint* hits, ulong first_word, global Best* cells) {
  local uint best_key, best_place;
  const int job = first_job + get_group_id(1), number = get_group_id(0);
  const StackedMap own = maps[job];
  const Map map = stacked(VIEW(scores), picking, own, job);
  global Best* cell = cells + (ulong)job * picking.cells + number;
  hits += first_word + first_hit_of(picking, own);
  const bool is_stale =
      found == 0 || (cell->key != 0 && hides(hits + (found - 1) * HIT_WORDS, maps, picking, own,
                                             (int2)(cell->x, cell->y)));
  if (get_local_id(0) == 0) best_key = best_place = 0;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  const int2 corner =
      (int2)(number % picking.across * CELL_WIDTH, number / picking.across * CELL_HEIGHT);
  const int2 end =
      is_stale ? min(corner + (int2)(CELL_WIDTH, CELL_HEIGHT), map.windows.zw) : corner;
  uint best = 0, place = 0;
  for (int y = corner.y; y < end.y; ++y) {
    for (int x = corner.x + get_local_id(0); x < end.x; x += GROUP) {
      const uint key = key_of(row_of_scores(map, y)[x], map.lower_is_better);
      bool is_candidate =
          key > best && key >= picking.floor && (!picking.peaks_only || is_peak(map, x, y, key));
      for (int i = found - 1; i >= 0 && is_candidate; --i) {
        is_candidate = !hides(hits + i * HIT_WORDS, maps, picking, own, (int2)(x, y));
      }
      if (!is_candidate) continue;
      best = key;
      place = (y - corner.y) * CELL_WIDTH + x - corner.x;
    }
  }
  if (best != 0) atomic_max(&best_key, best);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (best != 0 && best == best_key) atomic_max(&best_place, ~place);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0 || !is_stale) return;
  cell->key = best_key;
  cell->x = corner.x + ~best_place % CELL_WIDTH;
  cell->y = corner.y + ~best_place / CELL_WIDTH;
}

// The top of the quadratic through the nine scores, or else of a parabola along each axis.
INLINE float2 peak_offset(Map map, int x, int y) {
  const float sign = map.lower_is_better ? -1 : 1, middle = as_float(bits_at(map, x, y));
  float drop[9];
#pragma unroll
  for (int i = 0; i < 9; ++i)
    drop[i] = sign * (middle - as_float(bits_at(map, x + i % 3 - 1, y + i / 3 - 1)));
  const float2 bend = (float2)(drop[3] + drop[5], drop[1] + drop[7]);
  const float2 slope = (float2)(drop[3] - drop[5], drop[1] - drop[7]) / 2 / bend;
  const float2 twist = (drop[0] + drop[8] - drop[2] - drop[6]) / 4 / bend;
  const float determinant = 1 - twist.x * twist.y;
  const float2 top = (slope - slope.yx * twist) / determinant;
  // Every comparison with NaN, which stands for a missing neighbour, fails as it should.
  if (bend.x > 0 && bend.y > 0 && determinant > 0 && fabs(top.x) <= 1 && fabs(top.y) <= 1)
    return top;
  return bend > 0 && bend < INFINITY ? clamp(slope, -0.5f, 0.5f) : 0;
}

// A cell's candidate as (~key, template, y, x), which orders the best first.
INLINE bool is_less(uint4 a, uint4 b) {
  return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z != b.z ? a.z < b.z : a.w < b.w;
}

// A group takes a ranking, and writes its hit number `found`.
KERNEL(GROUP)
pick_hit(IMAGE(scores), IMAGE(covers), global const StackedMap* maps, Picking picking, int found,
         global const Best* cells, global uint* hits, ulong first_word) {
  local uint4 ranks[GROUP];
  local int jobs[GROUP];
  const uint id = get_local_id(0), first_job = get_group_id(0) * picking.jobs_per_ranking;
  uint4 best = UINT_MAX;
  int job = first_job;
  cells += (ulong)first_job * picking.cells;
  for (uint i = id; i < picking.jobs_per_ranking * picking.cells; i += GROUP) {
    if (cells[i].key == 0 || ~cells[i].key > best.x) continue;
    const int own_job = first_job + i / picking.cells;
    const uint4 rank = (uint4)(~cells[i].key, maps[own_job].index, cells[i].y, cells[i].x);
    if (!is_less(rank, best)) continue;
    best = rank;
    job = own_job;
  }
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    if (id >= step && id < 2 * step) {
      ranks[id] = best;
      jobs[id] = job;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id >= step || !is_less(ranks[id + step], best)) continue;
    best = ranks[id + step];
    job = jobs[id + step];
  }
  if (id != 0) return;

  const StackedMap own = maps[job];
  global uint* hit = hits + first_word + first_hit_of(picking, own) + found * HIT_WORDS;
  for (int i = 0; i < HIT_WORDS; ++i) hit[i] = 0;
  hit[HIT_TEMPLATE] = best.y;
  if (best.x == UINT_MAX) return;
  const Map map = stacked(VIEW(scores), picking, own, job);
  const int2 at = as_int2(best.wz), corner = (int2)(own.left, own.top) + at;
  const float2 fine =
      convert_float2(corner) + (picking.subpixel ? peak_offset(map, at.x, at.y) : 0);
  hit[HIT_X] = corner.x;
  hit[HIT_Y] = corner.y;
  hit[HIT_SCORE] = bits_at(map, at.x, at.y);
  hit[HIT_SUBPIXEL_X] = as_uint(fine.x);
  hit[HIT_SUBPIXEL_Y] = as_uint(fine.y);
  hit[HIT_COVER] = covers_pitch != 0 ? ROW(uint, covers, (ulong)job * picking.map_rows + at.y)[at.x]
                                     : as_uint(1.0f);
  hit[HIT_JOB] = job;
}
