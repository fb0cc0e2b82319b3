// A driver that compiles in no time and has the faults of real ones: it accepts stale binaries
// and aborts on damaged ones. Its "code" spells out everything that went into it.
#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "builder.hpp"
#include "scratch.hpp"

namespace clpix::test {

struct FakeDevice {
  std::string name = "Model 1";
  std::string driver = "1.0";
  std::string platform = "Fake";
  std::string platform_version = "OpenCL 1.2 (May)";

  cl_device_id id() { return reinterpret_cast<cl_device_id>(this); }
};

/// The driver's behaviour, and its counters. One exists for each test.
struct FakeDriver {
  std::function<void()> during_compile;
  std::function<bool(const std::string& binary)> refuses;
  cl_int refusal = CL_INVALID_BINARY;
  bool gives_binaries = true;
  bool cubins_lose_arguments = false;

  std::atomic<int> compiles = 0;
  std::atomic<int> executables_given = 0;  ///< On PoCL, each costs a compile of every kernel.
  std::atomic<int> live_handles = 0;
  std::string last_binary;  ///< The last that it was given.
  std::string last_options;
};

/// The binary of the same program, compiled but not linked.
std::string fake_object(const std::string& executable);

class FakeTest : public ScratchTest {
 protected:
  FakeTest();
  ~FakeTest() override;

  static cache::Driver driver();
  static ProgramSource source(int number = 0);

  /// Builds for `devices`, and throws unless each has the code that a compile would give now.
  void build_with(cache::Builder& builder, const ProgramSource& program,
                  cache::Devices devices = {});
  /// The same with a new cache, as a new process would. Returns what that did.
  CacheStatistics run(const ProgramSource& program, const CacheOptions& settings,
                      const cache::Devices& devices = {});
  CacheStatistics run(const ProgramSource& program = source()) { return run(program, options()); }
  bool prime(const ProgramSource& program, const CacheOptions& settings);
  std::optional<std::string> why_missing(const ProgramSource& program = source());
  fs::path only_entry() const;

  FakeDriver fake;
  FakeDevice device;

 private:
  cache::Devices context_{device.id()};
};

}  // namespace clpix::test
