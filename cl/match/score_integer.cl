// Scores of integer images.

#include "match/integer_formulas.cl"

#define ROW_ARGUMENTS                                                                    \
  BATCH_OF_JOBS, global const uint *sums, Planes planes, Scoring scoring, Primes primes, \
      global const long *totals, View map, View covers, int rows, int3 share

// A work-item takes `rows` rows.
INLINE void score_rows(ROW_ARGUMENTS, bool is_usual) {
  const int number = share.z;
  const Job job = JOB(number);
  const int2 first = share.xy;
  const int2 end = min(windows_of(batch, job).zw, (int2)(INT_MAX, first.y + rows));
  Windows windows = {sums + first.y * planes.pitch + first.x, planes, totals + number * TOTALS,
                     number};
  map.start += (ulong)number * batch.map_rows * map.pitch;
  covers.start += (ulong)number * batch.map_rows * covers.pitch;
  const Wide energy = energy_of(windows.totals, scoring, job);
  const int2 step = GPU_SHAPES ? (int2)(0, LANES) : (int2)(LANES, 0);
#pragma unroll 1
  for (int2 at = first; at.x < end.x && at.y < end.y; at += step) {
    if (!is_usual) IN_VECTOR_REGISTERS(scoring);
    IN_VECTOR_REGISTERS(primes);
    const Cover cover = cover_of(windows, scoring, job, primes);
    const floatv scores =
        score_of_sums(sums_at(windows, scoring, primes), windows, cover, scoring, primes, energy);
    store_result(map, covers, at, end - at, scores, cover, scoring, job);
    windows.at += step.y * planes.pitch + step.x;
  }
}

// The work-item's first window, and its job. Backwards, because the cache holds the sums that were
// written last.
INLINE int3 share_of(Planes planes, int rows) {
  const uint2 turn = jobs_in_turn();
  return (int3)(first_place(planes, rows, get_num_groups(0) - 1 - turn.x), (int)turn.y);
}

ONE_COPY void score_any_rows(ROW_ARGUMENTS) {
  score_rows(batch, jobs, sums, planes, scoring, primes, totals, map, covers, rows, share, false);
}

KERNEL(GROUP) score(SCORE_ARGUMENTS, int rows) {
  score_any_rows(batch, jobs, sums, planes, scoring, primes, totals + first_total * TOTALS,
                 VIEW(map), VIEW(covers), rows, share_of(planes, rows));
}

#if !WIDE && !PARTIAL
// For the host's is_usual(), with few choices left inside.
ONE_COPY void score_usual_rows(ROW_ARGUMENTS) {
  scoring.method = CCOEFF_NORMED;
  scoring.channels = scoring.of_image.values.digits = 1;
  scoring.present.digits = scoring.of_image.high_squares.digits = 0;
  scoring.of_image.squares.form = scoring.of_image.values.form = FORM_BINARY;
  score_rows(batch, jobs, sums, planes, scoring, primes, totals, map, covers, rows, share, true);
}

KERNEL(GROUP) score_usual(SCORE_ARGUMENTS, int rows) {
  score_usual_rows(batch, jobs, sums, planes, scoring, primes, totals + first_total * TOTALS,
                   VIEW(map), VIEW(covers), rows, share_of(planes, rows));
}
#endif
