// Scores of weighted templates, for every element type. Integers are fixed point with a unit of 1.
//
// With w for a weight, every sum of a method is taken over w I and w T. Means are weighted by w,
// not by its square, as in OpenCV. A template has at most 2^24 samples of at most 2^30, and weights
// are below 2^8. So sum(w) fits a word, sum(w x) a long and any other sum 100 bits. The means are
// taken off by multiplying through with sum(w)^2, which makes at most 167 bits.

#include "match/float_formulas.cl"
#include "match/triple.cl"

// Where the sums of some windows are, and how to read them.
typedef struct {
  Windows windows;
  Primes primes;
  int per_job;
} SumReader;

INLINE Wide read_sum(SumReader reader, PartedSum sum, int channel) {
  Wide total = widen(0);
  SumPlanes planes = {sum.first + channel * sum.planes, 0, FORM_BINARY, reader.per_job};
#pragma unroll 1
  for (uint parts = sum.parts; parts != 0; parts >>= 8, planes.first += planes.digits) {
    planes.digits = parts >> PART_DIGITS & 3;
    planes.form = parts >> PART_FORM & 3;
    const Digits digits = digits_of(reader.windows, planes);
    Wide part;
    if (planes.digits == 3) {
      part = value_of_three(digits, planes, reader.primes);
    } else {
      part = widen(value_of(digits, planes, reader.primes));
    }
    total = wide_sum(total, wide_shifted(part, SPLIT * (parts >> PART_SPLITS & 3)));
  }
  return total;
}

INLINE Wide read_pair(global const long* pair) {
  return wide_sum(widen(pair[0]), wide_shifted(widen(pair[1]), WEIGHTED_SPLIT));
}

// The sums of w^2 I T, w^2 I^2, w^2 T^2 and w^2, over the pairs of pixels that count.
typedef struct {
  Wide product, image, pattern;
  longv ww;
} Moments;

// Sets the distance, and finds exact copies. They differ only by the rounding of the image to its
// coarser unit; how much of that falls in a partial window is not known.
INLINE void measure_distance(Measures* m, Moments sums, global const long* totals, int2 units,
                             int wanted_unit) {
  const int gap = units.x - units.y;
  if (abs(gap) > WIDEST_GAP) {
    m->distance =
        distance_across_gap(sums.image, sums.pattern, sums.product, units.x, units.y, wanted_unit);
    m->identical = where_zero(as_longv(sums.image.low | sums.pattern.low) | sums.image.high |
                              sums.pattern.high);
    return;
  }
  const long of_image = (long)1 << max(gap, 0), of_template = (long)1 << max(-gap, 0);
  const Triple distance =
      triple_sum(triple_sum(triple_product(sums.image, of_image * of_image),
                            triple_product(sums.pattern, of_template * of_template)),
                 triple_product(sums.product, -2 * of_image * of_template));
  const Wide rounding = read_pair(totals + TOTAL_WW_ROUNDING);
  const Wide lower = {distance.low, as_longv(distance.upper.low)};
  const longv beyond = distance.upper.high | lower.high >> 63 |
                       (sums.ww == totals[TOTAL_WW] ? wide_difference(rounding, lower).high >> 63
                                                    : as_longv(lower.low) | lower.high);
  m->identical = where_zero(beyond);
  m->distance = scaled(triple_to_float(distance),
                       TRIPLE_EXPONENT + units.x + units.y - abs(gap) - wanted_unit);
  m->distance = m->identical != 0 ? (floatv)0 : m->distance;
}

// One channel's mean m of x enters the centred sums through sum(w x), and through `rest`, which is
// sum(w) sum(w^2 (2 x - m)).
typedef struct {
  longv w_x;
  Wide rest;
} Mean;

INLINE Mean mean_of(longv w_x, Wide ww_x, uintv w, longv ww) {
  const Mean mean = {w_x,
                     wide_difference(wide_doubled(wide_times(ww_x, w)), wide_product(w_x, ww))};
  return mean;
}

// Sets the product and the energies with the means taken off, and returns the square of sum(w),
// which they are multiplied by. The product is doubled until the end.
INLINE ulongv measure_centred(Measures* m, Moments moments, SumReader reader, WeightedSums sums,
                              int channels) {
  global const long* totals = reader.windows.totals;
  uintv w = (uint)totals[TOTAL_W];
  if (sums.is_partial) w = to_uintv(read_sum(reader, sums.w, 0).low);
  const ulongv factor = to_ulongv(w) * to_ulongv(w);
  Triple product = unsigned_triple_product(wide_doubled(moments.product), factor);
  Triple image = unsigned_triple_product(moments.image, factor);
  Triple pattern = unsigned_triple_product(moments.pattern, factor);
#pragma unroll 1
  for (int c = 0; c < channels; ++c) {
    const Mean i = mean_of(as_longv(read_sum(reader, sums.of_image.w_x, c).low),
                           read_sum(reader, sums.of_image.ww_x, c), w, moments.ww);
    longv w_t = totals[TOTAL_W_T + c];
    Wide ww_t = read_pair(totals + TOTAL_WW_T + 2 * c);
    if (sums.is_partial) {
      w_t = as_longv(read_sum(reader, sums.of_template.w_x, c).low);
      ww_t = read_sum(reader, sums.of_template.ww_x, c);
    }
    const Mean t = mean_of(w_t, ww_t, w, moments.ww);
    product = triple_sum(product, triple_product(i.rest, -t.w_x));
    product = triple_sum(product, triple_product(t.rest, -i.w_x));
    image = triple_sum(image, triple_product(i.rest, -i.w_x));
    pattern = triple_sum(pattern, triple_product(t.rest, -t.w_x));
  }
  m->product = 0.5f * triple_to_float(product);
  m->image_energy = triple_to_float(image);
  m->template_energy = triple_to_float(pattern);
  m->identical |= where_zero(differing_bits(product, triple_sum(image, image)) |
                             differing_bits(image, pattern));
  return factor;
}

