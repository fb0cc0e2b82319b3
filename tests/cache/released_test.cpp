// What the first release stored is still read and found: see tests/released.
#include "fake_driver.hpp"
#include "lasting.hpp"
#include "upkeep.hpp"

namespace clpix::test {
namespace {

class Released : public FakeTest {
 protected:
  std::vector<CacheEntry> import_bundle() {
    return cache::Upkeep{options(), {}}.import_bundle(released / "fleet.bundle");
  }

  cache::Key tuning_key() {
    return cache::joined(cache::model_key(driver(), device.id()), cache::settings_fields("tuning"));
  }
  std::string tuning() { return cache::Store{options()}.find(tuning_key()).entry.value().content; }

  void use_radeon() {
    device.platform = "rusticl";
    device.name = "AMD Radeon HD 8800 Series (radeonsi, bonaire, ACO, DRM 3.49, 6.1.0-18-amd64)";
  }

  const fs::path released = CLPIX_RELEASED_FILES;
  const ProgramSource plain{"plain", "kernel void plain() {}", "-DN=1", {}};
};

TEST_F(Released, AnEntryIsLoaded) {
  const fs::path entry = files_in(released).at(0);
  write_bytes(folder / entry.filename(), read_bytes(entry));
  EXPECT_EQ(run(plain).loaded, 1U) << log();
}

TEST_F(Released, ABundleServesEachOfItsDevices) {
  EXPECT_EQ(import_bundle().size(), 6U);
  EXPECT_EQ(run(plain).loaded, 1U) << log();
  EXPECT_EQ(tuning(), read_bytes(released / "tuning.txt"));

  device.platform = "NVIDIA CUDA";
  EXPECT_FALSE(prime(plain, options()));
  EXPECT_TRUE(mentions(fake.last_binary, "cubin"));

  use_radeon();
  EXPECT_EQ(run(plain).loaded, 1U) << log();
  EXPECT_EQ(tuning(), read_bytes(released / "tuning.txt"));
  EXPECT_EQ(fake.compiles, 0);
}

TEST_F(Released, ARadeonsTuningAndUsedEntriesOutliveAnUpdateOfLinux) {
  import_bundle();
  use_radeon();
  run(plain);
  device.name = "AMD Radeon HD 8800 Series (radeonsi, bonaire, ACO, DRM 3.61, 6.12.0)";
  EXPECT_EQ(tuning(), read_bytes(released / "tuning.txt"));
  EXPECT_EQ(run(plain).loaded, 1U) << log();
}

TEST_F(Released, AnEntryIsStoredUnderTodaysKeyOnce) {
  import_bundle();
  use_radeon();
  const std::size_t before = files_in(folder).size();
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(run(plain).loaded, 1U) << log();
    EXPECT_EQ(files_in(folder).size(), before + 1);
  }
}

TEST_F(Released, ASystemFolderServesAndIsLeftAsItIs) {
  import_bundle();
  fs::rename(folder, root / "system");
  const std::vector<fs::path> before = files_in(root);
  CacheOptions settings = options();
  settings.system_directories = std::vector{(root / "system").string()};
  use_radeon();
  EXPECT_EQ(run(plain, settings).loaded, 1U) << log();
  EXPECT_EQ(files_in(root), before);

  device.name = "AMD Radeon HD 8800 Series (radeonsi, bonaire, ACO, DRM 3.61, 6.12.0)";
  EXPECT_EQ(cache::Store{settings}.find(tuning_key()).entry.value().content,
            read_bytes(released / "tuning.txt"));
}

TEST_F(Released, ItsTuningGivesWayToNewerAndIsBroughtBackByAnImport) {
  import_bundle();
  use_radeon();
  cache::Store{options()}.put({"tuning", cache::lasting(tuning_key()), "newer", {}});
  EXPECT_EQ(tuning(), "newer");
  import_bundle();
  EXPECT_EQ(tuning(), read_bytes(released / "tuning.txt"));
}

TEST_F(Released, AnEntryWithAnIncludeFolderInItsOptionsIsLoaded) {
  import_bundle();
  write_bytes(root / "headers/x.h", "int x;");
  const WorkingFolder inside{root};
  const std::string text = "#include \"x.h\"\nkernel void includer() {}";
  EXPECT_EQ(run({"includer", text, "-DN=1 -I headers", {}}).loaded, 1U) << log();
}

TEST_F(Released, ABundleIsExportedWithTheSameBytes) {
  import_bundle();
  cache::Upkeep{options(), {}}.export_bundle(root / "again");
  EXPECT_EQ(read_bytes(root / "again"), read_bytes(released / "fleet.bundle"));
}

}  // namespace
}  // namespace clpix::test
