// What the host tells the kernels of cl/locate.
#pragma once

#include "shared/types.h"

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
enum { POINT_X, POINT_Y, POINT_WEIGHT, POINT_VALUE, POINT_SLOPE_X, POINT_SLOPE_Y };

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

// A pose in the pixels of one level. Its centre is at (x + dx, y + dy).
typedef struct {
  int x, y;
  float dx, dy, angle, scale;
  float score;
  float mean_0, mean_1, mean_2, mean_3;  // Of the image under it, roughly, by channel.
  float gain;  // The image's contrast there over the template's, or 0 if that is not known yet.
} Candidate;

typedef struct {
  int points;
  float radius;  // Of the farthest point.
  float range;   // Of the template's values.
  float least_weight;
  float low_angle, high_angle, low_scale, high_scale;
  int by_spline;
  int climbs;  // In the end it also tries the image's slopes, and follows them to a clearly better
               // score.
  int steps;   // At most.
  float tolerance;  // A step below this is the last.
} Following;

// The sums that `score_poses` writes: t is the template and g the image. N counts the pixels, and
// CORE those of them that lie in the part's core.
enum { POSED_N, POSED_CORE, POSED_T, POSED_G, POSED_TT, POSED_GG, POSED_TG, POSED_SUMS };

SHARED_END
