#include "match/model/sums.hpp"

#include <cmath>

#include "match/model/primes.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr std::uint64_t largest_term = std::uint64_t{1} << 30;

bool is_centred(Method method) {
  return method == Method::ccoeff || method == Method::ccoeff_normed;
}

struct BoundedTerm {
  Term term;
  std::uint64_t bound;  ///< Of its size.
};

std::vector<BoundedTerm> square_parts(std::uint64_t sample_bound) {
  const std::uint64_t square = sample_bound * sample_bound;
  if (square <= largest_term) return {{TERM_SQUARE, square}};
  return {{TERM_SQUARE_LOW, largest_term}, {TERM_SQUARE_HIGH, square / largest_term}};
}

/// A template's term times its weight, or the weight's square. The transform takes terms up to
/// twice a prime in size, which spares signed 16-bit samples a second part.
std::vector<BoundedTerm> weighted_parts(BoundedTerm plain, Term weighting) {
  const auto with = [&](int flags) { return static_cast<Term>(plain.term | weighting | flags); };
  const std::uint64_t bound =
      plain.bound * largest_weight * (weighting == TERM_TIMES_SQUARED ? largest_weight : 1);
  if (bound <= 2 * std::uint64_t{primes.back()}) return {{with(0), bound}};
  return {{with(TERM_PRODUCT_LOW), largest_term},
          {with(TERM_PRODUCT_HIGH), divide_up(bound, largest_term)}};
}

}  // namespace

SampleEncoding::SampleEncoding(Format pixels, Method how)
    : format(pixels),
      method(how),
      channels(channels_of(pixels)),
      is_float(element_of(pixels) == Element::f32) {
  const Element element = element_of(format);
  const int half_range = element == Element::u8 ? 128 : 32768;
  if (is_float) {
    bound = largest_term;
  } else if (element == Element::s16) {
    bound = half_range;
  } else if (method == Method::sqdiff || is_centred(method)) {
    bound = bias = half_range;
  } else {
    bound = 2 * half_range - 1;
    is_signed = false;
  }
}

std::uint64_t SampleEncoding::most_samples() const {
  return is_float ? std::uint64_t{1} << 28 : (std::uint64_t{1} << 31) - 1;
}

bool SampleEncoding::centred_sums_reach(int bits, std::uint64_t pixels) const {
  const double largest_total = static_cast<double>(pixels) * static_cast<double>(bound);
  return is_centred(method) && largest_total * largest_total * channels >= std::ldexp(1.0, bits);
}

int Sum::splits() const {
  const bool of_squares =
      image_term == TERM_SQUARE_HIGH || kind_of(template_term) == TERM_SQUARE_HIGH;
  return (of_squares ? 1 : 0) + ((template_term & TERM_PRODUCT_HIGH) != 0 ? 1 : 0);
}

std::vector<Sum> list_sums(const SampleEncoding& samples, const TemplateShape& shape,
                           Engine engine) {
  std::vector<Sum> sums;
  int planes_so_far = 0, shared_planes = 0;
  const auto add_part = [&](BoundedTerm image, BoundedTerm pattern, int channel, int channels) {
    const std::uint64_t bound = image.bound * pattern.bound;
    Sum sum{image.term, pattern.term, pattern.term == TERM_PRESENT && !shape.masked,
            channel,    channels,     bound,
            {}};
    const std::uint64_t count = shape.pixels * static_cast<std::uint64_t>(channels);
    const bool is_signed =
        samples.is_signed && (image.term == TERM_VALUE || kind_of(pattern.term) == TERM_VALUE);
    const bool modular =
        sum.is_product() ? engine == Engine::fft : !sum.is_box && engine != Engine::direct;
    sum.planes = {planes_so_far, words_needed(count, bound), FORM_BINARY, 0};
    if (modular) {
      sum.planes.digits = primes_needed(count, bound, is_signed);
      sum.planes.form = is_signed ? FORM_SIGNED_RESIDUES : FORM_RESIDUES;
    }
    if (samples.is_float && sum.is_product()) sum.planes.digits = 3;  // The scorer's one case.
    if (engine == Engine::fused) sum.planes = {planes_so_far, 1, FORM_BINARY, 0};
    planes_so_far += sum.planes.digits;
    if (sum.is_box && engine != Engine::direct && !samples.own_windows)
      shared_planes = planes_so_far;
    sums.push_back(sum);
  };
  // Only a weighted template applies `weighting`.
  const auto add = [&](BoundedTerm image, BoundedTerm pattern, Term weighting, int channel,
                       int channels) {
    if (!shape.weighted) return add_part(image, pattern, channel, channels);
    for (const BoundedTerm part : weighted_parts(pattern, weighting))
      add_part(image, part, channel, channels);
  };

  // The values and squares of one side, over the pixels that are present on the other.
  const BoundedTerm present{TERM_PRESENT, 1}, value{TERM_VALUE, samples.bound};
  const bool has_means = is_centred(samples.method);
  const auto add_side = [&](bool of_image) {
    const auto add_term = [&](BoundedTerm term, Term weighting, int channel, int channels) {
      add(of_image ? term : present, of_image ? present : term, weighting, channel, channels);
    };
    for (int c = 0; c < samples.channels && has_means; ++c)
      add_term(value, TERM_TIMES_WEIGHT, c, 1);
    for (int c = 0; c < samples.channels && has_means && shape.weighted; ++c)
      add_term(value, TERM_TIMES_SQUARED, c, 1);
    if (samples.method == Method::ccorr || samples.method == Method::ccoeff) return;
    for (const BoundedTerm part : square_parts(samples.bound))
      add_term(part, TERM_TIMES_SQUARED, 0, samples.channels);
  };

  add_side(true);
  if (samples.is_float || samples.has_holes) {
    add(present, present, TERM_TIMES_SQUARED, 0, samples.counted_channels());
  }
  if (samples.partial && shape.weighted && has_means)
    add(present, present, TERM_TIMES_WEIGHT, 0, 1);
  if (samples.tiered) add_part({TERM_OVERSIZED, 1}, present, 0, samples.channels);
  if (samples.partial) add_side(false);
  add(value, value, TERM_TIMES_SQUARED, 0, samples.channels);
  for (Sum& sum : sums) {
    if (sum.planes.first >= shared_planes) sum.planes.per_job = planes_so_far - shared_planes;
  }
  return sums;
}

int image_channel(const SampleEncoding& samples, const Sum& sum, int channel) {
  return sum.image_term == TERM_PRESENT && samples.has_holes ? 0 : channel;
}

int template_channel(const Sum& sum, int channel) {
  return kind_of(sum.template_term) == TERM_PRESENT ? 0 : channel;
}

Planes planes_for(Size valid) {
  return {valid.width, valid.height, round_up<uint>(valid.width, 16),
          static_cast<uint>(plane_bytes(valid) / sizeof(uint))};
}

std::size_t plane_bytes(Size valid, int count) {
  return round_up<std::size_t>(valid.width, 16) * round_up<std::size_t>(valid.height, 8) *
         sizeof(uint) * static_cast<std::size_t>(count);
}

}  // namespace clpix::detail
