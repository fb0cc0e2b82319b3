// Scores every position of a block at every trial. The file that includes this one defines Tap,
// TAPS_OF_POINT, score_rows() and score_over_holes(), as cl/locate/gray.cl does.

#define FULL_SCORE 65535

// A GPU's work-item's place, if they go down strips of this width. A group then has a compact
// patch.
INLINE int2 place_in_strips(uint width, uint height) {
  const uint id = get_global_id(0), row = id / width;
  return (int2)(row / height * width + id % width, row % height);
}

// Scores below `least_score` become 0.
KERNEL(GROUP)
search(LEVEL(image), SearchBlock block, global const Trial* trials, global const Tap* taps,
       int count, float least_score, float least_cover, global ushort* scores) {
  global const Trial* trial = trials + get_global_id(1);
  taps += get_global_id(1) * TAPS_OF_POINT(image_shape) * count;
  scores += get_global_id(1) * block.height * block.pitch;
  const int2 place = GPU_SHAPES
                         ? place_in_strips(SEARCHED_STRIP, (block.height - 1) / SEARCH_ROWS + 1)
                         : (int2)(0, get_global_id(0));
  const int top = place.y * SEARCH_ROWS;
  for (int x = place.x; x < block.pitch; x += LANES) {
    global const float* at =
        origin_of(image, image_shape, 0) + (block.y + top) * image_shape.pitch + block.x + x;
    const int first = trial->top - top, last = trial->bottom - top;
    floatv own[SEARCH_ROWS], sum = 0;
#pragma unroll
    for (int r = 0; r < SEARCH_ROWS; ++r) own[r] = 0;
    if (x + LANES > trial->left && x <= trial->right && first < SEARCH_ROWS && last >= 0)
      score_rows(at, image_shape, taps, count, own);
    const intv is_within = x + LANE_INDEX >= trial->left && x + LANE_INDEX <= trial->right;
#pragma unroll
    for (int r = 0; r < SEARCH_ROWS; ++r) {
      own[r] = is_within ? (r >= first && r <= last ? own[r] : (floatv)0) : (floatv)0;
      sum += own[r];
    }
    // The rows pass through the first place in turn, so that they can stay in registers.
#pragma unroll 1
    for (int y = ANY(sum != sum) ? 0 : SEARCH_ROWS; y < SEARCH_ROWS; ++y, at += image_shape.pitch) {
      floatv score = own[0];
      if (ANY(score != score)) {
        score =
            score == score ? score : score_over_holes(at, image_shape, taps, count, least_cover);
      }
#pragma unroll
      for (int r = 1; r < SEARCH_ROWS; ++r) own[r - 1] = own[r];
      own[SEARCH_ROWS - 1] = score;
    }
    global ushort* out = scores + (top * block.pitch + x);
#pragma unroll
    for (int r = 0; r < SEARCH_ROWS; ++r) {
      floatv score = block.polarity == POLARITY_EITHER ? fabs(own[r]) : own[r];
      score = score >= least_score ? min(score, 1.0f) * FULL_SCORE : (floatv)0;
      if (top + r < block.height)
        *(global VECTOR(ushort)*)(out + r * block.pitch) = VECTOR(convert_ushort)(score);
    }
    if (GPU_SHAPES) return;
  }
}
