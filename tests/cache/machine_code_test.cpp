// Cubins beside NVIDIA's PTX, with a fake driver and a fake assembler.
#include <thread>

#include "fake_driver.hpp"

namespace clpix::test {
namespace {

class MachineCode : public FakeTest {
 protected:
  MachineCode() { device.platform = "NVIDIA CUDA"; }

  bool loads_cubin(const ProgramSource& program = source()) {
    EXPECT_EQ(run(program).loaded, 1U);
    return is_cubin(fake.last_binary);
  }
  static bool is_cubin(const std::string& binary) { return binary.rfind("cubin", 0) == 0; }
};

TEST_F(MachineCode, IsWhatAHitLoads) {
  prime(source(), options());
  EXPECT_TRUE(loads_cubin());
  EXPECT_FALSE(prime(source(), options()));
}

TEST_F(MachineCode, KeepsNoApplicationWaitingUntilTheDriversOwnCacheFailsIt) {
  run();
  EXPECT_EQ(cache::decode_entry(read_bytes(only_entry())).machine_code, "");
  fake.refuses = [](const std::string& binary) {
    if (!is_cubin(binary)) std::this_thread::sleep_for(std::chrono::milliseconds{250});
    return false;
  };
  run();
  EXPECT_NE(cache::decode_entry(read_bytes(only_entry())).machine_code, "");
  EXPECT_TRUE(loads_cubin());
  EXPECT_EQ(fake.compiles, 1);
}

TEST_F(MachineCode, IsNotMadeForProgramsWithImages) {
  const ProgramSource program{"p", ".param .texref image", "", {}};
  prime(program, options());
  EXPECT_FALSE(loads_cubin(program));
}

TEST_F(MachineCode, GivesWayToPtxIfItCannotBeMade) {
  const ProgramSource program{"p", "unassemblable", "", {}};
  EXPECT_TRUE(prime(program, options()));
  EXPECT_TRUE(mentions(log(), "nvPTXCompilerCompile failed with status 3"));
  EXPECT_FALSE(loads_cubin(program));
}

TEST_F(MachineCode, IsNotKeptIfTheDriverRefusesIt) {
  fake.refuses = is_cubin;
  prime(source(), options());
  fake.refuses = nullptr;
  EXPECT_FALSE(loads_cubin());
}

TEST_F(MachineCode, IsNotKeptIfItsKernelsDiffer) {
  fake.cubins_lose_arguments = true;
  prime(source(), options());
  EXPECT_TRUE(mentions(log(), "its kernels differ"));
  EXPECT_FALSE(loads_cubin());
}

TEST_F(MachineCode, IsNotMadeForOptionsThatOnlyTheDriverUnderstands) {
  ProgramSource program = source();
  program.options = "-cl-nv-maxrregcount=32";
  prime(program, options());
  EXPECT_FALSE(loads_cubin(program));
}

TEST_F(MachineCode, IsDroppedOnceTheDriverRefusesIt) {
  prime(source(), options());
  fake.refuses = is_cubin;
  EXPECT_FALSE(loads_cubin());
  EXPECT_TRUE(mentions(log(), "refused"));
  EXPECT_FALSE(loads_cubin());
  EXPECT_FALSE(mentions(log(), "refused"));
}

TEST_F(MachineCode, OutlastsAShortageOfMemory) {
  fake.refusal = CL_OUT_OF_RESOURCES;
  fake.refuses = is_cubin;
  prime(source(), options());
  fake.refuses = nullptr;
  EXPECT_TRUE(prime(source(), options()));
  fake.refuses = is_cubin;
  EXPECT_FALSE(loads_cubin());
  fake.refuses = [](const std::string&) { return true; };
  EXPECT_EQ(run().compiled, 1U);
  fake.refuses = nullptr;
  EXPECT_TRUE(loads_cubin());
}

TEST_F(MachineCode, CanBeTurnedOffAndAddedLaterByPriming) {
  set_variable("CLPIX_CACHE_MACHINE_CODE", "0");
  prime(source(), options());
  set_variable("CLPIX_CACHE_MACHINE_CODE", nullptr);
  EXPECT_FALSE(loads_cubin());
  EXPECT_TRUE(prime(source(), options()));
  EXPECT_TRUE(loads_cubin());
  set_variable("CLPIX_CACHE_MACHINE_CODE", "0");
  EXPECT_FALSE(loads_cubin());
}

}  // namespace
}  // namespace clpix::test
