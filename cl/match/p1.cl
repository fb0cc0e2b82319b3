#include "match/terms.cl"

#include "match/survey.cl"

#include "match/box_columns.cl"

#include "match/modular.cl"

#include "match/ntt_gpu_levels.cl"

#include "match/ntt_gpu_columns.cl"

#include "match/ntt_cpu.cl"
