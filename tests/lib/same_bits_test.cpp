// Hashes of results that are promised to be the same on every device. They also catch a change that
// moves the library and the reference code together.
#include "support/checks.hpp"
#include "support/trial.hpp"

namespace clpix::test {
namespace {

void check_pins(const cases::Description& operation) {
  EXPECT_FALSE(operation.pins.empty());
  for (const cases::Pin& pin : operation.pins) {
    std::uint64_t hash = cases::Pin::empty_hash;
    for (const cases::Case& job : pin.cases) {
      SCOPED_TRACE(label(job));
      Trial trial{queue(), job, Placement::odd};
      trial.fill();
      trial.run(queue());
      EXPECT_EQ(trial.fault(), "");
      hash = cases::Pin::extended(hash, trial.result());
    }
    EXPECT_EQ(hash, pin.hash) << pin.cases.at(0).name << " gave 0x" << std::hex << hash;
  }
}

[[maybe_unused]] const bool registered = test_each_operation("SameBits", check_pins);

}  // namespace
}  // namespace clpix::test
