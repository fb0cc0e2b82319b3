// Each OpenCL call of a job fails in turn.
#ifdef CLPIX_TEST_WITH_CLFFT
#include <clFFT.h>
#endif

#include <algorithm>
#include <future>
#include <optional>
#include <thread>

#include "c_client.hpp"
#include "cases/image_objects.hpp"
#include "cases/templates.hpp"
#include "jobs.hpp"
#include "spy.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

using Functions = std::set<std::string>;
/// Returns what is wrong with its result, or nothing.
using Work = std::function<std::string()>;

/// Either the work fails and names the injected status, or it gets by and is right.
/// Returns false if the plan starts beyond the work's last call.
bool attempt(const FaultPlan& plan, const Work& work) {
  const Fault fault{plan};
  try {
    const std::string wrong = work();
    // A transfer on another thread reports through its event.
    EXPECT_TRUE(wrong.empty() || fault.event_failure() == plan.status) << wrong;
  } catch (const Error& error) {
    SCOPED_TRACE(error.what());
    EXPECT_TRUE(fault.has_struck());
    if (fault.struck_in_clfft()) {  // It may pass on another status than it met.
      EXPECT_NE(std::string(error.what()).find("clFFT"), std::string::npos);
      return true;
    }
    EXPECT_EQ(error.status(), plan.status);
    EXPECT_NE(std::string(error.what()).find("CL_"), std::string::npos);
    EXPECT_EQ(error.kind() == ErrorKind::out_of_memory, plan.status == CL_OUT_OF_HOST_MEMORY);
  }
  return fault.has_struck();
}

Functions called_by(const Work& work) {
  const Fault none{{}};
  EXPECT_EQ(work(), "");
  return none.called();
}

/// Gives `round` a plan for each call of each function, and returns the functions that were hit.
/// Counting each function apart keeps most positions steady while other threads make calls too.
Functions sweep(const Functions& functions, FaultPlan plan,
                const std::function<bool(const FaultPlan&)>& round) {
  Functions hit;
  for (const std::string& function : functions) {
    plan.function = function;
    for (plan.first = 0; !testing::Test::HasFailure(); ++plan.first) {
      SCOPED_TRACE("call " + std::to_string(plan.first) + " of " + function);
      if (!round(plan)) break;
      hit.insert(function);
    }
  }
  return hit;
}

Functions sweep(const Work& work) {
  return sweep(called_by(work), {}, [&](const FaultPlan& plan) { return attempt(plan, work); });
}

/// The programs stay, but each round allocates its scratch memory anew.
void sweep_jobs(const Queue& on, const FaultPlan& kind, const std::vector<Job>& list = jobs()) {
  for (const Job& job : list) {
    SCOPED_TRACE(job.name);
    const Work work = [&] { return job.run(on); };
    const Functions hit = sweep(called_by(work), kind, [&](const FaultPlan& plan) {
      on.runtime().release_scratch();
      const bool struck = attempt(plan, work);
      clFinish(on.get());
      if (plan.lasting == Lasting::no) {
        EXPECT_EQ(work(), "") << "after the fault";
      }
      return struck;
    });
    ASSERT_EQ(hit.count("clEnqueueNDRangeKernel"), 1U);
  }
  on.runtime().release_scratch();
  EXPECT_EQ(on.runtime().scratch().bytes, 0U);
}

FaultPlan lost_device() {
  return {"", 0, CL_DEVICE_NOT_AVAILABLE, Lasting::for_all};
}

class Faults : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(references(), before_) << "a handle has leaked"; }

 private:
  References before_ = references();
};

TEST_F(Faults, OutOfMemory) {
  sweep_jobs(fresh_queue(), {});
}

TEST_F(Faults, OutOfMemoryWithStagedTransfersOutOfOrder) {
  sweep_jobs(unordered_queue(fresh_queue(staging_options()).runtime()), {});
}

TEST_F(Faults, LostDevice) {
  sweep_jobs(fresh_queue(), lost_device());
}

TEST_F(Faults, LostDeviceWithStagedTransfers) {
  sweep_jobs(fresh_queue(staging_options()), lost_device());
}

