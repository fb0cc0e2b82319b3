// Hashes of results that are promised to be the same on every device. They also catch a change that
// moves the library and the reference code together.
#include "support/checks.hpp"
#include "support/trial.hpp"

namespace clpix::test {
namespace {

void check_pins(const cases::Description& operation) {
  EXPECT_FALSE(operation.pins.empty());
  for (const cases::Pin& pin : operation.pins) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const cases::Case& job : pin.cases) {
      SCOPED_TRACE(label(job));
      Trial trial{queue(), job, Placement::odd};
      trial.fill();
      trial.run(queue());
      EXPECT_EQ(trial.fault(), "");
      for (const unsigned char byte : trial.result()) hash = (hash ^ byte) * 0x100000001b3;
    }
    EXPECT_EQ(hash, pin.hash) << pin.cases.at(0).name << " gave 0x" << std::hex << hash;
  }
}

[[maybe_unused]] const bool registered = test_each_operation("SameBits", check_pins);

}  // namespace
}  // namespace clpix::test
