#include "match/engines/direct_engine.hpp"

#include <algorithm>
#include <array>

#include "match/model/primes.hpp"
#include "match/programs.hpp"
#include "runtime/basics.hpp"
#include "runtime/quirks.hpp"

namespace clpix::detail {
namespace {

/// A work-item loops over one piece of a template.
constexpr int most_taps = quirks::longest_loop;

/// What is unpacked for a block: the windows that work-items take, widened by the piece.
Size unpacked_size(Size windows, Size piece, bool gpu_shapes) {
  return {round_up(windows.width, gpu_shapes ? 1 : 16) + piece.width - 1,
          round_up<int>(windows.height, gpu_shapes ? GPU_DIRECT_ROWS : CPU_DIRECT_ROWS) +
              piece.height - 1};
}

/// Even pieces of at most `taps` pixels. A thin template needs fewer if they are long.
Size piece_of(Size pattern, int taps) {
  const auto even = [](int side, int longest) {
    return divide_up(side, divide_up(side, std::max(longest, 1)));
  };
  const int square = 1 << (log2_up(taps + 1) - 1) / 2;
  const int height = even(pattern.height, std::max(square, taps / pattern.width));
  return {even(pattern.width, taps / height), height};
}

class DirectScorer : public SumScorer {
 public:
  DirectScorer(const ScorerSetup& setup, const DirectEnginePlan& engine_plan)
      : SumScorer(setup, engine_plan),
        piece_(engine_plan.piece),
        own_windows_(setup.problem.own_windows != Size{}),
        terms_(chain_.scratch(engine_plan.terms_bytes)),
        columns_(engine_plan.columns_bytes != 0 ? chain_.scratch(engine_plan.columns_bytes)
                                                : nullptr),
        weights_(chain_.scratch(engine_plan.weights_bytes)) {}

 private:
  void enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) override {
    const Size pattern = batch.run.shape.size;
    const Size piece{std::min(piece_.width, pattern.width),
                     std::min(piece_.height, pattern.height)};
    unpacked_.reset();
    // The products go first, since the values that follow may need the same terms.
    for (std::size_t i = 0; i < to.sums.size(); ++i) {
      const Sum& sum = i == 0 ? to.sums.back() : to.sums[i - 1];
      for (const PieceChannel& part : list_piece_channels(samples_, sum, pattern, piece)) {
        add_piece(block, batch, to, sum, part);
      }
    }
  }

  void add_piece(const Block& block, const JobBatch& batch, const SumTarget& to, const Sum& sum,
                 const PieceChannel& part) {
    const Size piece{part.piece.width, part.piece.height};
    const bool gpu = chain_.settings().gpu_shapes != 0;
    Planes unpacked = planes_for(unpacked_size(block.size(), piece, gpu));
    if (const std::tuple wanted(sum.image_term, part.image_channel, part.piece.x, part.piece.y);
        std::exchange(unpacked_, wanted) != wanted) {
      unpack_image(chain_, batch, own_windows_ ? batch.count() : 1, block.image,
                   {block.corner.x + part.piece.x, block.corner.y + part.piece.y},
                   part.image_channel, sum.image_term, terms_, unpacked);
    }
    if (!own_windows_) unpacked.size = 0;
    const std::tuple jobs(batch.jobs(), as_int4(part.piece));
    const std::tuple result(to.buffer, to.planes, sum.planes, cl_int{!part.first});
    if (sum.is_box) {
      const Planes columns = planes_for({unpacked.width, to.planes.height});
      const int digits = words_needed(piece.height, sum.term_bound),
                rows = std::clamp(piece.height + 4, 16, 64);
      chain_.run(chain_.kernel(direct_recipe, "direct_columns"),
                 plane_grid(chain_, columns, rows, batch.count()), jobs, terms_, unpacked, columns_,
                 columns, digits, rows);
      chain_.run(chain_.kernel(direct_recipe, "direct_rows"),
                 plane_grid(chain_, to.planes, 1, batch.count()), jobs, columns_, columns, digits,
                 result);
      return;
    }
    const Planes of_weights = planes_for(piece);
    unpack_templates(chain_, batch, part.piece, part.template_channel, sum.template_term, weights_,
                     of_weights);
    constexpr std::array kernels{"direct_1", "direct_2", "direct_3"};
    const int rows = gpu ? GPU_DIRECT_ROWS : CPU_DIRECT_ROWS;
    chain_.run(chain_.kernel(direct_recipe, kernels.at(sum.planes.digits - 1)),
               plane_grid(chain_, to.planes, rows, batch.count()), jobs, terms_, unpacked, result,
               weights_, of_weights);
  }

