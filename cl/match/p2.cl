#include "match/box_rows.cl"

#include "match/modular.cl"

#include "match/ntt_gpu_levels.cl"

#include "match/ntt_gpu_columns.cl"

#include "match/ntt_cpu.cl"

#include "match/ntt_gpu_rows.cl"
