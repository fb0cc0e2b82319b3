// Where the folders are, who may write to them, and how large they grow.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fake_driver.hpp"
#include "process.hpp"

namespace clpix::test {
namespace {

using namespace std::chrono_literals;

class Folders : public FakeTest {
 protected:
  CacheOptions unnamed() {
    CacheOptions settings = options();
    settings.directory.clear();
    return settings;
  }

  CacheOptions limited(std::uint64_t bytes) {
    CacheOptions settings = options();
    settings.max_bytes = bytes;
    return settings;
  }

  /// Moves the entry of source() to a system folder, and returns options that name it.
  CacheOptions with_system_entry() {
    run();
    fs::rename(folder, system);
    CacheOptions settings = options();
    settings.system_directories = {{root / "absent", system}};
    return settings;
  }

  void expect_only_a_compile(const CacheOptions& settings, const std::string& reason) {
    const CacheStatistics done = run(source(1), settings);
    EXPECT_EQ(done.compiled, 1U);
    EXPECT_EQ(done.stored, 0U);
    const std::string said = log();
    EXPECT_TRUE(mentions(said.substr(std::min(said.find("warning"), said.size())), reason));
    EXPECT_TRUE(mentions(error_of([&] { prime(source(1), settings); }), reason));
  }

  static int mode_of(const fs::path& path) {
    return static_cast<int>(fs::status(path).permissions());
  }

