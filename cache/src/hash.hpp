// The one hash function: XXH3 with 128 bits. It finds damage and tells keys apart; it is no
// defence against forgery, which is the job of the trust rules.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace clpix::cache {

constexpr std::size_t hash_bytes = 16;
constexpr std::size_t hash_digits = 2 * hash_bytes;

/// In xxHash's canonical, big-endian order.
std::string hash(std::string_view data);
std::string hex_hash(std::string_view data);
/// The same hash, of data that comes in parts.
class Hasher {
 public:
  Hasher();
  Hasher(const Hasher&) = delete;
  Hasher& operator=(const Hasher&) = delete;
  ~Hasher();

  void add(std::string_view data);
  std::string result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// As many as a hash has, for names that no other process will choose.
std::string random_digits();

}  // namespace clpix::cache
