// The fft engine's first passes over an image.

#include "match/box_columns.cl"
#include "match/box_cpu.cl"
#include "match/ntt_cpu.cl"
#include "match/ntt_gpu_columns.cl"
