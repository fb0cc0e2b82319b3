#include "match/templates.hpp"

#include <algorithm>

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {

TemplateSet::TemplateSet(const Runtime& owner, Chain& chain, const std::vector<Template>& templates,
                         Method method, const MatchOptions& options, bool prepared)
    : runtime(owner),
      samples(templates[0].image.format(), method),
      engine_(options.engine),
      budget_(options.scratch_budget != 0 ? options.scratch_budget
                                          : chain.runtime().default_budget()),
      prepared_(prepared) {
  for (std::size_t i = 0; i < templates.size(); ++i) {
    patterns.push_back(prepare(chain, i, templates[i]));
  }
  std::stable_sort(patterns.begin(), patterns.end(), [](const Pattern& a, const Pattern& b) {
    return std::tie(a.shape.masked, a.shape.size.width, a.shape.size.height) <
           std::tie(b.shape.masked, b.shape.size.width, b.shape.size.height);
  });
  for (const Pattern& pattern : patterns) shapes_.push_back(pattern.shape);
  if (prepared) chain.wait();
}

Pattern TemplateSet::prepare(Chain& chain, std::size_t index, const Template& given) {
  const auto take = [&](const ImageView& view) {
    if (!prepared_ || !is_given(view)) return view;
    const ImageView copy{memory(chain, area(view.size()) * pixel_bytes(view.format())), view.size(),
                         view.format()};
    chain.copy(view, copy);
    return copy;
  };
  const Size size = given.image.size();
  Pattern pattern{index, {size, area(size)}, {take(given.image), take(given.mask), samples.bias}};
  if (samples.is_float || is_given(given.mask)) {
    pattern.source.peak = memory(chain, sizeof(Survey));
    enqueue_survey(chain, pattern.source, pattern.source.peak);
    const Survey survey = chain.fetch<Survey>(pattern.source.peak, 1)[0];
    const std::string name = index == 0 ? "the template" : "template " + std::to_string(index);
    if (survey.has_non_finite != 0) reject(name + " has a NaN or infinite pixel");
    if (survey.selected_samples == 0) reject("the mask of " + name + " is empty: it is all zero");
    pattern.shape.pixels = survey.selected_samples / samples.channels;
    pattern.shape.masked = pattern.shape.pixels < area(size);
    if (!pattern.shape.masked) pattern.source.mask = {};
  }
  if (prepared_ && !samples.is_float) {
    pattern.totals = memory(chain, totals_bytes);
    enqueue_totals(chain, pattern.source, nullptr, pattern.totals);
  }
  return pattern;
}

cl_mem TemplateSet::memory(Chain& chain, std::size_t bytes) {
  if (!prepared_) return chain.scratch(bytes);
  return owned_.emplace_back(allocate(runtime.context(), runtime.device(), bytes))();
}

Problem TemplateSet::problem(Size image) const {
  return {samples, shapes_, image, engine_, budget_, prepared_};
}

std::shared_ptr<const KeptSpectra> TemplateSet::spectra(
    const Plan& plan, const std::function<void(KeptSpectra&)>& make) const {
  const std::tuple key(plan.log_width, plan.log_height, plan.piece.width, plan.piece.height);
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(kept_.begin(), kept_.end(),
                                  [&](const Kept& kept) { return kept.tile_and_piece == key; });
  if (found != kept_.end()) {
    kept_.splice(kept_.begin(), kept_, found);
    return found->spectra;
  }
  // Frames of several sizes may alternate, so older spectra stay while they take little room.
  std::size_t older = 0;
  kept_.remove_if([&](const Kept& kept) { return (older += kept.bytes) > budget_ / 16; });
  const auto made = std::make_shared<KeptSpectra>();
  make(*made);
  kept_.push_front({key, plan.workspace.kept_spectra, made});
  return made;
}

}  // namespace clpix::detail
