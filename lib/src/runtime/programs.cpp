#include "runtime/programs.hpp"

#include <array>

#include "clpix/trace.hpp"
#include "plumbing/query.hpp"

namespace clpix::detail {

Programs::Program& Programs::slot(Variant variant) {
  const std::lock_guard lock(mutex_);
  return programs_[variant];
}

Kernel& Programs::kernel(Variant variant, const char* name) {
  Program& program = slot(variant);
  const std::lock_guard lock(program.mutex);
  Kernel& kernel = program.kernels[name];
  if (kernel.handle() != nullptr) return kernel;

  if (program.handle() == nullptr) {
    const ProgramSource source = source_of(variant, settings_);
    TraceSpan span(source.name, "compile");
    const std::uint64_t compiled = cache_.statistics().compiled;
    program.handle = cl::Program(cache_.build(context_, source, {device_}));
    if (cache_.statistics().compiled == compiled) span.set_category("cache load");
  }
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
