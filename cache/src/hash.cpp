#include "hash.hpp"

#include <chrono>
#include <random>
#include <sstream>

#define XXH_INLINE_ALL  // Nothing to link, so nothing for users of the static library to find.
#include <xxhash.h>

namespace clpix::cache {
namespace {

std::string canonical(XXH128_hash_t value) {
  XXH128_canonical_t bytes;
  XXH128_canonicalFromHash(&bytes, value);
  return {reinterpret_cast<const char*>(bytes.digest), hash_bytes};
}

}  // namespace

std::string hash(std::string_view data) {
  return canonical(XXH3_128bits(data.data(), data.size()));
}

struct Hasher::State {
  XXH3_state_t sums;
};

Hasher::Hasher() : state_(std::make_unique<State>()) {
  XXH3_128bits_reset(&state_->sums);
}

Hasher::~Hasher() = default;

void Hasher::add(std::string_view data) {
  XXH3_128bits_update(&state_->sums, data.data(), data.size());
}

std::string Hasher::result() const {
  return canonical(XXH3_128bits_digest(&state_->sums));
}

std::string hex_hash(std::string_view data) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : hash(data)) {
    text += digits[byte >> 4];
    text += digits[byte & 15];
  }
  return text;
}

std::string random_digits() {
  std::random_device random;
  std::ostringstream seed;
  seed << random() << ' ' << random() << ' '
       << std::chrono::steady_clock::now().time_since_epoch().count();
  return hex_hash(seed.str());
}

}  // namespace clpix::cache
