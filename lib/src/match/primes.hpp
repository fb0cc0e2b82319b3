// The prime fields of the fft engine. Nothing here needs a device.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace clpix::detail {

/// The largest primes below 2^30 that have roots of unity of order 2^13.
constexpr std::array<std::uint32_t, 3> primes{1073692673, 1073668097, 1073651713};
constexpr int longest_transform_log2 = 13;

/// A constant and floor(constant 2^32 / p), as `Factor` in cl/modular.cl.
struct alignas(8) Factor {
  std::uint32_t value;
  std::uint32_t quotient;
};

/// Entry b is a root of unity raised to the bit-reversed b, so that it splits block b at any level
/// of a transform of any length. The transposed part that cl/ntt_gpu_levels.cl reads follows.
std::vector<Factor> twiddle_table(std::uint32_t p, bool inverse);

/// As in cl/modular.cl.
struct Field {
  std::uint32_t p, minus_p, twice, minus_twice, inverse;
};
Field field_of(std::uint32_t p);

/// Undoes the growth in an inverse transform of 2^log_points, and one Montgomery product.
Factor output_scale(std::uint32_t p, int log_points);

/// As `Primes` in cl/score.cl.
struct GarnerConstants {
  std::array<std::uint32_t, 3> p, inverse, inverse_quotient;
};
GarnerConstants garner_constants();

/// The fewest primes that hold any sum of `count` terms, each at most `term_bound` in size.
int primes_needed(std::uint64_t count, std::uint64_t term_bound, bool is_signed);
/// The fewest 32-bit words that hold it as a signed number.
int words_needed(std::uint64_t count, std::uint64_t term_bound);

}  // namespace clpix::detail
