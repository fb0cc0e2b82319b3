// A candidate's pose on a level. It is a similarity, unless the build option WARP says otherwise.

#ifndef WARP
#define WARP WARP_SIMILARITY
#endif
// A larger team waits less for the scattered points of a large part, but idles on the 384 points of
// the coarsest level.
#define GPU_TEAM 192

#include "common/solver.cl"
#include "locate/level.cl"

INLINE Warp warp_of(global const Candidate* candidate) {
  Warp warp = 0;
  FOR_EACH_PARAMETER(i) PARAMETER(warp, i) = candidate->warp[i];
  return warp;
}

INLINE Warp within_strain(Warp warp) {
#if WARP >= WARP_AFFINE
  warp.s45 = clamp(warp.s45, -MOST_STRAIN_PERCENT / 100.0f, MOST_STRAIN_PERCENT / 100.0f);
#endif
  return warp;
}

INLINE Place posed(LevelShape shape, int2 origin, Warp warp, float2 rotation, floatv u, floatv v) {
  const Vector at = warped(warp, rotation, u, v);
  return place_at(shape, origin, at.x, at.y);
}

// What a score finds at a pose.
typedef struct {
  float score;       // 0 with too little cover or contrast.
  float gain;        // As in a Candidate.
  int is_imprecise;  // The sums drowned in a mean that was not known. Measuring again cures that.
} Measurement;
