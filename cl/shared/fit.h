// What the host asks of cl/shifts/fit.cl, and what it gets back.
#pragma once

#include "shared/types.h"

SHARED_BEGIN

enum {
  FIT_STEPS = 25,
  POOR_FIT_STEPS = 12,  // A fit that is still poor after these is most likely wandering.
  // A window is fitted on runs of pixels along its rows, and on about this many if it has more.
  FIT_RUN = 16,
  FIT_RUNS = 2048,
};

// A window's shift at its centre, and the gradient of the shift.
typedef struct {
  float dx, dy;
  float dudx, dudy, dvdx, dvdy;
} Motion;

typedef struct {
  int x, y, width, height;  // The window, in the whole first image.
  int stride;               // From one run that is sampled to the next, in row order.
  float radius;             // From the window's centre to its corners.
  // 1 over the variance, before the pixels are seen, of how far deforming moves a corner.
  float stiffness;
  float side_x, side_y;  // Unless both are 0, only the half that lies this way is fitted.
  Motion motion;
} FitStart;

// A fit fails if it moves any pixel about this far from where it started.
SHARED_FUNCTION float fit_reach(float radius) {
  return 3 + 0.3f * (radius < 64 ? radius : 64);
}

// All but the motion and the correlation are 0 if the fit did not settle.
typedef struct {
  Motion motion;
  float correlation;
  float contrast;  // The standard deviation of the window in the first image.
  float error;     // The root-mean-square error of the shift that noise causes, in pixels.
  // By how many standard deviations the images' gradients correlate better than unrelated ones
  // would: all together, and along the direction in which the window has the least detail.
  float evidence, least_evidence;
  // The correlation of the images' gradients, which is the share of them that is not noise: in all,
  // and along the change of the warp that the window resists least. The latter is at least 0.01.
  float coherence, loose_coherence;
  // How many times the shift's variance exceeds that of a rigid window whose gradients are as
  // strong but point every way. It is large along an outline.
  float looseness;
} Fit;

SHARED_END
