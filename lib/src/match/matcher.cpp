// The public side of matching: it checks the arguments, and joins a source to a sink.
#include <algorithm>
#include <deque>

#include "clpix/match.hpp"
#include "input/film.hpp"
#include "input/image_objects.hpp"
#include "input/region.hpp"
#include "match/arguments.hpp"
#include "match/bounds/bounded_search.hpp"
#include "match/peaks/device_search.hpp"
#include "match/peaks/ranking.hpp"
#include "match/peaks/search.hpp"
#include "match/peaks/stack_search.hpp"
#include "match/peaks/suppression.hpp"
#include "match/run/float_units.hpp"
#include "match/run/map_sinks.hpp"
#include "runtime/background.hpp"
#include "runtime/basics.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

/// Templates on the device, in groups that each take a pass of their own over the image.
struct detail::MatcherState {
  struct Group {
    Group(Chain& chain, const PatternGroup& given, const MatchOptions& options, bool prepared)
        : comparison(given.comparison),
          members(given.members),
          appearances(given.appearances),
          set(chain, given, options, prepared) {
      if (!prepared) return;
      for (Appearance& own : appearances)
        own.view = {copies.copy(own.view.image), copies.copy(own.view.mask)};
    }

    /// `image` is from pixels_to_measure().
    DifferenceLimit limit(const View& image, const FindOptions& options) const {
      return {image, appearances, set.options.nodata, options.max_difference};
    }

    Comparison comparison;
    std::vector<std::size_t> members;
    HostMemory copies;
    std::vector<Appearance> appearances;
    TemplateSet set;
  };

  /// Unless they are `prepared`, they are borrowed, and last as long as the chain and `memory`.
  MatcherState(const Queue& queue, Chain& chain, const std::vector<View>& templates, Method method,
               const MatchOptions& its_options, bool prepared, bool looked_at, HostMemory& memory)
      : runtime(queue.runtime()), options(its_options) {
    Patterns patterns =
        prepare_patterns(chain, templates, method, options.alpha, looked_at, memory);
    for (const PatternGroup& group : patterns.groups)
      groups.emplace_back(chain, group, options, prepared);
    for (const View& pattern : templates) sizes.push_back(pattern.image.size());
    flat = std::move(patterns.flat);
  }

  Runtime runtime;
  MatchOptions options;
  std::vector<Size> sizes;
  std::vector<std::size_t> flat;
  std::deque<Group> groups;
};

namespace {

using Group = MatcherState::Group;

/// A call's image, as one group of templates meets it.
struct Call {
  Call(Chain& chain, const Group& group, const View& image, Goal goal, HostMemory& memory)
      : problem(group.set.problem(image.image.size(), false, goal)) {
    // Maps on the host are made from an image there.
    const std::size_t room = goal == Goal::maps ? 0 : problem.budget / 4;
    const auto [view, nodata, bytes] =
        compared_image(chain, group.comparison, image, group.set.options.nodata, room, memory);
    problem = group.set.problem(view.image.size(), is_given(view.mask) || nodata, goal);
    problem.budget -= std::min(bytes, problem.budget / 2);
    scene = scene_of(problem, nodata, view);
    problem.streams = is_given(scene.host_pixels);
    problem.streams_mask = is_given(scene.host_mask);
    is_callers = bytes == 0 && !problem.streams;
  }