  const fs::path system = root / "system";
};

TEST_F(Folders, TheVariablesAreTakenInOrder) {
  set_variable("HOME", (root / "home").c_str());
  set_variable("XDG_CACHE_HOME", "relative/so/ignored");
  run(source(), unnamed());
  set_variable("XDG_CACHE_HOME", (root / "xdg").c_str());
  run(source(), unnamed());
  set_variable("CLPIX_CACHE_DIR", (root / "named 缓存/").c_str());
  run(source(), unnamed());
  run();
  for (const char* name : {"home/.cache/clpix", "xdg/clpix", "named 缓存", "cache"}) {
    EXPECT_EQ(files_in(root / name).size(), 1U) << name;
  }
}

TEST_F(Folders, NoHomeCostsOnlyACompile) {
  set_variable("HOME", nullptr);
  set_variable("XDG_CACHE_HOME", nullptr);
  expect_only_a_compile(unnamed(), "HOME");
}

TEST_F(Folders, AFileInThePlaceOfTheFolderCostsOnlyACompile) {
  write_bytes(folder, "mine");
  expect_only_a_compile(options(), "Not a directory");
  EXPECT_EQ(read_bytes(folder), "mine");
}

TEST_F(Folders, AReadOnlyFolderGivesItsHitsAndCostsOnlyACompile) {
  fs::create_directories(folder);
  run();
  chmod(root.c_str(), 0755);
  chmod(folder.c_str(), 0555);
  Child user{[&] {
    become_ordinary_user();
    EXPECT_EQ(run().loaded, 1U);
    expect_only_a_compile(options(), "Permission denied");
  }};
  EXPECT_TRUE(user.succeeded());
}

TEST_F(Folders, AFullDiskCostsOnlyACompileAndLeavesNothing) {
  int writes = 0;
  const WriteHook full_disk{[&] { return ++writes > 1 ? ENOSPC : 0; }};
  expect_only_a_compile(options(), "No space left on device");
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Folders, AFileSizeLimitDoesNotKillTheApplication) {
  Child user{[&] {
    const rlimit limit{100, 100};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
    expect_only_a_compile(options(), "File too large");
  }};
  EXPECT_TRUE(user.succeeded());
}

TEST_F(Folders, ArePrivateWhateverTheUmask) {
  umask(0);
  run();
  EXPECT_EQ(mode_of(folder), 0700);
  EXPECT_EQ(mode_of(only_entry()), 0600);
}

TEST_F(Folders, OneThatOthersCanWriteToIsNeitherReadNorWritten) {
  run(source(1));
  for (const mode_t mode : {0707, 01777}) {
    chmod(folder.c_str(), mode);
    expect_only_a_compile(options(), "is not trusted: other users can write to it");
  }
}

TEST_F(Folders, AnEntryThatOthersCanWriteToIsReplaced) {
  run();
  chmod(only_entry().c_str(), 0666);
  EXPECT_EQ(run().compiled, 1U);
  EXPECT_TRUE(mentions(log(), "is not trusted"));
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Folders, OneOfAnotherUserOrOfASharedGroupIsNotTrusted) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a folder away";
  run(source(1));
  ASSERT_EQ(chown(folder.c_str(), 12345, 0), 0);
  expect_only_a_compile(options(), "it belongs to another user");
  ASSERT_EQ(chown(folder.c_str(), 0, 12345), 0);
  chmod(folder.c_str(), 0770);
  expect_only_a_compile(options(), "other users can write to it");
}

TEST_F(Folders, SystemFoldersAreReadAndNeverChanged) {
  CacheOptions settings = with_system_entry();
  const fs::path entry = files_in(system).at(0);
  set_age(entry, 1h);
  const auto time = fs::last_write_time(entry);
  EXPECT_EQ(run(source(), settings).loaded, 1U);
  EXPECT_FALSE(fs::exists(folder));
  settings.max_bytes = fs::file_size(entry);
  EXPECT_EQ(run(source(1), settings).stored, 1U);
  EXPECT_EQ(files_in(system), std::vector{entry});
  EXPECT_EQ(fs::last_write_time(entry), time);
}

TEST_F(Folders, SystemFoldersComeFromAVariableAndNeedNoHome) {
  with_system_entry();
  set_variable("HOME", nullptr);
  set_variable("XDG_CACHE_HOME", nullptr);
  set_variable("CLPIX_CACHE_SYSTEM_DIRS", ((root / "absent::").string() + system.string()).c_str());
  EXPECT_EQ(run(source(), {}).loaded, 1U);
}

TEST_F(Folders, SystemFoldersMustBeTrustedToo) {
  const CacheOptions settings = with_system_entry();
  chmod(system.c_str(), 0777);
  EXPECT_EQ(run(source(), settings).compiled, 1U);
  EXPECT_TRUE(mentions(log(), system.string() + " is not trusted"));
}

TEST_F(Folders, ADamagedSystemEntryIsOutrankedByTheUsers) {
  const CacheOptions settings = with_system_entry();
  write_bytes(files_in(system).at(0), "damaged");
  EXPECT_EQ(run(source(), settings).stored, 1U);
  EXPECT_EQ(run(source(), settings).loaded, 1U);
}

TEST_F(Folders, PrimingCopiesASystemEntrySoThatTheFolderStandsAlone) {
  EXPECT_FALSE(prime(source(), with_system_entry()));
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Folders, TheLeastRecentlyUsedGoesFirst) {
  for (int i = 0; i < 3; ++i) {
    run(source(i));
    for (const fs::path& file : files_in(folder)) {
      fs::last_write_time(file, fs::last_write_time(file) - 1h);
    }
  }
  const CacheOptions three = limited(3 * fs::file_size(files_in(folder)[0]));
  run(source(0), three);
  EXPECT_EQ(run(source(3), three).evicted, 1U);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(why_missing(source(i)).has_value(), i == 1) << i;
}

TEST_F(Folders, ANewEntryIsKeptEvenBesideOnesFromAFastClock) {
  run(source(1));
  set_age(only_entry(), -1h);
  EXPECT_EQ(run(source(), limited(fs::file_size(only_entry()))).evicted, 1U);
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Folders, EvictionSparesSettingsAndOtherPeoplesFiles) {
  write_bytes(folder / "notes.program", std::string(5000, 'x'));
  cache::Store{options()}.put(
      {"tuning", cache::settings_fields("tuning"), std::string(5000, 'x'), {}});
  for (int i = 0; i < 9; ++i) run(source(i), limited(1000));
  EXPECT_EQ(files_in(folder).size(), 2U);
  EXPECT_TRUE(fs::exists(folder / "notes.program"));
  EXPECT_EQ(files_in(folder, ".settings").size(), 1U);
}

TEST_F(Folders, AProgramBeyondTheLimitEvictsNothing) {
  run();
  expect_only_a_compile(limited(10), "size limit");
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Folders, TheLimitComesFromAVariable) {
  const std::map<std::string, std::uint64_t> sizes{
      {"123", 123}, {"2k", 2048}, {"500M", 500 << 20}, {"500 MB", 500 << 20}, {"1.5GiB", 3 << 29}};
  for (const auto& [text, bytes] : sizes) {
    set_variable("CLPIX_CACHE_MAX_SIZE", text.c_str());
    EXPECT_EQ(cache::Store{options()}.max_bytes(), bytes) << text;
  }
  for (const char* text : {"lots", "-1", "5X", "0.5", "1.2.3"}) {
    set_variable("CLPIX_CACHE_MAX_SIZE", text);
    EXPECT_EQ(cache::Store{options()}.max_bytes(), 1U << 30);
    EXPECT_TRUE(mentions(log(), "CLPIX_CACHE_MAX_SIZE is ignored"));
  }
}

}  // namespace
}  // namespace clpix::test
