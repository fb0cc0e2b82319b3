// What the host and the kernels share for bounds. cl/match/bounds.cl explains them.
#pragma once

#include "shared/sums.h"

SHARED_BEGIN

// The image is cut into square patches. A window's phase is the place of its corner in its patch.
enum { PATCH = 4, PHASES = PATCH * PATCH };

// The levels cut a template's core into at most 4, 8, 16, 64 and 256 blocks to a side.
enum { BOUND_LEVELS = 5, MOST_BLOCKS = 256 };

// The base-2 logarithm of the blocks along a side of this many patches.
SHARED_FUNCTION int log_blocks(int level, int patches) {
  const int most = level < 3 ? level + 2 : 2 * level;
  int log = 2;
  while (log < most && 1 << log < patches) ++log;
  return log;
}

// The patch at which a block starts. Some blocks may be empty.
SHARED_FUNCTION int block_edge(int block, int patches, int log) {
  return block * patches >> log;
}

// What a template's table holds for each level: these rows, of a float for each phase.
enum {
  ROW_REST,                    // The norm of what the blocks' means leave of the centred core.
  ROW_ENERGY,                  // See `to_losses`.
  ROW_MEANS,                   // One row for each of four channels.
  ROW_BLOCKS = ROW_MEANS + 4,  // The mean of each block of the centred core, in row order.
};

// The number that is bounded from below. A better score has a smaller loss.
typedef enum {
  LOSS_RESIDUAL,  // The template's energy that no positive multiple of the window explains.
  LOSS_DISTANCE,  // The sum of squared differences.
  LOSS_PRODUCT,   // Minus the sum of products.
} Loss;

typedef struct {
  int left, top, across, down;  // The core, in patches from the one that holds a window's corner.
  int width, height;            // Of the template.
  int field;                    // Of its unit, if it holds floats.
  uint tables[BOUND_LEVELS];    // The first row of each.
} BoundJob;

// Summed-area tables over the patches, in planes of longs that may wrap around. Plane 0 is of all
// channels together, and the next are of channels 1 and up. Then come the squares, and for floats
// the squares' bits from SPLIT up.
typedef struct {
  int across, down;  // Patches. A table has one more row and column.
  uint pitch, size;  // Of a row and of a plane.
  int channels, planes;
  // Only with CPU shapes: every core's energy fits an int, and the planes are of words.
  int is_narrow;
} PatchSums;

typedef struct {
  PatchSums sums;
  Loss loss;
  int has_means;       // The method does not take the means off.
  int narrow_patches;  // The most in a block whose centred sum surely fits an int.
  int field;           // Of the image's unit, if it holds floats.
  int width, height;   // Of the image.
  int columns, rows;   // The most windows that a job has.
  // Each job has a plane with the least loss of each patch's windows.
  uint pitch, size;
} Bounding;

// One job's part in a search for survivors.
typedef struct {
  float most_loss;            // That a hit can have.
  uint counts[BOUND_LEVELS];  // Survivors of each step: patches, but windows for the last.
} Tally;

// One job's tiles, which are squares of patches in row order. In a sample, one patch in CENSUS_STEP
// is listed, and each tile adds up the costs of its survivors.
// Otherwise the tiles that are not 0 are left out.
enum { CENSUS_TILES = 256, CENSUS_STEP = 128 };
typedef struct {
  int is_sample;
  int row_step;  // The sample is from one row of patches in this many, a power of two.
  int log_side, across;
  uint costs[BOUND_LEVELS];  // Of a survivor of each step.
  uint most;                 // A tile that has cost more keeps no further patch.
  uint tiles[CENSUS_TILES];
} Census;

typedef struct {
  int job;   // -1 marks an empty place in a list.
  int slot;  // Among the job's windows in that list.
  int x, y;
  float value;  // The least loss that the window can have, or its score.
} Window;

// What `bound_finely` writes.
typedef enum { KEEP_PATCHES, KEEP_WINDOWS, KEEP_SEEDS } Keep;

typedef struct {
  int level, step;
  int team;   // The work-items that share a patch,
  int split;  // and a row of its blocks. Both are powers of two.
  Keep keep;
  uint most_taken, most_kept;  // For each job. One that exceeds either is given up.
  uint room;                   // In a list: of each job's patches, and
  uint window_room;            // of all jobs' windows.
} Refining;

// Which windows of a list a launch scores: those with these jobs and slots. Where there are floors,
// a job whose floor is 0 is passed over.
typedef struct {
  uint first_word, count;  // Of the list, in its buffer.
  int first_job, jobs;
  int first_slot, slots;
} Listing;

SHARED_FUNCTION bool is_listed(Listing listing, Window window) {
  return (uint)(window.job - listing.first_job) < (uint)listing.jobs &&
         (uint)(window.slot - listing.first_slot) < (uint)listing.slots;
}

// `window_sums` takes up to LISTED_SUMS sums of the model, as a word each with these fields.
enum {
  LISTED_SUMS = 16,
  LISTED_IMAGE_TERM = 0,
  LISTED_CHANNEL = 4,
  LISTED_CHANNELS = 8,
  LISTED_DIGITS = 12,
  LISTED_TEMPLATE_TERM = 16,
  LISTED_PLANE = 24,
};

typedef struct {
  int sums;
  int alone;    // The first sums, which each take a pass over the pixels.
  int per_job;  // Planes.
  int pieces;   // The groups that share a window,
  int columns;  // and the work-items of each that share a row.
} WindowSumming;

enum { PATCH_GROUP = 256, WINDOW_GROUP = 128 };  // With GPU shapes.
enum { GPU_COARSE_JOBS = 25 };  // The most that a group takes at the coarsest level.
// What a group takes.
enum { HOLE_CELL = 32 };  // Pixels to a side.
enum { GPU_SCAN_COLUMNS = 8, CPU_SCAN_COLUMNS = 256, CPU_KEPT_RUN = 4096 };

SHARED_END