  Problem problem;
  Scene scene;
  bool is_callers;  ///< The image is the caller's buffer, and so outlives the chain.
};

std::vector<Checked> check_all(const Queue& queue, const std::vector<View>& templates,
                               Method method, const MatchOptions& options) {
  check_options(method, options);
  std::vector<Checked> views = check_templates(queue, templates, options.alpha);
  for (const View& pattern : templates) {
    check_template_size(compared_format(pattern.image.format(), options.alpha),
                        pattern.image.size(), "template");
  }
  return views;
}

std::vector<Checked> check_image(const Queue& queue, const View& image,
                                 const Comparison& comparison, const std::vector<Size>& sizes,
                                 bool overhangs) {
  std::vector<Checked> inputs = check_input(queue, image, "image", "image's mask");
  comparison.check(inputs[0]);
  for (const Size size : sizes) expect_fit(inputs[0], size, overhangs);
  return inputs;
}

bool overhangs(const MatchOptions& options, bool for_maps) {
  return for_maps ? options.extent != Extent::valid : options.min_cover < 1;
}

std::vector<Checked> check_image(const Queue& queue, const View& image, const MatcherState& matcher,
                                 bool for_maps) {
  expect_runtime(queue, matcher.runtime, "matcher");
  return check_image(queue, image, matcher.groups[0].comparison, matcher.sizes,
                     overhangs(matcher.options, for_maps));
}

/// The part of a checked image that a search takes.
View searched_part(const View& image, const FindOptions& search, const std::vector<Size>& sizes,
                   const MatchOptions& options) {
  const View part = cut_to(image, search.region);
  for (const Size size : sizes) {
    if (overhangs(options, false) ||
        (size.width <= part.image.width() && size.height <= part.image.height()))
      continue;
    reject("the template, " + to_string(size) +
           ", is larger than the part of the region that lies in the image, " +
           to_string(part.image.size()));
  }
  return part;
}

FindOptions without_region(FindOptions options) {
  options.region.reset();
  return options;
}

/// For a call with nothing kept. Returns the views of both.
std::vector<Checked> check_both(const Queue& queue, const View& image, const View& pattern,
                                Method method, const MatchOptions& options, bool for_maps) {
  const std::vector<Checked> of_template = check_all(queue, {pattern}, method, options);
  std::vector<Checked> inputs = check_image(
      queue, image, {compared_format(pattern.image.format(), options.alpha), method, options.alpha},
      {pattern.image.size()}, overhangs(options, for_maps));
  inputs.insert(inputs.end(), of_template.begin(), of_template.end());
  return inputs;
}

void check_maps(const Queue& queue, const Targets& maps, const std::vector<Size>& sizes,
                Extent extent, const std::vector<Checked>& inputs) {
  if (maps.size() != sizes.size()) {
    reject("there are " + std::to_string(sizes.size()) + " templates but " +
           std::to_string(maps.size()) + " maps");
  }
  std::vector<Checked> others = inputs;
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const Checked map = check_output(queue, maps[i], "map", inputs[0]);
    expect_shape(map, map_size(inputs[0].size(), sizes[i], extent), Format::gray32f);
    for (const Checked& other : others) expect_apart(other, map);
    others.push_back(map);
    others.back().name = "map of another template";
  }
}

void expect_none_flat(const std::vector<std::size_t>& flat, std::size_t templates) {
  if (flat.empty()) return;
  reject(template_name(flat[0], templates) +
         " is flat, so this method scores 0 everywhere; sqdiff finds a plain colour");
}

/// `owner` keeps the templates alive for work that may follow in the background. Null if they are
/// borrowed.
Event fill_maps(Chain& chain, const MatcherState& matcher, const View& image, const Targets& maps,
                const Progress& progress, HostMemory& memory,
                const std::shared_ptr<const MatcherState>& owner) {
  const std::size_t held = chain.scratch_count(), count = matcher.groups.size();
  const std::size_t blocks = memory.count();
  for (std::size_t i = 0; i < count; ++i) {
    const Group& group = matcher.groups[i];
    const TemplateSet& set = group.set;
    KeptByPlan* const kept = owner ? &set.kept : nullptr;
    Call call(chain, group, image, Goal::maps, memory);
    if (call.problem.streams) {
      std::vector<HostView> on_host;
      for (const std::size_t member : group.members) {
        const Target& map = maps[member];
        on_host.push_back(is_on_host(map) ? map.on_host()
                                          : memory.allocate(map.size(), map.format()));
      }
      choose_units(chain, faint_templates(set.jobs), call.problem, call.scene);
      HostMaps sink(chain, set.jobs, on_host);
      Pipeline(chain, call.problem, set.list, call.scene, kept)
          .run(sink, share_of(progress, i, count));
      // An image on the device comes to the host if it must share a wide template's offset.
      for (std::size_t j = 0; j < on_host.size() && !is_on_host(image.image); ++j) {
        upload_on(chain, on_host[j], maps[group.members[j]]);
        chain.wait();
      }
    } else {
      std::vector<ImageView> on_device;
      std::vector<cl_mem> buffers;
      for (const std::size_t member : group.members)
        buffers.push_back(on_device.emplace_back(maps[member]).buffer());
      const auto work = [owner, &set, kept, on_device](Chain& on, const Problem& problem,
                                                       const Scene& scene) {
        DeviceMaps sink(set.jobs, on_device);
        Pipeline(on, problem, set.list, scene, kept).run(sink);
      };
      if (owner && call.is_callers && count == 1)
        return in_all_units(chain, faint_templates(set.jobs), call.problem, call.scene, buffers,
                            work);
      choose_units(chain, faint_templates(set.jobs), call.problem, call.scene);
      work(chain, call.problem, call.scene);
    }
    chain.return_scratch(held);
    memory.free_after(blocks);
  }
  return is_on_host(image.image) ? Event{} : chain.end();
}

