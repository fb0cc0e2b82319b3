#include "match/model/primes.hpp"

#include <algorithm>

#include <limits>

namespace clpix::detail {
namespace {

constexpr std::uint32_t multiply(std::uint64_t a, std::uint64_t b, std::uint32_t p) {
  return static_cast<std::uint32_t>(a * b % p);
}

constexpr std::uint32_t power(std::uint32_t base, std::uint32_t exponent, std::uint32_t p) {
  std::uint32_t result = 1;
  for (; exponent != 0; exponent /= 2, base = multiply(base, base, p)) {
    if (exponent % 2 != 0) result = multiply(result, base, p);
  }
  return result;
}

constexpr std::uint32_t reciprocal(std::uint32_t value, std::uint32_t p) {
  return power(value, p - 2, p);
}

constexpr Factor factor(std::uint32_t value, std::uint32_t p) {
  return {value, static_cast<std::uint32_t>((std::uint64_t{value} << 32) / p)};
}

std::uint32_t root_of_unity(std::uint32_t p) {
  std::uint32_t non_square = 2;
  while (power(non_square, (p - 1) / 2, p) == 1) ++non_square;
  return power(non_square, (p - 1) >> LONGEST_TRANSFORM_LOG2, p);
}

}  // namespace

std::vector<Factor> twiddle_table(std::uint32_t p, bool inverse) {
  constexpr std::uint32_t length = PLAIN_TWIDDLES;
  const std::uint32_t root = inverse ? reciprocal(root_of_unity(p), p) : root_of_unity(p);
  std::vector<Factor> table{factor(1, p)};
  for (std::uint32_t done = 1; done < length; done *= 2) {
    const std::uint32_t step = power(root, length / done / 2, p);
    for (std::uint32_t i = 0; i < done; ++i) {
      table.push_back(factor(multiply(table[i].value, step, p), p));
    }
  }
  for (std::uint32_t parts = 4; parts <= 16; parts *= 2) {
    for (std::uint32_t part = 0; part < parts; ++part) {
      for (std::uint32_t block = 0; block < 256; ++block) {
        table.push_back(table[block * parts + part]);
      }
    }
  }
  for (int skipped = 1; skipped <= MOST_SKIPPED_LEVELS; ++skipped) {
    table.push_back(table[0]);
    for (int level = 0; level < 5; ++level) {
      const int blocks = 1 << std::max(level - skipped, 0);
      for (int part = 0; part < 1 << level; ++part) table.push_back(table[part % blocks]);
    }
  }
  return table;
}

Field prime_field(std::uint32_t p) {
  std::uint32_t inverse = p;  // Right in three bits, and each step doubles that.
  for (int step = 0; step < 4; ++step) inverse *= 2 - p * inverse;
  return {p, 0 - p, 2 * p, 0 - 2 * p, inverse};
}

Factor output_scale(std::uint32_t p, int log_points) {
  return factor(static_cast<std::uint32_t>((std::uint64_t{1} << (32 - log_points)) % p), p);
}

Primes garner_constants() {
  constexpr auto over = [](std::uint32_t a, std::uint32_t p) {
    return factor(reciprocal(a, p), p);
  };
  constexpr Factor a = over(primes[0], primes[1]);
  constexpr Factor b = over(primes[0], primes[2]);
  constexpr Factor c = over(primes[1], primes[2]);
  return {primes[0], primes[1],  primes[2],  a.value,   b.value,
          c.value,   a.quotient, b.quotient, c.quotient};
}

// A signed sum takes its sign from the last digit, which reaches (p - 1) / 2 either way.
int primes_needed(std::uint64_t count, std::uint64_t term_bound, bool is_signed) {
  const std::uint64_t halve = is_signed ? 2 : 1;
  if (count <= (primes[0] - 1) / halve / term_bound) return 1;
  return count <= std::uint64_t{primes[0]} * ((primes[1] - 1) / halve) / term_bound ? 2 : 3;
}

int words_needed(std::uint64_t count, std::uint64_t term_bound) {
  if (count <= std::numeric_limits<std::int32_t>::max() / term_bound) return 1;
  return count <= std::numeric_limits<std::int64_t>::max() / term_bound ? 2 : 3;
}

}  // namespace clpix::detail
