// Picks the best few candidates out of a batch's scores, so that no map need leave the device.
//
// Each job's scores are cut into cells, a group to each, and the cells are dealt into K buckets.
// find_best records each bucket's best candidate. The worst of those K is a bar that at least K
// candidates reach, and find_gather lists all that do; it skips nearly every cell. The second axis
// is the job.

#include "match/cells.cl"

// Left, top, right and bottom of this group's cell. Blocks overlap by two windows, and each
// searches up to the middle of that.
INLINE int4 cell_of(Search search, Batch batch, Job job) {
  const int2 rest = (int2)(batch.right - job.width, batch.bottom - job.height) + 1;  // Of the map.
  const int4 own = (int4)(search.has_left_rim ? 1 + (rest.x <= 2) : 0,
                          search.has_top_rim ? 1 + (rest.y <= 2) : 0,
                          batch.columns < rest.x ? batch.columns - 1 : rest.x,
                          batch.rows < rest.y ? batch.rows - 1 : rest.y);
  const uint across = (search.right - search.left + CELL_WIDTH - 1) / CELL_WIDTH,
             cell = get_group_id(0);
  const int2 corner =
      (int2)(search.left + cell % across * CELL_WIDTH, search.top + cell / across * CELL_HEIGHT);
  const int2 end =
      min(corner + (int2)(CELL_WIDTH, CELL_HEIGHT), (int2)(search.right, search.bottom));
  return (int4)(max(corner, own.xy), min(end, own.zw));
}

// Whether a key that reaches the floor is a candidate.
INLINE bool is_candidate(Map map, Search search, int index, int x, int y, uint key) {
  const Place tie = search.tie;
  const int2 at = (int2)(search.origin_x + x, search.origin_y + y);
  const bool is_late = index != tie.index ? index > tie.index
                       : at.y != tie.y    ? at.y > tie.y
                                          : at.x >= tie.x;
  if (key == search.floor && is_late) return false;
  return !search.peaks_only || is_peak(map, x, y, key);
}

INLINE uint own_cell() {
  return get_group_id(1) * get_num_groups(0) + get_group_id(0);
}

INLINE uint first_bucket(Search search, Job job) {
  return search.per_template ? job.index * search.buckets : 0;
}

#if GPU_SHAPES
#define BEST_GROUP 64  // Several columns share the cost of starting a work-item.

// The best of a work-item's windows that beat those above and below. No candidate is better.
INLINE Best likeliest(Map map, Search search, int4 cell) {
  Best best = {0, 0, 0};
  for (int x = cell.x + get_local_id(0); x < cell.z; x += BEST_GROUP) {
    global const uchar* from = (global const uchar*)(row_of_scores(map, cell.y) + x);
    from -= map.view.pitch;
    uint keys[CELL_HEIGHT + 2];
#pragma unroll
    for (int i = 0; i < CELL_HEIGHT + 2; ++i, from += map.view.pitch) {
      const bool inside = (i > 0 || cell.y > map.windows.y) && i <= map.windows.w - cell.y;
      keys[i] = key_of(inside ? *(global const uint*)from : NAN_BITS, map.lower_is_better);
    }
#pragma unroll
    for (int i = 1; i <= CELL_HEIGHT; ++i) {
      const bool may_be = !search.peaks_only || (keys[i] > keys[i - 1] && keys[i] >= keys[i + 1]);
      if (!may_be || i > cell.w - cell.y || keys[i] <= best.key) continue;
      best.key = keys[i];
      best.x = x;
      best.y = cell.y + i - 1;
    }
  }
  return best;
}
#else
#define BEST_GROUP 1

// Whether any of a vector of scores has a key above `key`.
INLINE bool may_beat(Map map, int x, int y, uint key) {
  const intv bits = LOOSE(intv, row_of_scores(map, y) + x), size = bits & INT_MAX;
  const intv merit = (map.lower_is_better ? ~bits : bits) < 0 ? -size : size;
  const intv beats = (merit > as_int(key ^ 0x80000000)) & (size <= INFINITY_BITS);
  const long4 halves = as_long4(beats.lo | beats.hi);
  return (halves.x | halves.y | halves.z | halves.w) != 0;
}
#endif

// Buckets that the cells would fill with few candidates each, and so with poor ones.
INLINE bool has_many_buckets(Search search) {
  return search.buckets > 64;
}

// Offers one candidate of this group's cell, or one from each of `parts`.
INLINE void deal(global uint* buckets, Search search, Job job, uint key, uint part, uint parts) {
  const uint dealt = (search.per_template ? get_group_id(0) : own_cell()) * parts + part;
  atomic_max(buckets + first_bucket(search, job) + dealt % search.buckets, key);
}

// Records the cell's best candidate. On a CPU, many buckets get the best of each row.
INLINE void offer_candidates(Map map, Search search, Job job, int4 cell, global uint* buckets,
                             local uint* group_best) {
  uint best = search.floor - 1, most = 0;
  for (int y = cell.y; y < cell.w; ++y) {
    for (int x = cell.x + get_local_id(0); x < cell.z; x += BEST_GROUP) {
#if !GPU_SHAPES
      while (x % LANES == 0 && x + LANES < cell.z && !may_beat(map, x, y, best)) x += LANES;
#endif
      const uint key = key_of(row_of_scores(map, y)[x], map.lower_is_better);
      if (key > best && is_candidate(map, search, job.index, x, y, key)) best = key;
    }
    most = max(most, best);
    if (GPU_SHAPES || !has_many_buckets(search) || best < search.floor) continue;
    deal(buckets, search, job, best, y - cell.y, CELL_HEIGHT);
    best = search.floor - 1;
  }
  if (most >= search.floor) atomic_max(group_best, most);
}

