#include "match/engines/fused_engine.hpp"

#include <algorithm>
#include <cmath>

#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

bool is_usual(const Problem& problem, const Settings& settings) {
  const auto is_masked = [](const JobRun& run) { return run.shape.masked; };
  return settings.gpu_shapes != 0 && problem.samples.method == Method::ccoeff_normed &&
         problem.samples.channels == 1 &&
         std::none_of(problem.runs->begin(), problem.runs->end(), is_masked);
}

class FusedScorer : public Scorer {
 public:
  FusedScorer(Chain& chain, const SampleEncoding& samples, const FusedEnginePlan& engine_plan,
              bool usual, double min_cover = 1)
      : chain_(chain),
        usual_(usual),
        min_cover_(min_cover),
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

    const FusedRecipes& recipes = fused_recipes(engine_plan_.products);
    if (kind_.samples.partial) {
      Kernel& kernel = chain_.kernel(recipes.holes, "fused_holes");
      chain_.run(kernel, {groups * kernel.group_size}, image.term(0, TERM_VALUE),
                 batch.templates.pixels, batch.templates.mask, batch.jobs(), layout,
                 fixed_share(min_cover_), target.scores, target.covers);
      return;
    }
    Kernel& kernel = chain_.kernel(usual_ ? recipes.usual : recipes.general, "fused");
    layout.is_packed =
        kind_.gpu_shapes && slots_ != nullptr && is_one_piece(layout, batch.run.shape.size);
    if (layout.is_packed != 0) {
      chain_.run(chain_.kernel(recipes.batch, "pack_weights"), {batch.count() * kernel.group_size},
                 batch.templates.term(0, TERM_VALUE), batch.jobs(), layout, slots_);
    }
    chain_.run(
        kernel,
        {kind_.gpu_shapes ? groups * kernel.group_size : std::min(groups, engine_plan_.slots)},
        image.term(0, TERM_VALUE), batch.templates.pixels, batch.templates.mask, batch.jobs(),
        layout, target.scores, bests_ != nullptr ? bests_ : target.bests,
        bests_ != nullptr ? 0 : target.first_best, slots_);
    if (bests_ == nullptr) return;
    Kernel& reduce = chain_.kernel(recipes.batch, "best_of_tiles");
    chain_.run(reduce, {reduce.group_size * batch.count()}, bests_, layout.tiles, target.bests,
               target.first_best);
  }

 private:
  Chain& chain_;
  bool usual_;
  double min_cover_;
  FusedKind kind_;
  const FusedEnginePlan& engine_plan_;
  cl_mem slots_;
  cl_mem bests_;
};

/// Correlates a corner of some noise with all of it. The sizes are odd, to reach every shift.
bool gives_known_answer(RuntimeState& runtime, Products products, bool usual) {
  constexpr Size size{48, 44}, pattern{13, 11}, map = map_size(size, pattern);
  std::vector<cl_uchar> pixels(area(size));
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<cl_uchar>(i * i * 2654435761U >> 13);
  const SampleEncoding samples(Format::gray8, Method::ccoeff_normed);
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
  batch.params.first.pixels = area(pattern);
  batch.params.columns = map.width;
  batch.params.rows = map.height;
  batch.params.right = size.width;
  batch.params.bottom = size.height;
  chain.fill(scores.buffer(), area(map) * sizeof(float), NAN_BITS);
  FusedScorer(chain, samples, engine_plan, usual)
      .score({{0, 0, map.width, map.height}, image, {}, size}, batch, {scores});
  const std::vector<float> found = chain.fetch<float>(scores.buffer(), area(map));

  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::size_t corner = i / map.width * size.width + i % map.width;
    double t = 0, w = 0, tt = 0, ww = 0, tw = 0;  // Sums over the template and the window.
    for (std::size_t row = 0; row < area({size.width, pattern.height}); row += size.width) {
      for (std::size_t at = row; at < row + pattern.width; ++at) {
        const double a = pixels[at], b = pixels[corner + at];
        t += a, w += b, tt += a * a, ww += b * b, tw += a * b;
      }
    }
    constexpr double n = pattern.width * pattern.height;
    const double score = (n * tw - t * w) / std::sqrt((n * tt - t * t) * (n * ww - w * w));
    // A sum of products that is off by 1 moves the score by more than this.
    if (!(std::abs(found[i] - score) < 5e-7)) return false;
  }
  return true;
}

}  // namespace

std::unique_ptr<Scorer> FusedEnginePlan::start(const ScorerSetup& setup) const {
  return std::make_unique<FusedScorer>(setup.chain, setup.problem.samples, *this,
                                       is_usual(setup.problem, setup.chain.settings()),
                                       setup.problem.min_cover);
}

bool products_are_sound(RuntimeState& runtime, const Problem& problem, Products products) {
  if (products == PRODUCTS_PORTABLE) return true;
  const bool usual = is_usual(problem, runtime.settings);
  const std::string name = products == PRODUCTS_MATRIX ? "matrix" : "packed";
  return runtime.lazy_resource<bool>(usual ? name + " usual" : name, [&] {
    try {
      return std::make_shared<bool>(gives_known_answer(runtime, products, usual));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::build_failed) throw;
      return std::make_shared<bool>(false);
    }
  });
}

}  // namespace clpix::detail
