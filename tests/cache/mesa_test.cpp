// Mesa's AMD driver, whose device is named after the software around it too.
#include "mesa.hpp"

#include "fake_driver.hpp"
#include "lasting.hpp"
#include "upkeep.hpp"

namespace clpix::test {
namespace {

class Mesa : public FakeTest {
 protected:
  Mesa() {
    device.platform = "rusticl";
    boot("ACO, DRM 3.49, 6.1.0-18-amd64");
  }

  void boot(const std::string& software) {
    device.name = "AMD FirePro W9100 (radeonsi, hawaii, " + software + ")";
  }
  cache::Key tuning_key() {
    return cache::joined(cache::model_key(driver(), device.id()), cache::settings_fields("tuning"));
  }
  void save_tuning() {
    cache::Store{options()}.put({"", cache::lasting(tuning_key()), "fast", {}});
  }
  bool has_tuning() { return cache::Store{options()}.find(tuning_key()).entry.has_value(); }
  std::size_t misfits() {
    std::size_t count = 0;
    const cache::Upkeep upkeep{options(), {cache::machine_key(driver(), device.id())}};
    for (const CacheEntry& entry : upkeep.list()) count += entry.misfit.empty() ? 0 : 1;
    return count;
  }
};

TEST_F(Mesa, ProgramsAndTuningOutliveAnUpdateOfLinux) {
  run();
  save_tuning();
  boot("ACO, DRM 3.61, 6.12.9+bpo (custom, 2)");
  EXPECT_EQ(run().loaded, 1U) << log();
  EXPECT_TRUE(has_tuning());
  EXPECT_EQ(misfits(), 0U);
}

TEST_F(Mesa, OnlyTuningOutlivesAChangeOfCompiler) {
  run();
  save_tuning();
  boot("LLVM 19.1.7, DRM 3.49, 6.1.0-18-amd64");
  EXPECT_TRUE(has_tuning());
  EXPECT_EQ(misfits(), 1U);
  EXPECT_EQ(run().compiled, 1U);
  device.name = "AMD FirePro W9100 (hawaii, LLVM 15.0.6, DRM 3.49, 6.1.0-18-amd64)";
  EXPECT_TRUE(has_tuning());
  device.name = "AMD FirePro W9100 (radeonsi, bonaire, ACO, DRM 3.49, 6.1.0-18-amd64)";
  EXPECT_FALSE(has_tuning());
}

TEST_F(Mesa, CloversMachineCodeIsNotKeptAcrossAnUpdate) {
  device.platform = "Clover";
  run();
  boot("ACO, DRM 3.61, 6.12.9");
  EXPECT_EQ(run().compiled, 1U);
}

TEST(MesaBinaries, GetTheDevicesPresentName) {
  using namespace std::string_literals;
  const auto binary = [](char version, const std::string& name) {
    const auto word = [](std::size_t value) { return static_cast<char>(value) + "\0\0\0"s; };
    return "rusticl\0"s + word(version) + word(name.size()) + word(5) + word(4) + name + "spirv";
  };
  const auto renamed = [](std::string bytes) {
    cache::set_device_name(bytes, "a longer name");
    return bytes;
  };
  EXPECT_EQ(renamed(binary(1, "old")), binary(1, "a longer name"));
  for (const std::string& other : {binary(2, "old"), binary(1, "old") + "!", "rusticl"s}) {
    EXPECT_EQ(renamed(other), other);
  }
}

}  // namespace
}  // namespace clpix::test
