#include "match/scorer.hpp"

#include <algorithm>
#include <cstring>

#include "match/primes.hpp"
#include "runtime/basics.hpp"
#include "runtime/transfer.hpp"

namespace clpix::detail {
namespace {

/// As `Scoring` in cl/score.cl.
struct Scoring {
  Scoring(const Samples& samples, const PatternShape& shape, const std::vector<Sum>& sums)
      : method(static_cast<cl_int>(samples.method)),
        channels(samples.channels),
        pixels(static_cast<cl_uint>(shape.pixels)),
        per_pixel(static_cast<float>(1 / static_cast<double>(shape.pixels))) {
    for (const Sum& sum : sums) {
      if (sum.channel == 0) slot_for(sum) = sum.planes;
    }
  }

  SumPlanes& slot_for(const Sum& sum) {
    if (sum.weight == Weight::pixels) return products;
    if (sum.term == Term::value) return values;
    if (sum.term == Term::not_finite) return not_finite;
    return sum.term == Term::square_high ? high_squares : squares;
  }

  cl_int method, channels;
  cl_uint pixels;
  cl_float per_pixel;
  SumPlanes products, values, squares, high_squares, not_finite;
};

std::unique_ptr<Correlator> make_engine(Chain& chain, const Plan& plan, const TemplateSet& set) {
  if (plan.engine == Engine::direct) return make_direct_engine(chain, plan);
  if (plan.engine == Engine::clfft) return make_clfft_engine(chain, plan, set);
  return make_fft_engine(chain, plan, set);
}

/// What the kernel `survey` would find, so that every block has the whole image's unit.
cl_uint peak_of(const ConstHostView& image) {
  constexpr std::int32_t infinity = 0x7f800000;
  std::int32_t peak = 0;
  for (std::size_t y = 0; y < static_cast<std::size_t>(image.height()); ++y) {
    const char* row = static_cast<const char*>(image.data()) + y * image.pitch();
    for (std::size_t at = 0, end = image.row_bytes(); at < end; at += sizeof(float)) {
      std::int32_t bits = 0;
      std::memcpy(&bits, row + at, sizeof bits);
      bits &= INT32_MAX;
      peak = std::max(peak, bits < infinity ? bits : 0);
    }
  }
  return static_cast<cl_uint>(peak);
}

}  // namespace

Scorer::Scorer(Chain& chain, const TemplateSet& templates, const Problem& problem, const Plan& plan,
               const ImageView& device_image, const ConstHostView& host_image)
    : chain_(chain),
      templates_(templates),
      problem_(problem),
      plan_(plan),
      device_image_(device_image),
      host_image_(host_image),
      engine_(make_engine(chain, plan, templates)),
      boxes_(chain, plan.workspace),
      sums_(chain.scratch(plan.workspace.planes)),
      totals_(templates.patterns.size()) {
  if (plan.workspace.scores != 0) scores_ = chain.scratch(plan.workspace.scores);
  if (problem.streams) {
    if (plan.prefetches)
      inputs_ = {chain.scratch(plan.workspace.input), chain.scratch(plan.workspace.input)};
    chain.wait_for_queue();  // Earlier commands may still be writing the host image.
  }
  if (problem.samples.is_float && problem.streams) {
    peak_ = chain.send(std::vector{peak_of(host_image)});
  } else if (problem.samples.is_float) {
    peak_ = chain.scratch(sizeof(Survey));
    enqueue_survey(chain, {device_image, {}}, peak_);
  }
  for (const Pattern& pattern : templates.patterns) {
    cl_mem& totals = totals_[pattern.index] = pattern.totals;
    if (totals != nullptr) continue;
    totals = chain.scratch(totals_bytes);
    enqueue_totals(chain, pattern.source, peak_, totals);
  }
}

ImageView Scorer::buffer_for(const Patch& patch) const {
  return {scores_, {patch.rect.width, patch.rect.height}, Format::gray32f};
}

Rect Scorer::reach_of(Rect block) const {
  const Size reach = widest_of(problem_.patterns);
  block.width += std::min(reach.width - 1, problem_.image.width - block.x - block.width);
  block.height += std::min(reach.height - 1, problem_.image.height - block.y - block.height);
  return block;
}

ImageView Scorer::stream_in(const std::vector<Rect>& blocks, std::size_t index,
                            std::future<void>& arrival) {
  const auto part = [&](std::size_t i) { return host_image_.region(reach_of(blocks[i])); };
  if (!plan_.prefetches) {
    return show_to_device(chain_, part(index), [&] {
      return inputs_[0] != nullptr ? inputs_[0]
                                   : inputs_[0] = chain_.scratch(plan_.workspace.input);
    });
  }
  const auto view = [&](std::size_t i) {
    return ImageView{inputs_.at(i % 2), part(i).size(), part(i).format()};
  };
  const auto upload = [&](std::size_t i) {
    return staged_upload(chain_.runtime(), part(i), view(i));
  };
  arrival.valid() ? arrival.get() : upload(index)();
  if (index + 1 < blocks.size()) {
    // The task lets go of its pinned memory before it ends, so that the next one finds it free.
    arrival = std::async(std::launch::async,
                         [work = upload(index + 1)]() mutable { std::exchange(work, nullptr)(); });
  }
  return view(index);
}

void Scorer::run(const std::function<ImageView(const Patch&)>& target,
                 const std::function<void(const Patch&, const ImageView&)>& scored,
                 const Progress& progress) {
  const Size largest_map = map_size(problem_.image, narrowest_of(problem_.patterns));
  const std::vector<Rect> blocks = list_blocks(largest_map, plan_.block, problem_.searches);
  std::future<void> arrival;
  for (std::size_t done = 0; done < blocks.size(); ++done) {
    const Rect rect = blocks[done];
    const ImageView pixels =
        problem_.streams ? stream_in(blocks, done, arrival) : device_image_.region(reach_of(rect));
    const Block block{
        {pixels, {}, problem_.samples.bias, peak_}, Planes({rect.width, rect.height}), sums_};
    engine_->start_block();
    Size boxed;
    for (const Pattern& pattern : templates_.patterns) {
      const Size map = map_size(problem_.image, pattern.shape.size);
      const Patch patch{pattern,
                        {rect.x, rect.y, std::min(rect.width, map.width - rect.x),
                         std::min(rect.height, map.height - rect.y)},
                        map};
      if (patch.rect.width <= 0 || patch.rect.height <= 0) continue;
      const std::vector<Sum> sums = list_sums(problem_.samples, pattern.shape, plan_.engine);
      if (std::exchange(boxed, pattern.shape.size) != pattern.shape.size) {
        boxes_.enqueue(block, pattern.shape.size, sums);
      }
      for (const Sum& sum : sums) {
        if (sum.weight != Weight::box) engine_->correlate(block, pattern, sum);
      }
      const ImageView out = target(patch);
      score(block, pattern, sums, out);
      if (scored) scored(patch, out);
    }
    if (!problem_.streams) continue;
    chain_.wait();
    if (progress) progress(static_cast<double>(done + 1) / static_cast<double>(blocks.size()));
  }
}

void Scorer::score(const Block& block, const Pattern& pattern, const std::vector<Sum>& sums,
                   const ImageView& out) {
  const Samples& samples = problem_.samples;
  Planes planes = block.planes;
  planes.width = out.width();
  planes.height = out.height();
  const bool wide =
      samples.needs_wide_scores(pattern.shape.pixels) || sums.back().planes.digits == 3;
  const Variant variant{samples.is_float ? match_score_float
                        : wide           ? match_score_wide
                                         : match_score};
  const bool gpu = chain_.settings().gpu_shapes != 0;
  const Grid grid = vector_grid(chain_, out.size(), gpu ? lanes_of(variant, chain_.settings()) : 1);
  const std::tuple arguments(sums_, planes, Scoring(samples, pattern.shape, sums),
                             totals_[pattern.index], garner_constants(), out);
  if (samples.is_float) {
    chain_.run(chain_.kernel(variant, "score_float"), grid, arguments, peak_, pattern.source.peak);
  } else {
    chain_.run(chain_.kernel(variant, "score"), grid, arguments);
  }
}

}  // namespace clpix::detail
