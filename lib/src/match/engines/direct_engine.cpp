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

/// What is staged for a block: the windows that work-items take, widened by the piece.
Size staged_size(Size windows, Size piece, bool gpu_shapes) {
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
  DirectScorer(const ScorerSetup& setup, const DirectOffer& offer)
      : SumScorer(setup, offer),
        piece_(offer.piece),
        own_windows_(setup.problem.own_windows != Size{}),
        terms_(chain_.scratch(offer.terms_bytes)),
        columns_(offer.columns_bytes != 0 ? chain_.scratch(offer.columns_bytes) : nullptr),
        weights_(chain_.scratch(offer.weights_bytes)) {}

 private:
  void enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) override {
    const Size pattern = batch.run.shape.size;
    const Size piece{std::min(piece_.width, pattern.width),
                     std::min(piece_.height, pattern.height)};
    staged_.reset();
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
    Planes staged = planes_for(staged_size(block.size(), piece, gpu));
    if (const std::tuple wanted(sum.image_term, part.image_channel, part.piece.x, part.piece.y);
        std::exchange(staged_, wanted) != wanted) {
      stage_image(chain_, batch, own_windows_ ? batch.count() : 1, block.image,
                  {block.corner.x + part.piece.x, block.corner.y + part.piece.y},
                  part.image_channel, sum.image_term, terms_, staged);
    }
    if (!own_windows_) staged.size = 0;
    const std::tuple jobs(batch.jobs(), as_int4(part.piece));
    const std::tuple result(to.buffer, to.planes, sum.planes, cl_int{!part.first});
    if (sum.is_box) {
      const Planes columns = planes_for({staged.width, to.planes.height});
      const int digits = words_needed(piece.height, sum.term_bound),
                rows = std::clamp(piece.height + 4, 16, 64);
      chain_.run(chain_.kernel(direct_recipe, "direct_columns"),
                 plane_grid(chain_, columns, rows, batch.count()), jobs, terms_, staged, columns_,
                 columns, digits, rows);
      chain_.run(chain_.kernel(direct_recipe, "direct_rows"),
                 plane_grid(chain_, to.planes, 1, batch.count()), jobs, columns_, columns, digits,
                 result);
      return;
    }
    const Planes of_weights = planes_for(piece);
    stage_templates(chain_, batch, part.piece, part.template_channel, sum.template_term, weights_,
                    of_weights);
    constexpr std::array kernels{"direct_1", "direct_2", "direct_3"};
    const int rows = gpu ? GPU_DIRECT_ROWS : CPU_DIRECT_ROWS;
    chain_.run(chain_.kernel(direct_recipe, kernels.at(sum.planes.digits - 1)),
               plane_grid(chain_, to.planes, rows, batch.count()), jobs, terms_, staged, result,
               weights_, of_weights);
  }

  Size piece_;
  bool own_windows_;
  cl_mem terms_;
  cl_mem columns_;
  cl_mem weights_;
  std::optional<std::tuple<Term, int, int, int>>
      staged_;  // The term, channel and piece in `terms_`.
};

double estimate(const Tender& tender, const DirectOffer& offer) {
  const Costs& costs = tender.costs;
  const auto [x, y] = tender.count(offer.cut, offer.cut.block);
  const double batches = x.blocks * y.blocks * tender.batches(offer);
  const double staged =
      tender.pixels_read(offer.cut) / (tender.problem.own_windows != Size{} ? 1 : offer.cut.jobs);
  double time = 0, launches = 0;
  int planes = 0;
  for (const JobRun& run : tender.runs) {
    const Size size = run.shape.size, map = tender.frame.map_of(size);
    const double pieces = static_cast<double>(area(
        {divide_up(size.width, offer.piece.width), divide_up(size.height, offer.piece.height)}));
    // A few windows take as long as those that would fill the device.
    const double windows = std::max(static_cast<double>(plane_bytes(map)) / sizeof(uint),
                                    costs.filling_windows() / offer.cut.jobs);
    for (const Sum& sum : list_sums(tender.problem.samples, run.shape, Engine::direct)) {
      const double each = sum.is_box
                              ? size.width * costs.product(2)
                              : static_cast<double>(area(size)) * costs.product(sum.planes.digits);
      time +=
          run.count * sum.channels * (windows * each + pieces * (windows + staged) * costs.pass());
      launches += batches * run.count / tender.job_count() * sum.channels * pieces * 3;
      planes = sum.planes.per_job;
    }
  }
  return time * tender.settings.direct_cost_percent / 100 + launches * costs.launch() +
         offer.scoring_time(tender, planes);
}

}  // namespace

std::unique_ptr<Scorer> DirectOffer::start(const ScorerSetup& setup) const {
  return std::make_unique<DirectScorer>(setup, *this);
}

void offer_direct(Tender& tender) {
  // A batch of several sizes needs the digits of its largest, whether that has a mask or not.
  JobRun all = tender.runs.front();
  for (const JobRun& run : tender.runs) {
    extend(all, run);
    all.shape.masked = all.shape.masked && run.shape.masked;
  }
  const std::vector<std::vector<Sum>> kinds{
      list_sums(tender.problem.samples, all.shape, Engine::direct)};
  const bool own_windows = tender.problem.own_windows != Size{};

  DirectOffer offer;
  offer.engine = Engine::direct;
  offer.mixes_sizes = true;
  const Size step{16, 16};
  const std::size_t most_products = tender.costs.most_products();
  const std::size_t wanted_taps = std::min<std::size_t>(area(all.shape.size), most_taps / 4);
  const auto workspace = [&] {
    const Cut& cut = offer.cut;
    const std::size_t windows = plane_bytes(cut.block, cut.jobs) / sizeof(uint);
    offer.piece =
        piece_of(all.shape.size,
                 static_cast<int>(std::clamp<std::size_t>(most_products / windows, 1, most_taps)));
    offer.add_sum_buffers(kinds);
    const Size staged = staged_size(cut.block, offer.piece, tender.gpu_shapes());
    offer.terms_bytes = offer.memory.add(plane_bytes(staged, own_windows ? cut.jobs : 1));
    int column_digits = 0;
    for (const Sum& sum : kinds[0]) {
      if (sum.is_box)
        column_digits = std::max(column_digits, words_needed(offer.piece.height, sum.term_bound));
    }
    offer.columns_bytes =
        offer.memory.add(plane_bytes({staged.width, cut.block.height}, column_digits * cut.jobs));
    offer.weights_bytes = offer.memory.add(plane_bytes(offer.piece, cut.jobs));
  };
  if (!tender.fit(offer, step, area(step),
                  std::min(tender.wanted_points(), most_products / wanted_taps), tender.job_count(),
                  workspace)) {
    return;
  }
  offer.nanoseconds = estimate(tender, offer);
  tender.submit(offer);
}

}  // namespace clpix::detail
