// Makes a program and its stand-in look like one program that was built from source.
#include "layer.hpp"

namespace clpix::layer {
namespace {

void report(cl_int* destination, cl_int status) {
  if (destination != nullptr) *destination = status;
}

/// The program that holds the executable.
cl_program built_program(cl_program program) {
  cl_program stand_in = layer().registry.stand_in(program);
  return stand_in != nullptr ? stand_in : program;
}

cl_program CL_API_CALL create_program(cl_context context, cl_uint count, const char** strings,
                                      const size_t* lengths, cl_int* status) {
  cl_program program =
      layer().next.clCreateProgramWithSource(context, count, strings, lengths, status);
  // A program that cannot be recorded is simply not cached.
  guarded([&] {
    if (program != nullptr) layer().registry.add(program);
    return CL_SUCCESS;
  });
  return program;
}

cl_int CL_API_CALL retain_program(cl_program program) {
  const cl_int status = layer().next.clRetainProgram(program);
  if (status == CL_SUCCESS) layer().registry.retain(program);
  return status;
}

// The record goes first, because the driver may hand the same address to another thread at once.
cl_int CL_API_CALL release_program(cl_program program) {
  if (cl_program stand_in = layer().registry.release(program)) {
    layer().next.clReleaseProgram(stand_in);
  }
  return layer().next.clReleaseProgram(program);
}

cl_int CL_API_CALL program_info(cl_program program, cl_program_info name, size_t room, void* value,
                                size_t* size) {
  const bool is_own = name == CL_PROGRAM_REFERENCE_COUNT || name == CL_PROGRAM_SOURCE;
  return layer().next.clGetProgramInfo(is_own ? program : built_program(program), name, room, value,
                                       size);
}

/// On a miss the application's program has met the compiler, even if a stand-in does the work.
bool has_own_log(cl_program program, cl_device_id device) {
  cl_build_status status = CL_BUILD_NONE;
  layer().next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                     &status, nullptr);
  return status != CL_BUILD_NONE;
}

cl_int CL_API_CALL build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                              size_t room, void* value, size_t* size) {
  return guarded([&] {
    const auto query = layer().next.clGetProgramBuildInfo;
    if (name == CL_PROGRAM_BUILD_LOG && has_own_log(program, device)) {
      return query(program, device, name, room, value, size);
    }
    const auto record = layer().registry.find(program);
    if (name != CL_PROGRAM_BUILD_OPTIONS || !record || !record->options) {
      return query(built_program(program), device, name, room, value, size);
    }
    std::size_t ignored = 0;
    const cl_int status = query(built_program(program), device, name, 0, nullptr, &ignored);
    if (status != CL_SUCCESS) return status;
    return answer(record->options->c_str(), record->options->size() + 1, room, value, size);
  });
}

/// A kernel of a stand-in keeps the application's program alive, as one of its own would.
cl_int adopt(cl_kernel kernel, cl_program program) {
  return guarded([&] {
    layer().registry.add(kernel, program);
    return retain_program(program);
  });
}

cl_kernel adopted(cl_kernel kernel, cl_program program, cl_int* status) {
  if (kernel == nullptr || program == nullptr) return kernel;
  const cl_int result = adopt(kernel, program);
  if (result == CL_SUCCESS) return kernel;
  layer().registry.release(kernel);
  layer().next.clReleaseKernel(kernel);
  report(status, result);
  return nullptr;
}

cl_kernel CL_API_CALL create_kernel(cl_program program, const char* name, cl_int* status) {
  cl_program built = built_program(program);
  return adopted(layer().next.clCreateKernel(built, name, status),
                 built != program ? program : nullptr, status);
}

cl_kernel CL_API_CALL clone_kernel(cl_kernel kernel, cl_int* status) {
  return adopted(layer().next.clCloneKernel(kernel, status), layer().registry.program_of(kernel),
                 status);
}

cl_int CL_API_CALL create_kernels(cl_program program, cl_uint room, cl_kernel* kernels,
                                  cl_uint* count) {
  cl_program built = built_program(program);
  if (built == program) return layer().next.clCreateKernelsInProgram(program, room, kernels, count);
  cl_uint created = 0;
  cl_int status = layer().next.clCreateKernelsInProgram(built, room, kernels, &created);
  if (status != CL_SUCCESS) return status;
  if (count != nullptr) *count = created;
  for (cl_uint i = 0; kernels != nullptr && i < created; ++i) {
    kernels[i] = adopted(kernels[i], program, &status);
  }
  return status;
}

cl_int CL_API_CALL retain_kernel(cl_kernel kernel) {
  const cl_int status = layer().next.clRetainKernel(kernel);
  if (status == CL_SUCCESS) layer().registry.retain(kernel);
  return status;
}

cl_int CL_API_CALL release_kernel(cl_kernel kernel) {
  cl_program program = layer().registry.release(kernel);
  const cl_int status = layer().next.clReleaseKernel(kernel);
  if (program != nullptr) release_program(program);
  return status;
}

cl_int CL_API_CALL kernel_info(cl_kernel kernel, cl_kernel_info name, size_t room, void* value,
                               size_t* size) {
  cl_program program = name == CL_KERNEL_PROGRAM ? layer().registry.program_of(kernel) : nullptr;
  if (program != nullptr) return answer(&program, sizeof(cl_program), room, value, size);
  return layer().next.clGetKernelInfo(kernel, name, room, value, size);
}

}  // namespace

void take_over_handles(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = create_program;
  table.clRetainProgram = retain_program;
  table.clReleaseProgram = release_program;
  table.clGetProgramInfo = program_info;
  table.clGetProgramBuildInfo = build_info;
  table.clCreateKernel = create_kernel;
  table.clCloneKernel = clone_kernel;
  table.clCreateKernelsInProgram = create_kernels;
  table.clRetainKernel = retain_kernel;
  table.clReleaseKernel = release_kernel;
  table.clGetKernelInfo = kernel_info;
}

}  // namespace clpix::layer
