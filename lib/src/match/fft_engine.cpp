#include "match/transform.hpp"

namespace clpix::detail {
namespace {

KeptSpectra::Key key_of(const Pattern& pattern, const Sum& sum, const Part& part, int prime) {
  return {pattern.index, sum.weight, part.weight_channel, prime, part.at.x, part.at.y};
}

void transform_weights(Chain& chain, const Plan& plan, const Part& part, int prime, cl_mem out) {
  Transform transform(chain, plan, {1, 1}, prime, true);
  transform.load(part.weights, part.weight_channel, part.weight_term, out);
  transform.middle(out, out, nullptr, Steps::forward);
}

/// On a queue of the runtime's own, so that no caller ever waits behind another's events.
void transform_templates(RuntimeState& runtime, const Plan& plan, const TemplateSet& set,
                         KeptSpectra& kept) {
  const auto queue = runtime.borrow_queue();
  Chain chain(runtime, *queue);
  for (const Pattern& pattern : set.patterns) {
    for (const Sum& sum : list_sums(set.samples, pattern.shape, Engine::fft)) {
      if (sum.weight == Weight::box) continue;
      for (const Part& part : list_parts({}, pattern, sum, plan.piece)) {
        for (int prime = 0; prime < sum.planes.digits; ++prime) {
          cl::Buffer& buffer = kept.buffers[key_of(pattern, sum, part, prime)];
          if (buffer() != nullptr) continue;
          buffer = allocate(runtime.context(), runtime.device, plan.workspace.tile);
          transform_weights(chain, plan, part, prime, buffer());
        }
      }
    }
  }
  chain.wait();
}

class FftEngine : public Correlator {
 public:
  FftEngine(Chain& chain, const Plan& plan, const TemplateSet& set) : chain_(chain), plan_(plan) {
    if (plan.workspace.kept_spectra != 0) {
      kept_ = set.spectra(
          plan, [&](KeptSpectra& kept) { transform_templates(chain.runtime(), plan, set, kept); });
    } else {
      weights_ = chain.scratch(plan.workspace.tile);
    }
    work_ = chain.scratch(plan.workspace.spectra);
  }

  void start_block() override {
    for (auto& entry : shared_) entry.second.current = false;
  }

  void correlate(const Block& block, const Pattern& pattern, const Sum& sum) override {
    const std::vector<Part> parts = list_parts(block.image, pattern, sum, plan_.piece);
    for (int prime = 0; prime < sum.planes.digits; ++prime) {
      Transform transform(chain_, plan_, {block.planes.width, block.planes.height}, prime);
      for (const Part& part : parts) {
        cl_mem weights = weights_;
        if (kept_) {
          weights = kept_->buffers.at(key_of(pattern, sum, part, prime))();
        } else {
          transform_weights(chain_, plan_, part, prime, weights_);
        }
        cl_int steps = Steps::multiply;
        if (!part.first) steps |= Steps::accumulate;
        if (part.last) steps |= Steps::inverse;
        if (plan_.shares_spectra) {
          transform.middle(shared_spectra(transform, part, sum.term, prime), work_, weights, steps);
          continue;
        }
        if (!part.first && spare_ == nullptr) spare_ = chain_.scratch(plan_.workspace.spectra);
        cl_mem loaded = part.first ? work_ : spare_;
        transform.load(part.image, part.channel, sum.term, loaded);
        transform.middle(loaded, work_, weights, steps | Steps::forward);
      }
      transform.store(work_, block, sum.planes.first + prime);
    }
  }

 private:
  struct Shared {
    cl_mem buffer = nullptr;
    bool current = false;
  };

  cl_mem shared_spectra(Transform& transform, const Part& part, Term term, int prime) {
    Shared& shared = shared_[{term, part.channel, prime}];
    if (shared.buffer == nullptr) shared.buffer = chain_.scratch(plan_.workspace.spectra);
    if (!shared.current) {
      transform.load(part.image, part.channel, term, shared.buffer);
      transform.middle(shared.buffer, shared.buffer, nullptr, Steps::forward);
      shared.current = true;
    }
    return shared.buffer;
  }

  Chain& chain_;
  const Plan& plan_;
  std::shared_ptr<const KeptSpectra> kept_;
  cl_mem weights_ = nullptr;
  cl_mem work_ = nullptr;
  cl_mem spare_ = nullptr;
  std::map<std::tuple<Term, int, int>, Shared> shared_;
};

}  // namespace

std::unique_ptr<Correlator> make_fft_engine(Chain& chain, const Plan& plan,
                                            const TemplateSet& set) {
  return std::make_unique<FftEngine>(chain, plan, set);
}

}  // namespace clpix::detail
