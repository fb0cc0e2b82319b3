// Copies many templates, or their masks, into an atlas. Groups along the first axis take rows in
// turn; the second axis is the template.

#include "common/common.cl"
#include "shared/gather.h"

typedef global const uchar* Bytes;

KERNEL(GROUP)
gather(Bytes s0, Bytes s1, Bytes s2, Bytes s3, Bytes s4, Bytes s5, Bytes s6, Bytes s7,
       global const Gathered* list, int first, IMAGE(atlas)) {
  global const Gathered* item = list + first + get_global_id(1);
  const int s = item->source;
  Bytes from = s < 2 ? (s == 0 ? s0 : s1) : s == 2 ? s2 : s3;
  if (s >= 4) from = s < 6 ? (s == 4 ? s4 : s5) : s == 6 ? s6 : s7;
  from += upsample(item->offset_high, item->offset_low);
  const ulong pitch = upsample(item->pitch_high, item->pitch_low);
  const int rows = item->rows, row_bytes = item->row_bytes;
  for (int y = get_group_id(0); y < rows; y += get_num_groups(0)) {
    global uchar* to = ROW(uchar, atlas, item->atlas_row + y);
    for (int x = get_local_id(0); x < row_bytes; x += GROUP) to[x] = from[y * pitch + x];
  }
}
