// The public side of matching: it checks the arguments, and joins a source to a sink.
#include <algorithm>
#include <cmath>

#include "clpix/match.hpp"
#include "match/arguments.hpp"
#include "match/peaks/device_search.hpp"
#include "match/peaks/search.hpp"
#include "match/run/float_units.hpp"
#include "match/run/map_sinks.hpp"
#include "runtime/basics.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace {

template <class Given>
std::shared_ptr<TemplateSet> make_set(Chain& chain, std::vector<Given> patterns, Method method,
                                      const MatchOptions& options, bool prepared) {
  std::vector<double> largest;
  std::vector<std::vector<cl_uchar>> kept;
  for (Given& pattern : patterns) {
    largest.push_back(0);
    if (!is_given(pattern.mask) || pattern.mask.format() != Format::gray32f) continue;
    const Size size = pattern.mask.size();
    std::vector<float> values(area(size));
    if constexpr (std::is_same_v<Given, Template>) {
      const ImageView tight = chain.scratch_image(size, Format::gray32f);
      chain.copy(pattern.mask, tight);
      values = chain.fetch<float>(tight.buffer(), values.size());
    } else {
      chain.wait_for_queue();
      for (int y = 0; y < size.height; ++y) {
        std::copy_n(static_cast<const float*>(pattern.mask.region({0, y, size.width, 1}).data()),
                    size.width, &values[area({size.width, y})]);
      }
    }
    largest.back() = *std::max_element(values.begin(), values.end());
    std::vector<cl_uchar>& bytes = kept.emplace_back(values.size());
    for (std::size_t i = 0; i < values.size() && largest.back() > 0; ++i)
      bytes[i] = static_cast<cl_uchar>(std::lround(255.0 * values[i] / largest.back()));
    if constexpr (std::is_same_v<Given, Template>) {
      pattern.mask = {chain.send(bytes), size, Format::gray8};
    } else {
      pattern.mask = {bytes.data(), size, Format::gray8};
    }
  }
  return std::make_shared<TemplateSet>(chain, patterns, method, options, prepared, largest);
}

/// A call's image, checked against its templates.
struct Call {
  template <class View>
  Call(const Queue& queue, const TemplateSet& set, const Masked<View>& given, Goal goal)
      : inputs(check_masked(queue, given, "image", "image's mask")),
        problem(set.problem(given.image.size(), is_given(given.mask), goal)) {
    expect_format(inputs[0], set.samples.format);
    for (const JobRun& run : *problem.runs)
      expect_fit(inputs[0], run.shape.size, problem.overhangs());
    scene = scene_of(problem, set.options.nodata, given);
    problem.streams = is_given(scene.host_pixels);
    problem.streams_mask = is_given(scene.host_mask);
  }

  std::vector<Checked> inputs;
  Problem problem;
  Scene scene;
};

template <class View>
void check_maps(const Queue& queue, const std::vector<View>& maps, const std::vector<Size>& sizes,
                Extent extent, const std::vector<Checked>& inputs) {
  if (maps.size() != sizes.size()) {
    reject("there are " + std::to_string(sizes.size()) + " templates but " +
           std::to_string(maps.size()) + " maps");
  }
  std::vector<Checked> others = inputs;
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const Checked map = check_view(queue, maps[i], "map", Use::write);
    expect_shape(map, map_size(inputs[0].size(), sizes[i], extent), Format::gray32f);
    for (const Checked& other : others) expect_apart(other, map);
    others.push_back(map);
    others.back().name = "map of another template";
  }
}

/// The hit is the best window whatever its neighbours are, and nothing asks for those.
Goal goal_of(const FindOptions& options) {
  return options.top == 1 && (!options.subpixel || options.refine) ? Goal::best : Goal::search;
}

std::vector<Match> find_on(Chain& chain, const TemplateSet& set, Call& call,
                           const FindOptions& options, const Progress& progress) {
  const std::size_t held = chain.scratch_count();  // Perhaps by the template.
  choose_units(chain, faint_templates(set.jobs), call.problem, call.scene);
  std::vector<Match> hits = search(chain, call.problem, set, call.scene, options, progress);
  if (!options.refine) return hits;
  chain.return_scratch(held);
  refine_hits(chain, call.problem, set, call.scene, hits);
  return hits;
}

template <class View>
std::vector<Match> find_in(const Queue& queue, const TemplateSet& set, const Masked<View>& image,
                           const FindOptions& options, const Progress& progress,
                           const WaitList& wait) {
  Call call(queue, set, image, goal_of(options));
  check_options(options);
  Chain chain(queue, wait, "find");
  return find_on(chain, set, call, options, progress);
}

