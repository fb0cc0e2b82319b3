// A host that uses OpenCL's C API. clpix borrows its context, queue and buffer.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <clpix/clpix.hpp>
#include <iostream>
#include <random>

int main() try {
  // What the application has already: a frame whose rows are padded to 512 bytes.
  constexpr std::size_t pitch = 512;
  std::vector<cl_uchar> pixels(pitch * 120);
  std::minstd_rand random;
  for (cl_uchar& pixel : pixels) pixel = static_cast<cl_uchar>(random() >> 8);

  cl_device_id device = clpix::choose_device().id;
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  clpix::check(status, "creating a context");
  cl_command_queue commands = clCreateCommandQueue(context, device, 0, &status);
  clpix::check(status, "creating a queue");
  cl_mem buffer =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, pixels.size(), pixels.data(), &status);
  clpix::check(status, "creating a buffer");

  // The queue is in order, so no events are needed.
  const clpix::Runtime runtime{context, device};
  const clpix::Queue queue{runtime, commands};
  const clpix::ImageView frame{buffer, {160, 120}, clpix::Format::bgr8, pitch};
  const clpix::Image gray{runtime, frame.size(), clpix::Format::gray8};
  clpix::grayscale(queue, frame, gray);
  const clpix::Matcher matcher{queue, gray.region({71, 43, 24, 24}), clpix::Method::ccoeff_normed};
  const clpix::Match best = matcher.find(queue, gray).at(0);
  std::cout << "The best match is at " << best.x << ", " << best.y << '\n';

  // The runtime and the queue hold references of their own, so the order is free.
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(commands);
  clReleaseContext(context);
  return best.x == 71 && best.y == 43 && best.score == 1 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
