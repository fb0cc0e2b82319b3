// The program of the local binary patterns that look only at the 3x3 neighbours.

#include "ops/lbp_square.cl"
#include "ops/lbp_unit_circle.cl"
