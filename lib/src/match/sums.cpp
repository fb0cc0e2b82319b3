#include "match/sums.hpp"

#include <cmath>

#include "match/primes.hpp"

namespace clpix::detail {
namespace {

constexpr std::uint64_t largest_term = std::uint64_t{1} << 30;

bool is_centred(Method method) {
  return method == Method::ccoeff || method == Method::ccoeff_normed;
}

}  // namespace

Samples::Samples(Format pixels, Method how)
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

std::uint64_t Samples::most_samples() const {
  return is_float ? std::uint64_t{1} << 28 : (std::uint64_t{1} << 31) - 1;
}

bool Samples::needs_wide_scores(std::uint64_t pixels) const {
  const double largest_total = static_cast<double>(pixels) * static_cast<double>(bound);
  return is_centred(method) && largest_total * largest_total * channels >= std::ldexp(1.0, 62);
}

std::vector<Sum> list_sums(const Samples& samples, const PatternShape& shape, Engine engine) {
  std::vector<Sum> sums;
  const auto add = [&](Term term, Weight weight, int channel, int channels, std::uint64_t bound) {
    const std::uint64_t count = shape.pixels * static_cast<std::uint64_t>(channels);
    const bool is_signed = samples.is_signed && term == Term::value;
    const bool modular = weight == Weight::pixels
                             ? engine == Engine::fft
                             : weight == Weight::mask && engine != Engine::direct;
    SumPlanes planes{sums.empty() ? 0 : plane_count(sums), words_needed(count, bound)};
    if (modular) {
      planes.digits = primes_needed(count, bound, is_signed);
      planes.form = is_signed ? SumPlanes::signed_residues : SumPlanes::residues;
    }
    if (samples.is_float && weight == Weight::pixels) planes.digits = 3;  // The scorer's one case.
    sums.push_back({term, weight, channel, channels, bound, planes});
  };

  const Weight window = shape.masked ? Weight::mask : Weight::box;
  const std::uint64_t square = samples.bound * samples.bound;
  if (is_centred(samples.method)) {
    for (int c = 0; c < samples.channels; ++c) add(Term::value, window, c, 1, samples.bound);
  }
  if (samples.method != Method::ccorr && samples.method != Method::ccoeff) {
    if (square <= largest_term) {
      add(Term::square, window, 0, samples.channels, square);
    } else {
      add(Term::square_low, window, 0, samples.channels, largest_term);
      add(Term::square_high, window, 0, samples.channels, square / largest_term);
    }
  }
  if (samples.is_float) add(Term::not_finite, window, 0, samples.channels, 1);
  add(Term::value, Weight::pixels, 0, samples.channels, square);
  return sums;
}

std::vector<ColumnSum> list_column_sums(const std::vector<Sum>& sums, int rows) {
  std::vector<ColumnSum> columns;
  int plane = 0;
  for (const Sum& sum : sums) {
    if (sum.weight != Weight::box || sum.channel != 0) continue;
    columns.push_back({sum.term, {plane, words_needed(rows, sum.term_bound)}});
    plane += columns.back().planes.digits;
  }
  return columns;
}

}  // namespace clpix::detail
