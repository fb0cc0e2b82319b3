// The sums beside the products, for gray 8-bit jobs that each search a region with few holes. Each
// is the sum that it would be with no holes on the other side, less a term for each of those holes.
// That spares a CPU five correlations of six. A work-item takes one job.

#include "match/terms.cl"

// A template or a region, as `blank_holes` writes them.
typedef struct {
  global const int* pixels;
  int pitch;
  int2 size;
  int bias;
} Samples;

// The sums of TERM_PRESENT, TERM_VALUE and TERM_SQUARE, each at most 2^30 in size.
typedef struct {
  int16 present, values, squares;
} Moments;

INLINE void add_samples(Moments* sums, int16 fetched, int bias) {
  const int16 value = fetched == HOLE ? (int16)0 : fetched - bias;
  sums->present -= fetched != HOLE;
  sums->values += value;
  sums->squares += value * value;
}

INLINE int total_of(int16 lanes) {
  const int4 four = lanes.s0123 + lanes.s4567 + lanes.s89ab + lanes.scdef;
  return four.x + four.y + four.z + four.w;
}

// Lists `last` less the place of each hole, in rising rows.
INLINE int list_holes(Samples samples, int2 last, global int2* holes) {
  int count = 0;
  for (int y = samples.size.y - 1; y >= 0; --y) {
    for (int x = 0; x < samples.size.x; ++x) {
      if (samples.pixels[y * samples.pitch + x] == HOLE) holes[count++] = last - (int2)(x, y);
    }
  }
  return count;
}

// Where a job's sums go.
typedef struct {
  global uint* out;
  Planes planes;
  int job;
  uint2 primes;
} Target;

INLINE void store_sum(Target to, SumPlanes sum, int2 at, int16 value) {
  global uint* first = to.out + start_of(sum, to.planes, to.job) + at.y * to.planes.pitch + at.x;
  for (int i = 0; i < sum.digits; ++i) {
    const int p = sum.form == FORM_BINARY ? 0 : i == 0 ? to.primes.x : to.primes.y;
    const int16 residue = value < 0 ? value + p : value >= p ? value - p : value;
    store_digits(first + i * to.planes.size, as_uint16(residue), LANES);
  }
}

// The planes of one side's Moments. Those that the method does not need have no digits.
typedef struct {
  SumPlanes present, values, squares;
} Side;

// Stores a side's sums: those with no holes, less the samples that lie each of `holes` away from
// the window's place. The former are in `boxes`, or else in `totals`. `near` is as long as `holes`.
ONE_COPY void subtract_holes(Samples samples, global const int2* holes, int count,
                             global int2* near, global const uint* boxes, Planes of_boxes,
                             int2 totals, Side side, Target to) {
  const uint squares_box = side.values.digits != 0 ? of_boxes.size : 0;
  const uint present_box = squares_box + (side.squares.digits != 0 ? of_boxes.size : 0);
  for (int x = 0; x < to.planes.width; x += LANES) {
    int first = 0;
    for (int i = 0; i < count; ++i) {
      const int column = holes[i].x + x;
      near[first] = (int2)(holes[i].y * samples.pitch + column, holes[i].y);
      first += column > -LANES && column < samples.size.x;
    }
    // The holes from `first` to before `end` meet the samples' rows.
    for (int y = 0, end = first; y < to.planes.height; ++y) {
      while (first > 0 && near[first - 1].y + y >= 0) --first;
      while (end > 0 && near[end - 1].y + y >= samples.size.y) --end;
      global const int* row = samples.pixels + y * samples.pitch;
      Moments lost = {0, 0, 0}, all = {0, totals.x, totals.y};
      for (int i = first; i < end; ++i)
        add_samples(&lost, LOOSE(int16, row + near[i].x), samples.bias);
      if (boxes != 0) {
        global const uint* box = boxes + y * of_boxes.pitch + x;
        all.values = LOOSE(int16, box);
        all.squares = LOOSE(int16, box + squares_box);
        all.present = LOOSE(int16, box + present_box);
      }
      store_sum(to, side.present, (int2)(x, y), all.present - lost.present);
      store_sum(to, side.values, (int2)(x, y), all.values - lost.values);
      store_sum(to, side.squares, (int2)(x, y), all.squares - lost.squares);
    }
  }
}

// Copies the template, turned by half a turn, with a vector of holes before and after each row.
// Returns the sums of its values and squares.
ONE_COPY int2 turn_template(TermImage image, global int* out, int pitch) {
  const int width = image.params.width, height = image.params.height;
  Moments sums = {0, 0, 0};
  for (int y = height - 1; y >= 0; --y) {
    for (int x = 0; x < pitch; x += LANES, out += LANES) {
      const int16 own = counts(image, width - x, y) != 0 ? fetch(image, width - x, y) : (int16)HOLE;
      LOOSE(int16, out) = own.sfedcba9876543210;
      add_samples(&sums, own, image.params.bias);
    }
  }
  return (int2)(total_of(sums.values), total_of(sums.squares));
}

// `regions` and `boxes` are as in regions.cl, and lie in `copy`. Each job has `room` of
// `workspace`: two int2 for each pixel of its region, and then its region and its template.
KERNEL(1)
sum_beside_holes(TERM_IMAGE, BATCH_OF_JOBS, global const Job* regions, global const int* copy,
                 int pitch, global const uint* boxes, Planes of_boxes, global int2* workspace,
                 int room, SumPlanes present, SideSums of_image, SideSums of_template, uint2 primes,
                 global uint* out, Planes planes) {
  const int number = get_global_id(0);
  const Job job = JOB(number), place = regions[number];
  global int2 *holes = workspace + (size_t)number * room,
              *near = holes + place.width * place.height;
  global int* packed = (global int*)(near + place.width * place.height);
  // The copy's rows may all fall in the same few lines of the cache.
  const Samples region = {packed, ((place.width + LANES - 1) / LANES | 1) * LANES,
                          (int2)(place.width, place.height), params.bias};
  copy += (size_t)place.y * pitch + place.x;
  for (int y = 0; y < place.height; ++y, copy += pitch, packed += region.pitch) {
    for (int x = 0; x < place.width; x += LANES) LOOSE(int16, packed + x) = LOOSE(int16, copy + x);
  }
  global int* turned = packed;
  const Samples pattern = {turned + LANES, (job.width + 3 * LANES - 1) / LANES * LANES,
                           (int2)(job.width, job.height), params.bias};
  const int2 totals = turn_template(
      template_piece(OPEN_TERM_IMAGE, job, (int4)(0, 0, INT_MAX, INT_MAX)), turned, pattern.pitch);
  const Target to = {out, planes, number, primes};
  Side side = {present, of_image.values, of_image.squares};
  subtract_holes(region, holes, list_holes(pattern, pattern.size - 1, holes), near,
                 boxes + place.y * of_boxes.pitch + place.x, of_boxes, 0, side, to);
  side.present.digits = 0;
  side.values = of_template.values;
  side.squares = of_template.squares;
  subtract_holes(pattern, holes, list_holes(region, pattern.size - 1, holes), near, 0, of_boxes,
                 totals, side, to);
}