  Size piece_;
  bool own_windows_;
  cl_mem terms_;
  cl_mem columns_;
  cl_mem weights_;
  std::optional<std::tuple<Term, int, int, int>>
      unpacked_;  // The term, channel and piece in `terms_`.
};

double estimate(const Planner& planner, const DirectEnginePlan& engine_plan) {
  const Costs& costs = planner.costs;
  const auto [x, y] = planner.count(engine_plan.blocking, engine_plan.blocking.block);
  const double batches = x.blocks * y.blocks * planner.batches(engine_plan);
  const double unpacked = planner.pixels_read(engine_plan.blocking) /
                          (planner.problem.own_windows != Size{} ? 1 : engine_plan.blocking.jobs);
  double time = 0, launches = 0;
  int planes = 0;
  for (const JobRun& run : planner.runs) {
    const Size size = run.shape.size, map = planner.frame.map_of(size);
    const double pieces =
        static_cast<double>(area({divide_up(size.width, engine_plan.piece.width),
                                  divide_up(size.height, engine_plan.piece.height)}));
    // A few windows take as long as those that would fill the device.
    const double windows = std::max(static_cast<double>(plane_bytes(map)) / sizeof(uint),
                                    costs.filling_windows() / engine_plan.blocking.jobs);
    for (const Sum& sum : list_sums(planner.problem.samples, run.shape, Engine::direct)) {
      const double each = sum.is_box
                              ? size.width * costs.product(2)
                              : static_cast<double>(area(size)) * costs.product(sum.planes.digits);
      time += run.count * sum.channels *
              (windows * each + pieces * (windows + unpacked) * costs.pass());
      launches += batches * run.count / planner.job_count() * sum.channels * pieces * 3;
      planes = sum.planes.per_job;
    }
  }
  return time * planner.settings.direct_cost_percent / 100 + launches * costs.launch() +
         engine_plan.scoring_time(planner, planes);
}

}  // namespace

std::unique_ptr<Scorer> DirectEnginePlan::start(const ScorerSetup& setup) const {
  return std::make_unique<DirectScorer>(setup, *this);
}

void plan_direct(Planner& planner) {
  // A batch of several sizes needs the digits of its largest, whether that has a mask or not.
  JobRun all = planner.runs.front();
  for (const JobRun& run : planner.runs) {
    extend(all, run);
    all.shape.masked = all.shape.masked && run.shape.masked;
  }
  const std::vector<std::vector<Sum>> kinds{
      list_sums(planner.problem.samples, all.shape, Engine::direct)};
  const bool own_windows = planner.problem.own_windows != Size{};

  DirectEnginePlan engine_plan;
  engine_plan.engine = Engine::direct;
  engine_plan.mixes_sizes = true;
  const Size step{16, 16};
  const std::size_t most_products = planner.costs.most_products();
  const std::size_t wanted_taps = std::min<std::size_t>(area(all.shape.size), most_taps / 4);
  const auto workspace = [&] {
    const Blocking& blocking = engine_plan.blocking;
    const std::size_t windows = plane_bytes(blocking.block, blocking.jobs) / sizeof(uint);
    engine_plan.piece =
        piece_of(all.shape.size,
                 static_cast<int>(std::clamp<std::size_t>(most_products / windows, 1, most_taps)));
    engine_plan.add_sum_buffers(kinds);
    const Size unpacked = unpacked_size(blocking.block, engine_plan.piece, planner.gpu_shapes());
    engine_plan.terms_bytes =
        engine_plan.memory.add(plane_bytes(unpacked, own_windows ? blocking.jobs : 1));
    int column_digits = 0;
    for (const Sum& sum : kinds[0]) {
      if (sum.is_box)
        column_digits =
            std::max(column_digits, words_needed(engine_plan.piece.height, sum.term_bound));
    }
    engine_plan.columns_bytes = engine_plan.memory.add(
        plane_bytes({unpacked.width, blocking.block.height}, column_digits * blocking.jobs));
    engine_plan.weights_bytes =
        engine_plan.memory.add(plane_bytes(engine_plan.piece, blocking.jobs));
  };
  if (!planner.fit(engine_plan, step, area(step),
                   std::min(planner.wanted_points(), most_products / wanted_taps),
                   planner.job_count(), workspace)) {
    return;
  }
  engine_plan.nanoseconds = estimate(planner, engine_plan);
  planner.submit(engine_plan);
}

}  // namespace clpix::detail
