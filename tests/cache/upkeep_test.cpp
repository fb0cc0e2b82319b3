// Listing, pruning, bundles, and the formats that every later release has to read.
#include <sys/stat.h>

#include "bundles.hpp"
#include "fake_driver.hpp"
#include "format.hpp"
#include "hash.hpp"
#include "process.hpp"
#include "upkeep.hpp"

namespace clpix::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

class Upkeep : public FakeTest {
 protected:
  cache::Upkeep upkeep(const CacheOptions& settings) {
    return {settings, {cache::machine_key(driver(), device.id())}};
  }
  cache::Upkeep upkeep() { return upkeep(options()); }

  cache::Key tuning_key() {
    return cache::joined(cache::model_key(driver(), device.id()), cache::settings_fields("tuning"));
  }
  void save_tuning() { cache::Store{options()}.put({"tuning", tuning_key(), "fast", {}}); }

  void export_and_forget() {
    upkeep().export_bundle(bundle);
    fs::remove_all(folder);
  }

  const fs::path bundle = root / "bundle";
};

TEST_F(Upkeep, ABundleCarriesProgramsAndSettings) {
  for (int i = 0; i < 3; ++i) run(source(i));
  save_tuning();
  export_and_forget();
  const auto imported = upkeep().import_bundle(bundle);
  EXPECT_EQ(imported.size(), 4U);
  for (const CacheEntry& entry : imported) EXPECT_EQ(entry.misfit, "");
  for (int i = 0; i < 3; ++i) EXPECT_EQ(run(source(i)).loaded, 1U);
  EXPECT_EQ(cache::Store{options()}.find(tuning_key()).entry.value().content, "fast");

  upkeep().export_bundle(root / "again");
  EXPECT_EQ(read_bytes(root / "again"), read_bytes(bundle));
}

TEST_F(Upkeep, ImportSaysWhatDoesNotFitAndWhy) {
  run();
  save_tuning();
  export_and_forget();
  device.driver = "2.0";
  for (const CacheEntry& entry : upkeep().import_bundle(bundle)) {
    EXPECT_EQ(entry.misfit, entry.is_settings ? "" : R"(driver changed from "1.0" to "2.0")");
  }
  device.name = "Model 2";
  for (const CacheEntry& entry : upkeep().import_bundle(bundle)) {
    EXPECT_EQ(entry.misfit, R"(there is no device "Model 1" of "Fake" here)");
  }
  device = {};
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Upkeep, ABundleCannotNameAFileNorSteerATerminal) {
  const std::string path = "../escaped\x1b[2J\xff";
  std::string body;
  cache::put_number(body, 2);
  cache::put_string(body, cache::encode_entry({path, {{path, path}}, "code", {}}));
  cache::put_string(
      body, cache::encode_entry({path, {{"settings", (root / "escaped").string()}}, "text", {}}));
  write_bytes(bundle, cache::Envelope{"CLPIXBUN", 1, ""}.seal(body));
  for (const CacheEntry& entry : upkeep().import_bundle(bundle)) {
    EXPECT_EQ(entry.name, "../escaped?[2J?");
    EXPECT_TRUE(fs::exists(folder / entry.file));
  }
  EXPECT_EQ(std::distance(fs::recursive_directory_iterator{root}, {}), 4);
}

TEST_F(Upkeep, ImportReplacesALinkInsteadOfWritingThroughIt) {
  run();
  const fs::path entry = only_entry();
  export_and_forget();
  write_bytes(root / "mine", "mine");
  fs::create_directory(folder);
  fs::create_symlink(root / "mine", entry);
  upkeep().import_bundle(bundle);
  EXPECT_EQ(read_bytes(root / "mine"), "mine");
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Upkeep, ExportWritesWhereALinkLeadsEvenIfNothingIsThereYet) {
  run();
  fs::create_directory(root / "disk");
  fs::create_symlink("disk/next", bundle);
  fs::create_symlink("fleet", root / "disk/next");
  for (std::size_t entries = 1; entries <= 2; ++entries) {
    upkeep().export_bundle(bundle);
    EXPECT_TRUE(fs::is_symlink(bundle) && fs::is_symlink(root / "disk/next"));
    EXPECT_EQ(entries_in(read_bytes(root / "disk/fleet")).size(), entries);
    run(source(1));
  }
  fs::create_symlink("loop", root / "loop");
  EXPECT_TRUE(mentions(error_of([&] { upkeep().export_bundle(root / "loop"); }), "symbolic links"));
}

