// The fused kernel on a GPU, for gray jobs that each search a region with few holes. A group takes
// one tile of one job, whose template is one piece.
//
// Holes are loaded as zeros, so the products need no mending. Each other sum is what it would be
// with no holes on the other side, less a term for each of those holes, which a bitmap lists.

#define IN_TILE 1
#define WIDE 0
#define PARTIAL 1

#include "match/fused_gpu.cl"
#include "match/integer_formulas.cl"

enum { VALUES_PLANE, SQUARES_PLANE, PRODUCTS_PLANE, WORD_PRESENT = WORD_BEST_KEY };

// A bit for each pixel that does not count.
typedef struct {
  local uint* words;
  int pitch;
} Bitmap;

// The four pixels of a word, and a 1 in each byte that counts. It marks the others from `corner`.
INLINE uint2 load_word(TermImage image, int2 corner, int2 word, Bitmap holes) {
  uint2 bytes = 0;
  uint missing = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int2 at = corner + (int2)(4 * word.x + i, word.y);
    const uint chosen = counts(image, at.x, at.y);
    bytes |= ((uint2)(fetch(image, at.x, at.y), 1) & chosen) << 8 * i;
    missing |= ~chosen & 1 << i;
  }
  if (missing != 0)
    atomic_or(holes.words + word.y * holes.pitch + word.x / 8, missing << word.x % 8 * 4);
  return bytes;
}

INLINE void load_region(local uint* work, FusedLayout layout, TermImage image, int2 corner,
                        Bitmap holes) {
#pragma unroll 2
  for (int i = get_local_id(0); i < layout.pixel_words * layout.pixel_rows; i += ITEMS) {
    const int2 word = place_of(i, layout.pixel_words);
    work[word.y * layout.pixel_pitch + word.x] = load_word(image, corner, word, holes).x;
  }
}

INLINE void load_template(local uint* work, FusedLayout layout, TermImage pattern, Bitmap holes) {
  const int across = (pattern.params.width + 3) / 4;
  uint3 totals = 0;
  for (int i = get_local_id(0); i < across * pattern.params.height; i += ITEMS) {
    const int2 word = place_of(i, across);
    const uint2 bytes = load_word(pattern, 0, word, holes);
    weights_at(work, layout, 0)[word.x * layout.weight_rows + word.y] = bytes.x;
    weights_at(work, layout, 1)[word.x * layout.weight_rows + word.y] = bytes.y;
    totals = (uint3)(dot4(bytes.x, 0x01010101, totals.x), dot4(bytes.x, bytes.x, totals.y),
                     totals.z + popcount(bytes.y));
  }
  atomic_add(work + layout.totals + TOTAL_VALUES, totals.x);
  atomic_add(work + layout.totals + TOTAL_SQUARES, totals.y);
  atomic_add(work + layout.totals + WORD_PRESENT, totals.z);
}

// Runs a statement for each hole of a rectangle, at (x, y) from its corner.
#define FOR_EACH_HOLE(holes, corner, size, x, y)                                       \
  for (int first = 0; first < size.x; first += 32)                                     \
    for (int y = 0; y < size.y; ++y)                                                   \
      for (uint bits = bits_from(holes, corner + (int2)(first, y), size.x - first), x; \
           x = first + 31 - clz(bits), bits != 0; bits ^= 1u << (x - first))

INLINE uint bits_from(Bitmap holes, int2 at, int count) {
  local const uint* word = holes.words + at.y * holes.pitch + (at.x >> 5);
  return (uint)(upsample(word[1], word[0]) >> (at.x & 31)) & UINT_MAX >> max(32 - count, 0);
}

// What the holes take from the sums of four windows, one below the other.
typedef struct {
  uint4 values, squares, present;
} Losses;

INLINE Losses image_losses(local uint* work, FusedLayout layout, Bitmap holes, int2 size, int2 at) {
  const int pitch = 4 * layout.pixel_pitch;
  Losses lost = {0, 0, 0};
  FOR_EACH_HOLE(holes, (int2)0, size, x, y) {
    local const uchar* byte = (local const uchar*)work + (at.y + y) * pitch + at.x + x;
    const uint4 value = (uint4)(byte[0], byte[pitch], byte[2 * pitch], byte[3 * pitch]);
    lost.values += value;
    lost.squares += value * value;
  }
  return lost;
}

// Each column of weights starts with a margin of zeros, which also ends the column before it.
INLINE Losses template_losses(local uint* work, FusedLayout layout, Bitmap holes, int2 size,
                              int2 at) {
  local const uchar* weights = (local const uchar*)weights_at(work, layout, 0);
  const int to_mask = 4 * layout.weight_columns * layout.weight_rows;
  const int2 reach = size + (int2)(0, 3);
  Losses lost = {0, 0, 0};
  FOR_EACH_HOLE(holes, at, reach, x, y) {
    local const uchar *byte = weights + 4 * (x / 4 * layout.weight_rows + y) + x % 4,
                      *mask = byte + to_mask;
    const uint4 value = (uint4)(byte[0], byte[-4], byte[-8], byte[-12]);
    lost.values += value;
    lost.squares += value * value;
    lost.present += (uint4)(mask[0], mask[-4], mask[-8], mask[-12]);
  }
  return lost;
}

