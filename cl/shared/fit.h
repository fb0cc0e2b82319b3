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
  // Near the window's centre, as shares of the window's variance: half the mean squared difference
  // between the images, and what a misalignment of one pixel would add to it.
  float centre_misfit, centre_detail;
  float
      coherence;  // The correlation of the images' gradients: the share of them that is not noise.
} Fit;

SHARED_END
