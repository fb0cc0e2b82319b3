// For jobs that each search a region of their own. All regions lie in one copy of the image, whose
// corner is `corner`.

#include "match/jobs.cl"
#include "match/planes.cl"

// Describes each job's region as a template in that copy, so that ntt_load can read it. Floats have
// the unit `field`, or if that is 0, the one for `stats`.
KERNEL(GROUP)
list_regions(BATCH_OF_JOBS, int count, int2 corner, int field, global const ImageStats* stats,
             global Job* regions) {
  const int number = get_global_id(0);
  if (number >= count) return;
  Job job = JOB(number);
  job.x = job.left - corner.x;
  job.y = job.top - corner.y;
  job.width += batch.columns - 1;
  job.height += batch.rows - 1;
  job.stats.max_abs_bits = field != 0 ? (uint)min(field, 255) << 23 : stats->max_abs_bits;
  regions[number] = job;
}

// Gives each job its part of the first `count` planes of `boxes`, which hold sums for every window
// of the copy. The second axis is the job.
KERNEL(GROUP)
copy_boxes(global const Job* regions, global const uint* boxes, Planes of_boxes, int count,
           global uint* out, Planes planes, int per_job) {
  const uint number = get_global_id(1);
  const int2 first = first_place(planes, UNPACKED_ROWS, get_group_id(0));
  const int rows = min((int)UNPACKED_ROWS, planes.height - first.y);
  boxes += (regions[number].y + first.y) * of_boxes.pitch + regions[number].x;
  out += number * per_job * planes.size + first.y * planes.pitch;
  for (int plane = 0; plane < count; ++plane, boxes += of_boxes.size, out += planes.size) {
    for (int x = first.x; x < planes.width; x += COLUMN_STEP) {
      uintv digits[UNPACKED_ROWS];
#pragma unroll
      for (int y = 0; y < UNPACKED_ROWS; ++y)
        digits[y] = y < rows ? load_digits(boxes + y * of_boxes.pitch + x) : 0;
#pragma unroll
      for (int y = 0; y < UNPACKED_ROWS; ++y) {
        if (y < rows) store_digits(out + y * planes.pitch + x, digits[y], LANES);
      }
    }
  }
}
