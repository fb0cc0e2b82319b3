// The public side of locating: it checks the arguments.
#include <cmath>

#include "input/film.hpp"
#include "input/image_objects.hpp"
#include "input/region.hpp"
#include "locate/posed_difference.hpp"
#include "locate/tiles.hpp"
#include "locate/trials.hpp"
#include "match/arguments.hpp"
#include "runtime/basics.hpp"

namespace clpix {

using namespace detail;

namespace {

constexpr int longest_template_side = 8192;

Interval checked_angles(Interval angles) {
  if (!(std::abs(angles.low) <= 720 && std::abs(angles.high) <= 720)) {
    reject("the angles must be from -720 to 720 degrees");
  }
  if (angles.low > angles.high) {
    reject("the range of angles is empty; to pass 180 degrees, write one such as 170 to 190");
  }
  if (angles.high - angles.low > 360) reject("the range of angles spans over 360 degrees");
  return is_full_turn(angles) ? Interval{-180, 180} : angles;
}

/// A value for each of `count` templates: those of `each`, or else `common`.
template <class T>
std::vector<T> for_each_template(const std::vector<T>& each, T common, std::size_t count,
                                 const char* name) {
  if (each.empty()) return std::vector<T>(count, common);
  if (each.size() != count) {
    reject("the number of " + std::string(name) + ", " + std::to_string(each.size()) +
           ", is not that of the templates, " + std::to_string(count));
  }
  return each;
}

void check_locator(const LocatorOptions& options) {
  const Interval scales = options.scales;
  if (scales.low > scales.high) reject("the range of scales is empty");
  if (!(scales.low >= 0.125 && scales.high <= 8)) reject("the scales must be from 0.125 to 8");
  if (options.levels < 0) reject("the number of levels is negative");
  if (!(options.angle_step >= 0 && options.angle_step <= 360)) {
    reject("the angle step must be from 0 to 360 degrees");
  }
  if (options.min_cover != 0)
    check_options(Method::ccoeff_normed, {Engine::automatic, 0, options.min_cover});
  if (options.method != LocateMethod::gray && options.method != LocateMethod::shape)
    reject("the method of locating is unknown");
  if (options.polarity < Polarity::same || options.polarity > Polarity::any)
    reject("the polarity is unknown");
  if (options.polarity != Polarity::same && options.method != LocateMethod::shape)
    reject("a polarity other than \"same\" needs the shape method");
}

/// Checks a call's options. `prepared` are the angles of each template.
std::vector<PartQuery> queries_of(const LocateOptions& options,
                                  const std::vector<Interval>& prepared) {
  FindOptions as_for_find{options.top, {}, options.overlap};
  as_for_find.region = options.region;
  as_for_find.max_difference = options.max_difference;
  check_options(as_for_find);
  const std::vector<Interval> angles =
      for_each_template(options.template_angles, options.angles.value_or(Interval{0, 360}),
                        prepared.size(), "ranges of angles");
  std::vector<PartQuery> queries;
  bool has_angles = false;
  for (const double threshold : for_each_template(options.template_thresholds, options.threshold,
                                                  prepared.size(), "thresholds")) {
    if (!(threshold >= 0 && threshold <= 1)) reject("the threshold must be from 0 to 1");
    const std::size_t i = queries.size();
    queries.push_back({common_angles(prepared[i], checked_angles(angles[i])), threshold});
    has_angles = has_angles || !queries.back().angles.empty();
  }
  if (!has_angles) reject("the call's angles lie outside those that the locator was made for");
  return queries;
}

/// How the kernels read an image, or a template, which has no nodata value.
Scene read_as_floats(const View& given, std::optional<double> nodata) {
  Problem problem{{given.image.format(), Method::ccoeff_normed}, nullptr, {}};
  problem.samples.has_holes = true;
  return scene_of(problem, nodata, given);
}

void check_size(Size size, const LocatorOptions& options) {
  const int side = std::max(size.width, size.height);
  if (side > longest_template_side) {
    reject("the template is too large: a side may be " + std::to_string(longest_template_side));
  }
  if (side * options.scales.low < 4) {
    reject("the template, " + to_string(size) +
           ", is too small: at the least scale it must be 4 pixels long");
  }
}

}  // namespace

/// Parts in groups that each take a pyramid of their own.
struct detail::LocatorState {
  struct Group {
    Comparison comparison;
    std::vector<std::size_t> members;
    std::shared_ptr<const PartSet> parts;
  };

  Runtime runtime;
  std::vector<Interval> angles;  ///< Of each template.
  std::vector<Group> groups;
  std::vector<View> appearances;  ///< Of each template, in `kept`.
  HostMemory kept;

