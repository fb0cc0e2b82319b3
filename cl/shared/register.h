// What the host asks of cl/register, and what it gets back.
#pragma once

#include "shared/float_planes.h"

SHARED_BEGIN

enum {
  LEVEL_ROWS = 32,     // That one work-item adds up, for a plane's level.
  PEAK_CELL = 16,      // The side of the cells of a map that each report their peaks.
  FIT_SIDE = 5,        // The shifts, on each axis, that a peak is fitted to.
  FIT_ROWS = 32,       // Of the strips that one group adds up for that.
  PRODUCT_BLOCK = 16,  // The side of the blocks whose products are told apart.
};

// A plane's mean, and its pixels' mean distance from that.
typedef struct {
  float mean, spread, pixels;
} PlaneLevel;

enum { ZERO_BYTE = 128 };

// Bytes for the matching engines. Each is the mean of bin x bin floats, from (left, top) on.
typedef struct {
  int left, top;
  int width, height;  // In bytes, of each plane's. They lie one below the other.
  int bin;
  int hole;  // The byte for what does not count.
} ByteGrid;

typedef struct {
  int x, y, width, height;
} Box;

// The maps of a coarse search, one below the other. Lengths are in bins, of which the map's first
// window has the shift (left, top).
typedef struct {
  int left, top;
  int columns, rows;
  int map_rows;  // From one map to the next.
  int first_width, first_height, second_width, second_height;
  Box first_box, second_box;  // What the bytes hold of each picture.
  int least_overlap;
  int is_normalised;  // Scores are correlations, and not sums of products.
} CoarseSearch;

// Its merit is 0 if there is none.
typedef struct {
  float merit;
  float x, y;  // The shift, in bins.
} Peak;

// The best peak of a cell, and the best that has no twin at the opposite shift.
typedef struct {
  Peak best, lone;
} CellPeaks;

// A whole shift between the first picture's plane and another, and their overlap in the former.
typedef struct {
  int plane;
  int dx, dy;
  int left, top, width, height;
  int rim_x, rim_y;  // Left out of the fit, as the band is not the same near a picture's edge.
} Overlay;

// Sums over the pairs of pixels that count.
typedef struct {
  float pairs, a, b, ab, aa, bb;
} PairSums;

SHARED_END
