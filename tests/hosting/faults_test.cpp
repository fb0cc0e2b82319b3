// Each OpenCL call of a job fails in turn.
#include <optional>
#include <set>

#include "jobs.hpp"
#include "spy.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

/// Either the work fails and names the injected status, or it gets by and is right.
/// Returns the function that failed: none once the plan starts beyond the work's last call.
std::string attempt(const FaultPlan& plan, const std::function<std::string()>& work) {
  const Fault fault{plan};
  const auto place = [&] { return "call " + std::to_string(plan.first) + ", " + fault.victim(); };
  try {
    const std::string wrong = work();
    // A transfer on another thread reports through its event.
    EXPECT_TRUE(wrong.empty() || fault.event_failure() == plan.status) << place() << ": " << wrong;
  } catch (const Error& error) {
    const std::string story = place() + ": " + error.what();
    EXPECT_NE(fault.victim(), "") << story;
    EXPECT_EQ(error.status(), plan.status) << story;
    EXPECT_NE(std::string(error.what()).find("CL_"), std::string::npos) << story;
    if (error.status() == CL_OUT_OF_HOST_MEMORY) {
      EXPECT_EQ(error.kind(), ErrorKind::out_of_memory) << story;
    }
  }
  return fault.victim();
}

/// Calls `round` with each position of the fault, until one hits nothing or the test has failed.
/// Returns the functions that were hit.
std::set<std::string> sweep(FaultPlan plan,
                            const std::function<std::string(const FaultPlan&)>& round) {
  std::set<std::string> victims;
  for (plan.first = 0; !testing::Test::HasFailure(); ++plan.first) {
    const std::string victim = round(plan);
    if (victim.empty()) break;
    victims.insert(victim);
  }
  EXPECT_FALSE(victims.empty());
  return victims;
}

FaultPlan only(const std::set<std::string>& functions) {
  FaultPlan plan;
  plan.counts = [functions](const std::string& name) { return functions.count(name) != 0; };
  return plan;
}

class Faults : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(references(), before_) << "a handle has leaked"; }

  /// The programs stay, but each round allocates its scratch memory anew.
  static void sweep_all_jobs(const Queue& on, const FaultPlan& kind) {
    for (const Job& job : jobs()) {
      SCOPED_TRACE(job.name);
      ASSERT_EQ(job.run(on), "");
      const auto victims = sweep(kind, [&](const FaultPlan& plan) {
        on.runtime().release_scratch();
        std::string victim = attempt(plan, [&] { return job.run(on); });
        clFinish(on.get());
        if (!plan.lasting) {
          EXPECT_EQ(job.run(on), "") << "after a fault in " << victim;
        }
        return victim;
      });
      ASSERT_EQ(victims.count("clEnqueueNDRangeKernel"), 1U);
    }
    on.runtime().release_scratch();
    EXPECT_EQ(on.runtime().scratch().bytes, 0U);
  }

  static FaultPlan lost_device() {
    FaultPlan plan;
    plan.status = CL_DEVICE_NOT_AVAILABLE;
    plan.lasting = true;
    return plan;
  }

 private:
  References before_ = references();
};

TEST_F(Faults, OutOfMemory) {
  sweep_all_jobs(fresh_queue(), {});
}

TEST_F(Faults, OutOfMemoryWithStagedTransfersOutOfOrder) {
  sweep_all_jobs(unordered_queue(fresh_queue(staging_options()).runtime()), {});
}

TEST_F(Faults, LostDevice) {
  sweep_all_jobs(fresh_queue(), lost_device());
}

TEST_F(Faults, LostDeviceWithStagedTransfers) {
  sweep_all_jobs(fresh_queue(staging_options()), lost_device());
}

TEST_F(Faults, WhileARuntimeAndItsQueuesAreMade) {
  const auto victims = sweep({}, [](const FaultPlan& plan) {
    return attempt(plan, [] {
      const Queue own{Runtime{runtime().context(), runtime().device().id, runtime_options()}};
      const Queue borrowed{own.runtime(), queue().get()};
      return own.runtime().device().name == runtime().device().name ? "" : "another device";
    });
  });
  EXPECT_EQ(victims.count("clCreateCommandQueue"), 1U);
  const Fault fault{only({"clCreateContext"})};
  EXPECT_TRUE(fails([] { return Runtime{}; }, "context", ErrorKind::out_of_memory));
}

TEST_F(Faults, WhileDevicesAreListed) {
  // A platform that does not answer is passed over, so that it cannot hide the others.
  const auto victims = sweep({}, [](const FaultPlan& plan) {
    return attempt(plan, [] {
      for (const DeviceInfo& device : list_devices()) {
        if (device.name.empty() || device.max_allocation == 0) return "half a description";
      }
      return "";
    });
  });
  EXPECT_EQ(victims.count("clGetDeviceInfo"), 1U);
}

TEST_F(Faults, WhileAProgramIsCompiledStoredOrLoaded) {
  const ProgramSource source{"one", "kernel void one(global int* x) { *x = 1; }", "", {}};
  for (const bool stored : {false, true}) {
    std::optional<TemporaryFolder> folder{std::in_place};
    const auto build = [&] {
      CacheOptions options;
      options.directory = folder->path();
      cl_program program = ProgramCache{options}.build(runtime().context(), source);
      return clReleaseProgram(program) == CL_SUCCESS ? "" : "not a program";
    };
    if (stored) build();
    const auto victims = sweep({}, [&](const FaultPlan& plan) {
      if (!stored) folder.emplace();
      std::string victim = attempt(plan, build);
      EXPECT_STREQ(build(), "") << "after a fault in " << victim;
      return victim;
    });
    EXPECT_EQ(victims.count(stored ? "clCreateProgramWithBinary" : "clCreateProgramWithSource"),
              1U);
  }
}

TEST_F(Faults, WhileKernelsAndInnerQueuesAreFirstMade) {
  const FaultPlan kind =
      only({"clCreateKernel", "clGetKernelWorkGroupInfo", "clCreateCommandQueue"});
  for (const Job& job : jobs()) {
    SCOPED_TRACE(job.name);
    ASSERT_EQ(job.run(fresh_queue(staging_options())), "");
    sweep(kind, [&](const FaultPlan& plan) {
      const Queue on = fresh_queue(staging_options());
      std::string victim = attempt(plan, [&] { return job.run(on); });
      EXPECT_EQ(job.run(on), "") << "after a fault in " << victim;
      return victim;
    });
  }
}

TEST_F(Faults, FailedBuilds) {
  FaultPlan plan = only({"clBuildProgram"});
  plan.status = CL_BUILD_PROGRAM_FAILURE;
  plan.lasting = true;
  for (const Job& job : jobs()) {
    SCOPED_TRACE(job.name);
    const Queue on = fresh_queue();
    {
      const Fault fault{plan};
      EXPECT_TRUE(fails([&] { job.run(on); }, "clpix-", ErrorKind::build_failed));
    }
    EXPECT_EQ(job.run(on), "");
  }
}

}  // namespace
}  // namespace clpix::test
