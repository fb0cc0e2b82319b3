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

std::vector<Sum> list_sums(const SampleEncoding& samples, const TemplateShape& shape,
                           Engine engine) {
  std::vector<Sum> sums;
  int planes_so_far = 0, shared_planes = 0;
  const auto add = [&](Term image, Term pattern, int channel, int channels, std::uint64_t bound) {
    Sum sum{image, pattern, pattern == TERM_PRESENT && !shape.masked, channel, channels, bound, {}};
    const std::uint64_t count = shape.pixels * static_cast<std::uint64_t>(channels);
    const bool is_signed = samples.is_signed && (image == TERM_VALUE || pattern == TERM_VALUE);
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
    if (sum.is_box && engine != Engine::direct) shared_planes = planes_so_far;
    sums.push_back(sum);
  };

  // The values and squares of one side, over the pixels that are present on the other.
  const std::uint64_t square = samples.bound * samples.bound;
  const auto add_side = [&](bool of_image) {
    const auto add_term = [&](Term term, int channel, int channels, std::uint64_t bound) {
      add(of_image ? term : TERM_PRESENT, of_image ? TERM_PRESENT : term, channel, channels, bound);
    };
    for (int c = 0; c < samples.channels && is_centred(samples.method); ++c) {
      add_term(TERM_VALUE, c, 1, samples.bound);
    }
    if (samples.method == Method::ccorr || samples.method == Method::ccoeff) return;
    if (square <= largest_term) return add_term(TERM_SQUARE, 0, samples.channels, square);
    add_term(TERM_SQUARE_LOW, 0, samples.channels, largest_term);
    add_term(TERM_SQUARE_HIGH, 0, samples.channels, square / largest_term);
  };

  add_side(true);
  if (samples.is_float || samples.has_holes) {
    add(TERM_PRESENT, TERM_PRESENT, 0, samples.counted_channels(), 1);
  }
  if (samples.tiered) add(TERM_OVERSIZED, TERM_PRESENT, 0, samples.channels, 1);
  if (samples.partial) add_side(false);
  add(TERM_VALUE, TERM_VALUE, 0, samples.channels, square);
  for (Sum& sum : sums) {
    if (sum.planes.first >= shared_planes) sum.planes.per_job = planes_so_far - shared_planes;
  }
  return sums;
}

int image_channel(const SampleEncoding& samples, const Sum& sum, int channel) {
  return sum.image_term == TERM_PRESENT && samples.has_holes ? 0 : channel;
}

int template_channel(const Sum& sum, int channel) {
  return sum.template_term == TERM_PRESENT ? 0 : channel;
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
