// Colour to gray. One span of output takes three or four spans of input, which are sorted into
// channels in registers, so every access to memory has the full width.

#include "common/luma.cl"
#include "common/span.cl"

// A CPU sorts packed samples fastest; a GPU has to unpack them first.
#if GPU_SHAPES && !defined(SAMPLE_F32)
typedef intv sorted;
#define to_sorted ints_of
#else
typedef span sorted;
#define to_sorted(x) (x)
#endif

typedef struct {
  sorted first, second, third;
} Channels;

INLINE Channels split_3(sorted a, sorted b, sorted c) {
  Channels out;
#if LANES == 16
  out.first = (sorted)(a.s0369, a.scf, b.s258, b.sbe, c.s147, c.sad);
  out.second = (sorted)(a.s147a, a.sd, b.s0369, b.scf, c.s258, c.sbe);
  out.third = (sorted)(a.s258b, a.se, b.s147a, b.sd, c.s0369, c.scf);
#elif LANES == 8
  out.first = (sorted)(a.s036, b.s147, c.s25);
  out.second = (sorted)(a.s147, b.s25, c.s036);
  out.third = (sorted)(a.s25, b.s036, c.s147);
#else
  out.first = (sorted)(a.s03, b.s2, c.s1);
  out.second = (sorted)(a.s1, b.s03, c.s2);
  out.third = (sorted)(a.s2, b.s1, c.s03);
#endif
  return out;
}

INLINE Channels split_4(sorted a, sorted b, sorted c, sorted d) {
  Channels out;
  out.first = (sorted)(a.even.even, b.even.even, c.even.even, d.even.even);
  out.second = (sorted)(a.odd.even, b.odd.even, c.odd.even, d.odd.even);
  out.third = (sorted)(a.even.odd, b.even.odd, c.even.odd, d.even.odd);
  return out;
}

INLINE span weigh(Channels in, bool blue_first) {
#ifdef SAMPLE_F32
  const span red = blue_first ? in.third : in.first;
  const span blue = blue_first ? in.first : in.third;
  return (0.299f * red + 0.587f * in.second) + 0.114f * blue;
#else
  return span_of(WEIGHED(to_intv(in.first), to_intv(in.second), to_intv(in.third), blue_first));
#endif
}

INLINE void convert_span(global const sample* in, global sample* out, int x, int width,
                         bool blue_first, int channels) {
  span s[4];
  load_spans(in, channels * x, channels * width, channels, s);
  const sorted a = to_sorted(s[0]), b = to_sorted(s[1]), c = to_sorted(s[2]);
  const Channels split = channels == 3 ? split_3(a, b, c) : split_4(a, b, c, to_sorted(s[3]));
  store_span(out, x, width, weigh(split, blue_first));
}

#if !GPU_SHAPES && defined(SAMPLE_U8)

// clear_spans() leaves room in the row for what this reads beyond the span.
INLINE void convert_clear_span(global const uchar* in, global uchar* out, bool blue_first,
                               int channels) {
  store_span(out, 0, LANES, gray_of_16(in, blue_first, channels));
}

#else

INLINE void convert_clear_span(global const sample* in, global sample* out, bool blue_first,
                               int channels) {
  convert_span(in, out, 0, LANES, blue_first, channels);
}

#endif

INLINE void convert(View colour, View gray, Spans spans, bool blue_first, int channels) {
  for (Cursor at = first_span(spans); at.left != 0; at = next_span(spans, at)) {
    global const sample* in = row_of(colour, at.y);
    global sample* out = row_of(gray, at.y);
    const uint clear = clear_spans(spans, at, 2);
    for (size_t i = at.column; i < at.column + clear; ++i) {
      convert_clear_span(in + i * LANES * channels, out + i * LANES, blue_first, channels);
    }
    at = skip_spans(at, clear);
    convert_span(in, out, span_x(at, out, sizeof(sample)), spans.width, blue_first, channels);
  }
}

KERNEL(GROUP) gray_of_3(IMAGE(colour), IMAGE(gray), Spans spans, int blue_first) {
  convert(VIEW(colour), VIEW(gray), spans, blue_first, 3);
}

KERNEL(GROUP) gray_of_4(IMAGE(colour), IMAGE(gray), Spans spans, int blue_first) {
  convert(VIEW(colour), VIEW(gray), spans, blue_first, 4);
}
