// The kernels of the fft engine that read no image.

#include "match/ntt_cpu.cl"
#include "match/ntt_gpu_columns.cl"
#include "match/ntt_gpu_rows.cl"
