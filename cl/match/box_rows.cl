// Writes the window sums to their planes, on a GPU. Sums of one digit have a kernel of their own,
// in which the upper words drop out.

#include "match/box_row_sums.cl"

INLINE void sum_rows(Rows rows, uint8 boxes, global uint* out, Planes planes, local uint* shared) {
  const int id = get_local_id(0), term = box_field(boxes, get_group_id(0), BOX_TERM);
  const int digits = rows.wide ? box_field(boxes, get_group_id(0), BOX_DIGITS) : 1;
  out += box_field(boxes, get_group_id(0), BOX_PLANE) * planes.size + rows.corner.y * planes.pitch +
         rows.corner.x;
  long carried = 0;
  for (int first = -box_lead(rows.window.x); first < rows.width; first += BOX_GROUP) {
    long changes[BOX_ROWS] = {0};
    const int last = min(first + id, rows.width - 1);
#pragma unroll 1
    for (int x = last; x >= earliest(rows, last); x -= BOX_GROUP) {
      // The two common terms get code of their own, with no choice left inside.
      if (term == TERM_VALUE) {
        add_changes(rows, TERM_VALUE, x, changes);
      } else if (term == TERM_SQUARE && sizeof(sample) < sizeof(float)) {
        add_changes(rows, TERM_SQUARE, x, changes);
      } else if (sizeof(sample) > 1) {
        add_changes(rows, term, x, changes);
      }
    }
    run_along(rows, changes, &carried, shared);
    if (last != first + id || last < 0) continue;
    global uint* to = out + last;
    long sum = 0;
#pragma unroll
    for (int i = 0; i < BOX_ROWS; ++i, to += planes.pitch) {
      store_long(to, planes.size, digits, sum += changes[i]);
    }
  }
}

KERNEL(BOX_GROUP)
box_rows_narrow(TERM_IMAGE, uint8 boxes, int2 window, int length, global const uint* columns,
                Planes column_planes, global uint* out, Planes planes) {
  local uint shared[SHARED_WORDS];
  const Rows rows = open_rows(OPEN_TERM_IMAGE, boxes, get_group_id(0), window, length, columns,
                              column_planes, planes, false);
  sum_rows(rows, boxes, out, planes, shared);
}

KERNEL(BOX_GROUP)
box_rows_wide(TERM_IMAGE, uint8 boxes, int2 window, int length, global const uint* columns,
              Planes column_planes, global uint* out, Planes planes) {
  local uint shared[2 * SHARED_WORDS];
  const Rows rows = open_rows(OPEN_TERM_IMAGE, boxes, get_group_id(0), window, length, columns,
                              column_planes, planes, true);
  sum_rows(rows, boxes, out, planes, shared);
}
