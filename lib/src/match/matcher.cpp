// The public side of matching: it checks the arguments and sets up a Scorer.
#include <cmath>

#include "clpix/match.hpp"
#include "match/search.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace {

/// Returns the views, which a map must not overlap.
std::vector<Checked> check_templates(const Queue& queue, const std::vector<Template>& templates,
                                     Method method, const MatchOptions& options) {
  if (templates.empty()) reject("the list of templates is empty");
  if (method < Method::sqdiff || method > Method::ccoeff_normed) reject("the method is unknown");
  if (options.engine < Engine::automatic || options.engine > Engine::clfft) {
    reject("the engine is unknown");
  }
  std::vector<Checked> views;
  for (const Template& given : templates) {
    const Checked pixels = check_view(queue, given.image, "template", Use::read);
    expect_pixels(pixels);
    expect_shape(pixels, pixels.size(), templates[0].image.format());
    const Samples samples(pixels.format(), method);
    if (area(pixels.size()) * samples.channels > samples.most_samples()) {
      reject("the template is too large: one of " + to_string(element_of(pixels.format())) +
             " may have " + std::to_string(samples.most_samples()) + " samples");
    }
    views.push_back(pixels);
    if (!is_given(given.mask)) continue;
    views.push_back(check_view(queue, given.mask, "mask", Use::read));
    expect_shape(views.back(), pixels.size(), Format::gray8);
  }
  return views;
}

void expect_fit(const Checked& image, Size pattern, Format format) {
  if (image.format() != format) {
    reject("the image is " + to_string(image.format()) + " but the template is " +
           to_string(format));
  }
  if (pattern.width > image.width() || pattern.height > image.height()) {
    reject("the template, " + to_string(pattern) + ", is larger than the image, " +
           to_string(image.size()));
  }
}

template <class View>
Checked check_image(const Queue& queue, const TemplateSet& set, const View& image) {
  if (&Access::state(set.runtime) != &runtime_of(queue)) {
    reject("the queue belongs to another runtime or context than the matcher's");
  }
  const Checked checked = check_view(queue, image, "image", Use::read);
  for (const Pattern& pattern : set.patterns) {
    expect_fit(checked, pattern.shape.size, set.samples.format);
  }
  return checked;
}

template <class View>
void check_maps(const Queue& queue, const TemplateSet& set, const Checked& image,
                const std::vector<View>& maps) {
  if (maps.size() != set.patterns.size()) {
    reject("there are " + std::to_string(set.patterns.size()) + " templates but " +
           std::to_string(maps.size()) + " maps");
  }
  std::vector<Checked> others{image};
  for (const Pattern& pattern : set.patterns) {
    const Checked map = check_view(queue, maps[pattern.index], "map", Use::write);
    expect_shape(map, map_size(image.size(), pattern.shape.size), Format::gray32f);
    for (const Checked& other : others) expect_apart(other, map);
    others.push_back(map);
    others.back().name = "map of another template";
  }
}

void check_options(const FindOptions& options) {
  if (!(options.overlap >= 0 && options.overlap <= 1)) reject("the overlap must be from 0 to 1");
  if (options.threshold && std::isnan(*options.threshold)) reject("the threshold is NaN");
}

Plan plan_for(Chain& chain, const Problem& problem) {
  Plan plan = make_plan(problem, chain.runtime().device, chain.settings());
  chain.limit_scratch(problem.budget - plan.workspace.kept_spectra,
                      plan.workspace.total > problem.budget / 4 * 3);
  return plan;
}

Event match_on_device(Chain& chain, const TemplateSet& set, const ImageView& image,
                      const std::vector<ImageView>& maps) {
  const Problem problem = set.problem(image.size());
  const Plan plan = plan_for(chain, problem);
  Scorer(chain, set, problem, plan, image, {})
      .run([&](const Patch& patch) { return maps[patch.pattern.index].region(patch.rect); }, {});
  return chain.end();
}