  /// The poses in `image`, which is the cut of a whole image that starts at `corner`.
  std::vector<Pose> locate(const Queue& queue, const View& image, Point corner,
                           const LocateOptions& options, const Progress& progress,
                           const WaitList& wait) const;
};

Locator::Locator(const Queue& queue, const View& pattern, const LocatorOptions& options,
                 const WaitList& wait)
    : Locator(queue, std::vector{pattern}, options, wait) {}

Locator::Locator(const Queue& queue, const std::vector<View>& patterns,
                 const LocatorOptions& options, const WaitList& wait) {
  check_locator(options);
  check_templates(queue, patterns, options.alpha);
  std::vector<Interval> angles = for_each_template(options.template_angles, options.angles,
                                                   patterns.size(), "ranges of angles");
  std::transform(angles.begin(), angles.end(), angles.begin(), checked_angles);
  for (const View& pattern : patterns) check_size(pattern.image.size(), options);
  if (has_image_object(patterns)) {
    BufferCopies copies(queue, wait);
    *this = Locator(queue, copies.of(patterns), options, copies.wait());
    return;
  }
  HostMemory memory;
  Chain chain(queue, wait, "Locator");
  const Patterns prepared =
      prepare_patterns(chain, patterns, Method::ccoeff_normed, options.alpha, true, memory);
  if (!prepared.flat.empty())
    reject(template_name(prepared.flat[0], patterns.size()) + " is flat, so nothing can match it");
  LocatorState state{queue.runtime(), angles, {}, std::vector<View>(patterns.size()), {}};
  for (const PatternGroup& group : prepared.groups) {
    std::vector<PartTemplate> templates;
    for (View pattern : group.patterns) {
      if (is_on_host(pattern.image) || is_on_host(pattern.mask))
        pattern = memory.fetch_now(chain, pattern);
      const std::size_t index = group.members[templates.size()];
      const View& appearance = group.appearances[templates.size()].view;
      state.appearances[index] = {state.kept.copy(appearance.image),
                                  state.kept.copy(appearance.mask)};
      templates.push_back({read_as_floats(pattern, {}), pattern.image.size(), angles[index],
                           template_name(index, patterns.size())});
    }
    const Format format = group.patterns[0].image.format();
    state.groups.push_back({group.comparison, group.members,
                            std::make_shared<const PartSet>(chain, templates, format, options)});
  }
  state_ = std::make_shared<const LocatorState>(std::move(state));
}

std::vector<Pose> LocatorState::locate(const Queue& queue, const View& image, Point corner,
                                       const LocateOptions& options, const Progress& progress,
                                       const WaitList& wait) const {
  const std::vector<PartQuery> queries = queries_of(options, angles);
  if (has_image_object(image)) {
    BufferCopies copies(queue, wait);
    return locate(queue, copies.of(image), corner, options, progress, copies.wait());
  }
  HostMemory memory;
  Chain chain(queue, wait);
  std::vector<Pose> poses;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const PartSet& parts = *groups[i].parts;
    const ComparedImage compared = compared_image(chain, groups[i].comparison, image,
                                                  parts.options.nodata, parts.budget / 8, memory);
    std::vector<PartQuery> own;
    for (const std::size_t member : groups[i].members) own.push_back(queries[member]);
    for (Pose& pose : find_poses(chain, parts, own, read_as_floats(compared.view, compared.nodata),
                                 {corner.x, corner.y, image.image.width(), image.image.height()},
                                 share_of(progress, i, groups.size()), memory)) {
      pose.template_index = groups[i].members[pose.template_index];
      poses.push_back(std::move(pose));
    }
    chain.return_scratch(0);
    memory.free_after(0);
  }
  if (options.max_difference && !poses.empty()) {
    const View pixels = memory.fetch_now(chain, image);
    const auto differs = [&](const Pose& pose) {
      chain.checkpoint();
      Matrix matrix = pose.matrix;
      matrix[2] -= corner.x;
      matrix[5] -= corner.y;
      return !(posed_difference(appearances[pose.template_index], pixels, matrix,
                                groups[0].parts->options.nodata) <= *options.max_difference);
    };
    poses.erase(std::remove_if(poses.begin(), poses.end(), differs), poses.end());
  }
  return best_poses(std::move(poses), options);
}

std::vector<Pose> Locator::locate(const Queue& queue, const View& image,
                                  const LocateOptions& options, const Progress& progress,
                                  const WaitList& wait) const {
  expect_runtime(queue, state_->runtime, "locator");
  state_->groups[0].comparison.check(check_input(queue, image, "image", "image's mask")[0]);
  check_region(options.region);
  return state_->locate(queue, cut_to(image, options.region), corner_of_cut(options.region),
                        options, progress, wait);
}

void Locator::locate_each(const Queue& queue, const Film& film,
                          const EachFrame<std::vector<Pose>>& take, const LocateOptions& options,
                          const WaitList& wait) const {
  expect_runtime(queue, state_->runtime, "locator");
  queries_of(options, state_->angles);
  const LocatorState::Group& group = state_->groups[0];
  const auto check = [&](const View& frame) {
    group.comparison.check(check_input(queue, frame, "image", "image's mask")[0]);
  };
  const auto work = [&](const Stack& stack) {
    for (int i = 0; i < stack.count; ++i) {
      std::vector<Pose> poses;
      on_frame(stack.first_number + i, [&] {
        poses =
            state_->locate(queue, stack.frames(i), corner_of_cut(options.region), options, {}, {});
      });
      take(stack.first_number + i, std::move(poses));
    }
  };
  read_film(queue, film, group.parts->budget,
            {check, [](Size) { return SIZE_MAX; }, work, options.region}, wait);
}

}  // namespace clpix
