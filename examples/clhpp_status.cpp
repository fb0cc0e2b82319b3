// A host that uses the C++ bindings without exceptions, and turns clpix's errors into statuses.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <clpix/clpix.hpp>
#include <iostream>

namespace {

cl_int find_brightest(const clpix::Queue& queue, const cl::Buffer& buffer, clpix::Size size,
                      clpix::Point& where) {
  try {
    where = clpix::minmax(queue, clpix::ImageView{buffer(), size, clpix::Format::gray8}).max_at;
    return CL_SUCCESS;
  } catch (const clpix::Error& error) {
    std::cerr << "clpix says: " << error.what() << '\n';
    return error.status() != CL_SUCCESS ? error.status() : CL_INVALID_VALUE;
  }
}

}  // namespace

int main() try {
  const cl::Device device{clpix::choose_device().id};
  const cl::Context context{device};
  const cl::CommandQueue commands{context, device};
  std::vector<cl_uchar> pixels(std::size_t{64} * 48, 10);
  pixels[64 * 7 + 5] = 99;
  cl_int status = CL_SUCCESS;
  const cl::Buffer buffer{context, CL_MEM_COPY_HOST_PTR, pixels.size(), pixels.data(), &status};
  if (status != CL_SUCCESS) return 1;

  const clpix::Queue queue{clpix::Runtime{context(), device()}, commands()};
  clpix::Point where;
  // A view that is too tall for its buffer is refused, and the queue stays usable.
  if (find_brightest(queue, buffer, {64, 49}, where) != CL_INVALID_VALUE) return 1;
  if (find_brightest(queue, buffer, {64, 48}, where) != CL_SUCCESS) return 1;
  std::cout << "The brightest pixel is at " << where.x << ", " << where.y << '\n';
  return where == clpix::Point{5, 7} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
