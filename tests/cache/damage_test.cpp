// Bad builds, bad entries and bad bundles. The fake driver aborts if damage reaches it.
#include <sys/stat.h>

#include <random>

#include "fake_driver.hpp"
#include "upkeep.hpp"

namespace clpix::test {
namespace {

using Damage = FakeTest;

/// One of the things that disks, networks and people do to a file.
std::string damaged(const std::string& sound, std::mt19937& random) {
  std::string bytes = sound;
  while (bytes == sound) {
    const std::size_t at = random() % bytes.size();
    const std::size_t length = std::min<std::size_t>(1 + random() % 64, bytes.size() - at);
    switch (random() % 7) {
      case 0: bytes[at] = static_cast<char>(bytes[at] ^ (1 << (random() % 8))); break;
      case 1: bytes.resize(at); break;
      case 2: bytes.replace(at, length, length, '\0'); break;
      case 3: bytes.replace(at, length, length, '\xff'); break;
      case 4: bytes.erase(at, length); break;
      case 5: bytes.insert(at, "\r"); break;
      default: bytes += sound.substr(at, length);
    }
  }
  return bytes;
}

TEST_F(Damage, AThousandDamagedEntriesAreEachRebuilt) {
  run();
  const fs::path file = only_entry();
  const std::string sound = read_bytes(file);
  std::mt19937 random{1};
  for (int i = 0; i < 1000; ++i) {
    write_bytes(file, damaged(sound, random));
    const CacheStatistics done = run();
    ASSERT_EQ(done.rejected, 1U) << i;
    ASSERT_EQ(done.compiled, 1U) << i;
    ASSERT_TRUE(mentions(log(), "warning: " + file.string() + " is damaged"));
    ASSERT_EQ(read_bytes(file), sound) << i;
  }
}

TEST_F(Damage, AThousandDamagedBundlesAddNothing) {
  for (int i = 0; i < 3; ++i) run(source(i));
  const cache::Upkeep upkeep{options(), {}};
  const fs::path bundle = root / "bundle";
  upkeep.export_bundle(bundle);
  const std::string sound = read_bytes(bundle);
  fs::remove_all(folder);
  std::mt19937 random{2};
  for (int i = 0; i < 1000; ++i) {
    write_bytes(bundle, damaged(sound, random));
    ASSERT_TRUE(mentions(error_of([&] { upkeep.import_bundle(bundle); }), "cannot import"));
    ASSERT_FALSE(fs::exists(folder)) << i;
  }
}

TEST_F(Damage, AnEmptyEntryIsReplaced) {
  run();
  write_bytes(only_entry(), "");
  EXPECT_EQ(run().rejected, 1U);
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Damage, AnEntryUnderAnotherNameIsNotUsed) {
  run(source(1));
  const std::string other = read_bytes(only_entry());
  fs::remove_all(folder);
  run();
  write_bytes(only_entry(), other);
  EXPECT_EQ(run().rejected, 1U);
  EXPECT_TRUE(mentions(log(), "it holds another key"));
}

TEST_F(Damage, APipeInThePlaceOfAnEntryHangsNobody) {
  run();
  const fs::path file = only_entry();
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_EQ(run().compiled, 1U);
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Damage, AFailedBuildLeavesNothingAndCarriesItsLog) {
  try {
    run({"bad.cl", "a mistake", "", {}});
    FAIL() << "it was built";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::build_failed);
    EXPECT_TRUE(mentions(error.what(), "bad.cl"));
    EXPECT_STREQ(error.build_log(), "line 1: a mistake");
  }
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Damage, ADriverThatGivesNoBinaryLeavesNoEntry) {
  fake.gives_binaries = false;
  EXPECT_EQ(run().stored, 0U);
  EXPECT_TRUE(mentions(log(), "gives no binary"));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Damage, ABinaryThatTheDriverRefusesIsRebuiltAndReplaced) {
  run();
  cache::Entry entry = cache::decode_entry(read_bytes(only_entry()));
  entry.content = "outdated";
  write_bytes(only_entry(), cache::encode_entry(entry));
  fake.refuses = [](const std::string& binary) { return binary == "outdated"; };
  EXPECT_EQ(run().rejected, 1U);
  EXPECT_TRUE(mentions(log(), "the driver refused the stored binary"));
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Damage, ADriverThatRefusesEveryBinaryStillGetsItsProgram) {
  fake.refuses = [](const std::string&) { return true; };
  for (int i = 0; i < 3; ++i) EXPECT_EQ(run().compiled, 1U);
}

}  // namespace
}  // namespace clpix::test
