#include <algorithm>
#include <cctype>
#include <fstream>
#include <sstream>
#include <thread>

#include "call_counts.hpp"
#include "support/matching.hpp"
#include "workload.hpp"

namespace clpix::test {
namespace {

static_assert(!std::is_constructible_v<Runtime, int>);
static_assert(std::is_same_v<decltype(Runtime({}, RuntimeOptions{})), Runtime>);

void run_workload(const Queue& on) {
  Workload work{on, 1};
  work.check(on, work.enqueue(on));
}

Event closed_gate() {
  cl_int status = CL_SUCCESS;
  Event gate = Event::adopt(clCreateUserEvent(runtime().context(), &status));
  check(status, "clCreateUserEvent");
  return gate;
}

bool is_complete(const Event& event) {
  cl_int state = CL_COMPLETE;
  check(
      clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
      "clGetEventInfo");
  return state == CL_COMPLETE;
}

TEST(Runtime, ChoosesDevicesByIndexAndByName) {
  const std::vector<DeviceInfo> devices = list_devices();
  ASSERT_FALSE(devices.empty());
  for (std::size_t i = 0; i < devices.size(); ++i) {
    EXPECT_EQ(choose_device(std::to_string(i)).id, devices[i].id);
    EXPECT_EQ(choose_device(devices[i].name).name, devices[i].name);
    EXPECT_GT(devices[i].max_allocation, 0U);
  }
}

TEST(Runtime, WorksOnTheCallersQueue) {
  cl_int status = CL_SUCCESS;
  cl_command_queue raw =
      clCreateCommandQueue(runtime().context(), runtime().device().id, 0, &status);
  check(status, "clCreateCommandQueue");
  const Queue borrowed{runtime(), raw};
  EXPECT_EQ(borrowed.get(), raw);
  clReleaseCommandQueue(raw);
  run_workload(borrowed);
}

TEST(Runtime, SteadyStateBuildsCreatesAndAllocatesNothing) {
  const Queue own = fresh_queue();
  Workload work{own, 2};
  const CallCounts cold = call_counts();
  for (int i = 0; i < 2; ++i) work.check(own, work.enqueue(own));
  const CallCounts warm = call_counts();
  ASSERT_GT(warm.buffers, cold.buffers) << "the counters must see the library's calls";
  ASSERT_GT(warm.kernels, cold.kernels);
  ASSERT_GT(warm.builds, cold.builds);

  for (int i = 0; i < 5; ++i) work.check(own, work.enqueue(own));
  WaitList done;
  for (int i = 0; i < 20; ++i) done = work.enqueue(own);
  work.check(own, done);
  const CallCounts after = call_counts();
  EXPECT_EQ(after.buffers, warm.buffers);
  EXPECT_EQ(after.kernels, warm.kernels);
  EXPECT_EQ(after.builds, warm.builds);
}

TEST(Runtime, ASecondRuntimeCompilesNothing) {
  run_workload(fresh_queue());
  const Queue second = fresh_queue();
  run_workload(second);
  const CacheStatistics counts = second.runtime().cache().statistics();
  EXPECT_EQ(counts.compiled, 0U);
  EXPECT_GT(counts.loaded + counts.driver_cached, 0U);
}

TEST(Runtime, ScratchCanBeReleased) {
  const Queue own = fresh_queue();
  run_workload(own);
  const ScratchUsage used = own.runtime().scratch();
  EXPECT_GT(used.bytes, 0U);
  own.runtime().release_scratch();
  EXPECT_EQ(own.runtime().scratch().bytes, 0U);
  run_workload(own);
}

TEST(Runtime, OperationsWaitForTheirEventsWithoutBlocking) {
  for (const Queue& on : {Queue{runtime()}, unordered_queue(runtime())}) {
    Workload work{on, 3};
    const Event gate = closed_gate();
    const WaitList done = work.enqueue(on, {gate, Event{}});
    clFlush(on.get());
    EXPECT_TRUE(std::none_of(done.begin(), done.end(), is_complete));
    clSetUserEventStatus(gate.get(), CL_COMPLETE);
    work.check(on, done);
  }
}

TEST(Runtime, UnrelatedWorkPassesCallsThatWaitForAnEvent) {
  const Queue on = unordered_queue(runtime());
  cl_command_queue_properties properties = 0;
  clGetCommandQueueInfo(on.get(), CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  // Only PoCL is known to let commands overtake; elsewhere the later work gets a queue of its own.
  const bool overtakes = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0 &&
                         runtime().device().platform == "Portable Computing Language";
  const Queue later = overtakes ? on : Queue{runtime()};
  const Pixels pixels = noise({40, 30}, Format::gray8, 5);
  const Guarded held{pixels}, free{pixels};
  const MinMax expected = minmax(later, free);
  const Pixels sum{pixels.size(), pixels.format()};
  add(later, pixels, 1, sum);
  std::vector<Image> results;
  while (results.size() < 6) results.emplace_back(runtime(), Size{8, 1}, Format::gray32u);

  const Event gate = closed_gate();
  for (const Image& result : results) minmax_into(on, held, {}, result.buffer(), 0, {gate});
  EXPECT_EQ(minmax(later, free).max_at, expected.max_at);
  add(later, pixels, 0, sum);
  EXPECT_TRUE(same(sum, pixels));
  clSetUserEventStatus(gate.get(), CL_COMPLETE);
  on.finish();
}

TEST(Runtime, ALargeUploadReadsItsSourceOnlyAfterItsEvents) {
  const Queue on = unordered_queue(runtime());
  const Pixels late = noise({3000, 2000}, Format::gray32f, 4);
  const Pixels source{late.size(), late.format()};
  const Pixels back{late.size(), late.format()};
  const Image device{runtime(), late.size(), late.format()};
  const Event gate = closed_gate();
  const Event done = download(on, device, back, {upload(on, source, device, {gate})});
  reference::paste(late, source);
  clSetUserEventStatus(gate.get(), CL_COMPLETE);
  done.wait();
  EXPECT_TRUE(same(back, late));
}

TEST(Runtime, WorkInFlightTogetherDoesNotShareScratch) {
  const Queue on = unordered_queue(runtime());
  std::vector<Workload> works;
  std::vector<WaitList> done(6);
  works.reserve(done.size());
  while (works.size() < done.size()) works.emplace_back(on, works.size());
  for (std::size_t i = 0; i < works.size(); ++i) done[i] = works[i].enqueue(on);
  for (std::size_t i = 0; i < works.size(); ++i) works[i].check(on, done[i]);
}

TEST(Runtime, EightThreadsShareARuntimeAQueueAndAMatcher) {
  const Queue shared = fresh_queue();
  const Pixels part = noise({16, 16}, Format::gray8, 99);
  const Matcher matcher = TemplateList{part}.matcher(shared, Method::sqdiff);
  std::vector<std::thread> threads(8);
  for (int i = 0; i < 8; ++i) {
    threads[i] = std::thread([&, i] {
      const Queue on = i % 2 == 0 ? shared : Queue{shared.runtime()};
      Workload work{on, static_cast<std::uint64_t>(i)};
      const Pixels image = noise({90 + 20 * i, 70}, Format::gray8, i);
      reference::paste(part, image, {i, 2 * i});
      for (int round = 0; round < 5; ++round) {
        work.check(on, work.enqueue(on));
        EXPECT_TRUE(same(matcher.find(on, image), {{0, i, 2 * i, 0}}));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Runtime, TraceSeesKernels) {
  int seen = 0;
  RuntimeOptions options = runtime_options();
  options.trace = [&](const char* kernel, cl_event event) {
    EXPECT_STRNE(kernel, "");
    EXPECT_NE(event, nullptr);
    ++seen;
  };
  run_workload(fresh_queue(options));
  EXPECT_GE(seen, 8);
}

// Intel's CPU runtime deadlocks if the threads wait inside it.
TEST(Runtime, ManyThreadsWaitOnOutOfOrderQueuesOfTheirOwn) {
  const Pixels pixels = noise({64, 64}, Format::gray8, 1);
  const double highest = minmax(queue(), pixels).max;
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const Queue on = unordered_queue(runtime());
      const Image image{runtime(), pixels.size(), pixels.format()};
      upload(on, pixels, image).wait();
      const Matcher matcher{on, Guarded{crop(pixels, {3, 4}, {16, 16})}, Method::sqdiff};
      for (int i = 0; i < 300; ++i) {
        add(on, image, 0, image).wait();
        ASSERT_EQ(minmax(on, image).max, highest);
        ASSERT_EQ(matcher.find(on, image).at(0).x, 3);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// The compilers that the tests meet let these pass, but another may refuse them.
TEST(Runtime, NoKernelUsesAWordThatOpenClReserves) {
  for (const ProgramVariant& variant : runtime().variants()) {
    std::istringstream lines(variant.source.text);
    for (std::string line; std::getline(lines, line);) {
      std::string code = line.substr(0, std::min(line.find("//"), line.find('"')));
      const auto parts_words = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; };
      std::replace_if(code.begin(), code.end(), parts_words, ' ');
      for (const char* word : {" quad ", " uniform ", " complex ", " imaginary ", " pipe "}) {
        ASSERT_EQ((" " + code + " ").find(word), std::string::npos)
            << variant.source.name << ": " << line;
      }
    }
  }
}

TEST(Runtime, SavedTuningServesLaterRuntimesUnlessOverridden) {
  const TemporaryFolder folder;
  RuntimeOptions options;
  options.cache.directory = folder.path();
  const Runtime first = fresh_queue(options).runtime();
  const std::vector<TuningChoice> choices = first.tuning();
  const auto choice = std::find_if(choices.begin(), choices.end(),
                                   [](const TuningChoice& c) { return c.candidates.size() > 1; });
  ASSERT_NE(choice, choices.end());
  const auto value_in_new_runtime = [&] {
    return fresh_queue(options).runtime().tuning().at(choice - choices.begin()).value;
  };
  const int other = choice->candidates[choice->candidates[0] == choice->value ? 1 : 0];
  first.save_tuning({{choice->name, other}});
  EXPECT_EQ(value_in_new_runtime(), other);
  options.tuning[choice->name] = choice->value;
  EXPECT_EQ(value_in_new_runtime(), choice->value);
}

TEST(Runtime, TuningFromTheFirstReleaseIsObeyed) {
  std::ostringstream text;
  text << std::ifstream{CLPIX_RELEASED_FILES "/tuning.txt"}.rdbuf();
  const TemporaryFolder folder;
  RuntimeOptions options;
  options.cache.directory = folder.path();
  ProgramCache{options.cache}.save_settings(runtime().device().id, "tuning", text.str());
  Tuning in_force;
  for (const TuningChoice& choice : fresh_queue(options).runtime().tuning()) {
    in_force[choice.name] = choice.value;
  }
  const Tuning saved{{"direct_cost_percent", 200}, {"gpu_shapes", 1},       {"group_size", 64},
                     {"match_block_log2", 19},     {"reduction_groups", 3}, {"span_run", 1024},
                     {"transfer_band_kib", 1024},  {"transfer_threads", 2}, {"zero_copy", 0}};
  for (const auto& [name, value] : saved) EXPECT_EQ(in_force.at(name), value) << name;
}

TEST(Runtime, ParallelBuildsGiveTheSameProgramsAndBits) {
  const Pixels image = noise({60, 50}, Format::gray8, 1);
  const MatchCase job{image, crop(image, {5, 6}, {9, 7})};
  std::vector<Pixels> maps;
  std::vector<long> builds;
  for (const int parallel : {0, 1}) {
    RuntimeOptions options = runtime_options();
    options.tuning["gpu_shapes"] = 1;
    options.tuning["parallel_builds"] = parallel;
    const Queue on = fresh_queue(options);
    const long before = call_counts().builds;
    maps.push_back(score_map(on, job, Engine::fft));
    score_map(on, job, Engine::fft);
    builds.push_back(call_counts().builds - before);
  }
  EXPECT_TRUE(same(maps[0], maps[1]));
  EXPECT_EQ(builds[0], builds[1]);
}

}  // namespace
}  // namespace clpix::test