/// The hit is the best window whatever its neighbours are, and nothing asks for those.
Goal goal_of(const FindOptions& options) {
  const bool takes_the_best = options.top == 1 && !options.max_difference;
  return takes_the_best && (!options.subpixel || options.refine) ? Goal::best : Goal::search;
}

/// The image on the host, if the search measures differences. It then blocks.
View pixels_to_measure(Chain& chain, const View& image, const FindOptions& options,
                       HostMemory& memory) {
  return options.max_difference ? memory.fetch_now(chain, image) : View{};
}

/// Whether a search takes about as long as its launches, and ends before anyone would cancel it.
bool is_brief(const Chain& chain, const Problem& problem, const TemplateSet& set) {
  constexpr std::size_t most_windows = 1 << 23;
  return chain.settings().gpu_shapes != 0 && problem.engine == Engine::automatic &&
         area(problem.image) <= most_windows / set.jobs.size();
}

std::vector<Match> find_of_group(Chain& chain, const Group& group, const View& image,
                                 const View& measured, const FindOptions& options,
                                 const Progress& progress, HostMemory& memory) {
  const TemplateSet& set = group.set;
  const std::size_t before = chain.scratch_count();  // Perhaps held by the template.
  const std::size_t blocks = memory.count();
  Call call(chain, group, image, goal_of(options), memory);
  const std::size_t held = chain.scratch_count();
  if (is_brief(chain, call.problem, set)) chain.spare_events();
  choose_units(chain, faint_templates(set.jobs), call.problem, call.scene);
  std::vector<Match> hits = search(chain, call.problem, set, call.scene, options, progress,
                                   group.limit(measured, options));
  chain.return_scratch(held);
  if (options.refine) refine_hits(chain, call.problem, set, call.scene, hits);
  chain.return_scratch(before);
  memory.free_after(blocks);
  for (Match& hit : hits) hit.template_index = group.members[hit.template_index];
  return hits;
}

std::vector<Match> find_hits(Chain& chain, const MatcherState& matcher, const View& image,
                             FindOptions options, const Progress& progress, HostMemory& memory) {
  if (options.threshold && !options.top.is_given()) options.top = 0;
  const std::size_t count = matcher.groups.size(),
                    top = options.per_template ? 0 : std::size_t{options.top};
  const View measured = pixels_to_measure(chain, image, options, memory);
  if (count == 1)
    return find_of_group(chain, matcher.groups[0], image, measured, options, progress, memory);

  const Better better{matcher.groups[0].comparison.method};
  Pacer pacer([&] { chain.checkpoint(); });
  // A group's hits can fall to another's, so more are asked for until enough are certain.
  for (FindOptions asked = options;; asked.top = 4 * asked.top) {
    std::vector<Match> hits;
    std::optional<Match> last_certain;
    for (std::size_t i = 0; i < count; ++i) {
      const bool is_first_round = asked.top == options.top;
      const std::vector<Match> found =
          find_of_group(chain, matcher.groups[i], image, measured, asked,
                        is_first_round ? share_of(progress, i, count) : nullptr, memory);
      hits.insert(hits.end(), found.begin(), found.end());
      if (top != 0 && found.size() == asked.top &&
          (!last_certain || better(found.back(), *last_certain)))
        last_certain = found.back();
    }
    std::sort(hits.begin(), hits.end(), pacer.paced(better));
    if (last_certain)
      hits.erase(std::upper_bound(hits.begin(), hits.end(), *last_certain, better), hits.end());
    if (!options.per_template) suppress(hits, matcher.sizes, options, pacer);
    if (!last_certain || hits.size() == top) return hits;
  }
}

/// Bounds need the host between their steps, so a call that must not block leaves them to a thread.
/// Empty if it should score every window instead.
std::optional<Event> find_in_background(Chain& chain,
                                        const std::shared_ptr<const MatcherState>& owner,
                                        const Call& call, const FindOptions& options,
                                        Records records) {
  constexpr std::size_t most_threads = 8;
  const TemplateSet& set = owner->groups[0].set;
  RuntimeState& runtime = chain.runtime();
  Problem problem = call.problem;
  problem.goal = goal_of(options);
  // The host's subpixel fit is in doubles, and would differ from the device's in its last bits.
  if (!call.is_callers || (options.subpixel && !options.refine) ||
      !can_work_in_background(runtime, most_threads) ||
      !repays_a_thread(chain, problem, set, options)) {
    return {};
  }
  const auto task = [owner, &set, &runtime, problem, scene = call.scene, options,
                     records]() mutable {
    const auto queue = runtime.borrow_queue();
    Chain own(runtime, *queue);
    choose_units(own, faint_templates(set.jobs), problem, scene);
    send_hits(own, set, scene, options, search(own, problem, set, scene, options, {}), records);
  };
  const TermImage& image = call.scene.image;
  return in_background(chain, chain.enqueue_marker(),
                       {records.buffer, image.pixels.buffer(), image.mask.buffer()}, task);
}

}  // namespace

