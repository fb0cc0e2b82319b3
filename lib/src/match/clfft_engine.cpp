// Correlation by clFFT, in single precision, one tile at a time. Only the products are approximate:
// sums under a mask still come from the fft engine.
#include <climits>
#include <cmath>

#include "match/clfft_plan.hpp"
#include "match/engine.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr Variant glue{match_clfft};

ClfftPlan& plan_for(RuntimeState& runtime, Size tile) {
  auto& plan = runtime.lazy_resource<ClfftPlan>("clfft " + to_string(tile),
                                                [&] { return std::make_shared<ClfftPlan>(tile); });
  plan.prepare(runtime);
  return plan;
}

class ClfftEngine : public Correlator {
 public:
  ClfftEngine(Chain& chain, const Plan& plan, const TemplateSet& set)
      : chain_(chain),
        plan_(plan),
        tile_{1 << plan.log_width, 1 << plan.log_height},
        unit_(std::ldexp(1.0F, log2_up(set.samples.bound))),
        clfft_(plan_for(chain.runtime(), tile_)),
        exact_(plan.workspace.spectra != 0 ? make_fft_engine(chain, plan, set) : nullptr),
        reals_(chain.scratch(plan.workspace.terms)),
        spare_(chain.scratch(clfft_.spare_bytes())),
        image_(chain.scratch(plan.workspace.weights)),
        weights_(chain.scratch(plan.workspace.weights)),
        products_(chain.scratch(plan.workspace.weights)) {}

  void start_block() override {
    if (exact_) exact_->start_block();
  }

  void correlate(const Block& block, const Pattern& pattern, const Sum& sum) override {
    if (sum.weight == Weight::mask) return exact_->correlate(block, pattern, sum);
    const std::vector<Part> parts = list_parts(block.image, pattern, sum, plan_.piece);
    const auto half_spectrum = static_cast<cl_uint>(area({tile_.width / 2 + 1, tile_.height}));
    for (int y = 0; y < block.planes.height; y += plan_.step.height) {
      for (int x = 0; x < block.planes.width; x += plan_.step.width) {
        for (const Part& part : parts) {
          if (parts.size() > 1 || (x == 0 && y == 0))
            transform(part.weights, part.channel, weights_);
          transform(part.image.part({x, y, INT_MAX, INT_MAX}), part.channel, image_);
          chain_.run(chain_.kernel(glue, "multiply_spectra"), linear_grid(half_spectrum), image_,
                     weights_, products_, half_spectrum, cl_int{!part.first});
        }
        clfft_.backward(chain_, products_, reals_, spare_);
        Planes valid = block.planes;
        valid.width = std::min(plan_.step.width, valid.width - x);
        valid.height = std::min(plan_.step.height, valid.height - y);
        chain_.run(chain_.kernel(glue, "round_to_digits"),
                   vector_grid(chain_, {valid.width, valid.height}), reals_, tile_.width,
                   unit_ * unit_, block.sums, valid, y * valid.pitch + x, sum.planes);
      }
    }
  }

 private:
  Grid linear_grid(std::size_t count) const {
    return {divide_up<std::size_t>(count, chain_.settings().gpu_shapes != 0 ? 1 : 4096)};
  }

  void transform(const Source& source, int channel, cl_mem spectrum) {
    enqueue_stage(chain_, source, channel, Term::value, reals_, Planes(tile_));
    chain_.run(chain_.kernel(glue, "terms_to_floats"), linear_grid(area(tile_)), reals_,
               static_cast<cl_uint>(area(tile_)), 1 / unit_);
    clfft_.forward(chain_, reals_, spectrum, spare_);
  }

  Chain& chain_;
  const Plan& plan_;
  Size tile_;
  float unit_;  // Brings terms down to at most 1, so that no spectrum overflows.
  ClfftPlan& clfft_;
  std::unique_ptr<Correlator> exact_;
  cl_mem reals_, spare_, image_, weights_, products_;
};

}  // namespace

std::unique_ptr<Correlator> make_clfft_engine(Chain& chain, const Plan& plan,
                                              const TemplateSet& set) {
  return std::make_unique<ClfftEngine>(chain, plan, set);
}

}  // namespace clpix::detail
