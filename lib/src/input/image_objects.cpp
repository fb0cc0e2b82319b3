#include "input/image_objects.hpp"

#include <array>
#include <optional>

#include "runtime/basics.hpp"
#include "runtime/quirks.hpp"

namespace clpix {
namespace detail {

extern const Recipe convert_recipe{"convert", "convert", "input/convert.cl", Elements::none, 1};

namespace {

/// A channel order or a channel type, and what the library takes it for, if anything.
template <class Meaning>
struct ChannelCode {
  const char* name;
  std::optional<Meaning> meaning = {};
};

/// By their numbers, from CL_R. OpenCL 1.2's headers lack the last few.
const std::array<ChannelCode<Layout>, 20> channel_orders{{{"CL_R", Layout::gray},
                                                          {"CL_A", Layout::gray},
                                                          {"CL_RG"},
                                                          {"CL_RA"},
                                                          {"CL_RGB"},
                                                          {"CL_RGBA", Layout::rgba},
                                                          {"CL_BGRA", Layout::bgra},
                                                          {"CL_ARGB"},
                                                          {"CL_INTENSITY", Layout::gray},
                                                          {"CL_LUMINANCE", Layout::gray},
                                                          {"CL_Rx"},
                                                          {"CL_RGx"},
                                                          {"CL_RGBx"},
                                                          {"CL_DEPTH", Layout::gray},
                                                          {"CL_DEPTH_STENCIL"},
                                                          {"CL_sRGB"},
                                                          {"CL_sRGBx"},
                                                          {"CL_sRGBA"},
                                                          {"CL_sBGRA"},
                                                          {"CL_ABGR"}}};

/// From CL_SNORM_INT8.
const std::array<ChannelCode<Element>, 17> channel_types{{{"CL_SNORM_INT8", Element::s16},
                                                          {"CL_SNORM_INT16", Element::s16},
                                                          {"CL_UNORM_INT8", Element::u8},
                                                          {"CL_UNORM_INT16", Element::u16},
                                                          {"CL_UNORM_SHORT_565"},
                                                          {"CL_UNORM_SHORT_555"},
                                                          {"CL_UNORM_INT_101010"},
                                                          {"CL_SIGNED_INT8", Element::s16},
                                                          {"CL_SIGNED_INT16", Element::s16},
                                                          {"CL_SIGNED_INT32"},
                                                          {"CL_UNSIGNED_INT8", Element::u8},
                                                          {"CL_UNSIGNED_INT16", Element::u16},
                                                          {"CL_UNSIGNED_INT32", Element::u32},
                                                          {"CL_HALF_FLOAT", Element::f32},
                                                          {"CL_FLOAT", Element::f32},
                                                          {"CL_UNORM_INT24"},
                                                          {"CL_UNORM_INT_101010_2"}}};

template <class Table>
auto look_up(const Table& table, cl_uint first, cl_uint code) {
  const bool is_listed = code - first < table.size();
  return std::pair(is_listed ? table[code - first].name : "number " + std::to_string(code),
                   is_listed ? table[code - first].meaning : std::nullopt);
}

template <class T>
T image_property(cl_mem image, cl_uint property) {
  return query<T>(clGetImageInfo, image, property, "asking about an image object");
}

/// Whether the object's samples are half the size of those in its copy.
bool needs_conversion(const Surface& object) {
  const Element element = element_of(object.format());
  return (element == Element::s16 || element == Element::f32) &&
         image_property<std::size_t>(object.buffer(), CL_IMAGE_ELEMENT_SIZE) <
             pixel_bytes(object.format());
}

std::size_t bytes_of_copy(const Surface& object) {
  return area(object.size()) * pixel_bytes(object.format());
}

/// A region as OpenCL's copies take it.
struct ImageRegion {
  explicit ImageRegion(const Surface& object) {
    const Point corner = corner_of(object);
    origin = {static_cast<std::size_t>(corner.x), static_cast<std::size_t>(corner.y), 0};
    size = {static_cast<std::size_t>(object.width()), static_cast<std::size_t>(object.height()), 1};
  }

