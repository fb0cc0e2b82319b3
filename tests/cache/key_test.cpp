// What makes a look-up hit or miss, and what is said about it.
#include "fake_driver.hpp"

namespace clpix::test {
namespace {

using Keys = FakeTest;

TEST_F(Keys, ASecondProcessCompilesNothing) {
  EXPECT_EQ(why_missing(), "it is not in the cache");
  const CacheStatistics first = run();
  EXPECT_EQ(first.compiled, 1U);
  EXPECT_EQ(first.stored, 1U);
  EXPECT_EQ(why_missing(), std::nullopt);
  EXPECT_EQ(run().loaded, 1U);
  EXPECT_EQ(fake.compiles, 1);
}

TEST_F(Keys, ADriverUpdateIsAMissThoughTheDriverWouldTakeTheOldBinary) {
  run();
  device.driver = "2.0";
  EXPECT_EQ(why_missing(), R"(driver changed from "1.0" to "2.0")");
  EXPECT_EQ(run().compiled, 1U);
  EXPECT_TRUE(mentions(log(), R"(info: program0 is being compiled: driver changed from "1.0")"));
  device.driver = "1.0";
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Keys, SoIsAnUpdateThatChangesOnlyThePlatformVersion) {
  run();
  device.platform_version = "OpenCL 1.2 (June)";
  EXPECT_EQ(run().compiled, 1U);
  EXPECT_TRUE(mentions(log(), "platform version changed"));
}

TEST_F(Keys, CompilerVariablesCount) {
  run();
  for (const char* name :
       {"AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND", "POCL_EXTRA_BUILD_FLAGS"}) {
    set_variable(name, "-O0");
    EXPECT_EQ(run().compiled, 1U);
    EXPECT_TRUE(mentions(log(), std::string{name} + R"( changed from nothing to "-O0")"));
    EXPECT_EQ(run().loaded, 1U);
    set_variable(name, nullptr);
  }
}

TEST_F(Keys, SourceAndOptionsCountButNotTheName) {
  run();
  ProgramSource program = source();
  program.name = "renamed";
  EXPECT_EQ(run(program).loaded, 1U);
  program.options = "-DN=2";
  EXPECT_EQ(why_missing(program), R"(options changed from "-DN=1" to "-DN=2")");
  program = source();
  program.text += " ";
  EXPECT_EQ(why_missing(program), "source changed");
}

TEST_F(Keys, ABinaryIsLoadedWithTheOptionsThatItWasBuiltWith) {
  run(source(1));
  const std::string built = fake.last_options;
  prime(source(2), options());
  const std::string primed = fake.last_options;
  EXPECT_EQ(run(source(1)).loaded, 1U);
  EXPECT_EQ(fake.last_options, built);
  EXPECT_EQ(run(source(2)).loaded, 1U);
  EXPECT_EQ(fake.last_options, primed);
}

TEST_F(Keys, FieldsDoNotRunIntoEachOther) {
  device.name = "ab";
  device.driver = "c";
  run();
  device.name = "a";
  device.driver = "bc";
  EXPECT_EQ(run().compiled, 1U);
}

TEST_F(Keys, EachModelInAContextHasOneEntry) {
  FakeDevice twin;
  FakeDevice other{"Model 2"};
  EXPECT_EQ(run(source(), options(), {device.id(), other.id(), twin.id()}).compiled, 1U);
  EXPECT_EQ(files_in(folder).size(), 2U);
  EXPECT_EQ(run(source(), options(), {other.id(), twin.id(), device.id()}).loaded, 1U);
  EXPECT_EQ(run(source(), options(), {other.id()}).loaded, 1U);
  FakeDevice third{"Model 3"};
  EXPECT_EQ(run(source(), options(), {device.id(), third.id()}).compiled, 1U);
  EXPECT_EQ(run(source(), options(), {third.id()}).loaded, 1U);
}

TEST_F(Keys, BuildsThatAskForArgumentInformationAreNotCached) {
  ProgramSource program = source();
  program.options = "-cl-kernel-arg-info";
  EXPECT_EQ(run(program).uncacheable, 1U);
  EXPECT_TRUE(mentions(log(), "kernel argument information"));
  EXPECT_TRUE(files_in(folder).empty());
  EXPECT_TRUE(mentions(error_of([&] { prime(program, options()); }), "cannot be cached"));
}

TEST_F(Keys, ACacheThatIsOffTouchesNoFile) {
  CacheOptions settings = options();
  settings.enabled = false;
  EXPECT_EQ(run(source(), settings).compiled, 1U);
  EXPECT_FALSE(fs::exists(folder));
  EXPECT_EQ(error_of([&] { prime(source(), settings); }), "the cache is turned off");
}

TEST_F(Keys, ALogCallbackThatThrowsFailsNoBuild) {
  CacheOptions settings = options();
  settings.log = [](LogLevel, const std::string&) { throw std::runtime_error{"no"}; };
  EXPECT_EQ(run(source(), settings).stored, 1U);
}

class Includes : public FakeTest {
 protected:
  ProgramSource including(const std::string& text) const {
    return {"includer", text + "\nkernel void k() {}", "", {root / "a", root / "b"}};
  }

