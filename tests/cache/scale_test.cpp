// Folders of many entries, and bundles of many bytes.
#include <malloc.h>

#include <ctime>

#include "fake_driver.hpp"
#include "hash.hpp"
#include "process.hpp"
#include "upkeep.hpp"

namespace clpix::test {
namespace {

using namespace std::chrono_literals;

class Scale : public FakeTest {
 protected:
  static constexpr int entries = 400;

  /// Stores enough for the folder to count as large, and returns options whose limit they fill.
  CacheOptions fill() {
    for (int i = 0; i < entries; ++i) run(source(1000 + i), quiet());
    CacheOptions full = quiet();
    full.max_bytes = program_bytes();
    return full;
  }

  CacheOptions quiet() {
    CacheOptions settings = options();
    settings.log = nullptr;
    return settings;
  }

  std::uint64_t program_bytes() const {
    std::uint64_t bytes = 0;
    for (const fs::path& file : files_in(folder)) bytes += fs::file_size(file);
    return bytes;
  }

  /// Any listing for eviction removes what a killed writer left.
  bool store_lists_folder(int number, const CacheOptions& settings) {
    const fs::path abandoned = folder / (cache::hex_hash("") + ".partial");
    write_bytes(abandoned, "");
    set_age(abandoned, 1h);
    EXPECT_EQ(run(source(number), settings).stored, 1U);
    return !fs::exists(abandoned);
  }
};

TEST_F(Scale, AStoreSeldomListsALargeFolderAndYetKeepsToTheLimit) {
  const CacheOptions full = fill();
  for (int i = 0; i < 3; ++i) EXPECT_FALSE(store_lists_folder(2000 + i, quiet()));
  int listings = 0;
  for (int i = 0; i < 100; ++i) {
    listings += store_lists_folder(3000 + i, full) ? 1 : 0;
    ASSERT_LE(program_bytes(), full.max_bytes);
    ASSERT_GE(program_bytes(), *full.max_bytes * 89 / 100);
  }
  EXPECT_LE(listings, 4);
}

TEST_F(Scale, ATotalThatIsDamagedOrOldIsCountedAnew) {
  fill();
  std::string yesterday;
  cache::put_number(yesterday, 0);
  cache::put_number(yesterday, std::time(nullptr) / 86'400 - 1);
  int number = 0;
  for (const std::string& bytes :
       {std::string{"damaged"}, cache::Envelope{"CLPIXUSE", 1, ""}.seal(yesterday)}) {
    write_bytes(folder / "clpix.usage", bytes);
    EXPECT_TRUE(store_lists_folder(++number, quiet()));
    EXPECT_FALSE(store_lists_folder(++number, quiet()));
  }
}

TEST_F(Scale, ExportAndImportHoldLittleOfABundle) {
  constexpr std::size_t count = 64;
  constexpr std::size_t entry_bytes = 64 << 10;
  for (std::size_t i = 0; i < count; ++i) {
    cache::Store{options()}.put(
        {"", {{"source", std::to_string(i)}}, std::string(entry_bytes, 'x'), {}});
  }
  const auto heap = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = heap();
  std::size_t most = 0;
  const WriteHook watch{[&, writes = 0]() mutable {
    if (++writes % 100 == 0) most = std::max(most, heap());
    return 0;
  }};
  const cache::Upkeep upkeep{options(), {}};
  upkeep.export_bundle(root / "bundle");
  fs::remove_all(folder);
  EXPECT_EQ(upkeep.import_bundle(root / "bundle").size(), count);
  EXPECT_EQ(program_bytes() + 8 * count + 48, fs::file_size(root / "bundle"));
  EXPECT_LE(most, before + count * entry_bytes / 4);
}

}  // namespace
}  // namespace clpix::test
