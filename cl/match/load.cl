// The kernels of the fft engine that read images.

#include "match/box_columns.cl"
#include "match/box_cpu.cl"
#include "match/box_scores.cl"
#include "match/ntt_cpu.cl"
#include "match/ntt_gpu_columns.cl"
