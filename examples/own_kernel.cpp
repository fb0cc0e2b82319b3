// The host's kernel, then clpix, then the host's kernel again, ordered by events alone: the two
// sides use different queues. The host's program goes through clpix's disk cache too.
#include <array>
#include <clpix/clpix.hpp>
#include <iostream>

namespace {

constexpr const char* source = R"(
  kernel void draw_cone(global ushort* image) {
    const int x = get_global_id(0), y = get_global_id(1);
    image[y * get_global_size(0) + x] = 1000 - abs(x - 40) - abs(y - 25);
  }
  // `extremes` is a clpix::DeviceMinMax.
  kernel void mark_peak(global ushort* image, global const int* extremes) {
    if (get_global_id(0) == extremes[5] && get_global_id(1) == extremes[6]) {
      image[get_global_id(1) * get_global_size(0) + get_global_id(0)] = 0;
    }
  }
)";

/// Runs a work-item for each pixel of `size`.
clpix::Event launch(cl_command_queue queue, cl_program program, const char* name, clpix::Size size,
                    const std::vector<cl_mem>& buffers, cl_event after = nullptr) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program, name, &status);
  clpix::check(status, name);
  for (cl_uint i = 0; i < buffers.size(); ++i) {
    clpix::check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), name);
  }
  const std::array<std::size_t, 2> items{std::size_t(size.width), std::size_t(size.height)};
  cl_event done = nullptr;
  clpix::check(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, items.data(), nullptr,
                                      after ? 1 : 0, after ? &after : nullptr, &done),
               name);
  clReleaseKernel(kernel);
  clFlush(queue);  // OpenCL asks for this before another queue waits for the event.
  return clpix::Event::adopt(done);
}

}  // namespace

int main() try {
  const clpix::Runtime runtime;
  const clpix::Queue theirs{runtime}, ours{runtime};
  cl_program program = runtime.cache().build(runtime.context(), {"cone", source, "", {}});
  const clpix::Size size{64, 48};
  const clpix::Image image{runtime, size, clpix::Format::gray16};
  const clpix::Image extremes{runtime, {sizeof(clpix::DeviceMinMax), 1}, clpix::Format::gray8};

  const clpix::Event drawn = launch(theirs.get(), program, "draw_cone", size, {image.buffer()});
  const clpix::Event raised = clpix::add(ours, image, 500, image, {drawn});
  const clpix::Event found = clpix::minmax_into(ours, image, {}, extremes.buffer(), 0, {raised});
  clFlush(ours.get());
  const clpix::Event marked = launch(theirs.get(), program, "mark_peak", size,
                                     {image.buffer(), extremes.buffer()}, found.get());

  // The first call that blocks.
  const clpix::MinMax result = clpix::minmax(ours, image, {}, {marked});
  std::cout << "The mark is at " << result.min_at.x << ", " << result.min_at.y << '\n';
  clReleaseProgram(program);
  return result.min_at == clpix::Point{40, 25} && result.max == 1499 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
