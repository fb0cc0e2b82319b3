// The fused engine at the edges of its tiles, pieces and sums, with each way of multiplying bytes.
#include <set>

#include "call_counts.hpp"
#include "shared/fused.h"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

/// The shared queue, and those with the faster instructions turned off.
std::vector<Queue> each_way() {
  std::vector<Queue> queues{queue()};
  for (const char* knob : {"matrix_products", "packed_products"}) {
    RuntimeOptions options = runtime_options();
    options.tuning[knob] = 0;
    queues.push_back(fresh_queue(options));
  }
  return queues;
}

TEST(Fused, HasTheBitsOfTheTransformForAnySize) {
  const std::vector<Queue> queues = each_way();
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random{seed};
    const Format format =
        random.pick(std::array{Format::gray8, Format::gray8, Format::bgr8, Format::rgba8});
    const int reach = random.pick(std::array{5, 20, 70, 127});
    const Size part{random.between(1, reach), random.between(1, reach)};
    const int room = reach > 20 ? 40 : 200;
    const Size size{part.width + random.between(0, room),
                    part.height + random.between(0, room / 2)};
    MatchCase job{random.one_in(3) ? extremes(size, format, seed) : noise(size, format, seed),
                  {},
                  random.pick(all_methods)};
    job.pattern = crop(job.image, random.point_in(map_size(size, part)), part);
    if (random.one_in(3)) job.mask = reference::random_mask(part, seed);
    job.placing = random.pick(all_placings());
    const Pixels expected = score_map(queue(), job, Engine::fft);
    for (const Queue& on : queues)
      ASSERT_TRUE(same(score_map(on, job, Engine::fused), expected)) << label(job);
  }
}

TEST(Fused, TheLargestSumsThatItTakes) {
  const Pixels image = flat({259, 258}, Format::gray8, 255);
  reference::fill(image.region({0, 0, 2, 258}), 0);
  for (const Queue& on : each_way()) {
    for (const Method method : {Method::ccorr, Method::sqdiff, Method::ccoeff}) {
      check_match(on, {image, crop(image, {1, 1}, {256, 256}), method}, {Engine::fused});
    }
  }
}

TEST(Fused, TemplatesOfManySizesShareTiles) {
  const Pixels image = noise({150, 110}, Format::bgr8, 1);
  TemplateList templates;
  for (int i = 0; i < 40; ++i) {
    const Size size{9 + i / 14, 16 - i / 20};
    templates.add(crop(image, {3 * i, 2 * i}, size),
                  i % 4 == 3 ? reference::random_mask(size, i) : Pixels{});
  }
  FindOptions each = find_options(1);
  each.per_template = true;
  for (const Queue& on : each_way()) {
    for (const Method method : {Method::ccoeff_normed, Method::sqdiff}) {
      check_find(on, image, templates, method, {each, find_options(1), find_options(50)},
                 {Engine::fused});
    }
  }
}

TEST(Fused, ASmallMatchIsOneKernel) {
  std::vector<std::string> kernels;
  RuntimeOptions options = runtime_options();
  options.trace = [&](const char* kernel, cl_event) { kernels.emplace_back(kernel); };
  const Queue own = fresh_queue(options);
  const Pixels image = noise({128, 128}, Format::gray8, 2);
  const MatchCase job{image, crop(image, {5, 6}, {16, 16})};
  score_map(own, job, Engine::automatic);  // The first call also checks the instructions.
  kernels.clear();
  score_map(own, job, Engine::automatic);
  EXPECT_EQ(kernels, std::vector<std::string>{"fused"});
}

TEST(Fused, InstructionsThatGiveAWrongAnswerAreNotUsed) {
  const Pixels image = noise({40, 30}, Format::gray8, 3);
  const MatchCase job{image, crop(image, {5, 6}, {7, 7})};
  std::set<std::string> options_of_builds;
  for (const Queue& on : each_way()) {
    for (const ProgramVariant& variant : on.runtime().variants()) {
      if (variant.source.name == "clpix-match-fused")
        options_of_builds.insert(variant.source.options);
    }
  }
  const Pixels expected = score_map(queue(), job, Engine::fft);

  /// Adds all rows of the check's windows into one, so that the check of every faster way fails.
  struct Saboteur : CallWatcher {
    void passing(const void* argument, std::size_t bytes) override {
      auto* const layout = static_cast<detail::FusedLayout*>(const_cast<void*>(argument));
      if (bytes != sizeof *layout || layout->piece_width != 13) return;
      layout->plane_pitch = 0;
      ++spoiled;
    }
    void launching(cl_kernel kernel) override {
      cl_program program = nullptr;
      clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
      programs.insert(program);
    }
    std::size_t spoiled = 0;
    std::set<cl_program> programs;
  } saboteur;
  const Queue own = fresh_queue();
  watch_calls(&saboteur);
  const Pixels map = score_map(own, job, Engine::fused);
  watch_calls(nullptr);
  EXPECT_TRUE(same(map, expected));
  EXPECT_EQ(saboteur.spoiled, options_of_builds.size() - 1);
  EXPECT_EQ(saboteur.programs.size(), options_of_builds.size());
}

}  // namespace
}  // namespace clpix::test
