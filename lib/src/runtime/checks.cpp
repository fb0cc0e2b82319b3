#include "runtime/checks.hpp"

#include <limits>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// Kernels count the samples of a row, and the rows, in an int, with room to run over the end.
constexpr std::int64_t longest_side = (std::int64_t{1} << 31) - (1 << 20);

[[noreturn]] void refuse(const char* name, const std::string& fault) {
  reject(std::string("the ") + name + " " + fault);
}

template <class T>
T property_of(cl_mem buffer, cl_uint property) {
  return query<T>(clGetMemObjectInfo, buffer, property, "asking about a buffer");
}

void expect_aligned(const ViewShape& view, const char* name, const char* what, std::size_t value) {
  const std::size_t step = element_bytes(element_of(view.format()));
  if (value % step == 0) return;
  refuse(name, std::string("has ") + what + " that is not a multiple of its element size, " +
                   std::to_string(step));
}

bool overlap(const Checked& a, const Checked& b) {
  const std::uint64_t b_end = b.start + span_bytes(b);
  if (a.memory != b.memory || a.start + span_bytes(a) <= b.start || b_end <= a.start) return false;
  // Regions of one image interleave without touching, so look at each row.
  for (int y = 0; y < a.height(); ++y) {
    const std::uint64_t first = a.start + static_cast<std::uint64_t>(y) * a.pitch();
    const std::uint64_t last = first + a.row_bytes() - 1;
    if (last < b.start || first >= b_end) continue;
    const std::uint64_t row = std::min<std::uint64_t>((last - b.start) / b.pitch(), b.height() - 1);
    if (first < b.start + row * b.pitch() + b.row_bytes()) return true;
  }
  return false;
}

}  // namespace

bool is_known(Format format) {
  return format >= Format::gray8 && element_of(format) <= Element::f64 &&
         layout_of(format) <= Layout::gray_alpha;
}

void check_shape(const ViewShape& view, const char* name) {
  if (view.width() <= 0 || view.height() <= 0) {
    refuse(name, "is empty: its size is " + to_string(view.size()));
  }
  if (!is_known(view.format())) refuse(name, "has an unknown format");
  if (std::int64_t{view.width()} * channels_of(view.format()) > longest_side ||
      view.height() > longest_side) {
    refuse(name,
           "is too large: a row or a column may hold " + std::to_string(longest_side) + " samples");
  }
  if (view.pitch() < view.row_bytes()) {
    refuse(name, "has a pitch of " + std::to_string(view.pitch()) +
                     " bytes, less than its row of " + std::to_string(view.row_bytes()));
  }
  expect_aligned(view, name, "a pitch", view.pitch());
  if (view.pitch() > std::numeric_limits<std::size_t>::max() / 2 / view.height()) {
    refuse(name, "is too large: its pitch and height reach beyond any buffer");
  }
}

ImageView in_parent(const ImageView& view) {
  auto* const parent = property_of<cl_mem>(view.buffer(), CL_MEM_ASSOCIATED_MEMOBJECT);
  if (parent == nullptr) return view;
  const auto start = property_of<std::size_t>(view.buffer(), CL_MEM_OFFSET);
  return {parent, view.size(), view.format(), view.pitch(), start + view.offset()};
}

