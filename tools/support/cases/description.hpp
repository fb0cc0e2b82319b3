// The one description of an operation's cases. The file operations/NAME.cpp defines
// `void describe_NAME(Description&)`, and the build finds it.
#pragma once

#include <deque>

#include "cases/fixture.hpp"
#include "reference/noise.hpp"

namespace clpix::cases {

/// Results that are promised to be the same on every device.
struct Pin {
  /// FNV-1a over the outputs' bytes and the values' texts, case after case. The test that fails
  /// prints it.
  std::uint64_t hash = 0;
  std::vector<Case> cases;

  static constexpr std::uint64_t empty_hash = 0xcbf29ce484222325;
  static std::uint64_t extended(std::uint64_t so_far, const std::string& result) {
    for (const unsigned char byte : result) so_far = (so_far ^ byte) * 0x100000001b3;
    return so_far;
  }
};

struct Description {
  std::string name;

  /// Small enough for a simulator. They run between guard zones, on Oclgrind and through the AMD
  /// driver, and in `clbench --check`. They must reach every kernel.
  std::deque<Case> tiny;
  /// One for each way through the host code. They also run with a fault in each OpenCL call, on
  /// threads and out-of-order queues and, if on the device, behind events and in steady state.
  /// There, a job without a value must not block.
  std::deque<Case> typical;
  std::vector<Pin> pins;
  std::deque<Case> benchmarks;
  /// Within a group, clbench lists operations by this, and then by name.
  int rank = 100;

  /// Adds a benchmark. Tuning takes it for one of `operation`, which starts as this one's name.
  Case& benchmark(const std::string& group, Case job, const std::string& summary);
  /// Adds a copy of an earlier benchmark.
  Case& vary(const std::string& base, const std::string& group, const std::string& new_name,
             const std::string& summary);
  /// Adds BASE-host and BASE-pinned.
  void vary_memory(const std::string& base);
};

const std::vector<Description>& all_descriptions();

// The usual sizes.
constexpr Size tiny_size{37, 5};
constexpr Size typical_size{64, 40};  ///< As gray8, three bands where the tests make bands small.
constexpr Size pinned_size{203, 101};
constexpr Size full_hd{1920, 1080};
constexpr Size large_size{8000, 8000};

/// What the benchmarks of adding add.
constexpr int addend = 100;

/// u8, u16, s16 and f32, each in these layouts.
std::vector<Format> formats_in(const std::vector<Layout>& layouts);
/// A copy of `job` in each format.
std::vector<Case> in_formats(const Case& job, const std::vector<Format>& formats);

}  // namespace clpix::cases
