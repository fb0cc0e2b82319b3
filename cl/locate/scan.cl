// Scores every position of a block at every trial. The file that includes this one defines Tap,
// TAPS_OF_POINT, score_rows() and score_over_holes(), as cl/locate/gray.cl does.

#define FULL_SCORE 65535

// Scores below `least_score` become 0.
KERNEL(GROUP)
search(LEVEL(image), SearchBlock block, global const Trial* trials, global const Tap* taps,
       int count, float least_score, float least_cover, global ushort* scores) {
  global const Trial* trial = trials + get_global_id(1);
  taps += get_global_id(1) * TAPS_OF_POINT(image_shape) * count;
  scores += get_global_id(1) * block.height * block.pitch;
  FOR_EACH_PLACE(x, strip, block.pitch) {
    const int top = strip * SEARCH_ROWS;
    if (top >= block.height) return;
    global const float* at =
        origin_of(image, image_shape, 0) + (block.y + top) * image_shape.pitch + block.x + x;
    floatv plain[SEARCH_ROWS];
#pragma unroll
    for (int r = 0; r < SEARCH_ROWS; ++r) plain[r] = 0;
    if (x + LANES > trial->left && x <= trial->right && top + SEARCH_ROWS > trial->top &&
        top <= trial->bottom) {
      score_rows(at, image_shape, taps, count, plain);
    }
#pragma unroll 1
    for (int y = top; y < min(top + SEARCH_ROWS, block.height); ++y, at += image_shape.pitch) {
      floatv score = y >= trial->top && y <= trial->bottom ? plain[0] : (floatv)0;
#pragma unroll
      for (int r = 1; r < SEARCH_ROWS; ++r) plain[r - 1] = plain[r];
      score = x + LANE_INDEX >= trial->left && x + LANE_INDEX <= trial->right ? score : (floatv)0;
      if (ANY(score != score)) {
        score =
            score == score ? score : score_over_holes(at, image_shape, taps, count, least_cover);
      }
      if (block.polarity == POLARITY_EITHER) score = fabs(score);
      score = score >= least_score ? min(score, 1.0f) * FULL_SCORE : (floatv)0;
      *(global VECTOR(ushort)*)(scores + y * block.pitch + x) = VECTOR(convert_ushort)(score);
    }
  }
}
