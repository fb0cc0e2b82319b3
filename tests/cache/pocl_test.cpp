// On PoCL, getting a binary compiles every kernel. So programs stay in its own cache if that lasts.
#include "fake_driver.hpp"
#include "upkeep.hpp"

namespace clpix::test {
namespace {

class Pocl : public FakeTest {
 protected:
  Pocl() {
    device.platform = "Portable Computing Language";
    set_variable("POCL_CACHE_DIR", drivers.c_str());
    set_variable("POCL_KERNEL_CACHE", nullptr);
    wipe_drivers_cache();
  }

  void wipe_drivers_cache() const {
    fs::remove_all(drivers);
    fs::create_directories(drivers);
  }
  cache::Entry entry() const { return cache::decode_entry(read_bytes(only_entry())); }

  const fs::path drivers = root / "pocl";
};

TEST_F(Pocl, ACacheThatLastsKeepsTheProgramAndIsGivenTheCredit) {
  EXPECT_EQ(run().compiled, 1U);
  for (int i = 2; i <= 12; ++i) {
    if (i == 7) fs::remove_all(folder);
    const CacheStatistics done = run();
    EXPECT_EQ(std::tuple(done.compiled, done.loaded, done.driver_cached), std::tuple(0U, 0U, 1U));
  }
  EXPECT_EQ(fake.executables_given, 0);
  EXPECT_TRUE(entry().is_placeholder());
  EXPECT_TRUE(mentions(why_missing().value_or(""), "the driver's own cache"));
}

TEST_F(Pocl, WithItsCacheWipedTheThirdRunIsPrimed) {
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(run().compiled, 1U);
    wipe_drivers_cache();
  }
  EXPECT_EQ(run().loaded, 1U);
  EXPECT_FALSE(prime(source(), options()));
  EXPECT_EQ(fake.executables_given, 1);
}

TEST_F(Pocl, WithItsCacheOffTheSecondRunIsPrimed) {
  set_variable("POCL_KERNEL_CACHE", "0");
  EXPECT_EQ(run().stored, 1U);
  EXPECT_EQ(run().loaded, 1U);
  EXPECT_FALSE(prime(source(), options()));
  EXPECT_EQ(std::getenv("POCL_BINARY_SPECIALIZE_WG"), nullptr);
}

TEST_F(Pocl, ABundleHoldsOnlyWhatWasPrimed) {
  run(source(0));
  run(source(1));
  EXPECT_TRUE(prime(source(1), options()));
  EXPECT_EQ(run(source(1)).loaded, 1U);
  EXPECT_EQ(cache::Upkeep(options(), {}).export_bundle(root / "bundle").size(), 1U);
  EXPECT_TRUE(mentions(log(), "prime before you export"));
}

TEST_F(Pocl, ADeviceThatIsPrimedStaysSoBesideOneThatIsNot) {
  FakeDevice other = device;
  other.name = "Model 2";
  prime(source(), options());
  EXPECT_EQ(run(source(), options(), {device.id(), other.id()}).compiled, 1U);
  EXPECT_EQ(run(source(), options(), {device.id(), other.id()}).driver_cached, 1U);
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Pocl, AnObjectOfTheLastReleaseLoadsAndBecomesAnExecutable) {
  prime(source(), options());
  const cache::Entry executable = entry();
  cache::Entry object = executable;
  object.content = std::string{"CLPIXOBJ\3\0\0\0\0\0\0\0", 16} + fake_object(executable.content);
  object.complete = false;
  write_bytes(only_entry(), cache::encode_entry(object));
  EXPECT_EQ(run().loaded, 1U);
  EXPECT_EQ(entry().content, executable.content);
  EXPECT_EQ(fake.compiles, 1);
}

}  // namespace
}  // namespace clpix::test
