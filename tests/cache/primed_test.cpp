// After clprime has filled CLPIX_TEST_PRIMED_DIR, neither the library nor the driver compiles.
#include <random>

#include "clpix/clpix.hpp"
#include "scratch.hpp"

namespace clpix::test {
namespace {

/// Every sample is a small whole number, whatever the element type.
Image noise(const Queue& queue, Size size, Format format) {
  std::minstd_rand random{7};
  const std::size_t samples = std::size_t{1} * size.width * size.height * channels_of(format);
  Image image{queue.runtime(), size, format};
  const auto fill = [&](auto sample) {
    std::vector<decltype(sample)> values(samples);
    for (auto& value : values) value = static_cast<decltype(sample)>(1 + random() % 255);
    upload(queue, ConstHostView{values.data(), size, format}, image).wait();
  };
  switch (element_of(format)) {
    case Element::u8: fill(std::uint8_t{}); break;
    case Element::f32: fill(float{}); break;
    default: fill(std::uint16_t{});
  }
  return image;
}

void run_simple_operations(const Queue& queue, Size size, Element element) {
  const Image gray{queue.runtime(), size, make_format(element)};
  for (const Layout layout : {Layout::rgb, Layout::bgra}) {
    const Image colour = noise(queue, size, make_format(element, layout));
    add(queue, colour, 3, colour);
    grayscale(queue, colour, gray);
  }
  add(queue, gray, gray, gray);
  EXPECT_TRUE(minmax(queue, gray).found);
  EXPECT_TRUE(minmax(queue, gray, noise(queue, size, Format::gray8)).found);
  for (const LbpPattern& pattern : {LbpPattern{}, {8, 1, LbpMapping::uniform}, {12, 2}, {24, 3}}) {
    EXPECT_EQ(lbp_histogram(queue, gray, pattern, {10, {}, {1, 1}, true}).size(), 10U);
  }
}

void run_matches(const Queue& queue, Size size, Size part, Format format) {
  const Image image = noise(queue, size, format);
  const Image map{queue.runtime(), map_size(size, part), Format::gray32f};
  const Image pattern = noise(queue, part, format);
  const Image mask = noise(queue, part, Format::gray8);
  FindOptions several;
  several.top = 5;
  several.subpixel = true;
  for (const Engine engine : {Engine::automatic, Engine::fft, Engine::direct}) {
    const Matcher plain{queue, pattern, Method::sqdiff, {engine}};
    plain.match(queue, image, map);
    EXPECT_EQ(plain.find(queue, image).size(), 1U);
    const Method method = part == Size{1, 1} ? Method::ccorr_normed : Method::ccoeff_normed;
    const Matcher masked{queue, Template{pattern, mask}, method, {engine}};
    EXPECT_FALSE(masked.find(queue, image, several).empty());
  }
}

using Primed = ScratchTest;

TEST_F(Primed, NoOperationCompilesAnythingAtAnySize) {
  const char* primed = std::getenv("CLPIX_TEST_PRIMED_DIR");
  ASSERT_NE(primed, nullptr) << "CLPIX_TEST_PRIMED_DIR must name a folder that clprime has filled";
  const fs::path driver_cache = root / "driver";
  set_variable("POCL_CACHE_DIR", driver_cache.c_str());
  set_variable("POCL_KERNEL_CACHE", "1");
  RuntimeOptions settings;
  settings.cache = options();
  settings.cache.system_directories = {{primed}};
  const Queue queue{Runtime{"", settings}};
  const Runtime& runtime = queue.runtime();

  // PoCL unpacks its binaries at the load, and leaves a further library for each later compile.
  for (const ProgramVariant& variant : runtime.variants()) {
    clReleaseProgram(runtime.cache().build(runtime.context(), variant.source));
  }
  const auto unpacked = files_in(driver_cache, ".so");
  EXPECT_EQ(unpacked.empty(), runtime.device().platform != "Portable Computing Language");

  const std::vector<std::pair<Size, Size>> sizes{{{1, 1}, {1, 1}},
                                                 {{67, 45}, {9, 7}},
                                                 {{300, 280}, {290, 270}},
                                                 {{3, 70'001}, {2, 5}},
                                                 {{70'001, 3}, {17, 2}}};
  for (const Element element : {Element::u8, Element::u16, Element::s16, Element::f32}) {
    for (const auto& [size, part] : sizes) {
      run_simple_operations(queue, size, element);
      run_matches(queue, size, part, make_format(element));
    }
    run_matches(queue, {50, 40}, {8, 8}, make_format(element, Layout::rgb));
    run_matches(queue, {50, 40}, {8, 8}, make_format(element, Layout::rgba));
  }
  queue.finish();
  EXPECT_EQ(runtime.cache().statistics().compiled, 0U) << log();
  EXPECT_EQ(files_in(driver_cache, ".so"), unpacked);
}

}  // namespace
}  // namespace clpix::test
