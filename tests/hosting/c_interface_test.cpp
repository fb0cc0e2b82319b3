// The C interface: its results, and how it takes wrong calls. faults_test.cpp fails its OpenCL
// calls.
#include <cstring>
#include <thread>

#include "c_client.hpp"
#include "cases/image_objects.hpp"
#include "spy.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

void expect_results_of_cpp(Probe probe) {
  for (const CUse& use : c_uses()) {
    SCOPED_TRACE(use.name);
    EXPECT_TRUE(use.in_c(probe) == use.in_cpp());
  }
}

testing::AssertionResult refused(clpix_status status, const char* cause,
                                 clpix_status wanted = CLPIX_INVALID_ARGUMENT) {
  if (status == wanted && std::strstr(clpix_error_message(), cause) != nullptr)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << status << ": " << clpix_error_message();
}

TEST(CCalls, GiveTheResultsOfCpp) {
  expect_results_of_cpp(Probe::nothing);
}

TEST(CCalls, RefuseEachNullPointer) {
  expect_results_of_cpp(Probe::null_pointers);
}

TEST(CCalls, RefuseStructsOfAnUnknownSize) {
  expect_results_of_cpp(Probe::struct_sizes);
}

class CInterface : public testing::Test {
 protected:
  void SetUp() override {
    const std::string folder = runtime_options().cache.directory;
    clpix_cache_options cache;
    ASSERT_EQ(clpix_cache_options_init(&cache, sizeof cache), CLPIX_SUCCESS);
    cache.directory = folder.c_str();
    const clpix_runtime_options options{sizeof options, &cache};
    ASSERT_EQ(clpix_runtime_create(runtime().context(), runtime().device().id, &options, &own),
              CLPIX_SUCCESS);
    image.data = pixels.data();
    image.width = pixels.width();
    image.height = pixels.height();
    image.element = CLPIX_U8;
    part = image;
    part.region = {21, 13, 9, 8};
  }
  void TearDown() override {
    clpix_runtime_destroy(own);
    EXPECT_EQ(references(), before_) << "a handle has leaked";
  }

  clpix_status minmax_of(const clpix_image& given) const {
    clpix_extremes found;
    return clpix_minmax(own, on, &given, &found, 0, nullptr);
  }
  clpix_status find(int method, const clpix_match_options* options) const {
    std::size_t count = 0;
    return clpix_find_template(own, on, &image, &part, method, nullptr, options, nullptr, 0, &count,
                               0, nullptr);
  }

  const Pixels pixels = noise({50, 40}, Format::gray8, 1);
  clpix_image image{}, part{};
  clpix_runtime* own = nullptr;
  cl_command_queue on = queue().get();

 private:
  References before_ = references();
};

TEST_F(CInterface, AShortArrayHoldsTheFirstResultsAndTheCountAll) {
  clpix_find_options options;
  clpix_find_options_init(&options, sizeof options);
  options.top = 5;
  std::array<clpix_match, 3> hits{};
  hits[2].x = -7;
  std::size_t count = 0;
  const auto search = [&](clpix_match* to, std::size_t capacity) {
    return clpix_find_template(own, on, &image, &part, CLPIX_SQDIFF, &options, nullptr, to,
                               capacity, &count, 0, nullptr);
  };
  EXPECT_TRUE(refused(search(hits.data(), 2), "room for 2 of 5", CLPIX_SHORT_ARRAY));
  EXPECT_EQ(std::tuple(count, hits[0].x, hits[0].y, hits[2].x), std::tuple(5U, 21, 13, -7));
  EXPECT_TRUE(refused(search(hits.data(), 0), "room for 0", CLPIX_SHORT_ARRAY));
  EXPECT_EQ(search(nullptr, 0), CLPIX_SUCCESS);
  EXPECT_EQ(count, 5U);
}

