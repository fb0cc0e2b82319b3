// The programs and kernels that one runtime holds in memory.
#pragma once

#include <atomic>
#include <initializer_list>
#include <map>
#include <mutex>
#include <string_view>

#include "runtime/opencl.hpp"
#include "runtime/recipe.hpp"

namespace clpix::detail {

struct Kernel {
  cl::Kernel handle;
  const char* name = nullptr;
  std::string action;          ///< For errors.
  std::size_t group_size = 1;  ///< Every kernel declares its own.
  std::mutex arguments;        ///< Held from the first argument to the enqueue.
};

class Programs {
 public:
  Programs(cl_context context, cl_device_id device, ProgramCache cache, const Settings& settings)
      : context_(context), device_(device), cache_(std::move(cache)), settings_(settings) {}

  /// From memory, else through the cache. `name` must be a literal.
  Kernel& kernel(Variant variant, const char* name);
  /// For the programs that a call is about to use, the slowest first. Where the driver gains by it,
  /// this builds them on a thread each, and waits for them.
  void build_together(std::initializer_list<Variant> variants);

 private:
  struct Program {
    std::mutex mutex;  // Its own, so that one build does not hold up other operations.
    cl::Program handle;
    std::atomic<bool> is_built = false;
    std::map<std::string_view, Kernel> kernels;
  };

  Program& slot(Variant variant);
  /// The caller holds the program's mutex.
  void build(Variant variant, Program& program);

  cl_context context_;
  cl_device_id device_;
  ProgramCache cache_;
  Settings settings_;
  std::mutex mutex_;
  std::map<Variant, Program> programs_;
};

}  // namespace clpix::detail
