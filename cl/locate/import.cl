// Makes level 0 of a pyramid from an image of any type. All later kernels read only floats.

#include "locate/level_layout.cl"
#include "match/terms.cl"

// `gain` is a power of two that keeps the squares of floats in range. Beyond `largest` after
// that, a pixel does not count.
KERNEL(GROUP) import_level(TERM_IMAGE, float gain, float largest, LEVEL(out)) {
  const TermImage image = {VIEW(pixels), VIEW(mask), params};
  FOR_EACH_PLACE(column, row, out_shape.pitch) {
    if (row * out_shape.pitch >= out_shape.size) return;
    const int x = column - out_shape.margin, y = row - out_shape.margin;
    intv counted = counts(image, x, y);
    for (int c = 0; sizeof(sample) == 4 && c < out_shape.channels; ++c) {
      const floatv value = as_floatv(fetch(at_channel(image, c), x, y)) * gain;
      counted = fabs(value) > largest ? (intv)0 : counted;
    }
    for (int c = 0; c < out_shape.channels; ++c) {
      const intv fetched = fetch(at_channel(image, c), x, y);
      const floatv value = sizeof(sample) == 4 ? as_floatv(fetched) * gain : to_floatv(fetched);
      FLOATS_AT(out + c * out_shape.size + row * out_shape.pitch + column) =
          counted != 0 ? value : (floatv)NAN;
    }
  }
}
