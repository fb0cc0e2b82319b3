// The kernels of registration: the band, the peaks of the coarse search, and the sums for the fit.

#define GPU_TEAM 128
#include "common/team.cl"
#include "shared/register.h"

#if LANES == 1
#define FLOATS_AT(address) (*(address))
#else
#define FLOATS_AT(address) LOOSE(floatv, address)
#endif

#include "register/band.cl"
#include "register/peaks.cl"
