// The library among the host's contexts, threads, buffers and memory.
#include <malloc.h>

#include <fstream>
#include <thread>

#include "jobs.hpp"
#include "reference/lbp.hpp"
#include "reference/pointwise.hpp"
#include "spy.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

using Buffer = std::unique_ptr<_cl_mem, decltype(&clReleaseMemObject)>;

void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::thread> threads(count);
  for (int i = 0; i < count; ++i) threads[i] = std::thread(work, i);
  for (std::thread& thread : threads) thread.join();
}

template <class Get, class Handle>
cl_uint number(Get get, Handle handle, cl_uint property) {
  cl_uint value = 0;
  check(get(handle, property, sizeof value, &value, nullptr), "asking for a number");
  return value;
}

TEST(Sharing, OutOfOrderQueues) {
  expect_all_jobs_right(unordered_queue(runtime()));
  expect_all_jobs_right(unordered_queue(fresh_queue(staging_options()).runtime()));
}

TEST(Sharing, EightThreadsStartOnAColdRuntime) {
  // Made here, because the race detector cannot see this program guard its static variables.
  ASSERT_FALSE(jobs().empty());
  const Queue shared = fresh_queue(staging_options());
  on_threads(8, [&](int i) {
    const Queue on = i < 3 ? shared : i < 6 ? Queue{shared.runtime()} : unordered_queue(runtime());
    for (int round = 0; round < 3; ++round) {
      expect_all_jobs_right(on);
      if (i == 0) on.runtime().release_scratch();
    }
  });
}

// It hung Intel's CPU runtime, where clFinish runs the tasks of other threads' queues.
TEST(Sharing, ThreadsFinishOutOfOrderQueues) {
  const Queue shared = unordered_queue(runtime());
  on_threads(6, [&](int i) {
    const Queue on = i < 2 ? shared : unordered_queue(runtime());
    const Guarded image{flat({256, 256}, Format::gray16, 0)};
    const Image other{runtime(), {256, 256}, Format::gray16};
    for (int round = 0; round < 2000; ++round) {
      add(on, image, 1, other, {add(on, image, 1, image)});
      on.finish();
    }
    EXPECT_TRUE(same(image.read(), flat({256, 256}, Format::gray16, 2000)));
  });
}

TEST(Sharing, TwoContextsOnTwoThreadsOutliveEachOther) {
  std::vector<Queue> queues{Queue{Runtime{"", runtime_options()}},
                            Queue{Runtime{"", runtime_options()}}};
  ASSERT_NE(queues[0].runtime().context(), queues[1].runtime().context());
  ASSERT_FALSE(jobs().empty());
  on_threads(2, [&](int i) { expect_all_jobs_right(queues[i]); });
  queues.erase(queues.begin());
  expect_all_jobs_right(queues[0]);
}