/// Returns the views of both.
template <class View, class Given>
std::vector<Checked> check_single(const Queue& queue, const Masked<View>& image,
                                  const Given& pattern, Method method, const MatchOptions& options,
                                  bool overhangs) {
  std::vector<Checked> inputs = check_masked(queue, image, "image", "image's mask");
  check_options(method, options);
  for (const Checked& view : check_templates(queue, std::vector{pattern})) inputs.push_back(view);
  expect_format(inputs[0], pattern.image.format());
  expect_fit(inputs[0], pattern.image.size(), overhangs);
  return inputs;
}

template <class Given>
std::shared_ptr<TemplateSet> prepare(const Queue& queue, const std::vector<Given>& patterns,
                                     Method method, const MatchOptions& options,
                                     const WaitList& wait) {
  check_options(method, options);
  check_templates(queue, patterns);
  Chain chain(queue, wait, "Matcher");
  return make_set(chain, patterns, method, options, true);
}

template <class View, class Given>
std::vector<Match> find_once(const Queue& queue, const Masked<View>& image, const Given& pattern,
                             Method method, const FindOptions& search, const MatchOptions& options,
                             const WaitList& wait) {
  check_single(queue, image, pattern, method, options, options.min_cover < 1);
  check_options(search);
  Chain chain(queue, wait, "find_template");
  const auto owner = make_set(chain, std::vector{pattern}, method, options, false);
  const TemplateSet& set = *owner;
  Call call(queue, set, image, goal_of(search));
  return find_on(chain, set, call, search, {});
}

}  // namespace

Matcher::Matcher(const Queue& queue, const Template& pattern, Method method,
                 const MatchOptions& options, const WaitList& wait)
    : Matcher(queue, std::vector<Template>{pattern}, method, options, wait) {}

Matcher::Matcher(const Queue& queue, const std::vector<Template>& patterns, Method method,
                 const MatchOptions& options, const WaitList& wait)
    : runtime_(queue.runtime()), templates_(prepare(queue, patterns, method, options, wait)) {}

Matcher::Matcher(const Queue& queue, const MaskedHostImage& pattern, Method method,
                 const MatchOptions& options, const WaitList& wait)
    : Matcher(queue, std::vector{pattern}, method, options, wait) {}

Matcher::Matcher(const Queue& queue, const std::vector<MaskedHostImage>& patterns, Method method,
                 const MatchOptions& options, const WaitList& wait)
    : runtime_(queue.runtime()), templates_(prepare(queue, patterns, method, options, wait)) {}

Event Matcher::match(const Queue& queue, const ImageView& image, const ImageView& map,
                     const WaitList& wait) const {
  return match(queue, image, std::vector<ImageView>{map}, wait);
}

Event Matcher::match(const Queue& queue, const ImageView& image, const std::vector<ImageView>& maps,
                     const WaitList& wait) const {
  return match(queue, MaskedImage{image, {}}, maps, wait);
}

Event Matcher::match(const Queue& queue, const MaskedImage& image,
                     const std::vector<ImageView>& maps, const WaitList& wait) const {
  expect_runtime(queue, runtime_, "matcher");
  const Call call(queue, *templates_, image, Goal::maps);
  check_maps(queue, maps, templates_->sizes, templates_->options.extent, call.inputs);
  std::vector<cl_mem> outputs(maps.size());
  std::transform(maps.begin(), maps.end(), outputs.begin(), std::mem_fn(&ImageView::buffer));
  Chain chain(queue, wait);
  return in_all_units(
      chain, faint_templates(templates_->jobs), call.problem, call.scene, outputs,
      [set = templates_, maps](Chain& on, const Problem& problem, const Scene& scene) {
        DeviceMaps sink(set->jobs, maps);
        Pipeline(on, problem, set->list, scene, &set->kept).run(sink);
      });
}

void Matcher::match(const Queue& queue, const ConstHostView& image, const HostView& map,
                    const Progress& progress, const WaitList& wait) const {
  match(queue, image, std::vector<HostView>{map}, progress, wait);
}

void Matcher::match(const Queue& queue, const ConstHostView& image,
                    const std::vector<HostView>& maps, const Progress& progress,
                    const WaitList& wait) const {
  match(queue, MaskedHostImage{image, {}}, maps, progress, wait);
}

void Matcher::match(const Queue& queue, const MaskedHostImage& image,
                    const std::vector<HostView>& maps, const Progress& progress,
                    const WaitList& wait) const {
  expect_runtime(queue, runtime_, "matcher");
  const TemplateSet& set = *templates_;
  Call call(queue, set, image, Goal::maps);
  check_maps(queue, maps, set.sizes, set.options.extent, call.inputs);
  Chain chain(queue, wait);
  choose_units(chain, faint_templates(set.jobs), call.problem, call.scene);
  HostMaps sink(chain, set.jobs, maps);
  Pipeline(chain, call.problem, set.list, call.scene, &set.kept).run(sink, progress);
}

