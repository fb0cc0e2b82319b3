// The C calls for template matching.
#include "c/options.hpp"

struct clpix_matcher {
  static constexpr const char* name = "matcher";
  clpix::Runtime runtime;
  clpix::Matcher value;
};

namespace clpix::c {

static_assert(sizeof(clpix_device_match) == sizeof(DeviceMatch));

template <>
struct Fields<clpix_match_options> {
  using Options = MatchOptions;
  static constexpr const char* type = "clpix_match_options";

  template <class Copy>
  static void pair(clpix_match_options& c, Options& own, const Copy& copy) {
    copy(c.scratch_budget, own.scratch_budget);
    copy(c.min_cover, own.min_cover);
    copy(c.nodata, own.nodata);
    copy(c.engine, own.engine);
    copy(c.extent, own.extent);
    copy(c.alpha, own.alpha);
  }
};

template <>
struct Fields<clpix_find_options> {
  using Options = FindOptions;
  static constexpr const char* type = "clpix_find_options";

  template <class Copy>
  static void pair(clpix_find_options& c, Options& own, const Copy& copy) {
    copy(c.top, own.top);
    copy(c.overlap, own.overlap);
    copy(c.threshold, own.threshold);
    copy(c.subpixel, own.subpixel);
    copy(c.refine, own.refine);
    copy(c.per_template, own.per_template);
    copy(c.region, own.region);
    copy(c.max_difference, own.max_difference);
  }
};

namespace {

clpix_match match_in_c(const Match& hit) {
  return {hit.template_index, hit.subpixel_x, hit.subpixel_y, hit.x, hit.y, hit.score, hit.cover};
}

/// The largest side keeps a map's within an int.
Size checked_size(const clpix_size* size, const char* name) {
  const auto [width, height] = *not_null(size, name);
  if (std::min(width, height) < 1 || std::max(width, height) > 1 << 30)
    refuse(std::string("the sides of ") + name + " must be from 1 to 2^30");
  return {width, height};
}

}  // namespace
}  // namespace clpix::c

using namespace clpix;
using namespace clpix::c;

clpix_status clpix_match_options_init(clpix_match_options* options, size_t size) {
  return initialise(options, size);
}

clpix_status clpix_find_options_init(clpix_find_options* options, size_t size) {
  return initialise(options, size);
}

clpix_status clpix_map_size(const clpix_size* image, const clpix_size* pattern, int extent,
                            clpix_size* map) {
  return guarded([&] {
    if (extent < CLPIX_EXTENT_VALID || extent > CLPIX_EXTENT_FULL) refuse("the extent is unknown");
    const Size size = map_size(checked_size(image, "image"), checked_size(pattern, "pattern"),
                               static_cast<Extent>(extent));
    if (size.width < 1 || size.height < 1) refuse("the template is larger than the image");
    *not_null(map, "map") = {size.width, size.height};
  });
}

clpix_status clpix_match_template(clpix_runtime* runtime, cl_command_queue queue,
                                  const clpix_image* image, const clpix_image* pattern,
                                  const clpix_image* map, int method,
                                  const clpix_match_options* options, cl_uint wait_count,
                                  const cl_event* wait_list, cl_event* event) {
  return enqueued(runtime, queue, wait_count, wait_list, event,
                  [&](const Queue& on, const WaitList& wait) {
                    return match_template(on, view_of(image, "image"), view_of(pattern, "pattern"),
                                          target_of(map, "map"), static_cast<Method>(method),
                                          options_of(options), wait);
                  });
}

clpix_status clpix_find_template(clpix_runtime* runtime, cl_command_queue queue,
                                 const clpix_image* image, const clpix_image* pattern, int method,
                                 const clpix_find_options* search,
                                 const clpix_match_options* options, clpix_match* hits,
                                 size_t capacity, size_t* count, cl_uint wait_count,
                                 const cl_event* wait_list) {
  return on_queue(
      runtime, queue, wait_count, wait_list, [&](const Queue& on, const WaitList& wait) {
        const Results results(hits, capacity, count, "hits");
        results.fill(find_template(on, view_of(image, "image"), view_of(pattern, "pattern"),
                                   static_cast<Method>(method), options_of(search),
                                   options_of(options), wait),
                     match_in_c);
      });
}

clpix_status clpix_matcher_create(clpix_runtime* runtime, cl_command_queue queue,
                                  const clpix_image* patterns, size_t pattern_count, int method,
                                  const clpix_match_options* options, clpix_matcher** matcher,
                                  cl_uint wait_count, const cl_event* wait_list) {
  if (matcher != nullptr) *matcher = nullptr;
  return on_queue(
      runtime, queue, wait_count, wait_list, [&](const Queue& on, const WaitList& wait) {
        not_null(matcher, "matcher");
        *matcher = new clpix_matcher{on.runtime(),
                                     {on, templates_of(patterns, pattern_count),
                                      static_cast<Method>(method), options_of(options), wait}};
      });
}

clpix_status clpix_matcher_destroy(clpix_matcher* matcher) {
  return guarded([&] { delete matcher; });
}

clpix_status clpix_matcher_flat_templates(clpix_matcher* matcher, size_t* indices, size_t capacity,
                                          size_t* count) {
  return guarded([&] {
    Results(indices, capacity, count, "indices")
        .fill(not_null(matcher, "matcher")->value.flat_templates());
  });
}

clpix_status clpix_matcher_match(clpix_matcher* matcher, cl_command_queue queue,
                                 const clpix_image* image, const clpix_image* maps,
                                 size_t map_count, cl_uint wait_count, const cl_event* wait_list,
                                 cl_event* event) {
  return enqueued(
      matcher, queue, wait_count, wait_list, event, [&](const Queue& on, const WaitList& wait) {
        const Targets targets = list_of(maps, map_count, "maps", [](const clpix_image& map) {
          return target_of(&map, "a map");
        });
        return matcher->value.match(on, view_of(image, "image"), targets, wait);
      });
}

clpix_status clpix_matcher_find(clpix_matcher* matcher, cl_command_queue queue,
                                const clpix_image* image, const clpix_find_options* options,
                                clpix_match* hits, size_t capacity, size_t* count,
                                cl_uint wait_count, const cl_event* wait_list) {
  return on_queue(
      matcher, queue, wait_count, wait_list, [&](const Queue& on, const WaitList& wait) {
        const Results results(hits, capacity, count, "hits");
        results.fill(matcher->value.find(on, view_of(image, "image"), options_of(options), wait),
                     match_in_c);
      });
}

clpix_status clpix_matcher_find_into(clpix_matcher* matcher, cl_command_queue queue,
                                     const clpix_image* image, const clpix_find_options* options,
                                     cl_mem hits, size_t offset, cl_uint wait_count,
                                     const cl_event* wait_list, cl_event* event) {
  return enqueued(matcher, queue, wait_count, wait_list, event,
                  [&](const Queue& on, const WaitList& wait) {
                    return matcher->value.find_into(on, view_of(image, "image"), hits, offset,
                                                    options_of(options), wait);
                  });
}

clpix_status clpix_matcher_find_each(clpix_matcher* matcher, cl_command_queue queue,
                                     const clpix_image* film, size_t film_count,
                                     const clpix_find_options* options, clpix_take_hits take,
                                     void* user_data, cl_uint wait_count,
                                     const cl_event* wait_list) {
  return on_queue(matcher, queue, wait_count, wait_list,
                  [&](const Queue& on, const WaitList& wait) {
                    matcher->value.find_each(on, film_of(film, film_count),
                                             each_frame_to(take, user_data, match_in_c),
                                             options_of(options), wait);
                  });
}
