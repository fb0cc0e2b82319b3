#include "hash.hpp"

#include <chrono>
#include <random>
#include <sstream>

#define XXH_INLINE_ALL  // Nothing to link, so nothing for users of the static library to find.
#include <xxhash.h>

namespace clpix::cache {

std::string hash(std::string_view data) {
  XXH128_canonical_t bytes;
  XXH128_canonicalFromHash(&bytes, XXH3_128bits(data.data(), data.size()));
  return {reinterpret_cast<const char*>(bytes.digest), hash_bytes};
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
