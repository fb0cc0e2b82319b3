#include "imageio/samples.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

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
void store(std::size_t count, void* to, std::size_t step, Sample sample) {
  for (std::size_t i = 0; i < count; ++i) static_cast<To*>(to)[i * step] = sample(i);
}

template <class From, class To = From>
void copy_exactly(const std::uint8_t* from, std::size_t count, void* to, std::size_t step) {
  store<To>(count, to, step, [from](std::size_t i) { return To{load<From>(from, i)}; });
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
  if (kind == floating_point) return bits == 64 ? Element::f64 : Element::f32;
  if (kind == signed_integer)
    return bits == 64 ? Element::s64 : bits == 32 ? Element::s32 : Element::s16;
  if (bits > 16) return bits == 64 ? Element::u64 : Element::u32;
  return bits > 8 ? Element::u16 : Element::u8;
}

bool SampleType::is_native() const {
  return bits == 8 * element_bytes(element());
}

void SampleType::convert(const std::uint8_t* from, std::size_t count, void* to,
                         std::size_t step) const {
  if (is_native()) {
    return with_type(element(),
                     [&](auto type) { copy_exactly<decltype(type)>(from, count, to, step); });
  }
  if (kind == floating_point) {
    return store<float>(count, to, step,
                        [from](std::size_t i) { return from_half(load<std::uint16_t>(from, i)); });
  }
  if (kind == signed_integer) return copy_exactly<std::int8_t, std::int16_t>(from, count, to, step);
  const auto unpack = [from, this](std::size_t i) { return packed_sample(from, i, bits); };
  bits > 8 ? store<std::uint16_t>(count, to, step, unpack)
           : store<std::uint8_t>(count, to, step, unpack);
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
  type.convert(row, band_ ? count : count * channels_, to, step);
}

}  // namespace clpix::tools
