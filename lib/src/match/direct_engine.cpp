#include <array>

#include "match/engine.hpp"

namespace clpix::detail {
namespace {

class DirectEngine : public Correlator {
 public:
  DirectEngine(Chain& chain, const Plan& plan)
      : chain_(chain),
        piece_(plan.piece),
        terms_(chain.scratch(plan.workspace.terms)),
        weights_(chain.scratch(plan.workspace.weights)) {}

  void correlate(const Block& block, const Pattern& pattern, const Sum& sum) override {
    constexpr std::array kernels{"direct_1", "direct_2", "direct_3"};
    Kernel& kernel = chain_.kernel({match_direct}, kernels.at(sum.planes.digits - 1));
    const Size outputs{block.planes.width, block.planes.height};
    for (const Part& part : list_parts(block.image, pattern, sum, piece_)) {
      const Planes piece(part.weights.pixels.size());
      const Planes staged = staged_planes(outputs, part.weights.pixels.size());
      enqueue_stage(chain_, part.weights, part.weight_channel, part.weight_term, weights_, piece);
      enqueue_stage(chain_, part.image, part.channel, sum.term, terms_, staged);
      chain_.run(kernel, vector_grid(chain_, outputs, 4), terms_, staged.pitch, weights_, piece,
                 block.sums, block.planes, sum.planes.first, cl_int{!part.first});
    }
  }

 private:
  Chain& chain_;
  Size piece_;
  cl_mem terms_;
  cl_mem weights_;
};

}  // namespace

std::unique_ptr<Correlator> make_direct_engine(Chain& chain, const Plan& plan) {
  return std::make_unique<DirectEngine>(chain, plan);
}

}  // namespace clpix::detail
