// The program of local binary patterns.

#include "ops/lbp_circle.cl"
#include "ops/lbp_square.cl"
