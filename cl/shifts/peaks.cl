// From each job's map of scores to its shift in whole pixels. A group takes one job.

#include "locate/import.cl"
#include "match/cells.cl"
#include "match/terms.cl"

#define READERS (GPU_SHAPES ? 128 : 1)

enum {
  BEST_KEY,
  WORST_KEY,
  BEST_PLACE,
  RIVAL_KEY,
  RIVAL_PLACE,
  VARIES,
  FIRST_PIXEL,
  COUNTED,
  SCORED,
  FACTS
};

// Notes how many of the template's pixels count, and whether any differs from the first of them.
INLINE void look_at_template(TermImage pattern, local uint* facts) {
  const int2 size = (int2)(pattern.params.width, pattern.params.height);
  const uint across = (size.x + LANES - 1) / LANES, count = across * size.y;
  const bool has_holes = pattern.mask.pitch != 0 || pattern.params.screens;
  uint counted = 0, first = UINT_MAX;
  for (uint i = get_local_id(0); has_holes && i < count; i += READERS) {
    const intv chosen = counts(pattern, i % across * LANES, i / across);
    for (int lane = 0; lane < LANES; ++lane) {
      if (LANE(int, chosen, lane) == 0) continue;
      ++counted;
      first = min(first, i * LANES + lane);
    }
  }
  atomic_add(facts + COUNTED, has_holes || get_local_id(0) != 0 ? counted : size.x * size.y);
  atomic_max(facts + FIRST_PIXEL, has_holes ? ~first : UINT_MAX);
  barrier(CLK_LOCAL_MEM_FENCE);
  first = facts[COUNTED] != 0 ? ~facts[FIRST_PIXEL] : 0;
  intv differs = 0;
  for (uint i = get_local_id(0); i < count; i += READERS) {
    const int x = i % across * LANES, y = i / across;
    for (int c = 0; c < pattern.params.channels; ++c) {
      const TermImage channel = at_channel(pattern, c);
      const intv model = fetch(channel, first % (across * LANES), first / (across * LANES));
      differs |= (fetch(channel, x, y) ^ LANE(int, model, 0)) & counts(channel, x, y);
    }
    bool any = false;
    for (int lane = 0; lane < LANES; ++lane) any |= LANE(int, differs, lane) != 0;
    if (!any) continue;
    atomic_max(facts + VARIES, 1);
    break;
  }
}

// The keys of the windows from `at` on, and 0 beyond the end of their row.
INLINE uintv keys_at(Map map, int2 at) {
  global const uint* scores = row_of_scores(map, at.y) + at.x;
#if LANES == 1
  return key_of(*scores, map.lower_is_better);
#else
  uintv bits = NAN_BITS;
  if (at.x + LANES <= map.windows.z) {
    bits = LOOSE(uintv, scores);
  } else {
#pragma unroll 1
    for (int i = 0; at.x + i < map.windows.z; ++i) bits = LANE_INDEX == i ? (uintv)scores[i] : bits;
  }
  const uintv magnitude = bits & 0x7fffffff;
  const uintv keys =
      (bits == magnitude) != (intv) - (int)map.lower_is_better ? magnitude : -magnitude;
  return magnitude > INFINITY_BITS ? (uintv)0 : keys + 0x80000000;
#endif
}

INLINE uint largest_of(uintv keys) {
#if LANES == 1
  return keys;
#else
  const uint8 eight = max(keys.lo, keys.hi);
  const uint4 four = max(eight.lo, eight.hi);
  return max(max(four.x, four.y), max(four.z, four.w));
#endif
}

// Work-items take the windows in turn, in row order.
INLINE int2 next_place(int2 at, int2 step, int4 windows) {
  at += step;
  if (at.x < windows.z) return at;
  return (int2)(LANES == 1 ? at.x + windows.x - windows.z : windows.x, at.y + 1);
}

