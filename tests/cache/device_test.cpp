// The public API on a real driver, with kernels that really run.
#include <unistd.h>

#include <array>

#include "clpix/cache_folder.hpp"
#include "opencl.hpp"
#include "scratch.hpp"

namespace clpix::test {
namespace {

/// Gives PoCL two kinds of device and, as NVIDIA's driver too, an empty cache of its own.
class DriverSetup : public testing::Environment {
 public:
  static const fs::path& cache() {
    static const fs::path path =
        fs::temp_directory_path() / ("clpix-driver-" + std::to_string(getpid()));
    return path;
  }
  void SetUp() override {
    setenv("POCL_DEVICES", "pthread basic", 1);
    setenv("POCL_CACHE_DIR", cache().c_str(), 1);
    setenv("POCL_KERNEL_CACHE", "1", 1);
    setenv("CUDA_CACHE_PATH", cache().c_str(), 1);
  }
  void TearDown() override { fs::remove_all(cache()); }
};

[[maybe_unused]] const auto* const driver_setup =
    testing::AddGlobalTestEnvironment(new DriverSetup);

class RealDriver : public ScratchTest {
 protected:
  /// PoCL has started, and keeps its cache. Ours then stores binaries at once, as on other drivers.
  RealDriver() { set_variable("POCL_KERNEL_CACHE", "0"); }

  static ProgramSource source(int value) {
    return {"reverse", kernel_text, "-DVALUE=" + std::to_string(value), {}};
  }

  /// With a new cache, whose statistics are left in `done`.
  OwnedKernel build(const ProgramSource& program, const OwnedContext& in,
                    const std::vector<cl_device_id>& named = {}) {
    const ProgramCache cache{options()};
    const OwnedProgram built{cache.build(in.get(), program, named), clReleaseProgram};
    done = cache.statistics();
    return make_kernel(built.get());
  }
  int run(const ProgramSource& program) { return value_in(build(program, context).get(), device); }

