// The warps that cl/common/solver.cl fits. Each extends the one before, and stands for the number
// of its parameters.
//
// A warp takes the place (u, v), counted from the template's centre, to
//
//   (dx, dy) + scale * (cos(angle) p + sin(angle) q, cos(angle) q - sin(angle) p),  where
//   p = u + stretch u + shear v + a uu + b uv + c vv,
//   q = v - stretch v + shear u + d uu + e uv + f vv.
#pragma once

#include "shared/types.h"

// NOLINTBEGIN(modernize-macro-to-enum): the kernels' preprocessor compares them.
#define WARP_TRANSLATION 2
#define WARP_SIMILARITY 4
#define WARP_AFFINE 6
#define WARP_QUADRATIC 12
// NOLINTEND(modernize-macro-to-enum)

SHARED_BEGIN

// The parameters' order. The last stands for a to f.
enum { WARP_DX, WARP_DY, WARP_ANGLE, WARP_SCALE, WARP_STRETCH, WARP_SHEAR, WARP_CURVATURE };

typedef struct {
  float radius;  // Of the template's farthest point.
  float low_angle, high_angle, low_scale, high_scale;
} WarpLimits;

SHARED_END