// A place counts windows in row order, in rows of `batch.columns`. `worst_score` stands in for a
// missing rival. With `marks_rival`, the rival's shift goes where dudx and dudy will be.
KERNEL(READERS)
shift_peaks(TERM_IMAGE, BATCH_OF_JOBS, IMAGE(scores), IMAGE(covers), int lower_is_better,
            int needs_whole_template, float worst_score, int marks_rival, global uint* results,
            ulong first_word) {
  local uint facts[FACTS];
  const int number = get_group_id(0), id = get_local_id(0);
  const Job job = JOB(number);
  const Map map = map_of(VIEW(scores), batch, job, number, lower_is_better);
  for (int i = id; i < FACTS; i += READERS) facts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const int4 w = map.windows;
  const uint across = max(w.z - w.x, 1);
  const int2 start = w.z > w.x ? w.xy + (int2)(id % across, id / across) : w.zw;
  const int2 step = LANES == 1 ? (int2)(READERS % across, READERS / across) : (int2)(LANES, 0);
  uintv bests = 0, places = 0, worsts = 0, counts_of_lanes = 0;
  for (int2 at = start; at.y < w.w; at = next_place(at, step, w)) {
    const uintv keys = keys_at(map, at);
    places = keys > bests ? as_uintv(at.y * batch.columns + at.x + LANE_INDEX) : places;
    bests = max(bests, keys);
    counts_of_lanes += min(keys, (uintv)1);
    worsts = max(worsts, -keys);  // As NaN's key is 0, it has no say.
  }
  const uint best = largest_of(bests), worst = largest_of(worsts);
  uint place = ~largest_of(bests == best ? ~places : (uintv)0), scored = 0;
  for (int i = 0; i < LANES; ++i) scored += LANE(uint, counts_of_lanes, i);
  atomic_max(facts + BEST_KEY, best);
  atomic_max(facts + WORST_KEY, worst);
  atomic_add(facts + SCORED, scored);
  look_at_template(template_piece(OPEN_TERM_IMAGE, job, (int4)(0, 0, INT_MAX, INT_MAX)), facts);
  if (best == facts[BEST_KEY]) atomic_max(facts + BEST_PLACE, ~place);
  barrier(CLK_LOCAL_MEM_FENCE);

  place = ~facts[BEST_PLACE];
  const int2 peak = (int2)(place % batch.columns, place / batch.columns);
  uint rival = 0, rival_place = 0;
  for (int2 at = start; at.y < w.w; at = next_place(at, step, w)) {
    uintv keys = keys_at(map, at);
    if (largest_of(keys) <= rival) continue;
    UNROLL_ON_GPU
    for (int i = 0; i < LANES; ++i) {
      const uint key = LANE(uint, keys, i);
      const int x = at.x + i;
      if (key <= rival || (x == peak.x && at.y == peak.y) || !is_peak(map, x, at.y, key)) continue;
      rival = key;
      rival_place = at.y * batch.columns + x;
    }
  }
  atomic_max(facts + RIVAL_KEY, rival);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (rival == facts[RIVAL_KEY]) atomic_max(facts + RIVAL_PLACE, ~rival_place);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id != 0) return;

  bool on_rim = false;
  for (int i = 0; i < 9; ++i) {
    on_rim |= key_of(bits_at(map, peak.x + i % 3 - 1, peak.y + i / 3 - 1), lower_is_better) == 0;
  }
  const bool is_valid =
      facts[BEST_KEY] != 0 && (!needs_whole_template || facts[COUNTED] == job.pixels);
  const bool is_flat =
      facts[VARIES] == 0 || (facts[SCORED] > 1 && facts[BEST_KEY] == -facts[WORST_KEY]);
  const bool has_shift = is_valid && !is_flat;
  global uint* words = results + first_word + (ulong)job.index * SHIFT_WORDS;
  words[SHIFT_X] = as_uint(job.x + (job.width - 1) * 0.5f);
  words[SHIFT_Y] = as_uint(job.y + (job.height - 1) * 0.5f);
  words[SHIFT_DX] = has_shift ? as_uint((float)(job.left + peak.x - job.x)) : NAN_BITS;
  words[SHIFT_DY] = has_shift ? as_uint((float)(job.top + peak.y - job.y)) : NAN_BITS;
  words[SHIFT_SCORE] = is_valid ? bits_at(map, peak.x, peak.y) : NAN_BITS;
  rival = facts[RIVAL_KEY];
  words[SHIFT_RIVAL] = !has_shift   ? NAN_BITS
                       : rival != 0 ? bits_of_key(rival, lower_is_better)
                                    : as_uint(worst_score);
  for (int i = SHIFT_DUDX; i < SHIFT_WORDS; ++i) words[i] = NAN_BITS;
  if (marks_rival && has_shift && rival != 0) {
    const int other = ~facts[RIVAL_PLACE];
    words[SHIFT_DUDX] = as_uint((float)(job.left + other % batch.columns - job.x));
    words[SHIFT_DUDX + 1] = as_uint((float)(job.top + other / batch.columns - job.y));
  }
  words[SHIFT_STATUS] = !is_valid ? STATUS_INVALID
                        : is_flat ? STATUS_FLAT
                        : on_rim  ? STATUS_EDGE
                                  : STATUS_OK;
  words[SHIFT_COVER] = !is_valid ? NAN_BITS
                       : covers_pitch == 0
                           ? as_uint(1.0f)
                           : ROW(uint, covers, number * batch.map_rows + peak.y)[peak.x];
}

// Writes a byte for each square of `side` pixels, in rows of `across`: how many of its pixels do
// not count, up to 255. A group takes a square.
KERNEL(READERS) mark_holes(TERM_IMAGE, int side, int across, global uchar* marks, ulong first) {
  local int total;
  const TermImage image = {VIEW(pixels), VIEW(mask), params};
  const int cell = get_group_id(0), left = cell % across * side, top = cell / across * side;
  intv missing = 0;
  for (int i = get_local_id(0) * LANES; i < side * side; i += READERS * LANES) {
    const int x = left + i % side, y = top + i / side;
    if (y < params.height)
      missing -= x + LANE_INDEX < params.width ? ~counts(image, x, y) : (intv)0;
  }
  int count = 0;
  for (int i = 0; i < LANES; ++i) count += LANE(int, missing, i);
#if GPU_SHAPES
  if (get_local_id(0) == 0) total = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (count != 0) atomic_add(&total, count);
  barrier(CLK_LOCAL_MEM_FENCE);
  count = total;
#endif
  if (get_local_id(0) == 0) marks[first + cell] = min(count, 255);
}

// Writes a grid's jobs out, so that each has room for what a survey finds.
KERNEL(GROUP) list_grid(Batch batch, int count, global Job* table) {
  const int number = get_global_id(0);
  if (number < count) table[number] = job_at(batch, table, number);
}

// Gathers the tiers of the surveyed templates that are not all zero. It keeps the faintest of their
// magnitudes, inverted, where a survey keeps the largest.
KERNEL(GROUP) summarise_templates(global const Job* jobs, int count, global ImageStats* summary) {
  const int number = get_global_id(0);
  const uint bits = number < count ? jobs[number].stats.max_abs_bits : 0;
  if (bits == 0) return;
  const int tier = tier_of(field_of(bits));
  atomic_max(&summary->max_abs_bits, ~bits);
  atomic_or(tier < 32 ? &summary->low_tiers : &summary->high_tiers, 1u << tier % 32);
}
