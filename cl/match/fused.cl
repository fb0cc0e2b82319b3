// From 8-bit pixels to exact scores, or to each tile's best window, in one kernel.
//
// A group takes one tile of windows and some jobs. For each job it loads the template, piece by
// piece if that is large, and adds up a plane for each sum that the host lists. Jobs of one size
// share the pixels and all planes but the products. A template has at most 2^16 samples, so that
// its sums fit an unsigned word, and its centred sums 48 bits.
//
// With USUAL, the program serves only ccoeff_normed on one channel with no mask, and compiles
// sooner.

#define IN_TILE 1
#define WIDE 0
#define PARTIAL 0

#include "match/fused_cpu.cl"
#include "match/fused_gpu.cl"
#include "match/integer_formulas.cl"
#include "shared/search.h"

// The n-th sum that a term of the image goes into. The products come first, and then those that a
// mask turns from boxes into correlations.
INLINE Correlation correlation_for(FusedLayout layout, int term, int n) {
  const bool is_square = term != BYTE_VALUE, is_product = !is_square && n == 0;
  Correlation sum;
  sum.channel = max(n - 1, 0);
  sum.channels = n == 0 ? layout.channels : 1;
  sum.weights = is_product ? 0 : layout.channels;  // The mask follows the channels.
  sum.weight_step = is_product ? 1 : 0;
  sum.plane = is_square ? layout.squares : is_product ? layout.products : n - 1;
  sum.shift = term == BYTE_SQUARE_HIGH ? 8 : 0;
  return sum;
}

INLINE void unpack_weights(WORK uint* work, FusedLayout layout, global const uint* packed) {
#pragma unroll 3
  for (int i = get_local_id(0); GPU_SHAPES && i < packed_words(layout); i += ITEMS) {
    *place_of_packed(work, layout, i) = packed[i];
  }
}

// `has_pixels` and `has_boxes` say that the job before has left them. `packed` may be null.
INLINE void add_up(WORK uint* work, FusedLayout layout, TermImage image, TermImage templates,
                   Job job, int2 corner, int2 windows, bool has_pixels, bool has_boxes,
                   global const uint* packed) {
  const int terms = layout.masked && layout.squares < layout.products ? 3 : 1;
  const int across = (job.width - 1) / layout.piece_width + 1;
  const int pieces = windows.x > 0 ? across * ((job.height - 1) / layout.piece_height + 1) : 0;
  const bool makes_boxes = !layout.masked && !has_boxes && layout.products > 0 && pieces > 0;
  const int kept = has_boxes ? layout.products : 0;
  clear_words(plane_at(work, layout, kept), (layout.products + 1 - kept) * layout.plane_size);
  clear_words(work + layout.totals, FUSED_TOTALS);
  for (int round = 0; round < terms * pieces; ++round) {
    IN_VECTOR_REGISTERS(layout);
    const int term = round / pieces, number = round % pieces;
    const int2 at =
        (int2)(number % across * layout.piece_width, number / across * layout.piece_height);
    const TermImage piece =
        template_piece(templates, job, (int4)(at, layout.piece_width, layout.piece_height));
    const int2 size = (int2)(piece.params.width, piece.params.height);
    SYNC();
    if (!has_pixels || terms > 1) load_pixels(work, layout, image, corner + at, term);
    if (packed != 0 && round == 0) unpack_weights(work, layout, packed);
    if (packed == 0 && (round == 0 || pieces > 1))
      load_weights(work, layout, piece, term == BYTE_VALUE);
    SYNC();
    if (makes_boxes) add_boxes(work, layout, size, windows);
    const int sums = term == BYTE_VALUE && layout.masked ? 1 + layout.squares : 1;
    for (int n = 0; n < sums; ++n)
      add_products(work, layout, correlation_for(layout, term, n), size, windows);
  }
  SYNC();
  finish_boxes(work, layout, windows, makes_boxes);
}

INLINE SumPlanes one_word(int plane) {
  const SumPlanes sum = {plane, 1, FORM_BINARY, 0};
  return sum;
}

