// The program of histograms.

#include "ops/histogram_count.cl"
#include "ops/histogram_small.cl"