std::vector<Match> Matcher::find(const Queue& queue, const ImageView& image,
                                 const FindOptions& options, const WaitList& wait) const {
  return find(queue, MaskedImage{image, {}}, options, wait);
}

std::vector<Match> Matcher::find(const Queue& queue, const MaskedImage& image,
                                 const FindOptions& options, const WaitList& wait) const {
  expect_runtime(queue, runtime_, "matcher");
  return find_in(queue, *templates_, image, options, {}, wait);
}

std::vector<Match> Matcher::find(const Queue& queue, const ConstHostView& image,
                                 const FindOptions& options, const Progress& progress,
                                 const WaitList& wait) const {
  return find(queue, MaskedHostImage{image, {}}, options, progress, wait);
}

std::vector<Match> Matcher::find(const Queue& queue, const MaskedHostImage& image,
                                 const FindOptions& options, const Progress& progress,
                                 const WaitList& wait) const {
  expect_runtime(queue, runtime_, "matcher");
  return find_in(queue, *templates_, image, options, progress, wait);
}

Event Matcher::find_into(const Queue& queue, const MaskedImage& image, cl_mem hits,
                         std::size_t offset, const FindOptions& options,
                         const WaitList& wait) const {
  expect_runtime(queue, runtime_, "matcher");
  const Call call(queue, *templates_, image, Goal::stack);
  check_options(options);
  if (options.top < 1 || options.top > most_device_hits) {
    reject("for hits on the device, top must be from 1 to " + std::to_string(most_device_hits));
  }
  const std::size_t count = options.top * (options.per_template ? templates_->jobs.size() : 1);
  const Records records =
      check_records(queue, hits, offset, count, sizeof(DeviceMatch), call.inputs);
  Chain chain(queue, wait);
  return in_all_units(
      chain, faint_templates(templates_->jobs), call.problem, call.scene, {hits},
      [set = templates_, options, records](Chain& on, const Problem& problem, const Scene& scene) {
        search_on_device(on, problem, *set, scene, options, records);
      });
}

std::vector<Match> find_template(const Queue& queue, const MaskedImage& image,
                                 const Template& pattern, Method method, const FindOptions& search,
                                 const MatchOptions& options, const WaitList& wait) {
  return find_once(queue, image, pattern, method, search, options, wait);
}

std::vector<Match> find_template(const Queue& queue, const MaskedHostImage& image,
                                 const MaskedHostImage& pattern, Method method,
                                 const FindOptions& search, const MatchOptions& options,
                                 const WaitList& wait) {
  return find_once(queue, image, pattern, method, search, options, wait);
}

Event match_template(const Queue& queue, const ImageView& image, const Template& pattern,
                     const ImageView& map, Method method, const MatchOptions& options,
                     const WaitList& wait) {
  return match_template(queue, MaskedImage{image, {}}, pattern, map, method, options, wait);
}

Event match_template(const Queue& queue, const MaskedImage& image, const Template& pattern,
                     const ImageView& map, Method method, const MatchOptions& options,
                     const WaitList& wait) {
  const auto inputs =
      check_single(queue, image, pattern, method, options, options.extent != Extent::valid);
  const std::vector maps{map};
  check_maps(queue, maps, {pattern.image.size()}, options.extent, inputs);

  Chain chain(queue, wait);
  const auto owner = make_set(chain, std::vector{pattern}, method, options, false);
  const TemplateSet& set = *owner;
  Problem problem = set.problem(image.image.size(), is_given(image.mask), Goal::maps);
  Scene scene = scene_of(problem, options.nodata, image);
  choose_units(chain, faint_templates(set.jobs), problem, scene);
  DeviceMaps sink(set.jobs, maps);
  Pipeline(chain, problem, set.list, scene, nullptr).run(sink);
  return chain.end();
}

void match_template(const Queue& queue, const MaskedHostImage& image,
                    const MaskedHostImage& pattern, const HostView& map, Method method,
                    const MatchOptions& options, const WaitList& wait) {
  const auto inputs =
      check_single(queue, image, pattern, method, options, options.extent != Extent::valid);
  const std::vector maps{map};
  check_maps(queue, maps, {pattern.image.size()}, options.extent, inputs);

  Chain chain(queue, wait);
  const auto owner = make_set(chain, std::vector{pattern}, method, options, false);
  const TemplateSet& set = *owner;
  Call call(queue, set, image, Goal::maps);
  choose_units(chain, faint_templates(set.jobs), call.problem, call.scene);
  HostMaps sink(chain, set.jobs, maps);
  Pipeline(chain, call.problem, set.list, call.scene, nullptr).run(sink);
}

}  // namespace clpix
