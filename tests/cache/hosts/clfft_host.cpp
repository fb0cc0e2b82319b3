// A clFFT program that uses nothing of the cache. It prints the spectrum of a ramp.
#include <clFFT.h>

#include <array>
#include <cstdio>

#include "../opencl.hpp"

int main() try {
  using namespace clpix;
  cl_device_id device = test::test_devices().front();
  const test::OwnedContext context = test::make_context({device});
  cl_command_queue queue = clCreateCommandQueue(context.get(), device, 0, nullptr);
  constexpr std::size_t length = 16;
  std::array<float, 2 * length> values{};
  for (std::size_t i = 0; i < length; ++i) values[2 * i] = static_cast<float>(i);
  cl_mem buffer =
      clCreateBuffer(context.get(), CL_MEM_COPY_HOST_PTR, sizeof values, values.data(), nullptr);

  clfftSetupData setup;
  clfftInitSetupData(&setup);
  check(clfftSetup(&setup), "clfftSetup");
  clfftPlanHandle plan = 0;
  check(clfftCreateDefaultPlan(&plan, context.get(), CLFFT_1D, &length), "planning");
  check(clfftBakePlan(plan, 1, &queue, nullptr, nullptr), "baking");
  check(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, nullptr, nullptr, &buffer, nullptr,
                              nullptr),
        "transforming");
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values.data(), 0, nullptr,
                            nullptr),
        "reading");
  for (const float value : values) std::printf("%.9g\n", value);
  clfftDestroyPlan(&plan);
  clfftTeardown();
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
