// Many processes and threads on one folder, some of which die or hang.
#include <unistd.h>

#include <fstream>
#include <list>
#include <random>
#include <thread>

#include "fake_driver.hpp"
#include "process.hpp"
#include "upkeep.hpp"

namespace clpix::test {
namespace {

using namespace std::chrono_literals;

class Concurrency : public FakeTest {
 protected:
  /// Returns once a child is in the middle of a compile that never ends.
  std::unique_ptr<Child> start_endless_compile() {
    const Signal compiling;
    auto child = std::make_unique<Child>([&] {
      fake.during_compile = [&] {
        compiling.send();
        std::this_thread::sleep_for(10min);
      };
      run();
    });
    compiling.wait();
    return child;
  }

  CacheOptions waiting(std::chrono::milliseconds longest) {
    CacheOptions settings = options();
    settings.max_wait = longest;
    return settings;
  }

  static ProgramSource large_source(int number) {
    ProgramSource program = source(number);
    program.text.append(4000, ' ');
    return program;
  }
};

TEST_F(Concurrency, NoFileTakesThePlaceOfAClosedStandardStream) {
  Child child([&] {
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) close(stream);
    const auto print = [] {
      for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
        EXPECT_LT(dprintf(stream, "a message"), 0);
      }
      return 0;
    };
    fake.during_compile = print;
    const WriteHook hook(print);
    run();
  });
  EXPECT_TRUE(child.succeeded());
  EXPECT_EQ(run().loaded, 1U);
}

TEST_F(Concurrency, ProcessesThatStartTogetherCompileEachProgramOnce) {
  constexpr int processes = 16;
  constexpr int programs = 5;
  fake.during_compile = [&] {
    std::ofstream{root / "compiles", std::ios::app} << 'x';
    std::this_thread::sleep_for(50ms);
  };
  const Signal start;
  std::list<Child> children;
  for (int i = 0; i < processes; ++i) {
    children.emplace_back([&] {
      start.wait();
      for (int k = 0; k < programs; ++k) run(source((i + k) % programs));
    });
  }
  for (int i = 0; i < processes; ++i) start.send();
  for (Child& child : children) EXPECT_TRUE(child.succeeded());
  EXPECT_EQ(read_bytes(root / "compiles").size(), std::size_t{programs});
  EXPECT_TRUE(files_in(folder, ".lock").empty());
}

TEST_F(Concurrency, SoDoThreadsWhateverTheOrderOfTheirDevices) {
  fake.during_compile = [] { std::this_thread::sleep_for(20ms); };
  FakeDevice other{"Model 2"};
  cache::Builder builder{driver(), options()};
  std::list<std::thread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&, i] {
      cache::Devices devices{device.id(), other.id()};
      std::swap(devices[0], devices[i % 2]);
      for (int k = 0; k < 4; ++k) build_with(builder, source(k), devices);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(builder.statistics().compiled, 4U);
  EXPECT_EQ(builder.statistics().loaded, 28U);
}

TEST_F(Concurrency, ALongCompileIsWaitedFor) {
  const Signal compiling;
  Child child{[&] {
    fake.during_compile = [&] {
      compiling.send();
      std::this_thread::sleep_for(4s);  // Longer than a silent process is given.
    };
    run();
  }};
  compiling.wait();
  EXPECT_EQ(run(source(), waiting(std::chrono::milliseconds::max())).loaded, 1U);
  EXPECT_TRUE(child.succeeded());
}

TEST_F(Concurrency, ALockDiesWithItsOwner) {
  ASSERT_TRUE(start_endless_compile()->kill());
  ASSERT_EQ(files_in(folder, ".lock").size(), 1U);
  EXPECT_EQ(run(source(), waiting(0ms)).stored, 1U);
  EXPECT_FALSE(mentions(log(), "without a lock"));
  EXPECT_TRUE(files_in(folder, ".lock").empty());
}

// To the others, this is also what a lock left on a network disk looks like.
TEST_F(Concurrency, AStoppedWriterIsNotWaitedFor) {
  const auto child = start_endless_compile();
  child->stop();
  EXPECT_EQ(run(source(), waiting(1min)).stored, 1U);
  EXPECT_TRUE(mentions(log(), "has stopped responding"));
}

TEST_F(Concurrency, AHungCompilerIsWaitedForOnlySoLongAndReadersNotAtAll) {
  const auto child = start_endless_compile();
  EXPECT_EQ(run(source(), waiting(100ms)).stored, 1U);
  EXPECT_TRUE(mentions(log(), "is taking too long"));
  EXPECT_EQ(run(source(), waiting(0ms)).loaded, 1U);
  EXPECT_FALSE(mentions(log(), "lock"));
}

TEST_F(Concurrency, HalfAFileIsNeverSeen) {
  const Signal half_written;
  Child writer{[&] {
    int writes = 0;
    const WriteHook hook{[&] {
      if (++writes < 8) return 0;
      half_written.send();
      return pause();
    }};
    run(large_source(0));
  }};
  half_written.wait();
  EXPECT_EQ(files_in(folder, ".partial").size(), 1U);
  EXPECT_EQ(why_missing(large_source(0)), "it is not in the cache");
}

TEST_F(Concurrency, AHundredWritersKilledAtRandomLeaveNoBadEntry) {
  constexpr int programs = 6;
  CacheOptions settings = waiting(0ms);
  settings.max_bytes = 15'000;  // Three entries, so that writers never run out of work.
  std::mt19937 random{3};
  for (int i = 0; i < 100; ++i) {
    const Signal started;
    Child writer{[&] {
      const WriteHook slow_disk{[] { return usleep(20); }};
      started.send();
      for (int k = 0;; ++k) run(large_source(k % programs), settings);
    }};
    started.wait();
    std::this_thread::sleep_for(std::chrono::microseconds{random() % 20'000});
    ASSERT_TRUE(writer.kill()) << i;
    for (int k = 0; k < programs; ++k) ASSERT_EQ(run(large_source(k), settings).rejected, 0U);
    const std::string said = log();
    ASSERT_FALSE(mentions(said, "warning"));
    ASSERT_FALSE(mentions(said, "without a lock"));
  }
  // Some died in mid-write. What they left goes once it is old.
  const auto leftovers = files_in(folder, ".partial");
  EXPECT_FALSE(leftovers.empty());
  for (const fs::path& file : leftovers) set_age(file, 1h);
  run(source(programs));
  EXPECT_TRUE(files_in(folder, ".partial").empty());
}

TEST_F(Concurrency, EntriesAndTheFolderMayVanishAtAnyMoment) {
  Child cleaner{[&] {
    for (std::error_code ignored;; usleep(300)) fs::remove_all(folder, ignored);
  }};
  for (int i = 0; i < 1000; ++i) {
    const CacheStatistics done = run();
    ASSERT_EQ(done.compiled + done.loaded, 1U);
    ASSERT_EQ(done.rejected, 0U) << log();
  }
  EXPECT_TRUE(cleaner.kill());
}

}  // namespace
}  // namespace clpix::test
