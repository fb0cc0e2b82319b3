// What a plain OpenCL application sees through the layer. A program's first build is a miss and
// the build of a second copy is a hit; the tests look at that second copy.
#include <unistd.h>

#include <array>
#include <list>
#include <thread>

#include "opencl.hpp"
#include "scratch.hpp"

namespace clpix::test {
namespace {

/// The layer reads its variables at the first OpenCL call.
class LayerSetup : public testing::Environment {
 public:
  static const fs::path& cache() {
    static const fs::path path =
        fs::temp_directory_path() / ("clpix-layer-" + std::to_string(getpid()));
    return path;
  }
  void SetUp() override {
    ASSERT_NE(std::getenv("OPENCL_LAYERS"), nullptr) << "OPENCL_LAYERS must name the layer";
    setenv("CLPIX_CACHE_DIR", cache().c_str(), 1);
    setenv("CLPIX_LAYER_LOG", "1", 1);
    setenv("POCL_KERNEL_CACHE", "0", 1);  // Or it would be left to keep the programs.
    setenv("POCL_DEVICES", "pthread basic", 1);
    test_devices();
  }
  void TearDown() override { fs::remove_all(cache()); }
};

[[maybe_unused]] const auto* const layer_setup = testing::AddGlobalTestEnvironment(new LayerSetup);

class Layer : public ScratchTest {
 protected:
  static OwnedProgram create(const OwnedContext& in, const std::string& text = kernel_text) {
    // In two parts, the first with no terminator.
    std::array parts{text.c_str(), text.c_str() + 5};
    const std::array<std::size_t, 2> lengths{5, 0};
    return {clCreateProgramWithSource(in.get(), 2, parts.data(), lengths.data(), nullptr),
            clReleaseProgram};
  }

  /// Leaves what the layer said in `said`.
  cl_int build(const OwnedProgram& program, const std::string& flags,
               const std::vector<cl_device_id>& named = {}) {
    testing::internal::CaptureStderr();
    const cl_int status =
        clBuildProgram(program.get(), named.size(), named.empty() ? nullptr : named.data(),
                       flags.c_str(), nullptr, nullptr);
    said = testing::internal::GetCapturedStderr();
    return status;
  }

  OwnedProgram hit(const OwnedContext& in, const std::string& flags = "-DVALUE=1",
                   const std::string& text = kernel_text) {
    EXPECT_EQ(build(create(in, text), flags), CL_SUCCESS);
    OwnedProgram program = create(in, text);
    EXPECT_EQ(build(program, flags), CL_SUCCESS);
    EXPECT_TRUE(mentions(said, "was loaded"));
    return program;
  }

  template <class Query, class... Arguments>
  static std::string text_of(Query query, Arguments... arguments) {
    std::array<char, 4096> text{};
    EXPECT_EQ(query(arguments..., text.size(), text.data(), nullptr), CL_SUCCESS);
    return text.data();
  }

  int run(const OwnedProgram& program) {
    return value_in(make_kernel(program.get()).get(), device);
  }

  const std::vector<cl_device_id> devices = test_devices();
  cl_device_id device = devices.back();
  const OwnedContext context = make_context({device});
  std::string said;
};

TEST_F(Layer, AHitLooksLikeABuildFromSource) {
  const OwnedProgram program = hit(context);
  EXPECT_EQ(run(program), 1);
  EXPECT_EQ(text_of(clGetProgramInfo, program.get(), CL_PROGRAM_SOURCE), kernel_text);
  EXPECT_EQ(text_of(clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES), "reverse");
  EXPECT_EQ(text_of(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_OPTIONS),
            "-DVALUE=1");
  cl_build_status status = CL_BUILD_NONE;
  clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                        nullptr);
  EXPECT_EQ(status, CL_BUILD_SUCCESS);
  std::size_t bytes = 0;
  clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, nullptr);
  EXPECT_GT(bytes, 0U);
}

TEST_F(Layer, KernelsKeepTheirProgramAliveAndNothingLeaks) {
  const auto references = [&] {
    cl_uint count = 0;
    clGetContextInfo(context.get(), CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, nullptr);
    return count;
  };
  const cl_uint before = references();
  OwnedProgram program = hit(context);
  cl_program handle = program.get();
  cl_kernel kernel = nullptr;
  ASSERT_EQ(clCreateKernelsInProgram(handle, 1, &kernel, nullptr), CL_SUCCESS);
  program.reset();
  clRetainKernel(kernel);
  clReleaseKernel(kernel);

  cl_program owner = nullptr;
  clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &owner, nullptr);
  EXPECT_EQ(owner, handle);
  EXPECT_EQ(text_of(clGetProgramInfo, owner, CL_PROGRAM_SOURCE), kernel_text);
  EXPECT_EQ(text_of(clGetKernelInfo, make_kernel(owner).get(), CL_KERNEL_FUNCTION_NAME), "reverse");
  clReleaseKernel(kernel);
  EXPECT_EQ(references(), before);
}

