// Small cases for slow devices and simulators: --gtest_filter='Quick.*'.
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "call_counts.hpp"
#include "support/checks.hpp"
#include "support/trial.hpp"

namespace clpix::test {
namespace {

void check_case(const Queue& on, const cases::Case& job, Placement placement) {
  SCOPED_TRACE(testing::Message() << label(job) << ", placed " << placement);
  Trial trial{on, job, placement};
  trial.fill();
  trial.run(on);
  EXPECT_EQ(trial.fault(), "");
}

void check_quickly(const cases::Description& operation) {
  EXPECT_FALSE(operation.tiny.empty() || operation.typical.empty() || operation.benchmarks.empty());
  for (const cases::Case& job : operation.tiny) {
    check_case(queue(), job, Placement::odd);
    if (reference::area(job.size) > 1000) continue;  // A simulator would take too long.
    check_case(queue(), job, Placement::tight);
    check_case(queue(), job, Placement::at_end);
  }
}

[[maybe_unused]] const bool registered = test_each_operation("Quick", check_quickly);

/// Keeps the kernels that have not run, as "RECIPE/KERNEL". A recipe's element types count as one.
class Coverage : public testing::Test, private CallWatcher {
 protected:
  void SetUp() override {
    for (const ProgramVariant& variant : runtime().variants()) {
      const std::shared_ptr<_cl_program> program{
          runtime().cache().build(runtime().context(), variant.source), clReleaseProgram};
      std::array<char, 4096> names{};
      check(clGetProgramInfo(program.get(), CL_PROGRAM_KERNEL_NAMES, names.size(), names.data(),
                             nullptr),
            "clGetProgramInfo");
      std::istringstream list{names.data()};
      for (std::string name; std::getline(list, name, ';');) {
        missed.insert(recipe_in(variant.source.name) + "/" + name);
      }
    }
    watch_calls(this);
  }
  void TearDown() override { watch_calls(nullptr); }

  /// OpenCL has no name for a program, but the cache tells its log of each that it gives out.
  Queue watched_queue() {
    RuntimeOptions options = runtime_options();
    options.tuning["parallel_builds"] = 0;  // Each program must follow its own news.
    options.cache.log = [this](LogLevel, const std::string& news) {
      if (std::string recipe = recipe_in(news); !recipe.empty()) newest_ = std::move(recipe);
    };
    return fresh_queue(options);
  }

  std::set<std::string> missed;

 private:
  static std::string recipe_in(const std::string& text) {
    static const std::regex name{R"(clpix-([\w-]+?)(-[usf]\d+)?([^\w-]|$))"};
    std::smatch found;
    return std::regex_search(text, found, name) ? found.str(1) : "";
  }

  void building(cl_program program) override { recipes_.erase(program); }
  void creating_kernel_of(cl_program program) override { recipes_.emplace(program, newest_); }
  void launching(cl_kernel kernel) override {
    cl_program program = nullptr;
    std::array<char, 256> name{};
    check(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr),
          "clGetKernelInfo");
    check(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr),
          "clGetKernelInfo");
    missed.erase(recipes_[program] + "/" + name.data());
  }

  std::string newest_;
  std::map<cl_program, std::string> recipes_;
};

TEST_F(Coverage, TheQuickCasesReachEveryKernelOfEachRecipe) {
  ASSERT_FALSE(missed.empty());
  const Queue on = watched_queue();
  for (const cases::Description& operation : cases::all_descriptions()) {
    for (const cases::Case& job : operation.tiny) check_case(on, job, Placement::odd);
  }
  for (const std::string& kernel : missed) ADD_FAILURE() << "no tiny case runs " << kernel;
}

}  // namespace
}  // namespace clpix::test
