// Every warp of the solver, through the kernel that improves poses. The library itself builds that
// kernel only for similarities.
#include <algorithm>
#include <cmath>
#include <memory>

#include "shared/locate.h"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

using namespace detail;
using Warp = std::array<double, WARP_QUADRATIC>;

constexpr int image_side = 96, template_side = 40;
constexpr double half = (template_side - 1) / 2.0;

/// A picture that is known between its pixels too.
double waves(Position at) {
  Random random{7};
  double sum = 0;
  for (int i = 0; i < 24; ++i) {
    const double direction = 6.3 * random.unit(), phase = 6.3 * random.unit();
    const double frequency = 0.15 + 0.05 * i;
    const double along = at.x * std::cos(direction) + at.y * std::sin(direction);
    sum += std::sin(frequency * along + phase) / frequency;
  }
  return sum;
}

/// As cl/shared/warp.h defines it, from the image's middle.
Position warped(const Warp& w, double u, double v) {
  const double stretch = w[WARP_STRETCH], shear = w[WARP_SHEAR];
  const auto curved = [&](int first) {
    return w[first] * u * u + w[first + 1] * u * v + w[first + 2] * v * v;
  };
  const double p = u + stretch * u + shear * v + curved(WARP_CURVATURE);
  const double q = v - stretch * v + shear * u + curved(WARP_CURVATURE + 3);
  const double cosine = std::cos(w[WARP_ANGLE]), sine = std::sin(w[WARP_ANGLE]);
  return {image_side / 2.0 + w[WARP_DX] + w[WARP_SCALE] * (cosine * p + sine * q),
          image_side / 2.0 + w[WARP_DY] + w[WARP_SCALE] * (cosine * q - sine * p)};
}

/// The template that `truth` lays on the picture, in another light.
std::vector<float> points_of(const Warp& truth) {
  constexpr int count = template_side * template_side;
  const auto value = [&](double u, double v) { return 3 + waves(warped(truth, u, v)) / 2; };
  std::vector<float> planes(std::size_t{POINT_GRADIENT_Y + 1} * count);
  for (int i = 0; i < count; ++i) {
    const int row = i / template_side;
    const double u = i % template_side - half, v = row - half;
    const auto set = [&](int plane, double to) {
      planes[plane * count + i] = static_cast<float>(to);
    };
    set(POINT_X, u);
    set(POINT_Y, v);
    set(POINT_WEIGHT, 1);
    set(POINT_VALUE, value(u, v));
    set(POINT_GRADIENT_X, value(u + 0.5, v) - value(u - 0.5, v));
    set(POINT_GRADIENT_Y, value(u, v + 0.5) - value(u, v - 0.5));
  }
  return planes;
}

std::vector<float> level_of(const LevelShape& shape) {
  std::vector<float> floats(shape.size, NAN);
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      floats[(y + shape.margin) * shape.pitch + x + shape.margin] =
          static_cast<float>(waves({1.0 * x, 1.0 * y}));
    }
  }
  return floats;
}

template <class Object>
auto owned(Object* handle, cl_int(CL_API_CALL* release)(Object*)) {
  return std::unique_ptr<Object, decltype(release)>(handle, release);
}

template <class T>
auto on_device(std::vector<T> values) {
  return owned(clCreateBuffer(runtime().context(), CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
                              values.data(), nullptr),
               clReleaseMemObject);
}

/// The candidate after the steps of `follow`, built for a warp of this many parameters.
Candidate followed(int parameters, const Warp& truth, Candidate candidate) {
  ProgramSource source;
  for (const ProgramVariant& variant : runtime().variants()) {
    if (variant.source.name == "clpix-locate-follow") source = variant.source;
  }
  source.options += " -DWARP=" + std::to_string(parameters);
  const auto program =
      owned(runtime().cache().build(runtime().context(), source), clReleaseProgram);
  const auto kernel = owned(clCreateKernel(program.get(), "follow", nullptr), clReleaseKernel);

  constexpr int pitch = image_side + 2 * LEVEL_MARGIN;
  const LevelShape shape{image_side, image_side, 1, LEVEL_MARGIN, pitch, pitch * pitch};
  const WarpLimits limits{static_cast<float>(std::hypot(half, half)), -4, 4, 0.5F, 2};
  const RefineParams params{0, template_side * template_side, limits, 100, 1, 1, 0, 16, 1e-3F, 0, 0,
                            0};
  const auto image = on_device(level_of(shape)), points = on_device(points_of(truth));
  const auto jobs = on_device(std::vector{params});
  const auto result = on_device(std::vector{candidate});
  cl_uint index = 0;
  const auto pass = [&](const auto& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
    EXPECT_EQ(clSetKernelArg(kernel.get(), index++, sizeof value, &value), CL_SUCCESS);
  };
  pass(image.get());
  pass(shape);
  pass(points.get());
  pass(jobs.get());
  pass(result.get());
  std::array<std::size_t, 3> group{};
  clGetKernelWorkGroupInfo(kernel.get(), nullptr, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group,
                           group.data(), nullptr);
  EXPECT_EQ(clEnqueueNDRangeKernel(queue().get(), kernel.get(), 1, nullptr, group.data(),
                                   group.data(), 0, nullptr, nullptr),
            CL_SUCCESS);
  EXPECT_EQ(clEnqueueReadBuffer(queue().get(), result.get(), CL_TRUE, 0, sizeof candidate,
                                &candidate, 0, nullptr, nullptr),
            CL_SUCCESS);
  return candidate;
}

/// Starts from a rough similarity, and returns by how much the fit misplaces a point at most.
double error_of_fit(int parameters, const Warp& truth) {
  Candidate start{};
  start.x = start.y = image_side / 2;
  start.warp[WARP_ANGLE] = static_cast<float>(truth[WARP_ANGLE] - 0.03);
  start.warp[WARP_SCALE] = 1.05F;
  const Candidate found = followed(parameters, truth, start);
  Warp fitted{};
  std::copy_n(found.warp, fitted.size(), fitted.begin());
  double most = 0;
  for (const double u : {-half, 0.0, half}) {
    for (const double v : {-half, 0.0, half}) {
      const Position a = warped(fitted, u, v), b = warped(truth, u, v);
      const double error = std::hypot(a.x - b.x, a.y - b.y);
      if (!(error <= most)) most = error;
    }
  }
  return most;
}

TEST(Solver, RecoversAnAffineWarp) {
  const Warp truth{0.7, -0.45, 0.6, 1.08, 0.06, -0.04};
  EXPECT_LT(error_of_fit(WARP_AFFINE, truth), 0.003);
  EXPECT_GT(error_of_fit(WARP_SIMILARITY, truth), 1);
}

TEST(Solver, RecoversAQuadraticWarp) {
  const Warp truth{-0.3, 0.55, -2, 1.02, -0.03, 0.04, 1e-3, -2e-3, 5e-4, -8e-4, 1.5e-3, 1.2e-3};
  EXPECT_LT(error_of_fit(WARP_QUADRATIC, truth), 0.003);
  EXPECT_GT(error_of_fit(WARP_AFFINE, truth), 0.3);
}

}  // namespace
}  // namespace clpix::test