// A sum that the method does not need is read from another's plane, and goes unused.
INLINE Scoring scoring_of(FusedLayout layout) {
  Scoring scoring;
  scoring.method = layout.method;
  scoring.channels = layout.channels;
  scoring.fits_doubles = 1;
  scoring.products = one_word(layout.products);
  scoring.of_image.squares = one_word(layout.squares);
  scoring.of_image.values = one_word(0);
  scoring.of_image.high_squares.digits = 0;
  return scoring;
}

// Ties go to the first window in row order. `place` is its y and x in 16 bits each.
INLINE void write_best(WORK uint* totals, floatv merits, intv places, int2 origin,
                       global Best* best) {
  uint key = 0, place = UINT_MAX;
  for (int i = 0; i < LANES; ++i) {
    const uint own_place = LANE(int, places, i);
    const uint own_key = own_place == UINT_MAX ? 0 : key_of(as_uint(LANE(float, merits, i)), false);
    if (own_key > key || (own_key == key && own_place < place)) place = own_place;
    key = max(key, own_key);
  }
#if GPU_SHAPES
  atomic_max(totals + WORD_BEST_KEY, key);
  SYNC();
  if (key == totals[WORD_BEST_KEY]) atomic_max(totals + WORD_BEST_PLACE, ~place);
  SYNC();
  key = totals[WORD_BEST_KEY];
  place = ~totals[WORD_BEST_PLACE];
  if (get_local_id(0) != 0 || best == 0) return;
#endif
  const Best found = {key, origin.x + (int)(place & 0xffff), origin.y + (int)(place >> 16)};
  if (best != 0) *best = found;
}

// Writes the scores from `origin` on, or else only their best.
INLINE void score_tile(WORK uint* work, FusedLayout layout, Job job, int2 origin, int2 windows,
                       View map, global Best* best) {
  const bool lower_is_better = layout.method == SQDIFF || layout.method == SQDIFF_NORMED;
  const Scoring scoring = scoring_of(layout);
  const Primes no_primes = {0};
  const Cover cover = {(uintv)job.pixels, (floatv)job.per_pixel, (intv)-1};
  Windows sums = {0, {0, 0, layout.plane_pitch, layout.plane_size}, work + layout.totals, 0};
  const Wide energy = energy_of(sums.totals, scoring, job);
  const uint across = max(windows.x, 1), id = get_local_id(0);
  const int2 step = GPU_SHAPES ? (int2)(ITEMS % across, ITEMS / across) : (int2)(LANES, 0);
  floatv merits = -INFINITY;
  intv places = -1;
  for (int2 at = (int2)(id % across, id / across); at.y < windows.y;) {
    sums.at = work + layout.planes + at.y * layout.plane_pitch + at.x;
    const floatv scores =
        score_of_sums(sums_at(sums, scoring, no_primes), sums, cover, scoring, no_primes, energy);
    if (best == 0) {
      store_digits((global uint*)row_of(map, origin.y + at.y) + origin.x + at.x, as_uintv(scores),
                   windows.x - at.x);
    } else {
      const intv x = at.x + LANE_INDEX;
      const floatv merit = x < windows.x ? (lower_is_better ? -scores : scores) : merits;
      places = merit > merits ? at.y << 16 | x : places;
      merits = merit > merits ? merit : merits;
    }
    at += step;
    if (at.x >= windows.x) at = (int2)(GPU_SHAPES ? at.x - windows.x : 0, at.y + 1);
  }
  if (best != 0 || PRODUCTS < 2) write_best(work + layout.totals, merits, places, origin, best);
  SYNC();
}