TEST_F(Upkeep, ExportStartsAgainIfAnEntryIsEvictedMeanwhile) {
  for (int i = 0; i < 3; ++i) run(source(i));
  const WriteHook evict{[last = files_in(folder).back()] {
    fs::remove(last);
    return 0;
  }};
  EXPECT_EQ(upkeep().export_bundle(bundle).size(), 2U);
  EXPECT_EQ(entries_in(read_bytes(bundle)).size(), 2U);
  EXPECT_TRUE(files_in(root, ".partial").empty());
}

TEST_F(Upkeep, ImportReadsAPipe) {
  run();
  export_and_forget();
  ASSERT_EQ(mkfifo((root / "pipe").c_str(), 0600), 0);
  const std::string sound = read_bytes(bundle);
  for (const std::string& bytes : {sound.substr(0, sound.size() - 1), sound}) {
    Child writer{[&] { write_bytes(root / "pipe", bytes); }};
    const std::string outcome = error_of([&] { upkeep().import_bundle(root / "pipe"); });
    EXPECT_TRUE(mentions(outcome, bytes == sound ? "no error" : "pipe: it is cut short"));
    EXPECT_EQ(std::distance(fs::directory_iterator{folder}, {}), bytes == sound ? 1 : 0);
  }
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Upkeep, ImportKeepsAPrimedEntryOverOneThatIsNot) {
  device.platform = "NVIDIA CUDA";
  run();
  export_and_forget();
  EXPECT_TRUE(prime(source(), options()));
  EXPECT_FALSE(upkeep().import_bundle(bundle).at(0).primed);
  EXPECT_TRUE(upkeep().list().at(0).primed);
}

TEST_F(Upkeep, ImportNamesTheCauseOfARefusal) {
  run();
  const auto refusal = [&](const fs::path& file) {
    return error_of([&] { upkeep().import_bundle(file); });
  };
  EXPECT_TRUE(mentions(refusal(bundle), "no such file"));
  EXPECT_TRUE(mentions(refusal(root), "Is a directory"));
  EXPECT_TRUE(mentions(refusal(only_entry()), "it is not a clpix bundle"));
  write_bytes(bundle, cache::Envelope{"CLPIXBUN", 2, ""}.seal("new"));
  EXPECT_TRUE(mentions(refusal(bundle), "has version 2, and this release reads version 1"));
  export_and_forget();
  set_variable("CLPIX_CACHE_MAX_SIZE", "100");
  EXPECT_TRUE(mentions(refusal(bundle), "size limit"));
  EXPECT_FALSE(fs::exists(folder));
}

TEST_F(Upkeep, AFailedExportLosesNothing) {
  const auto refusal = [&](const fs::path& file) {
    return error_of([&] { upkeep().export_bundle(file); });
  };
  write_bytes(bundle, "CLPIXBUN, old");
  EXPECT_TRUE(mentions(refusal(bundle), "nothing to export"));
  run();
  ASSERT_EQ(mkfifo((root / "pipe").c_str(), 0600), 0);
  EXPECT_TRUE(mentions(refusal(root / "pipe"), "not a regular file"));
  EXPECT_TRUE(mentions(refusal(root / "absent/bundle"), "absent/bundle: No such file"));
  const WriteHook full_disk{[] { return ENOSPC; }};
  EXPECT_TRUE(mentions(refusal(bundle), bundle.string() + ": No space left"));
  EXPECT_EQ(read_bytes(bundle), "CLPIXBUN, old");
  EXPECT_TRUE(files_in(root, ".partial").empty());
}

