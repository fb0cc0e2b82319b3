// Copies of an image in the form that an engine reads fastest. The second axis is the job, or the
// channel.

#include "match/terms.cl"

// Writes one term as a plane of ints for each job: of `piece` of its template, or else of the image
// from its first window on, moved by the corner of `piece`.
KERNEL(GROUP)
unpack_term(TERM_IMAGE, BATCH_OF_JOBS, int4 piece, int of_template, global uint* out,
            Planes planes) {
  const Job job = JOB(get_global_id(1));
  TermImage image = OPEN_TERM_IMAGE;
  if (of_template) image = template_piece(image, job, piece);
  const int2 corner = of_template ? (int2)0 : (int2)(job.left, job.top) + piece.xy;
  const int2 first = first_place(planes, UNPACKED_ROWS, get_group_id(0));
  if (first.y >= planes.height) return;
  out += get_global_id(1) * planes.size + first.y * planes.pitch;
  for (int x = first.x; x < planes.width; x += COLUMN_STEP) {
    intv fetched[UNPACKED_ROWS];
    UNROLL_ON_GPU
    for (int y = 0; y < UNPACKED_ROWS; ++y)
      fetched[y] = fetch(image, corner.x + x, corner.y + first.y + y);
#pragma unroll 1
    for (int y = 0; y < UNPACKED_ROWS; ++y) {
      const int2 at = corner + (int2)(x, first.y + y);
      const intv plain = term_of(image, fetched[GPU_SHAPES ? 0 : y], kind_of(params.term));
      const intv term = is_weighted(params.term)
                            ? weighted_term(image, plain, at.x, at.y)
                            : where_chosen(image, plain, counts(image, at.x, at.y));
#pragma unroll
      for (int i = 1; i < (GPU_SHAPES ? UNPACKED_ROWS : 0); ++i) fetched[i - 1] = fetched[i];
      store_digits(out + y * planes.pitch + x, as_uintv(term), LANES);
    }
  }
}

// Writes the image from `corner` on as 32-bit samples, in which the pixels that do not count can be
// told: NaN among floats, and HOLE among integers. `extent` gives only the size.
KERNEL(GROUP) blank_holes(TERM_IMAGE, int2 corner, IMAGE(out), Planes extent) {
  const int channel = get_global_id(1), channels = params.channels;
  const TermImage image = at_channel(OPEN_TERM_IMAGE, channel);
  const int2 first = first_place(extent, 1, get_group_id(0));
  if (first.y >= extent.height) return;
  global uint* row = ROW(uint, out, first.y) + channel;
  const int hole = sizeof(sample) == sizeof(float) ? NAN_BITS : HOLE;
  for (int x = first.x; x < extent.width; x += COLUMN_STEP) {
    const intv fetched = fetch(image, corner.x + x, corner.y + first.y);
    const intv kept = counts(image, corner.x + x, corner.y + first.y) != 0 ? fetched : (intv)hole;
    if (GPU_SHAPES || channels == 1) {
      store_digits(row + x * channels, as_uintv(kept), extent.width - x);
      continue;
    }
    for (int i = 0; i < min(LANES, extent.width - x); ++i)
      row[(x + i) * channels] = LANE(int, kept, i);
  }
}