// The scorer reads two sums from planes, where they replace the window's own.
INLINE void score_window(local uint* work, FusedLayout layout, Job job, uint least_cover, int2 at,
                         Losses of_image, Losses of_template, View map, View covers, int2 origin) {
  local uint* own = work + layout.planes + at.y * layout.plane_pitch + at.x;
  local const uint* totals = work + layout.totals;
  const Sums sums = {own[PRODUCTS_PLANE * layout.plane_size],
                     own[SQUARES_PLANE * layout.plane_size] - of_image.squares.x,
                     own[VALUES_PLANE] - of_image.values.x,
                     totals[TOTAL_SQUARES] - of_template.squares.x};
  own[0] = totals[WORD_PRESENT] - of_template.present.x;
  own[layout.plane_size] = totals[TOTAL_VALUES] - of_template.values.x;
  Scoring scoring;
  scoring.method = layout.method;
  scoring.channels = 1;
  scoring.least_cover = least_cover;
  scoring.present = (SumPlanes){0, 1, FORM_BINARY, 0};
  scoring.of_template.values = (SumPlanes){1, 1, FORM_BINARY, 0};
  const Windows windows = {own, {0, 0, layout.plane_pitch, layout.plane_size}, totals, 0};
  const Primes no_primes = {0};
  const Cover cover = cover_of(windows, scoring, job, no_primes);
  store_result(map, covers, origin + at, 1,
               score_of_sums(sums, windows, cover, scoring, no_primes, widen(0)), cover, scoring,
               job);
}

INLINE Losses of_next_window(Losses lost) {
  const Losses next = {lost.values.yzwx, lost.squares.yzwx, lost.present.yzwx};
  return next;
}

KERNEL(ITEMS)
fused_holes(TERM_IMAGE, IMAGE(templates), IMAGE(masks), BATCH_OF_JOBS, FusedLayout layout,
            uint least_cover, IMAGE(map), IMAGE(covers)) {
  local uint work[PRODUCTS == 2 ? FUSED_MATRIX_WORDS : FUSED_WORDS];
  IN_VECTOR_REGISTERS(layout);
  layout.channels = params.channels = 1;
  layout.squares = SQUARES_PLANE;
  layout.products = PRODUCTS_PLANE;
  const int tile = get_group_id(0) % layout.tiles, number = get_group_id(0) / layout.tiles;
  const Job job = JOB(number);
  const int2 size = (int2)(job.width, job.height);
  const int2 origin =
      (int2)(tile % layout.across * layout.columns, tile / layout.across * layout.rows);
  const int2 windows =
      min((int2)(batch.columns, batch.rows) - origin, (int2)(layout.columns, layout.rows));
  const Bitmap in_region = {work + layout.totals + FUSED_TOTALS, hole_pitch(layout.pixel_words)};
  const Bitmap in_template = {in_region.words + layout.pixel_rows * in_region.pitch,
                              in_region.pitch};
  clear_words(work + layout.weights, layout.words - layout.weights);
  SYNC();
  const TermImage image = OPEN_TERM_IMAGE, atlas = {VIEW(templates), VIEW(masks), params};
  load_region(work, layout, image, (int2)(job.left, job.top) + origin, in_region);
  load_template(work, layout, template_piece(atlas, job, (int4)(0, 0, size)), in_template);
  SYNC();
  add_boxes(work, layout, size, windows);
  add_products(work, layout, (Correlation){0, 1, 0, 1, PRODUCTS_PLANE, 0}, size, windows);
  SYNC();
  finish_boxes(work, layout, windows, true);

  View own_map = VIEW(map), own_covers = VIEW(covers);
  own_map.start += (ulong)number * batch.map_rows * map_pitch;
  own_covers.start += (ulong)number * batch.map_rows * covers_pitch;
  for (int i = get_local_id(0); i < windows.x * ((windows.y + 3) / 4); i += ITEMS) {
    int2 at = place_of(i, windows.x) * (int2)(1, 4);
    Losses of_image = image_losses(work, layout, in_template, size, at);
    Losses of_template = template_losses(work, layout, in_region, size, at);
#pragma unroll 1
    for (const int end = min(at.y + 4, windows.y); at.y < end; ++at.y) {
      score_window(work, layout, job, least_cover, at, of_image, of_template, own_map, own_covers,
                   origin);
      of_image = of_next_window(of_image);
      of_template = of_next_window(of_template);
    }
  }
}
