// Colour to gray. One span of output takes three or four spans of input, which are sorted into
// channels in registers, so every access to memory has the full width.

typedef struct {
  span first, second, third;
} Channels;

INLINE Channels split_3(span a, span b, span c) {
  Channels out;
#if LANES == 16
  out.first = (span)(a.s0369, a.scf, b.s258, b.sbe, c.s147, c.sad);
  out.second = (span)(a.s147a, a.sd, b.s0369, b.scf, c.s258, c.sbe);
  out.third = (span)(a.s258b, a.se, b.s147a, b.sd, c.s0369, c.scf);
#elif LANES == 8
  out.first = (span)(a.s036, b.s147, c.s25);
  out.second = (span)(a.s147, b.s25, c.s036);
  out.third = (span)(a.s25, b.s036, c.s147);
#else
  out.first = (span)(a.s03, b.s2, c.s1);
  out.second = (span)(a.s1, b.s03, c.s2);
  out.third = (span)(a.s2, b.s1, c.s03);
#endif
  return out;
}

INLINE Channels split_4(span a, span b, span c, span d) {
  Channels out;
  out.first = (span)(a.even.even, b.even.even, c.even.even, d.even.even);
  out.second = (span)(a.odd.even, b.odd.even, c.odd.even, d.odd.even);
  out.third = (span)(a.even.odd, b.even.odd, c.even.odd, d.even.odd);
  return out;
}

INLINE span weigh(Channels in, bool blue_first) {
#ifdef SAMPLE_F32
  const span red = blue_first ? in.third : in.first;
  const span blue = blue_first ? in.first : in.third;
  return (0.299f * red + 0.587f * in.second) + 0.114f * blue;
#else
  // The weights add up to 2^15, so the sum fits an int for 16-bit samples too.
  const int red = 9798, green = 19235, blue = 3735;
  const intv sum = (blue_first ? blue : red) * to_intv(in.first) + green * to_intv(in.second) +
                   (blue_first ? red : blue) * to_intv(in.third);
  return to_span((sum + 16384) >> 15);
#endif
}

INLINE void convert(View colour, View gray, Spans spans, bool blue_first, int channels) {
  const int samples = channels * spans.width;
  for (Cursor at = first_span(spans); at.left != 0; at = next_span(spans, at)) {
    global const sample *in = row_of(colour, at.y);
    global sample *out = row_of(gray, at.y);
    const int x = span_x(at, out, sizeof(sample));
    span s[4];
    load_spans(in, channels * x, samples, channels, s);
    const Channels split = channels == 3 ? split_3(s[0], s[1], s[2]) : split_4(s[0], s[1], s[2], s[3]);
    store_span(out, x, spans.width, weigh(split, blue_first));
  }
}

KERNEL(GROUP) gray_of_3(IMAGE(colour), IMAGE(gray), Spans spans, int blue_first) {
  convert(VIEW(colour), VIEW(gray), spans, blue_first, 3);
}

KERNEL(GROUP) gray_of_4(IMAGE(colour), IMAGE(gray), Spans spans, int blue_first) {
  convert(VIEW(colour), VIEW(gray), spans, blue_first, 4);
}
