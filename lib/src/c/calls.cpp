#include "c/calls.hpp"

#include "runtime/basics.hpp"

namespace clpix::c {
namespace {

Format format_of(const clpix_image& image, const std::string& name) {
  if (image.element < CLPIX_U8 || image.element > CLPIX_F64) {
    refuse("the element of " + name + " is " + std::to_string(image.element) +
           ", not a type such as CLPIX_U8");
  }
  if (image.layout < CLPIX_GRAY || image.layout > CLPIX_GRAY_ALPHA) {
    refuse("the layout of " + name + " is " + std::to_string(image.layout) +
           ", not one such as CLPIX_GRAY");
  }
  return make_format(static_cast<Element>(image.element - CLPIX_U8),
                     static_cast<Layout>(image.layout));
}

/// Whatever the caller says of an image object must be true of it.
Target object_of(const clpix_image& image, const std::string& name) {
  Target object = image_object(image.memory);
  const Size size{image.width, image.height};
  if (size != Size{} && size != object.size()) {
    refuse(name + " is an image object of " + to_string(object.size()) + ", not " +
           to_string(size) + "; a part of it is a region");
  }
  const Format format =
      image.element != 0 || image.layout != 0 ? format_of(image, name) : object.format();
  if (format != object.format())
    refuse(name + " is an image object of " + to_string(object.format()) + ", not " +
           to_string(format));
  if (image.pitch != 0 || image.offset != 0)
    refuse(name + " is an image object, which has no pitch and no offset");
  return object;
}

Target whole_of(const clpix_image& image, const char* name) {
  if ((image.data == nullptr) == (image.memory == nullptr)) {
    refuse(std::string(name) + (image.data == nullptr
                                    ? " has a null pointer for both its data and its memory"
                                    : " has both data and memory"));
  }
  const Size size{image.width, image.height};
  if (image.data != nullptr) {
    char* const first = static_cast<char*>(const_cast<void*>(image.data)) + image.offset;
    return HostView{first, size, format_of(image, name), image.pitch};
  }
  if (detail::query<cl_mem_object_type>(clGetMemObjectInfo, image.memory, CL_MEM_TYPE,
                                        "asking about an image's memory") != CL_MEM_OBJECT_BUFFER)
    return object_of(image, name);
  return ImageView{image.memory, size, format_of(image, name), image.pitch, image.offset};
}

}  // namespace

Target target_of(const clpix_image* image, const char* name) {
  const Target whole = whole_of(*not_null(image, name), name);
  const auto [x, y, width, height] = image->region;
  return (x | y | width | height) == 0 ? whole : whole.region({x, y, width, height});
}

View view_of(const clpix_image* image, const char* name) {
  View view = target_of(image, name);
  if (image->mask != nullptr) view.mask = target_of(image->mask, "a mask");
  if (image->frames != 0) view.frames = image->frames;
  // Frames follow each other as wholes, whatever region of them is used.
  const bool has_region = image->height != 0 && image->region.height != 0;
  view.frame_pitch = image->frame_pitch == 0 && has_region ? view.image.pitch() * image->height
                                                           : image->frame_pitch;
  return view;
}

std::vector<View> templates_of(const clpix_image* patterns, std::size_t count) {
  return list_of(patterns, count, "patterns",
                 [](const clpix_image& pattern) { return view_of(&pattern, "a pattern"); });
}

WaitList wait_list_of(cl_uint count, const cl_event* events) {
  return list_of(events, count, "wait_list",
                 [](cl_event event) { return Event{not_null(event, "an event of wait_list")}; });
}

cl_event handed_over(Event done, const Runtime& runtime) {
  if (done.get() != nullptr) return done.release();
  cl_int status = CL_SUCCESS;
  Event ended = Event::adopt(clCreateUserEvent(runtime.context(), &status));
  check(status, "creating an event");
  check(clSetUserEventStatus(ended.get(), CL_COMPLETE), "ending an event");
  return ended.release();
}

}  // namespace clpix::c