TEST_F(Layer, TheCallbackGetsTheApplicationsOwnHandle) {
  for (int i = 0; i < 2; ++i) {
    const OwnedProgram program = create(context);
    std::vector<cl_program> heard;
    const auto notify = [](cl_program built, void* list) {
      static_cast<std::vector<cl_program>*>(list)->push_back(built);
    };
    EXPECT_EQ(clBuildProgram(program.get(), 0, nullptr, "-DVALUE=2", notify, &heard), CL_SUCCESS);
    EXPECT_EQ(heard, std::vector{program.get()});
  }
}

TEST_F(Layer, AProgramCanBeBuiltAgainOnceItsKernelsAreGone) {
  const OwnedProgram program = hit(context);
  OwnedKernel kernel = make_kernel(program.get());
  EXPECT_EQ(build(program, "-DVALUE=3"), CL_INVALID_OPERATION);
  kernel.reset();
  EXPECT_EQ(build(program, "-DVALUE=3"), CL_SUCCESS);
  EXPECT_EQ(run(program), 3);
}

TEST_F(Layer, AFailedBuildKeepsItsStatusAndLog) {
  const auto stored = files_in(LayerSetup::cache());
  const OwnedProgram program = create(context);
  EXPECT_EQ(build(program, "-DVALUE=no_such_name"), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_TRUE(mentions(text_of(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG),
                       "no_such_name"));
  EXPECT_EQ(files_in(LayerSetup::cache()), stored);
}

TEST_F(Layer, AMissKeepsTheCompilersWarnings) {
  const OwnedProgram program = create(context, std::string{"#warning take care\n"} + kernel_text);
  EXPECT_EQ(build(program, "-DVALUE=1"), CL_SUCCESS);
  EXPECT_TRUE(mentions(text_of(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG),
                       "take care"));
  EXPECT_EQ(run(program), 1);
}

TEST_F(Layer, AnEditedIncludeChangesTheResult) {
  const std::string flags = "-I " + root.string();
  for (const int value : {4, 5}) {
    write_bytes(root / "value.h", "#define VALUE " + std::to_string(value));
    EXPECT_EQ(run(hit(context, flags, std::string{"#include <value.h>\n"} + kernel_text)), value);
  }
}

TEST_F(Layer, SeveralDevicesAreServedTogetherButNotOneByOne) {
  const OwnedContext shared = make_context(devices);
  const OwnedKernel kernel = make_kernel(hit(shared).get());
  for (cl_device_id each : devices) EXPECT_EQ(value_in(kernel.get(), each), 1);
  const OwnedProgram program = create(shared);
  EXPECT_EQ(build(program, "-DVALUE=1", {device}), CL_SUCCESS);
  EXPECT_EQ(said.empty(), devices.size() > 1) << said;
  EXPECT_EQ(run(program), 1);
}

TEST_F(Layer, WhatCannotBeCachedPassesThrough) {
  const auto stored = files_in(LayerSetup::cache());
  const OwnedProgram named = create(context);
  EXPECT_EQ(build(named, "-DVALUE=1 -cl-kernel-arg-info"), CL_SUCCESS);
  EXPECT_EQ(text_of(clGetKernelArgInfo, make_kernel(named.get()).get(), 0, CL_KERNEL_ARG_NAME),
            "out");

  const OwnedProgram part = create(context);
  cl_program handle = part.get();
  EXPECT_EQ(
      clCompileProgram(handle, 0, nullptr, "-DVALUE=6", 0, nullptr, nullptr, nullptr, nullptr),
      CL_SUCCESS);
  EXPECT_EQ(
      run({clLinkProgram(context.get(), 0, nullptr, "", 1, &handle, nullptr, nullptr, nullptr),
           clReleaseProgram}),
      6);

  // The library has a cache of its own, which here is another folder.
  clReleaseProgram(
      ProgramCache{options()}.build(context.get(), {"", kernel_text, "-DVALUE=7", {}}));
  EXPECT_EQ(files_in(LayerSetup::cache()), stored);
}

TEST_F(Layer, ThreadsShareOneCompile) {
  const std::size_t before = files_in(LayerSetup::cache()).size();
  testing::internal::CaptureStderr();
  std::list<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      const OwnedProgram program = create(context);
      EXPECT_EQ(clBuildProgram(program.get(), 0, nullptr, "-DVALUE=8", nullptr, nullptr),
                CL_SUCCESS);
      EXPECT_EQ(text_of(clGetKernelInfo, make_kernel(program.get()).get(), CL_KERNEL_FUNCTION_NAME),
                "reverse");
    });
  }
  for (std::thread& thread : threads) thread.join();
  said = testing::internal::GetCapturedStderr();
  EXPECT_EQ(said.find("being compiled"), said.rfind("being compiled")) << said;
  EXPECT_EQ(files_in(LayerSetup::cache()).size(), before + 1);
}

}  // namespace
}  // namespace clpix::test