// `units` are the exponents of the image's and of the template's.
INLINE floatv weighted_score(SumReader reader, WeightedSums sums, longv ww, Scoring scoring,
                             Job job, int2 units) {
  global const long* totals = reader.windows.totals;
  Moments moments = {read_sum(reader, sums.products, 0), read_sum(reader, sums.of_image.ww_xx, 0),
                     read_pair(totals + TOTAL_WW_TT), ww};
  if (sums.is_partial) moments.pattern = read_sum(reader, sums.of_template.ww_xx, 0);
  const int method = scoring.method;
  int exponent = units.x + units.y + job.weight_exponent;
  Measures m = {(floatv)0, (floatv)0, (floatv)0, (floatv)0, (intv)0};
  if (method == SQDIFF || is_normed(method)) {
    measure_distance(&m, moments, totals, units,
                     method == SQDIFF ? -job.weight_exponent : units.x + units.y);
  }
  floatv per_factor = 1;
  if (is_centred(method)) {
    per_factor = inverse(to_floatv(measure_centred(&m, moments, reader, sums, scoring.channels)));
    exponent += TRIPLE_EXPONENT;
  } else {
    m.product = wide_to_float(moments.product);
    m.image_energy = wide_to_float(moments.image);
    m.template_energy = wide_to_float(moments.pattern);
  }
  const floatv score = score_of(m, method, per_factor, exponent) + 0.0f;  // Never -0.
  return is_normed(method) ? score : score * job.weight_factor;
}

// A window's cover is its share of sum(w^2). With a ceiling, the kernel leaves the windows that a
// coarser unit has scored already.
KERNEL(GROUP)
score_weighted(SCORE_ARGUMENTS, global const ImageStats* image_stats, WeightedSums weighted) {
  IN_VECTOR_REGISTERS(primes);
  const uint2 turn = jobs_in_turn();
  const int number = turn.y, ceiling = scoring.unit.ceiling;
  const Job job = JOB(number);
  const int template_field = field_of(job.stats.max_abs_bits);
  int2 units = 0;
  if (weighted.is_float) {
    units.x = exponent_of_unit(scoring.unit.field != 0 ? scoring.unit.field
                                                       : field_of(image_stats->max_abs_bits));
    units.y = exponent_of_unit(template_field);
  }
  const int2 end = windows_of(batch, job).zw, first = first_place(planes, 1, turn.x);
  if (first.y >= end.y || (ceiling != 0 && template_field > ceiling)) return;
  totals += (first_total + number) * WEIGHTED_TOTALS;
  const long whole = totals[TOTAL_WW];
  const long least = (whole >> 32) * scoring.least_cover +
                     (((ulong)(uint)whole * scoring.least_cover + UINT_MAX) >> 32);
  for (int x = first.x; x < end.x; x += COLUMN_STEP) {
    const SumReader reader = {
        {sums + first.y * planes.pitch + x, planes, totals, number}, primes, weighted.per_job};
    const int2 at = (int2)(x, number * batch.map_rows + first.y), room = end - (int2)(x, first.y);
    const longv present = as_longv(read_sum(reader, weighted.ww, 0).low);
    const long needed = weighted.is_partial      ? max(least, (long)1)
                        : weighted.ww.parts != 0 ? whole * scoring.counted_channels
                                                 : 0;
    const longv ww = weighted.is_partial ? present : (longv)whole;
    floatv score = weighted_score(reader, weighted, ww, scoring, job, units);
    const intv is_whole = where_zero(ww - whole);
    if (weighted.is_partial && !is_normed(scoring.method)) {
      score = is_whole != 0 ? score : score * (inverse(to_floatv(ww)) * (float)whole);
    }
    score = where_zero((present - needed) >> 63) != 0 ? score : as_floatv((uintv)NAN_BITS);
    if (ceiling != 0) {
      store_finer(VIEW(map), at, room, score, reader.windows, scoring, primes);
    } else {
      store_scores(VIEW(map), at, room, score);
    }
    if (weighted.is_partial && covers_pitch != 0) {
      // A cover just below 1 must not round up to it.
      const floatv cover = to_floatv(ww) * inverse((floatv)(float)whole);
      store_scores(VIEW(covers), at, room,
                   is_whole != 0 ? (floatv)1
                   : cover < 1   ? cover
                                 : (floatv)0x1.fffffep-1f);
    }
    if (GPU_SHAPES) break;
  }
}