  /// Whether an edit of `file` turns a hit into a miss.
  bool notices(const ProgramSource& program, const std::string& file) {
    run(program);
    EXPECT_EQ(run(program).loaded, 1U) << program.text << log();
    write_bytes(root / file, read_bytes(root / file) + "\nint edit;");
    return run(program).compiled == 1;
  }
};

TEST_F(Includes, AnEditIsNoticedHoweverTheDirectiveIsWritten) {
  write_bytes(root / "b/x.h", "");
  for (const char* text :
       {"#include \"x.h\"", "#include <x.h>", " \t# include\"x.h\"", "#inc\\\nlude \"x.h\"",
        "/* a\nb */ #/**/include /**/ \"x.h\"", "%:include \"x.h\"", "int a;\r#include \"x.h\"\r",
        "\xef\xbb\xbf#include \"x.h\"", "#if A\n#include \"x.h\"\n#endif",
        "char* s = \"/*\";\n#include \"x.h\"\n// */"}) {
    EXPECT_TRUE(notices(including(text), "b/x.h")) << text;
  }
  EXPECT_TRUE(mentions(log(), "included files changed"));
}

TEST_F(Includes, CommentsIncludeNothing) {
  write_bytes(root / "a/x.h", "");
  EXPECT_FALSE(notices(including("// #include \"x.h\"\n/*\n#include \"gone.h\"\n*/"), "a/x.h"));
}

TEST_F(Includes, NestedAndCircularOnesAreFollowed) {
  write_bytes(root / "a/sub/x.h", "#include \"y.h\"");
  write_bytes(root / "a/sub/y.h", "#include \"../sub/x.h\"");
  EXPECT_TRUE(notices(including("#include \"sub/x.h\""), "a/sub/y.h"));
}

TEST_F(Includes, ANewFileThatHidesTheOldOneIsNoticed) {
  write_bytes(root / "b/x.h", "");
  EXPECT_TRUE(notices(including("#include \"x.h\""), "a/x.h"));
}

TEST_F(Includes, FoldersInTheOptionsAreSearched) {
  write_bytes(root / "c d/x.h", "");
  write_bytes(root / "e/y.h", "");
  ProgramSource program = including("#include <x.h>\n#include <y.h>");
  program.options = "-I \"" + (root / "c d").string() + "\" -I" + (root / "e").string();
  EXPECT_TRUE(notices(program, "c d/x.h"));
  EXPECT_TRUE(notices(program, "e/y.h"));
}

TEST_F(Includes, TheKeySurvivesAMoveOfTheFolder) {
  write_bytes(root / "a/x.h", "int x;");
  const ProgramSource program = including("#include \"x.h\"");
  run(program);
  fs::rename(root / "a", root / "b");
  EXPECT_EQ(why_missing(program), std::nullopt);
}

TEST_F(Includes, SoItDoesIfTheOptionsNameTheFolder) {
  write_bytes(root / "a/x.h", "int x;");
  write_bytes(root / "b c/x.h", "int x;");
  write_bytes(root / "d/x.h", "int other;");
  const WorkingFolder inside{root};
  const auto given = [](const char* flags) {
    return ProgramSource{"p", "#include <x.h>", flags, {}};
  };
  run(given("-DA -I a -DB"));
  for (const char* flags : {"-I \"b c\" -DA -DB", " -DA -DB -Ia ", "-Iabsent -DA -I ./a -DB"}) {
    EXPECT_EQ(why_missing(given(flags)), std::nullopt) << flags;
  }
  EXPECT_EQ(why_missing({"p", "#include <x.h>", "-DA -DB", {"b c"}}), std::nullopt);
  EXPECT_EQ(why_missing(given("-DA -I d -DB")), "included files changed");
  EXPECT_TRUE(mentions(why_missing(given("-DB -I a -DA")).value_or(""), "options changed"));

  run(given("-I a -DTEXT='x -I one'"));
  EXPECT_NE(why_missing(given("-I a -DTEXT='x -I two'")), std::nullopt);
}

TEST_F(Includes, WhatCannotBeFollowedIsNotCached) {
  for (const char* text : {"#include NAME", "#include \"gone.h\"", "char* s = __TIME__;",
                           "#if __has_include(\"x.h\")\n#endif"}) {
    EXPECT_EQ(run(including(text)).uncacheable, 1U) << text;
  }
  ProgramSource program = source();
  program.options = "-include x.h";
  EXPECT_EQ(run(program).uncacheable, 1U);
  EXPECT_TRUE(files_in(folder).empty());
}

TEST_F(Includes, AnEditDuringTheCompileStoresNothing) {
  write_bytes(root / "a/x.h", "int x;");
  fake.during_compile = [&] { write_bytes(root / "a/x.h", "int y;"); };
  EXPECT_EQ(run(including("#include \"x.h\"")).stored, 0U);
  EXPECT_TRUE(mentions(log(), "changed while it was being compiled"));
}

}  // namespace
}  // namespace clpix::test
