// The public side of locating: it checks the arguments.
#include "locate/tiles.hpp"
#include "match/arguments.hpp"
#include "runtime/basics.hpp"

namespace clpix {

using namespace detail;

namespace {

constexpr int longest_template_side = 8192;

LocatorOptions checked(LocatorOptions options) {
  Interval& angles = options.angles;
  const Interval scales = options.scales;
  if (!(std::abs(angles.low) <= 720 && std::abs(angles.high) <= 720)) {
    reject("the angles must be from -720 to 720 degrees");
  }
  if (angles.low > angles.high) {
    reject("the range of angles is empty; to pass 180 degrees, write one such as 170 to 190");
  }
  if (angles.high - angles.low > 360) reject("the range of angles spans over 360 degrees");
  if (scales.low > scales.high) reject("the range of scales is empty");
  if (!(scales.low >= 0.125 && scales.high <= 8)) reject("the scales must be from 0.125 to 8");
  if (options.levels < 0) reject("the number of levels is negative");
  if (!(options.angle_step >= 0 && options.angle_step <= 360)) {
    reject("the angle step must be from 0 to 360 degrees");
  }
  if (options.min_cover != 0)
    check_options(Method::ccoeff_normed, {Engine::automatic, 0, options.min_cover});
  if (angles.high - angles.low == 360) angles = {-180, 180};
  return options;
}

/// How the kernels read an image, or a template, which has no nodata value.
template <class View>
Scene read_as_floats(const Masked<View>& given, std::optional<double> nodata) {
  Problem problem{{given.image.format(), Method::ccoeff_normed}, nullptr, {}};
  problem.samples.has_holes = true;
  return scene_of(problem, nodata, given);
}

template <class View>
std::shared_ptr<const PartSet> prepare(const Queue& queue, const std::vector<Masked<View>>& given,
                                       const LocatorOptions& wanted, const WaitList& wait) {
  const LocatorOptions options = checked(wanted);
  if (given.empty()) reject("the list of templates is empty");
  const Format format = given[0].image.format();
  std::vector<Scene> templates;
  std::vector<Size> sizes;
  for (const Masked<View>& one : given) {
    const Checked view = check_masked(queue, one, "template", "mask")[0];
    expect_pixels(view);
    expect_shape(view, view.size(), format);
    const int side = std::max(view.width(), view.height());
    if (side > longest_template_side) {
      reject("the template is too large: a side may be " + std::to_string(longest_template_side));
    }
    if (side * options.scales.low < 4) {
      reject("the template, " + to_string(view.size()) +
             ", is too small: at the least scale it must be 4 pixels long");
    }
    templates.push_back(read_as_floats(one, {}));
    sizes.push_back(view.size());
  }
  Chain chain(queue, wait, "Locator");
  return std::make_shared<const PartSet>(chain, templates, sizes, format, options);
}

std::vector<MaskedImage> as_masked(const std::vector<Template>& patterns) {
  std::vector<MaskedImage> masked;
  masked.reserve(patterns.size());
  for (const Template& pattern : patterns) masked.emplace_back(pattern.image, pattern.mask);
  return masked;
}

template <class View>
std::vector<Pose> locate_in(const Queue& queue, const Runtime& runtime, const PartSet& set,
                            const Masked<View>& image, const LocateOptions& options,
                            const Progress& progress, const WaitList& wait) {
  expect_runtime(queue, runtime, "locator");
  expect_format(check_masked(queue, image, "image", "image's mask")[0], set.format);
  if (!(options.threshold >= 0 && options.threshold <= 1)) {
    reject("the threshold must be from 0 to 1");
  }
  check_options(FindOptions{options.top, {}, options.overlap});
  Chain chain(queue, wait, "locate");
  return best_poses(find_poses(chain, set, read_as_floats(image, set.options.nodata),
                               image.image.size(), options.threshold, progress),
                    options);
}

}  // namespace

Locator::Locator(const Queue& queue, const Template& pattern, const LocatorOptions& options,
                 const WaitList& wait)
    : Locator(queue, std::vector{pattern}, options, wait) {}

Locator::Locator(const Queue& queue, const std::vector<Template>& patterns,
                 const LocatorOptions& options, const WaitList& wait)
    : runtime_(queue.runtime()), parts_(prepare(queue, as_masked(patterns), options, wait)) {}

Locator::Locator(const Queue& queue, const MaskedHostImage& pattern, const LocatorOptions& options,
                 const WaitList& wait)
    : Locator(queue, std::vector{pattern}, options, wait) {}

Locator::Locator(const Queue& queue, const std::vector<MaskedHostImage>& patterns,
                 const LocatorOptions& options, const WaitList& wait)
    : runtime_(queue.runtime()), parts_(prepare(queue, patterns, options, wait)) {}

std::vector<Pose> Locator::locate(const Queue& queue, const MaskedImage& image,
                                  const LocateOptions& options, const WaitList& wait) const {
  return locate_in(queue, runtime_, *parts_, image, options, {}, wait);
}

std::vector<Pose> Locator::locate(const Queue& queue, const MaskedHostImage& image,
                                  const LocateOptions& options, const Progress& progress,
                                  const WaitList& wait) const {
  return locate_in(queue, runtime_, *parts_, image, options, progress, wait);
}

}  // namespace clpix