// Only with a GPU's shapes does a short search launch kernels with no events.
TEST_F(Faults, AmongLaunchesWithNoEvents) {
  RuntimeOptions options = runtime_options();
  options.tuning["gpu_shapes"] = 1;
  const Queue on = fresh_queue(options);
  const auto search = std::find_if(jobs().begin(), jobs().end(), [](const Job& job) {
    return job.name.rfind("bounds: ", 0) == 0;
  });
  ASSERT_NE(search, jobs().end());
  for (const FaultPlan& kind : {FaultPlan{}, lost_device()}) sweep_jobs(on, kind, {*search});
}

TEST_F(Faults, WhileARuntimeAndItsQueuesAreMade) {
  const Functions hit = sweep([] {
    const Queue own = fresh_queue();
    const Queue borrowed{own.runtime(), queue().get()};
    return own.runtime().device().name == runtime().device().name ? "" : "another device";
  });
  EXPECT_EQ(hit.count("clCreateCommandQueue"), 1U);
  const Fault fault{{"clCreateContext"}};
  EXPECT_TRUE(fails([] { return Runtime{}; }, "context", ErrorKind::out_of_memory));
}

TEST_F(Faults, ThroughTheCInterface) {
  for (const CUse& use : c_uses()) {
    SCOPED_TRACE(use.name);
    const std::string right = use.in_c(Probe::nothing);
    const Work work = [&] { return use.in_c(Probe::nothing) == right ? "" : "a wrong result"; };
    EXPECT_FALSE(sweep(work).empty());
    EXPECT_EQ(work(), "") << "after the faults";
  }
  for (const char* function : {"clCreateContext", "clCreateCommandQueue"}) {
    const Fault fault{{function}};
    clpix_runtime* opened = nullptr;
    cl_command_queue its_queue = nullptr;
    EXPECT_EQ(clpix_runtime_open(nullptr, nullptr, &opened, &its_queue), CL_OUT_OF_HOST_MEMORY);
  }
}

TEST_F(Faults, AFailedDownloadOfAnImageObjectHasEndedWhenItThrows) {
  const Queue on = fresh_queue();
  const Pixels pixels = flat({512, 512}, Format::gray8, 9), result{pixels.size(), pixels.format()};
  const cases::ImageObject object{
      on.runtime(), pixels.size(), {CL_R, CL_UNORM_INT8}, pixels.data()};
  const Event gate = Event::adopt(clCreateUserEvent(on.runtime().context(), nullptr));
  const auto opener = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    clSetUserEventStatus(gate.get(), CL_COMPLETE);
  });
  const Fault fault{{"clEnqueueMarkerWithWaitList"}};
  EXPECT_TRUE(
      fails([&] { download(on, object, result, {gate}); }, "marker", ErrorKind::out_of_memory));
  const Pixels at_once = reference::copy_of(result);
  clFinish(on.get());
  EXPECT_TRUE(same(result, at_once));
}

TEST_F(Faults, WhileDevicesAreListed) {
  // A platform that does not answer is passed over, so that it cannot hide the others.
  const Functions hit = sweep([] {
    for (const DeviceInfo& device : list_devices()) {
      if (device.name.empty() || device.max_allocation == 0) return "half a description";
    }
    return "";
  });
  EXPECT_EQ(hit.count("clGetDeviceInfo"), 1U);
}

TEST_F(Faults, WhileAProgramIsCompiledStoredOrLoaded) {
  const ProgramSource source{"one", "kernel void one(global int* x) { *x = 1; }", "", {}};
  std::optional<TemporaryFolder> folder{std::in_place};
  setenv("POCL_KERNEL_CACHE", "0", 1);  // Or else the program is left to PoCL, and never stored.
  const Work build = [&] {
    CacheOptions options;
    options.directory = folder->path();
    cl_program program = ProgramCache{options}.build(runtime().context(), source);
    const cl_int status = clReleaseProgram(program);  // The sweep fails this call too.
    return program != nullptr && (status == CL_SUCCESS || status == FaultPlan{}.status)
               ? ""
               : "not a program";
  };
  for (const bool stored : {false, true}) {
    const Functions hit = sweep(called_by(build), {}, [&](const FaultPlan& plan) {
      if (!stored) folder.emplace();
      const bool struck = attempt(plan, build);
      EXPECT_EQ(build(), "") << "after the fault";
      return struck;
    });
    EXPECT_EQ(hit.count(stored ? "clCreateProgramWithBinary" : "clCreateProgramWithSource"), 1U);
  }
  unsetenv("POCL_KERNEL_CACHE");
}

