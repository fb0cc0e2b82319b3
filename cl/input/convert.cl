// The samples of image objects whose types the other kernels lack: halves as f32, and signed bytes
// as s16. Both buffers have no gaps. A work-item takes one sample on a GPU, and `run` on a CPU.

#include "common/common.cl"

#define FOR_EACH_SAMPLE(i, count, run) \
  for (ulong i = get_global_id(0) * (run), end = min(i + (run), count); i < end; ++i)

KERNEL(GROUP) widen(global const char* from, global void* to, ulong count, int run, int is_half) {
  FOR_EACH_SAMPLE(i, count, run) {
    if (is_half) {
      ((global float*)to)[i] = vload_half(i, (global const half*)from);
    } else {
      ((global short*)to)[i] = from[i];
    }
  }
}

KERNEL(GROUP) narrow(global const void* from, global char* to, ulong count, int run, int is_half) {
  FOR_EACH_SAMPLE(i, count, run) {
    if (is_half) {
      vstore_half_rte(((global const float*)from)[i], i, (global half*)to);
    } else {
      to[i] = convert_char_sat(((global const short*)from)[i]);
    }
  }
}