namespace {

void expect_context(const Queue& queue, cl_mem memory, const char* name, const char* kind) {
  if (property_of<cl_context>(memory, CL_MEM_CONTEXT) != queue.runtime().context())
    refuse(name, std::string("has ") + kind + " of another context than the queue's");
}

Checked check_buffer(const Queue& queue, const ImageView& view, const char* name, Use use) {
  cl_mem buffer = view.buffer();
  if (buffer == nullptr) refuse(name, "has a null buffer");
  expect_aligned(view, name, "an offset", view.offset());
  expect_context(queue, buffer, name, "a buffer");
  if (property_of<cl_mem_object_type>(buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
    refuse(name, "is an OpenCL image object, not a buffer; image_object() describes such pixels");
  }
  const auto size = property_of<std::size_t>(buffer, CL_MEM_SIZE);
  if (view.offset() > size || span_bytes(view) > size - view.offset()) {
    refuse(name, "reaches beyond its buffer: it needs " + std::to_string(span_bytes(view)) +
                     " bytes from offset " + std::to_string(view.offset()) +
                     ", and the buffer has " + std::to_string(size));
  }
  const auto flags = property_of<cl_mem_flags>(buffer, CL_MEM_FLAGS);
  if (use == Use::write && (flags & CL_MEM_READ_ONLY) != 0) refuse(name, "has a read-only buffer");
  if (use == Use::read && (flags & CL_MEM_WRITE_ONLY) != 0) refuse(name, "has a write-only buffer");

  const ImageView outermost = in_parent(view);
  return {view, name, outermost.buffer(), outermost.offset()};
}

Checked check_host_memory(const ConstHostView& view, const char* name) {
  if (view.data() == nullptr) refuse(name, "has a null pointer");
  const auto address = reinterpret_cast<std::uintptr_t>(view.data());
  expect_aligned(view, name, "an address", address);
  return {view, name, nullptr, address};
}

}  // namespace

Checked check_view(const Queue& queue, const Surface& view, const char* name, Use use) {
  check_shape(view, name);
  if (view.storage() == Storage::image_object) {
    expect_context(queue, view.buffer(), name, "an image object");
    return {view, name, view.buffer(), view.offset()};
  }
  return is_on_host(view) ? check_host_memory(view, name) : check_buffer(queue, view, name, use);
}

std::vector<Checked> check_input(const Queue& queue, const View& view, const char* name,
                                 const char* mask_name) {
  std::vector views{check_view(queue, view.image, name, Use::read)};
  expect_pixels(views[0]);
  if (view.frames != 1) refuse(name, "has " + std::to_string(view.frames) + " frames, not one");
  if (!is_given(view.mask)) return views;
  views.push_back(check_view(queue, view.mask, mask_name, Use::read));
  expect_shape(views[1], view.image.size(), Format::gray8);
  expect_same_side(views[1], views[0]);
  return views;
}

Checked check_output(const Queue& queue, const Target& target, const char* name,
                     const Checked& input) {
  const Checked output = check_view(queue, target, name, Use::write);
  expect_same_side(output, input);
  return output;
}

void expect_pixels(const Checked& view, bool may_be_gray_alpha) {
  if (is_wide(view) && view.memory != nullptr) {
    refuse(view.name, "is " + to_string(view.format()) +
                          ", but on the device pixels are u8, u16, s16 or f32, and gray32u serves "
                          "only for LBP codes");
  }
  if (layout_of(view.format()) == Layout::gray_alpha && !may_be_gray_alpha)
    refuse(view.name, "is gray with alpha, which only a template's transparency may be");
}

void expect_same_side(const Checked& view, const Checked& other) {
  if ((view.memory == nullptr) == (other.memory == nullptr)) return;
  refuse(view.name, std::string("must be on the ") + (other.memory == nullptr ? "host" : "device") +
                        ", as the " + other.name + " is");
}

void expect_on_device(const Checked& view) {
  if (view.memory == nullptr)
    refuse(view.name, "must be on the device for a call that does not block");
}

void expect_one_channel(const Checked& view) {
  if (channels_of(view.format()) != 1) {
    refuse(view.name, "must have one channel, but its format is " + to_string(view.format()));
  }
}

void expect_shape(const Checked& view, Size size, Format format) {
  if (view.size() != size) {
    refuse(view.name, "must have the size " + to_string(size) + ", not " + to_string(view.size()));
  }
  if (view.format() != format) {
    refuse(view.name,
           "must have the format " + to_string(format) + ", not " + to_string(view.format()));
  }
}

void expect_apart(const Checked& input, const Checked& output) {
  if (overlap(input, output)) refuse(output.name, std::string("overlaps the ") + input.name);
}

void expect_same_or_apart(const Checked& input, const Checked& output) {
  const bool same = input.memory == output.memory && input.start == output.start &&
                    (input.pitch() == output.pitch() || input.height() == 1);
  if (!same) expect_apart(input, output);
}

}  // namespace clpix::detail
