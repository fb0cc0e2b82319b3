// Compiled objects, which spare a first run on PoCL the wait for an executable's binary.
#include <utility>

#include "fake_driver.hpp"
#include "vendors.hpp"

namespace clpix::test {
namespace {

class Objects : public FakeTest {
 protected:
  Objects() { device.platform = "Portable Computing Language"; }

  bool holds_object() const {
    return cache::decode_object(cache::decode_entry(read_bytes(only_entry())).content).has_value();
  }
};

TEST_F(Objects, GiveWayToTheExecutableOnlyInFrequentUse) {
  EXPECT_EQ(run().stored, 1U);
  for (std::uint64_t i = 0; i < cache::most_links; ++i) {
    EXPECT_TRUE(holds_object());
    EXPECT_EQ(fake.executables_given, 0);
    EXPECT_EQ(run().loaded, 1U);
  }
  EXPECT_FALSE(holds_object());
  EXPECT_EQ(run().loaded, 1U);
  EXPECT_EQ(fake.executables_given, 1);
  EXPECT_EQ(fake.compiles, 1);
}

TEST_F(Objects, NeverReplaceAnEntryThatWasPrimedDuringTheirLoad) {
  run();
  fake.refuses = [&, once = true](const std::string&) mutable {
    if (std::exchange(once, false)) prime(source(), options());
    return false;
  };
  EXPECT_EQ(run().loaded, 1U);
  EXPECT_FALSE(holds_object());
  EXPECT_FALSE(prime(source(), options()));
}

TEST_F(Objects, AreNotUsedWhereLinkingFailsOrLosesAnOption) {
  ProgramSource flushing = source();
  flushing.options = "-cl-denorms-are-zero";
  run(flushing);
  EXPECT_FALSE(holds_object());

  fs::remove_all(folder);
  fake.links = false;
  EXPECT_EQ(run().compiled, 1U);
  EXPECT_FALSE(holds_object());
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Objects, AreNotMixedWithExecutablesInOneProgram) {
  FakeDevice other = device;
  other.name = "Model 2";
  prime(source(), options());
  run(source(), options(), {other.id()});
  EXPECT_EQ(run(source(), options(), {device.id(), other.id()}).compiled, 1U);
  EXPECT_EQ(run(source(), options(), {device.id(), other.id()}).loaded, 1U);
  EXPECT_FALSE(mentions(log(), "warning"));
}

}  // namespace
}  // namespace clpix::test