Matcher::Matcher(const Queue& queue, const View& pattern, Method method,
                 const MatchOptions& options, const WaitList& wait)
    : Matcher(queue, std::vector{pattern}, method, options, wait) {}

Matcher::Matcher(const Queue& queue, const std::vector<View>& patterns, Method method,
                 const MatchOptions& options, const WaitList& wait) {
  check_all(queue, patterns, method, options);
  if (has_image_object(patterns)) {
    BufferCopies copies(queue, wait);
    *this = Matcher(queue, copies.of(patterns), method, options, copies.wait());
    return;
  }
  HostMemory memory;
  Chain chain(queue, wait, "Matcher");
  state_ = std::make_shared<const MatcherState>(queue, chain, patterns, method, options, true, true,
                                                memory);
}

const std::vector<std::size_t>& Matcher::flat_templates() const {
  return state_->flat;
}

Event Matcher::match(const Queue& queue, const View& image, const Targets& maps,
                     const Progress& progress, const WaitList& wait) const {
  check_maps(queue, maps, state_->sizes, state_->options.extent,
             check_image(queue, image, *state_, true));
  if (has_image_object(image, maps)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(
        match(queue, copies.of(image), copies.of(maps), progress, copies.wait()));
  }
  HostMemory memory;
  Chain chain(queue, wait);
  return fill_maps(chain, *state_, image, maps, progress, memory, state_);
}

std::vector<Match> Matcher::find(const Queue& queue, const View& image, const FindOptions& options,
                                 const Progress& progress, const WaitList& wait) const {
  check_image(queue, image, *state_, false);
  check_options(options);
  expect_none_flat(state_->flat, state_->sizes.size());
  if (options.region) {
    std::vector<Match> hits =
        find(queue, searched_part(image, options, state_->sizes, state_->options),
             without_region(options), progress, wait);
    move_hits(hits, corner_of_cut(options.region));
    return hits;
  }
  if (has_image_object(image)) {
    BufferCopies copies(queue, wait);
    return find(queue, copies.of(image), options, progress, copies.wait());
  }
  HostMemory memory;
  Chain chain(queue, wait);
  return find_hits(chain, *state_, image, options, progress, memory);
}

void Matcher::find_each(const Queue& queue, const Film& film,
                        const EachFrame<std::vector<Match>>& take, const FindOptions& options,
                        const WaitList& wait) const {
  expect_runtime(queue, state_->runtime, "matcher");
  check_options(options);
  expect_none_flat(state_->flat, state_->sizes.size());
  FindOptions search = without_region(options);
  if (search.threshold && !search.top.is_given()) search.top = 0;
  const Group& group = state_->groups[0];
  const std::size_t budget = group.set.problem({}, false, Goal::maps).budget;
  const auto stacked = [&](Size frame) {
    const bool is_plain = state_->groups.size() == 1 && group.comparison.offset == Colour{};
    return is_plain ? frames_to_stack(runtime_of(queue), group.set, frame, budget) : 1;
  };
  const auto work = [&](const Stack& stack) {
    std::vector<std::optional<std::vector<Match>>> hits(stack.count);
    if (stack.count > 1 && stacked(stack.frame_size()) > 1) {
      HostMemory memory;
      Chain chain(queue, {}, "find_each");
      const View measured = pixels_to_measure(chain, stack.view, search, memory);
      const Call call(chain, group, stack.view, Goal::maps, memory);
      hits = search_stack(chain, call.problem, group.set, call.scene, stack.count, search,
                          group.limit(measured, search));
    }
    for (int i = 0; i < stack.count; ++i) {
      if (!hits[i])
        on_frame(stack.first_number + i, [&] { hits[i] = find(queue, stack.frames(i), search); });
      move_hits(*hits[i], corner_of_cut(options.region));
      take(stack.first_number + i, std::move(*hits[i]));
    }
  };
  const auto check_frame = [&](const View& frame) {
    check_image(queue, frame, *state_, false);
    searched_part(frame, options, state_->sizes, state_->options);
  };
  read_film(
      queue, film, budget,
      {check_frame, [&](Size frame) { return stacked(frame) > 1 ? stacked(frame) : SIZE_MAX; },
       work, options.region},
      wait);
}

