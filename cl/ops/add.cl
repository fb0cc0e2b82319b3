// Saturating addition. Channels are just more samples in a row. The work is one load and one store
// a span, so memory bandwidth is the only limit.

#include "common/span.cl"

#if defined(SAMPLE_F32)
typedef floatv wide;
#define widen(x) (x)
#define as_wide as_floatv
#define saturate(x) (x)
#else
typedef intv wide;
#define widen ints_of
#define as_wide as_intv

INLINE span saturate(intv value) {
#if defined(SAMPLE_S16)
  const intv lowest = SHRT_MIN, highest = SHRT_MAX;
#else
  const intv lowest = 0, highest = (sample)-1;
#endif
  value = value < lowest ? lowest : value;
  return span_of(value > highest ? highest : value);
}
#endif

KERNEL(GROUP) add_images(IMAGE(a), IMAGE(b), IMAGE(sum), Spans spans) {
  for (Cursor at = first_span(spans); at.left != 0; at = next_span(spans, at)) {
    global sample* out = ROW(sample, sum, at.y);
    const int x = span_x(at, out, sizeof(sample));
    const span first = load_span(ROW(sample, a, at.y), x, spans.width);
    const span second = load_span(ROW(sample, b, at.y), x, spans.width);
    store_span(out, x, spans.width, saturate(widen(first) + widen(second)));
  }
}

// The value for each lane of the span at x, where `values` repeat every `period` samples.
INLINE intv addend_at(int4 values, int period, int x) {
  if (period == 1) return values.x;
  if (period == 3) {
    const uint phase = (uint)(x + 3 * LANES) % 3;
    const int4 turned = phase == 0 ? values : phase == 1 ? values.yzxw : values.zxyw;
    return FIRST_LANES((int16)(turned.xyzx, turned.yzxy, turned.zxyz, turned.xyzx));
  }
  if (x & 1) values = values.yzwx;
  if (x & 2) values = values.zwxy;
  return FIRST_LANES((int16)(values, values, values, values));
}

// For floats, `values` holds their bits.
KERNEL(GROUP) add_scalar(IMAGE(a), IMAGE(sum), Spans spans, int4 values, int period) {
  for (Cursor at = first_span(spans); at.left != 0; at = next_span(spans, at)) {
    global sample* out = ROW(sample, sum, at.y);
    const int x = span_x(at, out, sizeof(sample));
    const span first = load_span(ROW(sample, a, at.y), x, spans.width);
    store_span(out, x, spans.width, saturate(widen(first) + as_wide(addend_at(values, period, x))));
  }
}
