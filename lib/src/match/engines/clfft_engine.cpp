// Correlation by clFFT, in single precision, one tile at a time. Only the products are approximate:
// all other sums still come from the fft engine.
#include <cmath>

#include "match/engines/clfft_plan.hpp"
#include "match/engines/fft_engine.hpp"
#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

struct ClfftEnginePlan : FftEnginePlan {
  explicit ClfftEnginePlan(const FftEnginePlan& tiles) : FftEnginePlan(tiles) {}
  std::unique_ptr<Scorer> start(const ScorerSetup& setup) const override;
};

std::size_t half_spectrum(Size tile) {
  return area({tile.width / 2 + 1, tile.height});
}

class ClfftScorer : public FftScorer {
 public:
  ClfftScorer(const ScorerSetup& setup, const ClfftEnginePlan& engine_plan)
      : FftScorer(setup, engine_plan),
        tile_(tiling_.tile()),
        unit_(std::ldexp(1.0F, log2_up(samples_.bound))),
        clfft_(borrow_clfft_plan(chain_, tile_)),
        reals_(chain_.scratch(area(tile_) * sizeof(float))),
        temporary_(chain_.scratch(clfft_->spare_bytes())),
        of_image_(chain_.scratch(half_spectrum(tile_) * sizeof(cl_float2))),
        of_template_(chain_.scratch(half_spectrum(tile_) * sizeof(cl_float2))),
        products_(chain_.scratch(half_spectrum(tile_) * sizeof(cl_float2))) {}

 private:
  void correlate(const Block& block, const JobBatch& batch, const Sum& sum,
                 const SumTarget& to) override {
    if (!sum.is_product()) return FftScorer::correlate(block, batch, sum, to);
    const auto parts = list_piece_channels(samples_, sum, batch.run.shape.size, tiling_.piece);
    const auto count = static_cast<cl_uint>(half_spectrum(tile_));
    const Planes tile = planes_for(tile_);
    for (int y = 0; y < to.planes.height; y += tiling_.step.height) {
      for (int x = 0; x < to.planes.width; x += tiling_.step.width) {
        for (const PieceChannel& part : parts) {
          if (parts.size() > 1 || (x == 0 && y == 0)) {
            unpack_templates(chain_, batch, part.piece, part.template_channel, TERM_VALUE, reals_,
                             tile);
            transform_reals(of_template_);
          }
          const Point corner{block.corner.x + part.piece.x + x, block.corner.y + part.piece.y + y};
          unpack_image(chain_, batch, 1, block.image, corner, part.image_channel, TERM_VALUE,
                       reals_, tile);
          transform_reals(of_image_);
          chain_.run(chain_.kernel(clfft_recipe, "multiply_spectra"), linear_grid(count), of_image_,
                     of_template_, products_, count, cl_int{!part.first});
        }
        clfft_->backward(chain_, products_, reals_, temporary_);
        Planes valid = to.planes;
        valid.width = std::min(tiling_.step.width, valid.width - x);
        valid.height = std::min(tiling_.step.height, valid.height - y);
        chain_.run(chain_.kernel(clfft_recipe, "round_to_digits"), plane_grid(chain_, valid, 1),
                   reals_, tile_.width, unit_ * unit_, to.buffer, valid, y * valid.pitch + x,
                   sum.planes);
      }
    }
  }

  Grid linear_grid(std::size_t count) const {
    return {divide_up<std::size_t>(count, chain_.settings().gpu_shapes != 0 ? 1 : CPU_CLFFT_RUN)};
  }

  void transform_reals(cl_mem spectrum) {
    chain_.run(chain_.kernel(clfft_recipe, "terms_to_floats"), linear_grid(area(tile_)), reals_,
               static_cast<cl_uint>(area(tile_)), 1 / unit_);
    clfft_->forward(chain_, reals_, spectrum, temporary_);
  }

  Size tile_;
  float unit_;  // Brings terms down to at most 1, so that no spectrum overflows.
  std::shared_ptr<ClfftPlan> clfft_;
  cl_mem reals_, temporary_, of_image_, of_template_, products_;
};

std::unique_ptr<Scorer> ClfftEnginePlan::start(const ScorerSetup& setup) const {
  return std::make_unique<ClfftScorer>(setup, *this);
}

}  // namespace

void plan_clfft(Planner& planner) {
  const auto add_buffers = [](FftEnginePlan& engine_plan) {
    // A real tile and clFFT's own; the spectra of the image, the template and their product.
    engine_plan.memory.add(area(engine_plan.tiling.tile()) * sizeof(float), 3);
    engine_plan.memory.add(half_spectrum(engine_plan.tiling.tile()) * sizeof(cl_float2), 3);
  };
  list_tilings(planner, Engine::clfft, add_buffers, [&](const FftEnginePlan& engine_plan) {
    planner.submit(ClfftEnginePlan(engine_plan));
  });
}

}  // namespace clpix::detail
