// The second half of the window sums and the scoring in one kernel, so that those sums never pass
// through memory. It is for one template with no mask on one channel of integers, on a GPU. Scores
// must fit 64 bits, and with 8-bit pixels the sum of squares one digit. Its groups are those of
// box_row_sums.cl, but each takes both sums.

#include "match/box_row_sums.cl"
#include "match/integer_formulas.cl"

#define WIDE_SQUARES (sizeof(sample) > 1)

INLINE void load_products(global const uint* from, Planes planes, SumPlanes sum, Primes primes,
                          long* products) {
  from += start_of(sum, planes, 0);
  Digits digits[BOX_ROWS];
#pragma unroll
  for (int i = 0; i < BOX_ROWS; ++i, from += planes.pitch) {
    digits[i].low = from[0];
    digits[i].middle = sum.digits > 1 ? from[planes.size] : 0;
    digits[i].high = 0;
  }
  if (sum.digits > 1) {
#pragma unroll
    for (int i = 0; i < BOX_ROWS; ++i) products[i] = from_residues(digits[i], sum, primes);
  } else {
#pragma unroll
    for (int i = 0; i < BOX_ROWS; ++i) products[i] = top_digit(digits[i].low, primes.p0, sum.form);
  }
}

// `values` and `squares` are as run_along() leaves them.
INLINE void score_column(const long* products, const long* values, const long* squares,
                         Windows windows, Scoring scoring, int method, Primes primes, Job job,
                         Wide energy, float* scores) {
  scoring.method = method;
  const Cover cover = {job.pixels, job.per_pixel, -1};
  Sums sums = {0, 0, 0, 0};
#pragma unroll
  for (int i = 0; i < BOX_ROWS; ++i) {
    sums.products = products[i];
    sums.squares = WIDE_SQUARES ? sums.squares + squares[i] : (uint)(sums.squares + squares[i]);
    sums.first_values += values[i];
    scores[i] = score_of_sums(sums, windows, cover, scoring, primes, energy);
  }
}

// Word 0 of `boxes` describes the values, and word 1 the squares. Where the method needs only one
// of them, the other is its copy, and comes out as junk.
KERNEL(BOX_GROUP)
box_scores(SCORE_ARGUMENTS, TERM_IMAGE, uint8 boxes, int2 window, int length,
           global const uint* columns, Planes column_planes) {
  local uint shared[(WIDE_SQUARES ? 3 : 2) * SHARED_WORDS];
  scoring.channels = params.channels = 1;
  IN_VECTOR_REGISTERS(primes);
  IN_VECTOR_REGISTERS(map_pitch);
  const TermImage image = OPEN_TERM_IMAGE;
  Rows of_values =
      open_rows(image, boxes, 0, window, length, columns, column_planes, planes, false);
  Rows of_squares =
      open_rows(image, boxes, 1, window, length, columns, column_planes, planes, WIDE_SQUARES);
  of_values.channels = of_squares.channels = 1;
  of_squares.image = of_values.image;  // The compiler then loads each pixel once.
  const int2 corner = of_values.corner;
  const int id = get_local_id(0), width = of_values.width;
  const Job job = JOB(0);
  const Windows windows = {sums, planes, totals + first_total * TOTALS, 0};
  const Wide energy = energy_of(windows.totals, scoring, job);

  long carried_values = 0, carried_squares = 0;
  for (int first = -box_lead(window.x); first < width; first += BOX_GROUP) {
    long values[BOX_ROWS] = {0}, squares[BOX_ROWS] = {0};
    const int last = min(first + id, width - 1);
#pragma unroll 1
    for (int x = last; x >= earliest(of_values, last); x -= BOX_GROUP) {
      add_changes(of_values, TERM_VALUE, x, values);
      add_changes(of_squares, TERM_SQUARE, x, squares);
    }
    run_along(of_values, values, &carried_values, shared);
    run_along(of_squares, squares, &carried_squares, shared + SHARED_WORDS);
    if (last != first + id || last < 0) continue;

    long products[BOX_ROWS];
    load_products(sums + corner.y * planes.pitch + corner.x + last, planes, scoring.products,
                  primes, products);
    float scores[BOX_ROWS];
    // The usual method gets code of its own and keeps its energy, where there are registers to
    // spare.
    if (!WIDE_SQUARES && scoring.method == CCOEFF_NORMED) {
      score_column(products, values, squares, windows, scoring, CCOEFF_NORMED, primes, job, energy,
                   scores);
    } else {
      score_column(products, values, squares, windows, scoring, scoring.method, primes, job,
                   energy_of(windows.totals, scoring, job), scores);
    }
    global uchar* to = (global uchar*)(ROW(float, map, corner.y) + corner.x + last);
#pragma unroll
    for (int i = 0; i < BOX_ROWS; ++i, to += map_pitch) {
      if (i < planes.height - corner.y) *(global float*)to = scores[i];
    }
  }
}
