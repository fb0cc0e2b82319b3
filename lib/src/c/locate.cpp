// The C calls for finding parts at any angle and scale.
#include "c/options.hpp"

struct clpix_locator {
  static constexpr const char* name = "locator";
  clpix::Runtime runtime;
  clpix::Locator value;
};

namespace clpix::c {

template <>
struct Fields<clpix_locator_options> {
  using Options = LocatorOptions;
  static constexpr const char* type = "clpix_locator_options";

  template <class Copy>
  static void pair(clpix_locator_options& c, Options& own, const Copy& copy) {
    copy(c.scratch_budget, own.scratch_budget);
    copy(c.angles.low, own.angles.low);
    copy(c.angles.high, own.angles.high);
    copy(c.scales.low, own.scales.low);
    copy(c.scales.high, own.scales.high);
    copy(c.min_cover, own.min_cover);
    copy(c.nodata, own.nodata);
    copy(c.angle_step, own.angle_step);
    copy(c.levels, own.levels);
    copy(c.alpha, own.alpha);
    copy(c.method, own.method);
    copy(c.polarity, own.polarity);
    copy(c.affine, own.affine);
  }
};

template <>
struct Fields<clpix_locate_options> {
  using Options = LocateOptions;
  static constexpr const char* type = "clpix_locate_options";

  template <class Copy>
  static void pair(clpix_locate_options& c, Options& own, const Copy& copy) {
    copy(c.top, own.top);
    copy(c.threshold, own.threshold);
    copy(c.overlap, own.overlap);
    copy(c.region, own.region);
    copy(c.max_difference, own.max_difference);
    copy(c.angles, own.angles);
  }
};

namespace {

/// With the ranges of each template, which both option structs have.
template <class Struct>
auto options_with_angles(const Struct* given) {
  const Struct fields = whole_struct(given);
  auto options = options_of(given);
  options.template_angles = list_of(fields.template_angles, fields.template_angle_count,
                                    "template_angles", [](clpix_interval angles) {
                                      return Interval{angles.low, angles.high};
                                    });
  return options;
}

LocateOptions locate_options_of(const clpix_locate_options* given) {
  const clpix_locate_options fields = whole_struct(given);
  LocateOptions options = options_with_angles(given);
  options.template_thresholds =
      list_of(fields.template_thresholds, fields.template_threshold_count, "template_thresholds",
              [](double threshold) { return threshold; });
  return options;
}

clpix_pose pose_in_c(const Pose& pose) {
  clpix_pose result{pose.template_index, pose.x,    pose.y, pose.angle, pose.scale, {}, {},
                    pose.score,          pose.cover};
  std::transform(pose.corners.begin(), pose.corners.end(), result.corners, [](Position corner) {
    return clpix_position{corner.x, corner.y};
  });
  std::copy(pose.matrix.begin(), pose.matrix.end(), result.matrix);
  return result;
}

}  // namespace
}  // namespace clpix::c

using namespace clpix;
using namespace clpix::c;

clpix_status clpix_locator_options_init(clpix_locator_options* options, size_t size) {
  return initialise(options, size);
}

clpix_status clpix_locate_options_init(clpix_locate_options* options, size_t size) {
  return initialise(options, size);
}

clpix_status clpix_locator_create(clpix_runtime* runtime, cl_command_queue queue,
                                  const clpix_image* patterns, size_t pattern_count,
                                  const clpix_locator_options* options, clpix_locator** locator,
                                  cl_uint wait_count, const cl_event* wait_list) {
  if (locator != nullptr) *locator = nullptr;
  return on_queue(
      runtime, queue, wait_count, wait_list, [&](const Queue& on, const WaitList& wait) {
        not_null(locator, "locator");
        *locator = new clpix_locator{
            on.runtime(),
            {on, templates_of(patterns, pattern_count), options_with_angles(options), wait}};
      });
}

clpix_status clpix_locator_destroy(clpix_locator* locator) {
  return guarded([&] { delete locator; });
}

clpix_status clpix_locator_locate(clpix_locator* locator, cl_command_queue queue,
                                  const clpix_image* image, const clpix_locate_options* options,
                                  clpix_pose* poses, size_t capacity, size_t* count,
                                  cl_uint wait_count, const cl_event* wait_list) {
  return on_queue(
      locator, queue, wait_count, wait_list, [&](const Queue& on, const WaitList& wait) {
        const Results results(poses, capacity, count, "poses");
        results.fill(
            locator->value.locate(on, view_of(image, "image"), locate_options_of(options), wait),
            pose_in_c);
      });
}

clpix_status clpix_locator_locate_each(clpix_locator* locator, cl_command_queue queue,
                                       const clpix_image* film, size_t film_count,
                                       const clpix_locate_options* options, clpix_take_poses take,
                                       void* user_data, cl_uint wait_count,
                                       const cl_event* wait_list) {
  return on_queue(locator, queue, wait_count, wait_list,
                  [&](const Queue& on, const WaitList& wait) {
                    locator->value.locate_each(on, film_of(film, film_count),
                                               each_frame_to(take, user_data, pose_in_c),
                                               locate_options_of(options), wait);
                  });
}
