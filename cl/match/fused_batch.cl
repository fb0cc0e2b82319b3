// What runs before and after the fused kernel when there are many jobs or tiles.

#include "match/fused_gpu.cl"
#include "shared/search.h"

#if GPU_SHAPES
// For templates of one piece that many tiles will load. A group takes a job.
KERNEL(ITEMS)
pack_weights(TERM_IMAGE, BATCH_OF_JOBS, FusedLayout layout, global uint* packed) {
  local uint work[PRODUCTS == 2 ? FUSED_MATRIX_WORDS : FUSED_WORDS];
  clear_words(work, layout.words);
  SYNC();
  const int4 whole = (int4)(0, 0, layout.piece_width, layout.piece_height);
  load_weights(work, layout, template_piece(OPEN_TERM_IMAGE, JOB(get_group_id(0)), whole), true);
  SYNC();
  for (int i = get_local_id(0); i < packed_words(layout); i += ITEMS) {
    packed[get_group_id(0) * packed_words(layout) + i] = *place_of_packed(work, layout, i);
  }
}
#endif

// Finds the best among each job's tiles, with a group for each job.
KERNEL(GROUP) best_of_tiles(global const Best* tiles, int count, global Best* results, int first) {
  local Best shared[GROUP];
  const uint id = get_local_id(0);
  Best best = {0, 0, 0};
  for (int i = id; i < count; i += GROUP) {
    const Best other = tiles[get_group_id(0) * count + i];
    if (comes_before(other, best)) best = other;
  }
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    if (id >= step && id < 2 * step) shared[id] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step && comes_before(shared[id + step], best)) best = shared[id + step];
  }
  if (id == 0) results[first + get_group_id(0)] = best;
}