TEST_F(CInterface, UnknownEnumsAreRefused) {
  for (const int bad : {-1, 77, INT32_MAX, INT32_MIN}) {
    EXPECT_TRUE(refused(find(bad, nullptr), "method"));
    for (const auto& [field, name] : {std::pair(&clpix_match_options::engine, "engine"),
                                      std::pair(&clpix_match_options::extent, "extent")}) {
      clpix_match_options options;
      clpix_match_options_init(&options, sizeof options);
      options.*field = bad;
      EXPECT_TRUE(refused(find(CLPIX_SQDIFF, &options), name));
    }
    for (const auto& [field, name] :
         {std::pair(&clpix_image::element, "element"), std::pair(&clpix_image::layout, "layout")}) {
      clpix_image wrong = image;
      wrong.*field = bad;
      EXPECT_TRUE(refused(minmax_of(wrong), name));
    }
    for (const auto& [field, name] : {std::pair(&clpix_shift_options::method, "method"),
                                      std::pair(&clpix_shift_options::shape, "shape"),
                                      std::pair(&clpix_shift_options::engine, "engine")}) {
      clpix_shift_options options;
      clpix_shift_options_init(&options, sizeof options);
      options.window = 8;
      options.search = 2;
      options.*field = bad;
      std::size_t count = 0;
      EXPECT_TRUE(refused(
          clpix_shifts(own, on, &image, &image, &options, nullptr, 0, &count, 0, nullptr), name));
    }
    for (const auto& [field, name] : {std::pair(&clpix_locator_options::method, "method"),
                                      std::pair(&clpix_locator_options::polarity, "polarity")}) {
      clpix_locator_options options;
      clpix_locator_options_init(&options, sizeof options);
      options.*field = bad;
      clpix_locator* locator = nullptr;
      EXPECT_TRUE(
          refused(clpix_locator_create(own, on, &image, 1, &options, &locator, 0, nullptr), name));
    }
    const clpix_lbp_pattern pattern{1, 8, bad};
    EXPECT_TRUE(
        refused(clpix_lbp(own, on, &image, &image, &pattern, 0, nullptr, nullptr), "mapping"));
    clpix_size size{9, 9};
    EXPECT_TRUE(refused(clpix_map_size(&size, &size, bad, &size), "extent"));
  }
}

TEST_F(CInterface, WrongImagesAreRefused) {
  const auto with = [](clpix_image changed, auto field, auto value) {
    changed.*field = value;
    return changed;
  };
  const cases::ImageObject object{runtime(), {20, 10}, {CL_R, CL_UNORM_INT16}};
  const auto c_object = with({}, &clpix_image::memory, object.buffer());
  EXPECT_TRUE(refused(minmax_of({}), "null"));
  EXPECT_TRUE(refused(minmax_of(with(image, &clpix_image::memory, object.buffer())), "both"));
  EXPECT_TRUE(refused(minmax_of(with(image, &clpix_image::element, 0)), "element"));
  EXPECT_TRUE(refused(minmax_of(with(image, &clpix_image::width, -1)), "empty"));
  EXPECT_TRUE(refused(minmax_of(with(image, &clpix_image::pitch, 49)), "pitch"));
  EXPECT_TRUE(refused(minmax_of(with(image, &clpix_image::frames, -1)), "frames"));
  EXPECT_TRUE(
      refused(minmax_of(with(image, &clpix_image::region, clpix_rect{1, 1, 0, 0})), "region"));
  EXPECT_TRUE(refused(minmax_of(with(c_object, &clpix_image::width, 19)), "20x10"));
  EXPECT_TRUE(refused(minmax_of(with(c_object, &clpix_image::element, CLPIX_U8)), "gray16"));
  EXPECT_TRUE(refused(minmax_of(with(c_object, &clpix_image::offset, 2)), "offset"));
  EXPECT_TRUE(refused(clpix_upload(own, on, &c_object, &c_object, 0, nullptr, nullptr), "host"));
  const auto film = with(image, &clpix_image::frames, 2);
  EXPECT_TRUE(refused(clpix_upload(own, on, &film, &c_object, 0, nullptr, nullptr), "one frame"));
  EXPECT_TRUE(refused(clpix_download(own, on, &image, &image, 0, nullptr, nullptr), "device"));
}

