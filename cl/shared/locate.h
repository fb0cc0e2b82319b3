// What the host tells the kernels of cl/locate.
#pragma once

#include "shared/warp.h"

SHARED_BEGIN

enum {
  LEVEL_MARGIN = 16,  // The least around a level. Pitches and lists of points are multiples of it.
  GPU_SEARCH_ROWS = 4,  // Of positions, for each work-item of `search`.
  GPU_SIGN_ROWS = 8,
  CPU_SEARCH_ROWS = 2,
  LISTED_RUN = 8,           // Of scores, which `list_peaks` skips together if all are 0.
  SEARCHED_STRIP = 32,      // On a GPU, `search` goes down strips that are this many scores wide,
  LISTED_STRIP = 8,         // and `list_peaks` down strips of this many runs.
  SCORED_ROWS = 8,          // Of the template, for each group of `score_poses`.
  MOST_STRAIN_PERCENT = 8,  // Of an affine fit: in scale beyond its range, in stretch and in shear.
};

// A level of a pyramid: a plane of floats for each channel. NaN stands where no pixel counts, and
// in a margin all round, so that kernels need not check where they read.
typedef struct {
  int width, height, channels;
  int margin, pitch, size;  // In floats. The size is a plane's.
} LevelShape;

// A list of a template's points is a plane of floats for each of these. The last three repeat for
// each channel. Places count from the template's centre, and values from the channel's mean.
enum { POINT_X, POINT_Y, POINT_WEIGHT, POINT_VALUE, POINT_GRADIENT_X, POINT_GRADIENT_Y };

// The shape method's points lie on edges, and their weights add up to 1. Each has a patch of
// pixels: five across the edge, a step apart, and two along it, two steps from the middle.
enum { PATCH_PIXELS = 7 };
enum {
  EDGE_CHANNEL = POINT_WEIGHT + 1,
  EDGE_INNER,  // How many of the list's points, which come first, lie clear of the part's outline.
  EDGE_NORMAL_X,  // The direction of the gradient.
  EDGE_NORMAL_Y,
  EDGE_STEP_X,  // The nearest to that of the eight neighbours.
  EDGE_STEP_Y,
  EDGE_SHARPNESS,  // The patch's change with a shift along the normal, over its contrast.
  // The patch's values, and their changes with that shift. Both have a mean of 0 and a norm of 1,
  // and are orthogonal. A value is NaN if its pixel does not count.
  EDGE_VALUES,
  EDGE_CHANGES = EDGE_VALUES + PATCH_PIXELS,
  EDGE_PLANES = EDGE_CHANGES + PATCH_PIXELS
};

// Where pixel `i` of a patch lies, in steps across and along the edge. The first is the middle.
SHARED_FUNCTION int steps_across(int i) {
  return i < 5 ? (i + 2) % 5 - 2 : 0;
}
SHARED_FUNCTION int steps_along(int i) {
  return i < 5 ? 0 : 4 * i - 22;
}

// A search by signs compares patches of 6x6 pixels without their corners. Its list always has room
// for MOST_SIGN_PATCHES, and the search takes the first few, a multiple of SIGN_TAPS.
enum { SIGN_PIXELS = 32, SIGN_TAPS = 4, MOST_SIGN_PATCHES = 96 };
// A pixel whose magnitude is up to SIGN_FAINT has no sign.
enum { SIGN_CHANNEL = POINT_Y + 1, SIGN_FAINT, SIGN_PLANES };

// Where pixel `i` of such a patch lies, from -3 to 2.
SHARED_FUNCTION int sign_cell(int i) {
  return i + (i < 4 ? 1 : i < 28 ? 2 : 3);
}
SHARED_FUNCTION int sign_x(int i) {
  return sign_cell(i) % 6 - 3;
}
SHARED_FUNCTION int sign_y(int i) {
  return sign_cell(i) / 6 - 3;
}

enum { POLARITY_SAME, POLARITY_EITHER, POLARITY_ANY };

// An angle and a scale that the search tries.
typedef struct {
  float cosine, sine;            // Each times the scale.
  int left, top, right, bottom;  // The first and last positions in the block that can have cover.
} Trial;

// Positions that are searched at once. Their scores are ushorts, a plane for each trial.
typedef struct {
  int x, y, width, height, pitch;
  int angles, scales;  // The trials run through the angles first.
  int polarity;
} SearchBlock;

// A pose in the pixels of one level. Its warp counts from (x, y).
typedef struct {
  int job;  // The index of its RefineParams.
  int x, y;
  float warp[WARP_QUADRATIC];  // A kernel reads and writes only the parameters of its own WARP.
  float score;
  float mean_0, mean_1, mean_2, mean_3;  // Of the image under it, roughly, by channel.
  float gain;  // The image's contrast there over the template's, or 0 if that is not known yet.
               // Edges tell only its sign, and only with POLARITY_EITHER.
} Candidate;

// How `follow` improves the candidates on one level.
typedef struct {
  int first_float, points;  // Of its list in the buffer of points.
  WarpLimits limits;
  float range;  // Of the template's values.
  float least_weight;
  int is_final;  // The image is read by the cubic sampler, and not linearly.
  int climbs;    // In the end it also tries the image's gradients, if they lead to a clearly better
                 // score.
  int steps;     // At most.
  float tolerance;          // A step below this is the last.
  float hopeless;           // A candidate that scores less after its first steps gets no more.
  int polarity, is_affine;  // For edges.
} RefineParams;

// The sums that `score_poses` writes start with two counts: of the pixels, and of those among them
// that lie in the part's core. The score's own sums follow.
enum { POSED_N, POSED_CORE, POSED_COUNTS };

// The sums of the gray score: t is the template and g the image.
enum { GRAY_T = POSED_COUNTS, GRAY_G, GRAY_TT, GRAY_GG, GRAY_TG, GRAY_SUMS };

SHARED_END
