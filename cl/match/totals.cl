// The totals of templates, which every score needs.

#include "match/sweep.cl"

// Sums each template's values and squares. For floats it also sums the squared differences that an
// exact copy shows because the image is rounded to a coarser unit. That is `image_field`, or if
// that is 0, the one for `image_stats`.
KERNEL(GROUP)
template_totals(TERM_IMAGE, BATCH_OF_JOBS, int columns, int image_field,
                global const ImageStats* image_stats, global long* totals) {
  local long shared[GROUP];
  const TermImage whole = template_piece(OPEN_TERM_IMAGE, JOB(get_global_id(1)), WHOLE);
  const int2 first = first_pixel(columns);
  totals += get_global_id(1) * TOTALS;
  longv squares = 0;
#ifdef SAMPLE_F32
  const long low_bits = (1 << SPLIT) - 1;
  longv high_squares = 0, rounding = 0, high_rounding = 0;
  if (image_field == 0) image_field = field_of(image_stats->max_abs_bits);
  const int gap = image_field - whole.params.unit.field;
#endif
  for (int c = 0; c < params.channels; ++c) {
    const TermImage image = at_channel(whole, c);
    longv values = 0;
    for (int y = first.y; y < image.params.height; y += get_num_groups(0) * (GROUP / columns)) {
#pragma unroll(GPU_SHAPES ? 4 : 1)
      for (int x = first.x; x < image.params.width; x += columns * LANES) {
        const intv fetched = fetch(image, x, y), chosen = selected(image, x, y);
        const longv value = to_longv(term_of(image, fetched, TERM_VALUE) & chosen);
        values += value;
#ifdef SAMPLE_F32
        squares += value * value & low_bits;
        high_squares += value * value >> SPLIT;
        if (gap > 0 && gap <= WIDEST_GAP) {
          const longv error =
              value - to_longv(fixed_point(fetched, image_field) & chosen) * (1 << gap);
          rounding += error * error & low_bits;
          high_rounding += error * error >> SPLIT;
        }
#else
        squares += value * value;
#endif
      }
    }
    put_total(values, totals + TOTAL_VALUES + c, shared);
  }
  put_total(squares, totals + TOTAL_SQUARES, shared);
#ifdef SAMPLE_F32
  put_total(high_squares, totals + TOTAL_SQUARES + 1, shared);
  put_total(rounding, totals + TOTAL_ROUNDING, shared);
  put_total(high_rounding, totals + TOTAL_ROUNDING + 1, shared);
#endif
}
