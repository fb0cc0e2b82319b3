// The program of the local binary patterns that sample any circle.

#include "ops/lbp_circle.cl"
#include "ops/lbp_variance.cl"
