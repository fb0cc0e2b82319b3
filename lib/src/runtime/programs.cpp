#include "runtime/programs.hpp"

#include <array>
#include <future>

#include "clpix/trace.hpp"
#include "plumbing/query.hpp"

namespace clpix::detail {

Programs::Program& Programs::slot(Variant variant) {
  const std::lock_guard lock(mutex_);
  return programs_[variant];
}

void Programs::build(Variant variant, Program& program) {
  if (program.is_built) return;
  const ProgramSource source = source_of(variant, settings_);
  TraceSpan span(source.name, "compile");
  const std::uint64_t compiled = cache_.statistics().compiled;
  program.handle = cl::Program(cache_.build(context_, source, {device_}));
  program.is_built = true;
  if (cache_.statistics().compiled == compiled) span.set_category("cache load");
}

void Programs::build_together(std::initializer_list<Variant> variants) {
  if (settings_.parallel_builds == 0) return;
  std::vector<std::future<void>> builds;
  for (const Variant variant : variants) {
    Program& program = slot(variant);
    if (program.is_built) continue;
    builds.push_back(std::async(std::launch::async, [this, variant, &program] {
      const std::lock_guard lock(program.mutex);
      build(variant, program);
    }));
  }
  for (std::future<void>& one : builds) one.get();
}

Kernel& Programs::kernel(Variant variant, const char* name) {
  Program& program = slot(variant);
  const std::lock_guard lock(program.mutex);
  Kernel& kernel = program.kernels[name];
  if (kernel.handle() != nullptr) return kernel;

  build(variant, program);
  const std::string action = std::string("creating the kernel ") + name;
  cl_int status = CL_SUCCESS;
  cl::Kernel handle(clCreateKernel(program.handle(), name, &status));
  check(status, action.c_str());
  const auto group =
      query<std::array<std::size_t, 3>>(on_device(clGetKernelWorkGroupInfo, device_), handle(),
                                        CL_KERNEL_COMPILE_WORK_GROUP_SIZE, action.c_str());
  kernel.name = name;
  kernel.action = std::string("running the kernel ") + name;
  kernel.group_size = group[0];
  kernel.handle = std::move(handle);
  return kernel;
}

}  // namespace clpix::detail