TEST_F(CInterface, AFailureLeavesNoHandleAndNoEvent) {
  auto* matcher = reinterpret_cast<clpix_matcher*>(&image);
  EXPECT_TRUE(refused(
      clpix_matcher_create(own, nullptr, &part, 1, CLPIX_SQDIFF, nullptr, &matcher, 0, nullptr),
      "queue"));
  EXPECT_EQ(matcher, nullptr);
  cl_event none = nullptr;
  auto* done = reinterpret_cast<cl_event>(&image);
  EXPECT_TRUE(refused(clpix_add(own, on, &image, &image, &image, 1, &none, &done), "event"));
  EXPECT_EQ(done, nullptr);
  clpix_runtime* other = nullptr;
  cl_command_queue its_queue = nullptr;
  EXPECT_TRUE(refused(clpix_runtime_open("no such device", nullptr, &other, &its_queue),
                      "no such device", CLPIX_NO_DEVICE));
  EXPECT_EQ(clpix_matcher_destroy(nullptr), CLPIX_SUCCESS);
}

TEST_F(CInterface, AFailedBuildHasItsLogAndTheCacheTellsOfMisses) {
  const TemporaryFolder folder;
  std::string heard;
  clpix_cache_options options;
  clpix_cache_options_init(&options, sizeof options);
  options.directory = folder.path().c_str();
  options.user_data = &heard;
  options.log = [](void* to, int, const char* text) { *static_cast<std::string*>(to) += text; };
  clpix_cache* cache = nullptr;
  ASSERT_EQ(clpix_cache_create(&options, &cache), CLPIX_SUCCESS);
  const clpix_program_source source{"broken", "kernel void k() { undeclared_name; }", nullptr,
                                    nullptr};
  cl_program program = nullptr;
  EXPECT_TRUE(refused(clpix_cache_build(cache, runtime().context(), &source, 0, nullptr, &program),
                      "broken", CL_BUILD_PROGRAM_FAILURE));
  EXPECT_NE(std::strstr(clpix_build_log(), "undeclared_name"), nullptr);
  EXPECT_NE(heard.find("broken"), std::string::npos);
  clpix_cache_destroy(cache);
}

TEST_F(CInterface, ThreadsShareAMatcherThatOutlivesItsRuntimeButNotTheirMessages) {
  clpix_matcher* matcher = nullptr;
  ASSERT_EQ(clpix_matcher_create(own, on, &part, 1, CLPIX_SQDIFF, nullptr, &matcher, 0, nullptr),
            CLPIX_SUCCESS);
  clpix_runtime_destroy(std::exchange(own, nullptr));
  const auto work = [&](int number) {
    clpix_image wrong = image;
    wrong.element = 100 + number;
    clpix_match hit{};
    std::size_t count = 0;
    for (int round = 0; round < 20; ++round) {
      const clpix_status status =
          clpix_matcher_find(matcher, on, &wrong, nullptr, &hit, 1, &count, 0, nullptr);
      EXPECT_EQ(clpix_matcher_find(matcher, on, &image, nullptr, &hit, 1, &count, 0, nullptr),
                CLPIX_SUCCESS);
      EXPECT_EQ(std::tuple(hit.x, hit.y), std::tuple(21, 13));
      EXPECT_TRUE(refused(status, std::to_string(100 + number).c_str()));
    }
  };
  std::array<std::thread, 4> threads;
  for (int i = 0; i < 4; ++i) threads.at(i) = std::thread(work, i);
  for (std::thread& thread : threads) thread.join();
  clpix_matcher_destroy(matcher);
}

}  // namespace
}  // namespace clpix::test