TEST_F(Upkeep, PruningSparesWhatIsSoundButUnusable) {
  save_tuning();
  fs::permissions(folder / cache::file_name(tuning_key()), fs::perms::all);
  run();
  std::string later = cache::Envelope{"CLPIXENT", 2, ""}.seal("of a later release");
  write_bytes(only_entry(), later);
  EXPECT_EQ(upkeep().prune({}).entries, 0U);
  for (const CacheEntry& entry : upkeep().list()) {
    EXPECT_TRUE(entry.is_settings ? mentions(entry.damage, "not trusted")
                                  : mentions(entry.misfit, "another release"));
  }
  later.back() ^= 1;
  write_bytes(only_entry(), later);
  EXPECT_EQ(upkeep().prune({}).entries, 1U);
  EXPECT_EQ(files_in(folder, ".settings").size(), 1U);
}

TEST_F(Upkeep, DamageIsListedLeftOutOfBundlesAndPruned) {
  run(source(1));
  write_bytes(only_entry(), "damaged");
  set_age(only_entry(), 1h);
  run({"", "kernel", "-DA", {}});
  const auto entries = upkeep().list();
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(entries[0].name, "first;second");
  EXPECT_EQ(entries[0].options, "-DA");
  EXPECT_EQ(entries[0].damage, "");
  EXPECT_TRUE(mentions(entries[1].damage, "is damaged"));
  EXPECT_GE(entries[1].unused_for, 1h);

  EXPECT_EQ(upkeep().export_bundle(bundle).size(), 1U);
  EXPECT_TRUE(mentions(log(), "left out of the bundle"));
  const Pruned pruned = upkeep().prune({});
  EXPECT_EQ(pruned.entries, 1U);
  EXPECT_EQ(pruned.bytes, 7U);
  EXPECT_EQ(only_entry().filename(), entries[0].file);
}

TEST_F(Upkeep, PruneTakesOldProgramsAndMisfitsOnlyOnRequest) {
  run(source(0));
  set_age(only_entry(), 48h);
  run(source(1));
  save_tuning();
  device.name = "Model 2";
  run(source(2));
  EXPECT_EQ(upkeep().prune({}).entries, 0U);
  EXPECT_EQ(upkeep().prune({false, 24h}).entries, 1U);
  EXPECT_EQ(upkeep().prune({true, {}}).entries, 1U);
  EXPECT_EQ(run(source(2)).loaded, 1U);
  EXPECT_EQ(files_in(folder, ".settings").size(), 1U);
}

// Spelled out from docs/cache-formats.md, with none of the encoder's code.
TEST(Formats, VersionOneStaysReadable) {
  const auto number = [](std::size_t value) {
    return static_cast<char>(value) + "\0\0\0\0\0\0\0"s;
  };
  const auto text = [&](const std::string& value) { return number(value.size()) + value; };
  const auto sealed = [&](const std::string& magic, const std::string& body) {
    const std::string start = magic + number(1) + text(body);
    return start + cache::hash(start);
  };
  const std::string key = number(1) + text("device") + text("GPU");
  const std::string entry =
      sealed("CLPIXENT", text("name") + key + text("ptx") + text("cubin") + number(1));

  const auto entries = entries_in(sealed("CLPIXBUN", number(1) + text(entry)));
  ASSERT_EQ(entries.size(), 1U);
  EXPECT_EQ(entries[0].name, "name");
  EXPECT_EQ(entries[0].key, (cache::Key{{"device", "GPU"}}));
  EXPECT_EQ(entries[0].content, "ptx");
  EXPECT_EQ(entries[0].machine_code, "cubin");
  EXPECT_TRUE(entries[0].complete);
  EXPECT_EQ(cache::file_name(entries[0].key), cache::hex_hash(key) + ".program");
  EXPECT_EQ(cache::hex_hash(""), "99aa06d3014798d86001c324468d497f");  // XXH3's published value.
}

}  // namespace
}  // namespace clpix::test
