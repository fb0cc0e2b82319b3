// What the host tells the kernels of cl/locate.
#pragma once

#include "shared/warp.h"

SHARED_BEGIN

enum {
  LEVEL_MARGIN = 16,  // The least around a level. Pitches and lists of points are multiples of it.
  GPU_SEARCH_ROWS = 4,  // Of positions, for each work-item of `search`.
  CPU_SEARCH_ROWS = 2,
  SCORED_ROWS = 8,  // Of the template, for each group of `score_poses`.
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

// An angle and a scale that the search tries.
typedef struct {
  float cosine, sine;            // Each times the scale.
  int left, top, right, bottom;  // The first and last positions in the block that can have cover.
} Trial;

// Positions that are searched at once. Their scores are ushorts, a plane for each trial.
typedef struct {
  int x, y, width, height, pitch;
  int angles, scales;  // The trials run through the angles first.
} SearchBlock;

// A pose in the pixels of one level. Its warp counts from (x, y).
typedef struct {
  int x, y;
  float warp[WARP_QUADRATIC];  // A kernel reads and writes only the parameters of its own WARP.
  float score;
  float mean_0, mean_1, mean_2, mean_3;  // Of the image under it, roughly, by channel.
  float gain;  // The image's contrast there over the template's, or 0 if that is not known yet.
} Candidate;

// How `follow` improves the candidates on one level.
typedef struct {
  int points;
  WarpLimits limits;
  float range;  // Of the template's values.
  float least_weight;
  int is_final;  // The image is read by the cubic sampler, and not linearly.
  int climbs;    // In the end it also tries the image's gradients, if they lead to a clearly better
                 // score.
  int steps;     // At most.
  float tolerance;  // A step below this is the last.
} RefineParams;

// The sums that `score_poses` writes start with two counts: of the pixels, and of those among them
// that lie in the part's core. The score's own sums follow.
enum { POSED_N, POSED_CORE, POSED_COUNTS };

// The sums of the gray score: t is the template and g the image.
enum { GRAY_T = POSED_COUNTS, GRAY_G, GRAY_TT, GRAY_GG, GRAY_TG, GRAY_SUMS };

SHARED_END
