// The prime fields of the fft engine.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "shared/transform.h"

namespace clpix::detail {

/// The largest primes below 2^30 that have roots of unity of order 2^13.
constexpr std::array<std::uint32_t, 3> primes{1073692673, 1073668097, 1073651713};

/// A constant and floor(constant 2^32 / p), which the kernels take as a uint2.
struct alignas(8) Factor {
  std::uint32_t value;
  std::uint32_t quotient;
};

/// Entry b is a root of unity raised to the bit-reversed b, so that it splits block b at any level
/// of a transform of any length. The transposed part that cl/match/ntt_gpu_levels.cl reads follows.
std::vector<Factor> twiddle_table(std::uint32_t p, bool inverse);

Field prime_field(std::uint32_t p);

/// Undoes the growth in an inverse transform of 2^log_points, and one Montgomery product.
Factor output_scale(std::uint32_t p, int log_points);

Primes garner_constants();

/// The fewest primes that hold any sum of `count` terms, each at most `term_bound` in size.
int primes_needed(std::uint64_t count, std::uint64_t term_bound, bool is_signed);
/// The fewest 32-bit words that hold it as a signed number.
int words_needed(std::uint64_t count, std::uint64_t term_bound);

}  // namespace clpix::detail