KERNEL(BEST_GROUP)
find_best(BATCH_OF_JOBS, IMAGE(scores), Search search, global uint* cells, global uint* buckets) {
  local uint group_best, most, confirmed;
  if (get_local_id(0) == 0) group_best = most = confirmed = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int number = search.first_job + get_group_id(1);
  const Job job = JOB(number);
  const Map map = map_of(VIEW(scores), batch, job, number, search.lower_is_better);
  int4 cell = cell_of(search, batch, job);
  IN_VECTOR_REGISTERS(cell);
#if GPU_SHAPES
  // Testing a window makes its neighbours wait, so the group first tests only the likeliest. That
  // fails where a ridge rises out of the cell. For many buckets each work-item tests its own, and
  // the cell keeps a key that no candidate beats. One bucket needs no test: whatever beats a window
  // leads up to a better candidate.
  const Best own = likeliest(map, search, cell);
  atomic_max(&most, own.key);
  barrier(CLK_LOCAL_MEM_FENCE);
  const bool is_many = has_many_buckets(search);
  if ((own.key == most || is_many) && own.key >= search.floor &&
      (search.buckets == 1 || is_candidate(map, search, job.index, own.x, own.y, own.key))) {
    if (is_many) deal(buckets, search, job, own.key, get_local_id(0), BEST_GROUP);
    atomic_max(&confirmed, own.key);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (is_many && get_local_id(0) == 0) group_best = most;
  if (!is_many && most >= search.floor && confirmed == 0)
#endif
    offer_candidates(map, search, job, cell, buckets, &group_best);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  const uint best = max(group_best, confirmed);
  cells[own_cell()] = best;
  if (search.buckets != 0 && !has_many_buckets(search)) deal(buckets, search, job, best, 0, 1);
}

KERNEL(GROUP)
find_gather(BATCH_OF_JOBS, IMAGE(scores), Search search, global const uint* cells,
            global const uint* buckets, IMAGE(covers), global Record* list) {
  local uint worst_bucket;
  const uint most = cells[own_cell()];
  const int number = search.first_job + get_group_id(1);
  const Job job = JOB(number);
  if (get_local_id(0) == 0) worst_bucket = search.buckets != 0 ? UINT_MAX : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint worst = UINT_MAX;
  for (uint i = get_local_id(0); i < search.buckets; i += GROUP) {
    worst = min(worst, buckets[first_bucket(search, job) + i]);
  }
  if (worst != UINT_MAX) atomic_min(&worst_bucket, worst);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint bar = max(worst_bucket, search.floor);
  if (most < bar) return;

  const Map map = map_of(VIEW(scores), batch, job, number, search.lower_is_better);
  const int4 cell = cell_of(search, batch, job);
  for (int y = cell.y; y < cell.w; ++y) {
    for (int x = cell.x + get_local_id(0); x < cell.z; x += GROUP) {
      const uint key = key_of(row_of_scores(map, y)[x], map.lower_is_better);
      if (key < bar || !is_candidate(map, search, job.index, x, y, key)) continue;
      const uint slot = atomic_inc(&list->place.index);
      if (slot >= search.capacity) return;
      global Record* record = list + 1 + search.shortened + slot;
      record->place.index = job.index;
      record->place.x = search.origin_x + x;
      record->place.y = search.origin_y + y;
      record->cover = covers_pitch != 0 ? ROW(float, covers, number* batch.map_rows + y)[x] : 1;
      for (int i = 0; i < 9; ++i) {
        ((global uint*)record->around)[i] = bits_at(map, x + i % 3 - 1, y + i / 3 - 1);
      }
    }
  }
}

// The worst of many buckets is a low bar, which makes the list long. This copies the records
// that reach a higher one, which a sample suggests that somewhat more than `wanted` do.
KERNEL(GROUP) find_shorten(Search search, uint wanted, global Record* list) {
  enum { SAMPLES = 256 };
  local uint keys[SAMPLES], bar;
  const uint count = min((uint)list->place.index, search.capacity), id = get_local_id(0);
  global const Record* all = list + 1 + search.shortened;
  const uint rank = count > wanted ? SAMPLES * 5 / 4 * wanted / count + 10 : SAMPLES;
  if (id == 0) bar = 0;
  for (uint i = id; i < SAMPLES && rank < SAMPLES; i += GROUP)
    keys[i] = key_of(as_uint(all[i * count / SAMPLES].around[4]), search.lower_is_better);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = id; i < SAMPLES && rank < SAMPLES; i += GROUP) {
    uint reached = 0;
    for (int j = 0; j < SAMPLES; ++j) reached += keys[j] >= keys[i];
    if (reached >= rank) atomic_max(&bar, keys[i]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    if (key_of(as_uint(all[i].around[4]), search.lower_is_better) < bar) continue;
    const uint slot = atomic_inc(&list->place.x);
    if (slot < search.shortened) list[1 + slot] = all[i];
  }
}