// The jobs of one group, on one tile.
INLINE void match_tile(WORK uint* work, FusedLayout layout, TermImage image, TermImage templates,
                       Batch batch, global const Job* jobs, View map, global Best* bests,
                       global const uint* packed, uint unit) {
  const int tile = unit % layout.tiles, first = unit / layout.tiles * layout.jobs_per_group;
  const int2 origin =
      (int2)(tile % layout.across * layout.columns, tile / layout.across * layout.rows);
  int4 before = -1;  // The job whose sums the planes hold.
  for (int number = first; number < min(first + layout.jobs_per_group, layout.jobs); ++number) {
    IN_VECTOR_REGISTERS(layout);
    const Job job = JOB(number);
    int2 windows = min(windows_of(batch, job).zw - origin, (int2)(layout.columns, layout.rows));
    if (windows.x <= 0 || windows.y <= 0) windows = 0;
    const int4 own = (int4)(job.left, job.top, job.width, job.height);
    const bool same_place = before.z > 0 && own.x == before.x && own.y == before.y;
    const bool is_whole =
        max(own.z, before.z) <= layout.piece_width && max(own.w, before.w) <= layout.piece_height;
    add_up(work, layout, image, templates, job, own.xy + origin, windows, same_place && is_whole,
           same_place && !layout.masked && own.z == before.z && own.w == before.w,
           packed != 0 ? packed + number * packed_words(layout) : 0);
    IN_VECTOR_REGISTERS(layout);
    const View own_map = {map.start + (ulong)number * batch.map_rows * map.pitch, map.pitch};
    global Best* best = map.pitch != 0 ? 0 : bests + number * layout.tiles + tile;
#if PRODUCTS == 2 && !USUAL
    // Beside such fast products, scoring earns a loop for each method.
#pragma unroll
    for (int method = SQDIFF; method <= CCOEFF_NORMED; ++method) {
      FusedLayout known = layout;
      known.method = method;
      if (method == layout.method) score_tile(work, known, job, origin, windows, own_map, best);
    }
#else
    score_tile(work, layout, job, origin, windows, own_map, best);
#endif
    before = windows.x > 0 ? own : -1;
  }
}

// With no map, it writes `bests`. A CPU's work-items each have a slot of memory, and take turns. On
// a GPU, `slots` holds any packed weights.
KERNEL(ITEMS)
fused(TERM_IMAGE, IMAGE(templates), IMAGE(masks), BATCH_OF_JOBS, FusedLayout layout, IMAGE(map),
      global Best* bests, int first_best, global uint* slots) {
  IN_VECTOR_REGISTERS(layout);
  IN_VECTOR_REGISTERS(batch);
  bests += first_best;
  IN_VECTOR_REGISTERS(bests);
  IN_VECTOR_REGISTERS(slots);
  IN_VECTOR_REGISTERS(jobs);
  IN_VECTOR_REGISTERS(map);
  TermImage image = OPEN_TERM_IMAGE, atlas = {VIEW(templates), VIEW(masks), params};
  IN_VECTOR_REGISTERS(image);
  IN_VECTOR_REGISTERS(atlas);
  IN_VECTOR_REGISTERS(map_offset);
  IN_VECTOR_REGISTERS(map_pitch);
#ifdef ON_MESA
  // Mesa takes no assembly, but a zero that it cannot foresee has the same effect. Without it, the
  // compiler for Navi 31 reserves scratch memory that it never uses.
  const int zero = get_local_id(0) >> (layout.channels + 16);
  layout.pixel_pitch += zero, layout.pixel_words += zero;
  layout.plane_pitch += zero, layout.plane_size += zero, layout.planes += zero;
  layout.totals += zero, layout.weights += zero;
  layout.weight_rows += zero, layout.weight_columns += zero;
#endif
#if USUAL
  layout.method = CCOEFF_NORMED;
  layout.masked = 0;
  layout.channels = layout.squares = 1;
  layout.products = 2;
#endif
#if GPU_SHAPES
  local uint work[PRODUCTS == 2 ? FUSED_MATRIX_WORDS : FUSED_WORDS];
  match_tile(work, layout, image, atlas, batch, jobs, VIEW(map), bests,
             layout.is_packed ? slots : 0, get_group_id(0));
#else
  const uint units = layout.tiles * ((layout.jobs - 1) / layout.jobs_per_group + 1);
  for (uint unit = get_global_id(0); unit < units; unit += get_global_size(0)) {
    match_tile(slots + get_global_id(0) * layout.words, layout, image, atlas, batch, jobs,
               VIEW(map), bests, 0, unit);
  }
#endif
}