TEST(Sharing, SubBuffers) {
  // Rows as long as the device's alignment, so that a sub-buffer can start at any of them.
  const int width = static_cast<int>(std::max(
      number(clGetDeviceInfo, runtime().device().id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 128U));
  const Pixels before = noise({width, 40}, Format::gray8, 1);
  const Guarded parent{before, Placement::tight};
  std::vector<Buffer> owners;
  const auto ten_rows_from = [&](int row) {
    const cl_buffer_region region{parent.pitch() * row, parent.pitch() * 10};
    cl_int status = CL_SUCCESS;
    owners.emplace_back(
        clCreateSubBuffer(parent.buffer(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status),
        clReleaseMemObject);
    check(status, "clCreateSubBuffer");
    return ImageView{owners.back().get(), {width, 10}, Format::gray8};
  };
  const ImageView source = ten_rows_from(5), codes = ten_rows_from(15);
  const Pixels pixels = crop(before, {0, 5}, source.size());

  const Matcher matcher{queue(), source.region({50, 2, 8, 6}), Method::sqdiff};
  EXPECT_TRUE(same(matcher.find(queue(), source), {{0, 50, 2, 0}}));
  EXPECT_EQ(reference::describe(minmax(queue(), source)),
            reference::describe(reference::minmax(pixels)));
  lbp(queue(), source, codes);
  add(queue(), source, 7, source).wait();
  const Pixels expected = reference::copy_of(before);
  reference::paste(reference::add(pixels, 7), expected, {0, 5});
  reference::paste(reference::lbp(pixels), expected, {0, 15});
  EXPECT_TRUE(same(parent.read(), expected));

  EXPECT_TRUE(fails([&] { lbp(queue(), source, ten_rows_from(14)); }, "overlap"));
  EXPECT_TRUE(fails([&] { lbp(queue(), source, parent.region({0, 0, width, 10})); }, "overlap"));
  const ImageView too_tall{source.buffer(), {width, 11}, Format::gray8};
  EXPECT_TRUE(fails([&] { minmax(queue(), too_tall); }, "beyond"));
}

TEST(Sharing, ReferenceCountsReturnToWhereTheyWere) {
  const Queue host{Runtime{"", runtime_options()}};
  cl_context context = host.runtime().context();
  const Image image{host.runtime(), {40, 30}, Format::gray8};
  const Pixels pixels = noise(image.size(), image.format(), 2);
  const Event ready = upload(host, pixels, image);
  host.finish();
  const References before = references();
  const cl_uint drivers_count = number(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);

  for (const RuntimeOptions& options : {runtime_options(), staging_options()}) {
    const Queue guest{Runtime{context, host.runtime().device().id, options}, host.get()};
    EXPECT_GT(number(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT), drivers_count);
    expect_all_jobs_right(guest);
    const Matcher matcher{guest, image.region({3, 4, 8, 8}), Method::sqdiff, {}, {ready.get()}};
    EXPECT_TRUE(same(matcher.find(guest, image, {}, {ready.get()}), {{0, 3, 4, 0}}));
    add(guest, image, 0, image, {ready.get()}).wait();
    EXPECT_NE(references(), before);
  }
  // The driver's own counts would not do here: they include what it holds for a while itself.
  EXPECT_EQ(references(), before);
}

/// The most memory that was resident since the last call, on Linux.
std::size_t peak_resident_bytes() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  std::size_t kib = 0;
  status >> kib;
  std::ofstream{"/proc/self/clear_refs"} << "5";
  return kib * 1024;
}

TEST(Endurance, MillionsOfHitsTakeLittleMoreMemoryThanTheResult) {
  const Guarded image{noise({1500, 1500}, Format::gray8, 4)};
  const Matcher matcher{queue(), image.region({0, 0, 2, 2}), Method::sqdiff};
  matcher.find(queue(), image, find_options(9, 1));
  peak_resident_bytes();
  const std::size_t before = peak_resident_bytes();
  const std::vector<Match> hits = matcher.find(queue(), image, find_options(0, 1));
  ASSERT_EQ(hits.size(), 1499U * 1499U);
  ASSERT_GT(before, 0U);
  EXPECT_LE(peak_resident_bytes() - before, 2.2 * hits.size() * sizeof(Match));
}

TEST(Endurance, AHundredThousandCallsLeaveMemoryAsItWas) {
  const Queue on = fresh_queue();
  const Pixels picture = noise({16, 8}, Format::bgr8, 3);
  const Image colour{runtime(), picture.size(), Format::bgr8};
  const Image gray{runtime(), picture.size(), Format::gray8};
  const Image codes{runtime(), picture.size(), Format::gray8};
  const Image map{runtime(), map_size(picture.size(), {4, 4}), Format::gray32f};
  const Pixels back{picture.size(), Format::gray8};
  const Guarded part{crop(reference::grayscale(picture), {9, 3}, {4, 4})};
  const Matcher matcher{on, part, Method::sqdiff};
  const auto ten_calls = [&] {
    grayscale(on, colour, gray, {upload(on, picture, colour)});
    add(on, gray, 0, gray);
    lbp(on, gray, codes);
    matcher.match(on, gray, map);
    download(on, codes, back);
    histogram(on, codes, {});
    add(on, back, back, back);
    const MinMax scores = minmax(on, map);
    return matcher.find(on, gray).at(0).x == 9 && scores.min_at == Point{9, 3};
  };
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };

  for (int i = 0; i < 200; ++i) ten_calls();
  const std::size_t heap = heap_bytes(), handles = references().size();
  const std::size_t scratch = on.runtime().scratch().bytes;
  for (int i = 0; i < 10'000; ++i) ASSERT_TRUE(ten_calls());
  // The least that one of the ten could leak, 32 bytes each time, would come to 320,000.
  EXPECT_LE(heap_bytes(), heap + 200'000);
  EXPECT_LE(references().size(), handles + 10);
  EXPECT_EQ(on.runtime().scratch().bytes, scratch);
}

}  // namespace
}  // namespace clpix::test
