// Pictures as planes of floats, for registering and warping.
#pragma once

#include "shared/types.h"

SHARED_BEGIN

// Planes of one size lie one below the other in a buffer. NaN fills a margin around each, and
// stands for a pixel that does not count. A row's right margin is also the next row's left one.
typedef struct {
  int width, height;
  int pitch;  // In floats, and a multiple of 16.
  int rows;   // From one plane to the next.
  int first;  // The index of the first plane's first pixel, and a multiple of the pitch.
} FloatPlanes;

SHARED_FUNCTION int index_in(FloatPlanes planes, int plane, int x, int y) {
  return planes.first + (plane * planes.rows + y) * planes.pitch + x;
}

// Kernels that take any element type get it by these numbers.
enum { ELEMENT_U8, ELEMENT_U16, ELEMENT_S16, ELEMENT_F32 };

typedef struct {
  int element, channels;
  // Above 0, each plane is the gray of a frame, and frames lie so many rows apart. Otherwise each
  // plane is a channel.
  int frame_rows;
  float nodata;  // NaN if there is none.
} PlaneImport;

// A 64-bit number with 32 bits after the point.
typedef struct {
  uint fraction;
  int whole;
} Fixed;

// From a pixel of the output to a place in the planes.
typedef struct {
  Fixed x, x_across, x_down;
  Fixed y, y_across, y_down;
  int width, height;  // Of the output.
  int element, channels;
  float outside;
  int keeps_nan;  // A NaN in the planes was one in the source.
} Warping;

SHARED_END
