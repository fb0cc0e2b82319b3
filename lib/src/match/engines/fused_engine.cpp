#include "match/engines/fused_engine.hpp"

#include <algorithm>

#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

class FusedScorer : public Scorer {
 public:
  FusedScorer(Chain& chain, const SampleEncoding& samples, const FusedEnginePlan& engine_plan)
      : chain_(chain),
        kind_{samples, chain.settings().gpu_shapes != 0, engine_plan.products},
        engine_plan_(engine_plan),
        slots_(engine_plan.slots_bytes != 0 ? chain.scratch(engine_plan.slots_bytes) : nullptr),
        bests_(engine_plan.bests_bytes != 0 ? chain.scratch(engine_plan.bests_bytes) : nullptr) {}

  void score(const Block& block, const JobBatch& batch, const ScoreTarget& target) override {
    FusedLayout layout = *lay_out(kind_, batch.run.shape, engine_plan_.tile);
    layout.across = divide_up(block.windows.width, layout.columns);
    layout.tiles = layout.across * divide_up(block.windows.height, layout.rows);
    layout.jobs = batch.run.count;
    layout.jobs_per_group = engine_plan_.jobs_per_group;
    const std::size_t groups = area({layout.tiles, divide_up(layout.jobs, layout.jobs_per_group)});
    TermImage image = block.image;
    image.bias = 0;  // Sums of unsigned bytes are as small, and give the same scores.

    const Recipe& recipe = fused_recipe(engine_plan_.products);
    Kernel& kernel = chain_.kernel(recipe, "fused");
    layout.is_packed =
        kind_.gpu_shapes && slots_ != nullptr && is_one_piece(layout, batch.run.shape.size);
    if (layout.is_packed != 0) {
      chain_.run(chain_.kernel(recipe, "pack_weights"), {batch.count() * kernel.group_size},
                 batch.templates.term(0, TERM_VALUE), batch.jobs(), layout, slots_);
    }
    chain_.run(
        kernel,
        {kind_.gpu_shapes ? groups * kernel.group_size : std::min(groups, engine_plan_.slots)},
        image.term(0, TERM_VALUE), batch.templates.pixels, batch.templates.mask, batch.jobs(),
        layout, target.scores, bests_ != nullptr ? bests_ : target.bests,
        bests_ != nullptr ? 0 : target.first_best, slots_);
    if (bests_ == nullptr) return;
    Kernel& reduce = chain_.kernel(recipe, "best_of_tiles");
    chain_.run(reduce, {reduce.group_size * batch.count()}, bests_, layout.tiles, target.bests,
               target.first_best);
  }

 private:
  Chain& chain_;
  FusedKind kind_;
  const FusedEnginePlan& engine_plan_;
  cl_mem slots_;
  cl_mem bests_;
};

/// Correlates a corner of some noise with all of it. The sizes are odd, to reach every shift.
bool gives_known_answer(RuntimeState& runtime, Products products) {
  constexpr Size size{48, 44}, pattern{13, 11}, map = map_size(size, pattern);
  std::vector<cl_uchar> pixels(area(size));
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<cl_uchar>(i * i * 2654435761U >> 13);
  const SampleEncoding samples(Format::gray8, Method::ccorr);
  const bool gpu = runtime.settings.gpu_shapes != 0;
  FusedEnginePlan engine_plan;
  engine_plan.products = products;
  engine_plan.tile = {map.width, round_up(map.height, 4)};
  engine_plan.slots = 1;
  engine_plan.slots_bytes =
      gpu ? 0
          : lay_out({samples, gpu, products}, {pattern}, engine_plan.tile)->words * sizeof(uint);

  const auto queue = runtime.borrow_queue();
  Chain chain(runtime, *queue);
  const TermImage image{{chain.send(pixels), size, Format::gray8}};
  const ImageView scores = chain.scratch_image(map, Format::gray32f);
  JobBatch batch = whole_image(image.part({0, 0, pattern.width, pattern.height}));
  batch.params.columns = map.width;
  batch.params.rows = map.height;
  batch.params.right = size.width;
  batch.params.bottom = size.height;
  chain.fill(scores.buffer(), area(map) * sizeof(float), NAN_BITS);
  FusedScorer(chain, samples, engine_plan)
      .score({{0, 0, map.width, map.height}, image, {}, size}, batch, {scores});
  const std::vector<float> found = chain.fetch<float>(scores.buffer(), area(map));

  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::size_t corner = i / map.width * size.width + i % map.width;
    int sum = 0;
    for (std::size_t row = 0; row < area({size.width, pattern.height}); row += size.width) {
      for (std::size_t at = row; at < row + pattern.width; ++at)
        sum += pixels[at] * pixels[corner + at];
    }
    if (found[i] != static_cast<float>(sum)) return false;
  }
  return true;
}

}  // namespace

std::unique_ptr<Scorer> FusedEnginePlan::start(const ScorerSetup& setup) const {
  return std::make_unique<FusedScorer>(setup.chain, setup.problem.samples, *this);
}

bool products_are_sound(RuntimeState& runtime, Products products) {
  if (products == PRODUCTS_PORTABLE) return true;
  return runtime.lazy_resource<bool>(products == PRODUCTS_MATRIX ? "matrix" : "packed", [&] {
    try {
      return std::make_shared<bool>(gives_known_answer(runtime, products));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::build_failed) throw;
      return std::make_shared<bool>(false);
    }
  });
}

}  // namespace clpix::detail