Event Matcher::find_into(const Queue& queue, const View& image, cl_mem hits, std::size_t offset,
                         const FindOptions& options, const WaitList& wait) const {
  const std::vector<Checked> inputs = check_image(queue, image, *state_, false);
  expect_on_device(inputs[0]);
  check_options(options);
  if (options.top < 1 || options.top > most_device_hits) {
    reject("for hits on the device, top must be from 1 to " + std::to_string(most_device_hits));
  }
  const std::size_t count = options.top * (options.per_template ? state_->sizes.size() : 1);
  Records records = check_records(queue, hits, offset, count, sizeof(DeviceMatch), inputs);
  records.origin = corner_of_cut(options.region);
  const View part = searched_part(image, options, state_->sizes, state_->options);
  expect_none_flat(state_->flat, state_->sizes.size());
  const Group& group = state_->groups[0];
  if (state_->groups.size() > 1 || group.comparison.offset != Colour{}) {
    throw Error(
        ErrorKind::unsupported,
        "hits stay on the device only for templates that are not wide, and of which none or "
        "all are shapes of one colour; use find(), or a Matcher for each kind");
  }
  if (has_image_object(image)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(
        find_into(queue, copies.of(image), hits, offset, options, copies.wait()));
  }
  HostMemory memory;
  Chain chain(queue, wait);
  const View measured = pixels_to_measure(chain, part, options, memory);
  Call call(chain, group, part, options.max_difference ? Goal::search : Goal::stack, memory);
  const FaintTemplates faint = faint_templates(group.set.jobs);
  if (options.max_difference) {
    choose_units(chain, faint, call.problem, call.scene);
    const std::size_t held = chain.scratch_count();
    std::vector<Match> found = search(chain, call.problem, group.set, call.scene, options, {},
                                      group.limit(measured, options));
    chain.return_scratch(held);
    send_hits(chain, group.set, call.scene, options, std::move(found), records);
    return chain.end();
  }
  if (auto done = find_in_background(chain, state_, call, options, records)) return *done;
  const auto work = [owner = state_, &set = group.set, options, records](
                        Chain& on, const Problem& problem, const Scene& scene) {
    search_on_device(on, problem, set, scene, options, records);
  };
  if (call.is_callers) return in_all_units(chain, faint, call.problem, call.scene, {hits}, work);
  choose_units(chain, faint, call.problem, call.scene);
  work(chain, call.problem, call.scene);
  return chain.end();
}

Event match_template(const Queue& queue, const View& image, const View& pattern, const Target& map,
                     Method method, const MatchOptions& options, const WaitList& wait) {
  check_maps(queue, map, {pattern.image.size()}, options.extent,
             check_both(queue, image, pattern, method, options, true));
  if (has_image_object(image, pattern, map)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(match_template(queue, copies.of(image), copies.of(pattern),
                                            copies.of(map), method, options, copies.wait()));
  }
  HostMemory memory;
  Chain chain(queue, wait);
  const MatcherState matcher(queue, chain, {pattern}, method, options, false, is_wide(image.image),
                             memory);
  const bool reads_host =
      is_on_host(pattern.image) || is_on_host(pattern.mask) || memory.count() != 0;
  if (reads_host && !is_on_host(image.image)) chain.wait();  // The rest does not block.
  return fill_maps(chain, matcher, image, map, {}, memory, nullptr);
}

std::vector<Match> find_template(const Queue& queue, const View& image, const View& pattern,
                                 Method method, const FindOptions& search,
                                 const MatchOptions& options, const WaitList& wait) {
  check_both(queue, image, pattern, method, options, false);
  check_options(search);
  if (search.region) {
    std::vector<Match> hits =
        find_template(queue, searched_part(image, search, {pattern.image.size()}, options), pattern,
                      method, without_region(search), options, wait);
    move_hits(hits, corner_of_cut(search.region));
    return hits;
  }
  if (has_image_object(image, pattern)) {
    BufferCopies copies(queue, wait);
    return find_template(queue, copies.of(image), copies.of(pattern), method, search, options,
                         copies.wait());
  }
  HostMemory memory;
  Chain chain(queue, wait);
  const bool looked_at = is_wide(image.image) || search.max_difference;
  const MatcherState matcher(queue, chain, {pattern}, method, options, false, looked_at, memory);
  expect_none_flat(matcher.flat, 1);
  std::vector<Match> hits = find_hits(chain, matcher, image, search, {}, memory);
  // Only such hits leave a doubt that is worth the wait for a template on the device.
  if (!lower_is_better(method) && (hits.empty() || hits[0].score == 0))
    expect_none_flat(prepare_patterns(chain, {pattern}, method, options.alpha, true, memory).flat,
                     1);
  return hits;
}

}  // namespace clpix
