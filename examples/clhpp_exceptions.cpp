// A host that uses the C++ bindings with exceptions. Its failures are cl::Error, ours clpix::Error.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <clpix/clpix.hpp>
#include <iostream>

int main() try {
  const cl::Device device{clpix::choose_device().id};
  const cl::Context context{device};
  const cl::CommandQueue commands{context, device};
  std::vector<cl_uchar> pixels(std::size_t{64} * 48, 200);
  const cl::Buffer buffer{context, CL_MEM_READ_WRITE, pixels.size()};
  cl::Event written;
  commands.enqueueWriteBuffer(buffer, CL_FALSE, 0, pixels.size(), pixels.data(), nullptr, &written);

  // operator() lends a handle. cl::Event{handle} adopts one, so it gets release(), not get().
  const clpix::Queue queue{clpix::Runtime{context(), device()}, commands()};
  const clpix::ImageView image{buffer(), {64, 48}, clpix::Format::gray8};
  const std::vector added{cl::Event{clpix::add(queue, image, 100, image, {written()}).release()}};

  commands.enqueueReadBuffer(buffer, CL_TRUE, 0, pixels.size(), pixels.data(), &added);
  std::cout << "200 + 100 saturates at " << int{pixels.back()} << '\n';
  return pixels == std::vector<cl_uchar>(pixels.size(), 255) ? 0 : 1;
} catch (const cl::Error& error) {
  std::cerr << error.what() << " failed with " << error.err() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