std::vector<Match> find_in(Chain& chain, const TemplateSet& set, const ImageView& device_image,
                           const ConstHostView& host_image, const FindOptions& options,
                           const Progress& progress) {
  Problem problem = set.problem(is_given(host_image) ? host_image.size() : device_image.size());
  problem.searches = true;
  problem.streams = is_given(host_image);
  const Plan plan = plan_for(chain, problem);
  Scorer scorer(chain, set, problem, plan, device_image, host_image);
  return search(chain, scorer, set, problem, plan, options, progress);
}

}  // namespace

Matcher::Matcher(const Queue& queue, const Template& pattern, Method method,
                 const MatchOptions& options, const WaitList& wait)
    : Matcher(queue, std::vector<Template>{pattern}, method, options, wait) {}

Matcher::Matcher(const Queue& queue, const std::vector<Template>& patterns, Method method,
                 const MatchOptions& options, const WaitList& wait) {
  check_templates(queue, patterns, method, options);
  Chain chain(queue, wait);
  templates_ =
      std::make_shared<TemplateSet>(queue.runtime(), chain, patterns, method, options, true);
}

Event Matcher::match(const Queue& queue, const ImageView& image, const ImageView& map,
                     const WaitList& wait) const {
  return match(queue, image, std::vector<ImageView>{map}, wait);
}

Event Matcher::match(const Queue& queue, const ImageView& image, const std::vector<ImageView>& maps,
                     const WaitList& wait) const {
  check_maps(queue, *templates_, check_image(queue, *templates_, image), maps);
  Chain chain(queue, wait);
  return match_on_device(chain, *templates_, image, maps);
}

void Matcher::match(const Queue& queue, const ConstHostView& image, const HostView& map,
                    const Progress& progress, const WaitList& wait) const {
  match(queue, image, std::vector<HostView>{map}, progress, wait);
}

void Matcher::match(const Queue& queue, const ConstHostView& image,
                    const std::vector<HostView>& maps, const Progress& progress,
                    const WaitList& wait) const {
  check_maps(queue, *templates_, check_image(queue, *templates_, image), maps);
  Chain chain(queue, wait);
  Problem problem = templates_->problem(image.size());
  problem.streams = true;
  const Plan plan = plan_for(chain, problem);
  Scorer scorer(chain, *templates_, problem, plan, {}, image);
  scorer.run([&](const Patch& patch) { return scorer.buffer_for(patch); },
             [&](const Patch& patch, const ImageView& scores) {
               download_on(chain, scores, maps[patch.pattern.index].region(patch.rect));
             },
             progress);
}

std::vector<Match> Matcher::find(const Queue& queue, const ImageView& image,
                                 const FindOptions& options, const WaitList& wait) const {
  check_image(queue, *templates_, image);
  check_options(options);
  Chain chain(queue, wait);
  return find_in(chain, *templates_, image, {}, options, {});
}

std::vector<Match> Matcher::find(const Queue& queue, const ConstHostView& image,
                                 const FindOptions& options, const Progress& progress,
                                 const WaitList& wait) const {
  check_image(queue, *templates_, image);
  check_options(options);
  Chain chain(queue, wait);
  return find_in(chain, *templates_, {}, image, options, progress);
}

Event match_template(const Queue& queue, const ImageView& image, const Template& pattern,
                     const ImageView& map, Method method, const MatchOptions& options,
                     const WaitList& wait) {
  const Checked in = check_view(queue, image, "image", Use::read);
  std::vector<Checked> inputs = check_templates(queue, {pattern}, method, options);
  expect_fit(in, pattern.image.size(), pattern.image.format());
  const Checked out = check_view(queue, map, "map", Use::write);
  expect_shape(out, map_size(image.size(), pattern.image.size()), Format::gray32f);
  inputs.push_back(in);
  for (const Checked& input : inputs) expect_apart(input, out);
  Chain chain(queue, wait);
  const TemplateSet set(queue.runtime(), chain, {pattern}, method, options, false);
  return match_on_device(chain, set, image, {map});
}

}  // namespace clpix
