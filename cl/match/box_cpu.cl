// Window sums without a mask, in one pass for CPUs.
//
// A work-item takes a chunk of rows of one sum. It keeps a row of sums down the columns in its
// cache, and slides that down. Along the row, each window is the one before it, plus the column
// that enters, less the one that leaves: a running sum, sixteen at a time. The second axis is the
// sum.

#include "match/terms.cl"

#if !GPU_SHAPES

// The way from the pixels to one sum's plane.
typedef struct {
  TermImage image;  // At the sum's first channel.
  int channels, term;
  int2 window;
  global uint* to;
  Planes planes;
} Box;

// In `type`, sums may wrap round on the way. The column before the first is 0.
#define DEFINE_SLIDE(name, type, convert)                                                       \
  ONE_COPY void name(Box box, int top, int end, global void* workspace) {                       \
    global type* columns = (global type*)workspace + 16;                                        \
    const int width = box.image.params.width;                                                   \
    for (int x = -16; x < width + 32; ++x) columns[x] = 0;                                      \
    for (int y = top + 1 - box.window.y; y < end; ++y) {                                        \
      for (int c = 0; c < box.channels; ++c) {                                                  \
        const TermImage image = at_channel(box.image, box.image.params.channel + c);            \
        for (int x = 0; x < width; x += 16) {                                                   \
          intv change = term_of(image, fetch(image, x, y + box.window.y - 1), box.term);        \
          if (y > top) change -= term_of(image, fetch(image, x, y - 1), box.term);              \
          LOOSE(type##16, columns + x) += convert(change);                                      \
        }                                                                                       \
      }                                                                                         \
      if (y < top) continue;                                                                    \
      type first = 0;                                                                           \
      _Pragma("unroll 1") for (int x = 0; x < box.window.x - 1; ++x) first += columns[x];       \
      type##16 before = first;                                                                  \
      global uint* to = box.to + y * box.planes.pitch;                                          \
      for (int x = 0; x < box.planes.width; x += 16) {                                          \
        type##16 sums =                                                                         \
            LOOSE(type##16, columns + x + box.window.x - 1) - LOOSE(type##16, columns + x - 1); \
        sums += (type##16)((type)0, sums.lo, sums.s89ab, sums.scde);                            \
        sums += (type##16)((type##2)0, sums.lo, sums.s89ab, sums.scd);                          \
        sums += (type##16)((type##4)0, sums.lo, sums.s89ab);                                    \
        sums += (type##16)((type##8)0, sums.lo);                                                \
        store_long(to + x, box.planes.size, sizeof(type) / 4, to_longv(sums + before));         \
        before += sums.sf;                                                                      \
      }                                                                                         \
    }                                                                                           \
  }

DEFINE_SLIDE(slide_narrow, uint, as_uint16)
DEFINE_SLIDE(slide_wide, long, to_longv)

// Word z of `boxes` describes sum z. Each work-item has `row_longs` of the workspace.
KERNEL(1)
box_sums(TERM_IMAGE, uint8 boxes, int2 window, int chunk, global long* workspace, int row_longs,
         global uint* out, Planes planes) {
  const int z = get_global_id(1), top = get_global_id(0) * chunk;
  const int end = min(top + chunk, planes.height);
  workspace += (get_global_id(0) * get_global_size(1) + z) * row_longs;
  Box box = {at_channel(OPEN_TERM_IMAGE, box_field(boxes, z, BOX_CHANNEL)),
             box_field(boxes, z, BOX_CHANNELS),
             box_field(boxes, z, BOX_TERM),
             window,
             out + box_field(boxes, z, BOX_PLANE) * planes.size,
             planes};
  if (box_field(boxes, z, BOX_DIGITS) > 1) {
    slide_wide(box, top, end, workspace);
  } else {
    slide_narrow(box, top, end, workspace);
  }
}

#endif