  const std::vector<cl_device_id> devices = test_devices();
  cl_device_id device = devices.back();
  const OwnedContext context = make_context({device});
  CacheStatistics done;
};

TEST_F(RealDriver, ALoadedProgramRuns) {
  EXPECT_EQ(run(source(1)), 1);
  EXPECT_EQ(done.stored, 1U) << log();
  EXPECT_EQ(run(source(1)), 1);
  EXPECT_EQ(done.loaded, 1U);
  EXPECT_EQ(done.compiled, 0U);
  EXPECT_FALSE(mentions(log(), "warning"));
}

TEST_F(RealDriver, StoringCompilesNoKernelAndNeitherDoesASecondRun) {
  set_variable("POCL_KERNEL_CACHE", "1");
  // PoCL leaves a library for each compile of a kernel.
  const auto libraries = [] { return files_in(DriverSetup::cache(), ".so").size(); };
  const std::size_t before = libraries();
  const std::size_t for_a_launch = platform_name(device) == "Portable Computing Language" ? 1 : 0;
  const OwnedKernel kernel = build(source(7), context);
  EXPECT_EQ(done.stored, 1 - for_a_launch) << log();
  EXPECT_EQ(libraries(), before);
  EXPECT_EQ(value_in(kernel.get(), device), 7);
  EXPECT_EQ(libraries(), before + for_a_launch);
  EXPECT_EQ(value_in(build(source(7), make_context({device})).get(), device), 7);
  EXPECT_EQ(for_a_launch != 0 ? done.driver_cached : done.loaded, 1U);
  EXPECT_EQ(libraries(), before + for_a_launch);
}

TEST_F(RealDriver, AProgramInFrequentUseKeepsRunning) {
  set_variable("POCL_KERNEL_CACHE", "1");
  const OwnedContext shared = make_context(devices);
  for (int i = 0; i < 12; ++i) {
    const OwnedKernel kernel = build(source(8), shared);
    EXPECT_EQ(done.compiled, i == 0 ? 1U : 0U);
    for (cl_device_id each : devices) EXPECT_EQ(value_in(kernel.get(), each), 8);
  }
  EXPECT_FALSE(mentions(log(), "warning"));
}

TEST_F(RealDriver, DamageOfTheRightLengthNeverReachesIt) {
  run(source(1));
  const fs::path entry = files_in(folder).at(0);
  std::string bytes = read_bytes(entry);
  bytes.replace(bytes.size() / 4, bytes.size() / 2, bytes.size() / 2, '\xff');
  write_bytes(entry, bytes);
  EXPECT_EQ(run(source(1)), 1);
  EXPECT_EQ(done.rejected, 1U);
}

TEST_F(RealDriver, AnEditedIncludeChangesTheResult) {
  const ProgramSource program{
      "includer", std::string{"#include \"value.h\"\n"} + kernel_text, "", {root / "include"}};
  for (const int value : {2, 3, 2}) {
    write_bytes(root / "include/value.h", "#define VALUE " + std::to_string(value));
    EXPECT_EQ(run(program), value);
  }
  EXPECT_EQ(done.loaded, 1U);
}

TEST_F(RealDriver, ArgumentNamesSurviveASecondBuild) {
  ProgramSource program = source(1);
  program.options += " -cl-kernel-arg-info";
  build(program, context);
  std::array<char, 16> name{};
  check(clGetKernelArgInfo(build(program, context).get(), 0, CL_KERNEL_ARG_NAME, name.size(),
                           name.data(), nullptr),
        "clGetKernelArgInfo");
  EXPECT_STREQ(name.data(), "out");
  EXPECT_EQ(done.uncacheable, 1U);
}

TEST_F(RealDriver, AContextOfSeveralDevicesIsServedWholeOrInPart) {
  const OwnedContext shared = make_context(devices);
  build(source(4), shared);
  const OwnedKernel kernel = build(source(4), shared);
  EXPECT_EQ(done.loaded, 1U) << log();
  for (cl_device_id each : devices) EXPECT_EQ(value_in(kernel.get(), each), 4);

  EXPECT_EQ(value_in(build(source(5), shared, {device}).get(), device), 5);
  EXPECT_EQ(value_in(build(source(5), shared, {device}).get(), device), 5);
  EXPECT_EQ(done.loaded, 1U) << log();
}

TEST_F(RealDriver, PartsOfADeviceAreServed) {
  const std::array<cl_device_partition_property, 3> equally{CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  cl_uint count = 0;
  // Mesa has no clCreateSubDevices at all, and calling it crashes.
  clGetDeviceInfo(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof count, &count, nullptr);
  if (count == 0 || clCreateSubDevices(device, equally.data(), 0, nullptr, &count) != CL_SUCCESS) {
    GTEST_SKIP() << "this device cannot be partitioned";
  }
  std::vector<cl_device_id> parts(count);
  check(clCreateSubDevices(device, equally.data(), count, parts.data(), nullptr), "partitioning");
  for (const auto& used : {parts, {parts.back()}}) {
    const OwnedContext divided = make_context(used);
    for (int i = 0; i < 2; ++i)
      EXPECT_EQ(value_in(build(source(1), divided).get(), used.back()), 1);
    EXPECT_EQ(done.loaded, 1U) << log();
  }
  for (cl_device_id part : parts) clReleaseDevice(part);
}

TEST_F(RealDriver, AProgramWithNoKernelsIsCachedToo) {
  const ProgramCache cache{options()};
  for (int i = 0; i < 2; ++i)
    clReleaseProgram(cache.build(context.get(), {"", "int f() { return 1; }", "", {}}));
  EXPECT_EQ(cache.statistics().loaded, 1U) << log();
}

TEST_F(RealDriver, APrimedBundleLeavesTheDriverNothingToCompile) {
  const ProgramCache cache{options()};
  run(source(6));
  cache.prime(context.get(), source(6), device);
  EXPECT_FALSE(cache.prime(context.get(), source(6), device));
  const CacheFolder place{options(), devices};
  place.export_bundle(root / "bundle");
  fs::remove_all(folder);
  for (const fs::path& file : files_in(DriverSetup::cache(), ".so")) fs::remove(file);

  const CacheEntry entry = place.import_bundle(root / "bundle").at(0);
  EXPECT_EQ(entry.misfit, "");
  EXPECT_TRUE(entry.primed);
  EXPECT_EQ(entry.has_machine_code, platform_name(device) == "NVIDIA CUDA") << log();
  const OwnedKernel kernel = build(source(6), context);
  EXPECT_EQ(done.loaded, 1U);
  // PoCL unpacks its binary at the load, and leaves a further library for each later compile.
  const auto unpacked = files_in(DriverSetup::cache(), ".so");
  EXPECT_EQ(unpacked.empty(), platform_name(device) != "Portable Computing Language");
  for (const std::size_t items : {16, 4096, 1 << 17})
    EXPECT_EQ(value_in(kernel.get(), device, items), 6);
  EXPECT_EQ(files_in(DriverSetup::cache(), ".so"), unpacked);
}

TEST_F(RealDriver, PrimedCodeKeepsLocalArgumentsAlignedAndNotNull) {
  const ProgramSource program{"local",
                              R"(
    constant int values[2] = {5, 9};
    kernel void reverse(global int* out, local char* first, local int16* wide) {
      const int i = get_local_id(0);
      first[i] = i;
      wide[i] = get_global_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      const bool sound = first != 0 && (size_t)wide % sizeof(int16) == 0;
      out[get_global_id(0)] = wide[15 - first[i]].sf + values[sound];
    })",
                              "",
                              {}};
  ProgramCache{options()}.prime(context.get(), program, device);
  const OwnedKernel kernel = build(program, context);
  EXPECT_EQ(done.loaded, 1U);
  EXPECT_FALSE(mentions(log(), "without machine code"));
  check(clSetKernelArg(kernel.get(), 1, 17, nullptr), "clSetKernelArg");
  check(clSetKernelArg(kernel.get(), 2, 16 * sizeof(cl_int16), nullptr), "clSetKernelArg");
  EXPECT_EQ(value_in(kernel.get(), device), 9);
}

TEST_F(RealDriver, SettingsComeBackUnlessDamaged) {
  const ProgramCache cache{options()};
  EXPECT_EQ(cache.load_settings(device, "tuning"), std::nullopt);
  cache.save_settings(device, "tuning", "old");
  cache.save_settings(device, "tuning", "new");
  EXPECT_EQ(ProgramCache{options()}.load_settings(device, "tuning"), "new");
  EXPECT_EQ(cache.load_settings(device, "other"), std::nullopt);
  write_bytes(files_in(folder, ".settings").at(0), "damaged");
  EXPECT_EQ(cache.load_settings(device, "tuning"), std::nullopt);
}

TEST_F(RealDriver, WrongCallsNameTheirCause) {
  const ProgramCache cache{options()};
  EXPECT_TRUE(mentions(error_of([&] { cache.build(nullptr, source(1)); }), "the context is null"));
  EXPECT_TRUE(mentions(error_of([&] { cache.build(context.get(), {}); }), "its source is empty"));
  EXPECT_TRUE(mentions(error_of([&] { cache.why_missing(source(1), nullptr); }), "device is null"));
  try {
    cache.build(context.get(), {"bad.cl", "kernel void k() { no_such_name = 1; }", "", {}});
    ADD_FAILURE() << "it was built";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::build_failed);
    EXPECT_TRUE(mentions(error.build_log(), "no_such_name"));
  }
  EXPECT_TRUE(files_in(folder).empty());
}

}  // namespace
}  // namespace clpix::test