TEST_F(Faults, WhileKernelsAndInnerQueuesAreFirstMade) {
  const Functions makers{"clCreateKernel", "clGetKernelWorkGroupInfo", "clCreateCommandQueue"};
  for (const Job& job : jobs()) {
    SCOPED_TRACE(job.name);
    const Functions hit = sweep(makers, {}, [&](const FaultPlan& plan) {
      const Queue on = fresh_queue(staging_options());
      const bool struck = attempt(plan, [&] { return job.run(on); });
      EXPECT_EQ(job.run(on), "") << "after the fault";
      return struck;
    });
    ASSERT_EQ(hit.count("clCreateKernel"), 1U);
  }
}

#ifdef CLPIX_TEST_WITH_CLFFT
/// As an application must, to free the plans that failed half-way.
class ClfftTeardown : public testing::Environment {
  void TearDown() override { clfftTeardown(); }
};
const auto* const clfft_teardown = testing::AddGlobalTestEnvironment(new ClfftTeardown);

/// Apart from the typical cases, because clFFT is wrong on some drivers.
Job clfft_job() {
  const auto prepare = [](cases::Fixture& fixture) -> cases::Job {
    const ImageView image = fixture.input().device;
    const Matcher matcher = matcher_of(fixture, patterns_of(fixture, {{{31, 17, 9, 7}}}),
                                       Method::sqdiff, {Engine::clfft});
    const auto hit = std::make_shared<Match>();
    const auto run = [=](const Queue& on, const WaitList& wait) {
      *hit = matcher.find(on, image, {}, wait).at(0);
      return Event{};
    };
    return {run, [=]() -> cases::Verdict {
              return {hit->x == 31 && hit->y == 17 ? "" : "the best hit is not the crop"};
            }};
  };
  return job_of({"find by clFFT", prepare, cases::typical_size, Format::gray8});
}

/// False where clFFT is wrong without our help: the refusal is then all that there is to test.
bool prepare_clfft(const Queue& on) {
  try {
    EXPECT_EQ(clfft_job().run(on), "");
    return true;
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("clFFT does not work"), std::string::npos);
    EXPECT_FALSE(clfft_is_known_good()) << error.what();
    return false;
  }
}

TEST_F(Faults, InTheClfftEngine) {
  const Queue on = fresh_queue();
  if (!prepare_clfft(on)) return;
  for (const FaultPlan& kind : {FaultPlan{}, lost_device()}) sweep_jobs(on, kind, {clfft_job()});
}

TEST_F(Faults, WhileClfftIsPlannedAndChecked) {
  if (!prepare_clfft(fresh_queue())) return;
  const Functions used = called_by([] { return clfft_job().run(fresh_queue()); });
  const Functions hit = sweep(used, {}, [&](const FaultPlan& plan) {
    const Queue on = fresh_queue();
    const bool struck = attempt(plan, [&] { return clfft_job().run(on); });
    EXPECT_EQ(clfft_job().run(on), "") << "after the fault";
    return struck;
  });
  EXPECT_EQ(hit.count("clEnqueueFillBuffer"), 1U);
}
#endif

TEST_F(Faults, FailedBuilds) {
  for (const Job& job : jobs()) {
    SCOPED_TRACE(job.name);
    const Queue on = fresh_queue();
    {
      const Fault fault{{"clBuildProgram", 0, CL_BUILD_PROGRAM_FAILURE, Lasting::for_function}};
      EXPECT_TRUE(fails([&] { job.run(on); }, "clpix-", ErrorKind::build_failed));
    }
    EXPECT_EQ(job.run(on), "");
  }
}

}  // namespace
}  // namespace clpix::test
