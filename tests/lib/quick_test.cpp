// Tiny cases for slow devices and simulators: --gtest_filter='Quick.*'.
#include <set>
#include <sstream>

#include "support/matching.hpp"

namespace clpix::test {
namespace {

using reference::random_mask;

constexpr Size size{37, 5};
constexpr std::array placements{Placement::tight, Placement::at_end};

void quick_grayscale(const Queue& on) {
  for (const Format format : {Format::bgr8, Format::rgba8, Format::rgb16s, Format::bgra32f}) {
    for (const Placement placement : placements) {
      check_gray(on, noise(size, format, 1), placement);
    }
  }
}

void quick_add(const Queue& on) {
  for (const Format format : {Format::bgr8, Format::gray16, Format::rgba32f}) {
    for (const Placement placement : placements) {
      check_add(on, noise(size, format, 2), noise(size, format, 3), placement);
      check_add(on, noise(size, format, 4), 77, placement);
    }
  }
}

void quick_minmax(const Queue& on) {
  for (const Format format : gray_formats()) {
    for (const Placement placement : placements) {
      check_minmax(on, noise({150, 5}, format, 5), {}, placement);
      check_minmax(on, noise(size, format, 6), random_mask(size, 7), placement);
    }
  }
}

void quick_lbp(const Queue& on) {
  for (const Format format : {Format::gray8, Format::gray16s, Format::gray32f}) {
    for (const LbpPattern& pattern :
         {LbpPattern{}, LbpPattern{8, 1, LbpMapping::uniform}, LbpPattern{12, 2, LbpMapping::ror},
          LbpPattern{20, 1.5}, LbpPattern{4, 20, LbpMapping::nri_uniform}}) {
      for (const Placement placement : placements) {
        check_lbp(on, noise(size, format, 8), pattern, placement);
      }
    }
  }
}

void quick_histogram(const Queue& on) {
  for (const int points : {8, 14, 24}) {
    const LbpPattern pattern{points, 1};
    const Pixels codes = random_codes(size, pattern, 9);
    check_histogram(on, codes, pattern, {points == 24 ? 10 : 0, {}, {1, 1}, false});
    check_histogram(on, codes, pattern, {7, Range{3, 200}, {3, 2}, true}, Placement::at_end);
  }
  check_lbp_histogram(on, noise(size, Format::bgr8, 10), {}, {10, {}, {1, 1}, false});
}

void quick_match_integers(const Queue& on) {
  const Pixels image = noise({21, 13}, Format::gray8, 11);
  check_match(on, {image, crop(image, {9, 4}, {5, 3}), Method::ccoeff_normed});
  const Pixels deep = noise({21, 13}, Format::gray16, 12);
  check_match(on, {deep, crop(deep, {2, 1}, {17, 9}), Method::sqdiff, {}, 0, Placement::at_end});
}

void quick_match_colour_with_a_mask(const Queue& on) {
  const Pixels image = noise({14, 9}, Format::bgr8, 13);
  check_match(on, {image, crop(image, {3, 2}, {4, 3}), Method::ccoeff, random_mask({4, 3}, 14)});
}

void quick_match_floats(const Queue& on) {
  const Pixels image = noise({14, 9}, Format::gray32f, 15);
  const Pixels pattern = crop(image, {3, 2}, {4, 3});
  reference::set_pixel(image, {12, 7}, not_a_number);
  check_match(on, {image, pattern, Method::sqdiff_normed});
}

void quick_match_large(const Queue& on) {
  // The least that takes two passes over the columns, and then scores of more than 64 bits.
  const Pixels tall = noise({2, 1024}, Format::gray8, 16);
  check_match(on, {tall, crop(tall, {1, 1}, {1, 512}), Method::ccorr}, {Engine::fft});
  const Pixels deep = noise({256, 256}, Format::gray16, 18);
  check_match(on, {deep, deep, Method::ccoeff}, {Engine::fft});
}

void quick_find(const Queue& on) {
  const Pixels image = noise({21, 13}, Format::gray8, 17);
  TemplateList templates{crop(image, {9, 4}, {5, 3})};
  templates.add(crop(image, {1, 7}, {3, 4}));
  check_find(on, image, templates, Method::ccoeff_normed,
             {find_options(1), find_options(4), find_options(0, 1, 0.5F)});

  FindOptions fine;
  fine.subpixel = true;
  EXPECT_TRUE(same(templates.matcher(on, Method::sqdiff).find(on, image, fine), {{0, 9, 4, 0}}));
}

TEST(Quick, Grayscale) {
  quick_grayscale(queue());
}
TEST(Quick, Add) {
  quick_add(queue());
}
TEST(Quick, MinMax) {
  quick_minmax(queue());
}
TEST(Quick, Lbp) {
  quick_lbp(queue());
}
TEST(Quick, Histogram) {
  quick_histogram(queue());
}
TEST(Quick, MatchIntegers) {
  quick_match_integers(queue());
}
TEST(Quick, MatchColourWithAMask) {
  quick_match_colour_with_a_mask(queue());
}
TEST(Quick, MatchFloats) {
  quick_match_floats(queue());
}
TEST(Quick, MatchLarge) {
  quick_match_large(queue());
}
TEST(Quick, Find) {
  quick_find(queue());
}

std::set<std::string> kernels_of(const Runtime& runtime) {
  std::set<std::string> kernels;
  for (const ProgramVariant& variant : runtime.variants()) {
    const std::shared_ptr<_cl_program> program{
        runtime.cache().build(runtime.context(), variant.source), clReleaseProgram};
    std::array<char, 4096> names{};
    check(clGetProgramInfo(program.get(), CL_PROGRAM_KERNEL_NAMES, names.size(), names.data(),
                           nullptr),
          "clGetProgramInfo");
    std::istringstream list{names.data()};
    for (std::string name; std::getline(list, name, ';');) kernels.insert(name);
  }
  return kernels;
}

TEST(Coverage, TheQuickCasesReachEveryKernel) {
  std::set<std::string> missed = kernels_of(runtime());
  ASSERT_FALSE(missed.empty());
  RuntimeOptions options = runtime_options();
  options.trace = [&](const char* kernel, cl_event) { missed.erase(kernel); };
  const Queue on = fresh_queue(options);
  for (const auto run :
       {quick_grayscale, quick_add, quick_minmax, quick_lbp, quick_histogram, quick_match_integers,
        quick_match_colour_with_a_mask, quick_match_floats, quick_match_large, quick_find})
    run(on);
  for (const std::string& kernel : missed) ADD_FAILURE() << "no quick case runs " << kernel;
}

}  // namespace
}  // namespace clpix::test