  std::array<std::size_t, 3> origin{}, size{};
};

}  // namespace

Point corner_of(const Surface& region) {
  return {static_cast<int>(region.offset() % region.pitch() / pixel_bytes(region.format())),
          static_cast<int>(region.offset() / region.pitch())};
}

BufferCopies::BufferCopies(const Queue& queue, const WaitList& wait)
    : chain_(queue, wait, "image objects"), wait_(wait) {}

BufferCopies::~BufferCopies() {
  // The work has a chain of its own, so this one cannot tell what still uses the copies.
  if (chain_.is_unwinding()) chain_.abandon_scratch();
}

Surface BufferCopies::of(const Surface& input) {
  if (!has_image_object(input)) return input;
  const ImageView copy = chain_.scratch_image(input.size(), input.format());
  cl_mem stored =
      needs_conversion(input) ? chain_.scratch(bytes_of_copy(input) / 2) : copy.buffer();
  const ImageRegion region(input);
  chain_.enqueue("copying an image object", [&](auto... events) {
    return clEnqueueCopyImageToBuffer(chain_.queue(), input.buffer(), stored, region.origin.data(),
                                      region.size.data(), 0, events...);
  });
  if (stored != copy.buffer()) convert("widen", input, stored, copy.buffer());
  wait_ = chain_.hand_over();
  return copy;
}

View BufferCopies::of(View input) {
  input.image = of(input.image);
  input.mask = of(input.mask);
  return input;
}

std::vector<View> BufferCopies::of(std::vector<View> inputs) {
  for (View& input : inputs) input = of(input);
  return inputs;
}

Target BufferCopies::of(const Target& output) {
  if (!has_image_object(output)) return output;
  const ImageView copy = chain_.scratch_image(output.size(), output.format());
  outputs_.emplace_back(output, copy.buffer());
  wait_ = chain_.hand_over();  // The buffer's last user may still be at work.
  return copy;
}

Targets BufferCopies::of(Targets outputs) {
  for (Target& output : outputs) output = of(output);
  return outputs;
}

Event BufferCopies::write_back(const Event& done) {
  chain_.after(done);
  for (const auto& output : outputs_) {
    const Surface& object = output.first;
    cl_mem stored = output.second;
    if (needs_conversion(object)) {
      stored = chain_.scratch(bytes_of_copy(object) / 2);
      convert("narrow", object, output.second, stored);
    }
    const ImageRegion region(object);
    chain_.enqueue("copying to an image object", [&](auto... events) {
      return clEnqueueCopyBufferToImage(chain_.queue(), stored, object.buffer(), 0,
                                        region.origin.data(), region.size.data(), events...);
    });
  }
  return chain_.end();
}

Event BufferCopies::end_transfer(const Event& done) {
  try {
    return write_back(done);
  } catch (const std::exception&) {
    if (done.get() != nullptr) quirks::wait_for(done.get());
    throw;
  }
}

void BufferCopies::convert(const char* kernel, const Surface& object, cl_mem from, cl_mem to) {
  const std::size_t samples = area(object.size()) * channels_of(object.format());
  const cl_int run = chain_.settings().gpu_shapes != 0 ? 1 : 16384;
  chain_.run(chain_.kernel(convert_recipe, kernel), {divide_up<std::size_t>(samples, run)}, from,
             to, cl_ulong{samples}, run, cl_int{element_of(object.format()) == Element::f32});
}

}  // namespace detail

Target image_object(cl_mem image) {
  using namespace detail;
  if (image == nullptr) reject("the image object is null");
  const auto type = query<cl_mem_object_type>(clGetMemObjectInfo, image, CL_MEM_TYPE,
                                              "asking about an image object");
  if (type == CL_MEM_OBJECT_BUFFER) reject("the image object is a buffer");
  if (type != CL_MEM_OBJECT_IMAGE2D) reject("the image object is not a single 2-D image");
  const auto given = image_property<cl_image_format>(image, CL_IMAGE_FORMAT);
  const auto [order, layout] = look_up(channel_orders, CL_R, given.image_channel_order);
  const auto [depth, element] =
      look_up(channel_types, CL_SNORM_INT8, given.image_channel_data_type);
  if (!layout || !element) {
    reject("the image object's format is " + order + " with " + depth +
           "; it must have one channel, or be CL_RGBA or CL_BGRA, in integers of 8 or 16 bits, "
           "halves or floats");
  }
  const Size size{static_cast<int>(image_property<std::size_t>(image, CL_IMAGE_WIDTH)),
                  static_cast<int>(image_property<std::size_t>(image, CL_IMAGE_HEIGHT))};
  Target whole = ImageView{image, size, make_format(*element, *layout)};
  whole.storage_ = Storage::image_object;
  return whole;
}

}  // namespace clpix
