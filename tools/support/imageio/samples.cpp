#include "imageio/samples.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace clpix::tools {
namespace {

template <class T>
T load(const std::uint8_t* samples, std::size_t index) {
  T value;
  std::memcpy(&value, samples + index * sizeof(T), sizeof(T));
  return value;
}

float from_half(std::uint16_t half) {
  const int exponent = half >> 10 & 31;
  const auto fraction = static_cast<float>(half & 1023);
  float magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (half & 0x8000) != 0 ? -magnitude : magnitude;
}

template <class To, class Sample>
std::uint64_t store(std::size_t count, void* to, std::size_t step, Sample sample) {
  for (std::size_t i = 0; i < count; ++i) static_cast<To*>(to)[i * step] = sample(i);
  return 0;
}

template <class From, class To = From>
std::uint64_t copy_exactly(const std::uint8_t* from, std::size_t count, void* to,
                           std::size_t step) {
  return store<To>(count, to, step, [from](std::size_t i) { return To{load<From>(from, i)}; });
}

template <class From>
std::uint64_t round_to_float(const std::uint8_t* from, std::size_t count, void* to,
                             std::size_t step) {
  std::uint64_t changed = 0;
  store<float>(count, to, step, [&](std::size_t i) {
    const auto value = load<From>(from, i);
    const auto rounded = static_cast<float>(value);
    if constexpr (std::is_integral_v<From>) {
      // The largest integers round up to a float that cannot be converted back.
      const bool past_the_end = rounded >= static_cast<float>(std::numeric_limits<From>::max());
      changed += past_the_end || static_cast<From>(rounded) != value;
    } else {
      changed += rounded != value && !std::isnan(value);
    }
    return rounded;
  });
  return changed;
}

}  // namespace

bool host_is_big_endian() {
  const std::uint8_t bytes[] = {0, 1};
  return load<std::uint16_t>(bytes, 0) == 1;
}

void swap_bytes(std::uint8_t* samples, std::size_t count, std::size_t sample_bytes) {
  if (sample_bytes == 2) {  // The common case, in a form that compilers vectorise.
    for (std::size_t i = 0; i < count; ++i) std::swap(samples[2 * i], samples[2 * i + 1]);
  } else if (sample_bytes > 2) {
    for (; count > 0; --count, samples += sample_bytes)
      std::reverse(samples, samples + sample_bytes);
  }
}

void read_samples(Source& source, std::uint8_t* samples, std::size_t count,
                  std::size_t sample_bytes, bool big_endian) {
  constexpr std::size_t most_at_once = std::size_t{1} << 17;  // Swapped while it is in the cache.
  for (std::size_t done = 0; done < count; done += most_at_once) {
    const std::size_t piece = std::min(most_at_once, count - done);
    source.read(samples + done * sample_bytes, piece * sample_bytes);
    if (big_endian != host_is_big_endian())
      swap_bytes(samples + done * sample_bytes, piece, sample_bytes);
  }
}

bool SampleType::is_supported() const {
  if (bits == 16 || bits == 32 || bits == 64) return true;
  return kind == unsigned_integer ? bits >= 1 && bits < 16 : kind == signed_integer && bits == 8;
}

Element SampleType::element() const {
  if (kind == floating_point || bits > 16) return Element::f32;
  if (kind == signed_integer) return Element::s16;
  return bits > 8 ? Element::u16 : Element::u8;
}

bool SampleType::is_native() const {
  return bits == 8 * element_bytes(element()) && (kind == floating_point || bits <= 16);
}

std::uint64_t SampleType::convert(const std::uint8_t* from, std::size_t count, void* to,
                                  std::size_t step) const {
  if (kind == floating_point) {
    if (bits == 64) return round_to_float<double>(from, count, to, step);
    if (bits == 32) return copy_exactly<float>(from, count, to, step);
    return store<float>(count, to, step,
                        [from](std::size_t i) { return from_half(load<std::uint16_t>(from, i)); });
  }
  const bool is_signed = kind == signed_integer;
  auto* whole_bytes = copy_exactly<std::uint16_t>;
  switch (bits) {
    case 8:
      whole_bytes =
          is_signed ? copy_exactly<std::int8_t, std::int16_t> : copy_exactly<std::uint8_t>;
      break;
    case 16: break;
    case 32:
      whole_bytes = is_signed ? round_to_float<std::int32_t> : round_to_float<std::uint32_t>;
      break;
    case 64:
      whole_bytes = is_signed ? round_to_float<std::int64_t> : round_to_float<std::uint64_t>;
      break;
    default: {
      const auto unpack = [from, this](std::size_t i) { return packed_sample(from, i, bits); };
      return bits > 8 ? store<std::uint16_t>(count, to, step, unpack)
                      : store<std::uint8_t>(count, to, step, unpack);
    }
  }
  return whole_bytes(from, count, to, step);
}

void SampleType::note_rounding(Source& source, std::uint64_t changed) const {
  if (changed == 0) return;
  const char* name = kind == floating_point ? "float" : kind == signed_integer ? "int" : "uint";
  source.note("holds " + (name + std::to_string(bits)) + ", which was converted to float32: " +
              std::to_string(changed) + " values lost precision");
}

void RowConverter::convert(const std::uint8_t* row, std::size_t first, std::size_t count, void* to,
                           std::size_t step) {
  SampleType type = type_;
  if (type.bits % 8 != 0 && (first != 0 || band_)) {
    const std::size_t samples = (first + count) * channels_;
    type.bits = 8 * static_cast<unsigned>(element_bytes(type_.element()));
    unpacked_.resize(samples * type.bits / 8);
    type_.convert(row, samples, unpacked_.data());
    row = unpacked_.data();
  }
  const std::size_t bytes = type.bits / 8;
  row += first * channels_ * bytes;
  if (band_) {
    gathered_.resize(count * bytes);
    for (std::size_t x = 0; x < count; ++x)
      std::memcpy(&gathered_[x * bytes], row + (x * channels_ + *band_) * bytes, bytes);
    row = gathered_.data();
  }
  changed_ += type.convert(row, band_ ? count : count * channels_, to, step);
}

}  // namespace clpix::tools
