// From codes to the bins of a histogram.

#include "common/common.cl"
#include "shared/histogram.h"

#define NO_BIN UINT_MAX

typedef struct {
  uint count;
  ulong codes;
  global const ulong* edges;  // If `ranged`: the first code of each bin, and one beyond.
  bool ranged;
} Bins;

static uint bin_of(uint code, Bins bins) {
  if (!bins.ranged) {
    if (code >= bins.codes) return NO_BIN;
    if (bins.count == bins.codes) return code;
    const ulong scaled = (ulong)code * bins.count;
    return popcount(bins.codes) == 1 ? scaled >> (63 - clz(bins.codes)) : scaled / bins.codes;
  }
  if (code < bins.edges[0] || code >= bins.edges[bins.count]) return NO_BIN;
  uint low = 0;
  for (uint high = bins.count; high - low > 1;) {
    const uint middle = low + (high - low) / 2;
    if (code >= bins.edges[middle]) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

INLINE void add_in_group(local uint* total, uint part) {
  if (GPU_SHAPES) {
    atomic_add(total, part);
  } else {
    *total += part;
  }
}
