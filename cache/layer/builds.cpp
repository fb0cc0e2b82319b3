// Only the first build of a program from source, for all of its devices, goes through the cache.
#include "layer.hpp"

#include <algorithm>

namespace clpix::layer {
namespace {

using Notify = void(CL_CALLBACK*)(cl_program, void*);

struct BuildCall {
  cl_program program;
  cl_uint device_count;
  const cl_device_id* devices;
  const char* options;

  std::string option_text() const { return options != nullptr ? options : ""; }
};

/// One stand-in cannot serve a program whose devices are built one by one.
bool covers(const BuildCall& call, const cache::Devices& all) {
  if (call.devices == nullptr) return call.device_count == 0;
  return call.device_count == all.size() &&
         std::is_permutation(all.begin(), all.end(), call.devices);
}

/// The status of the build, or nothing if the call is to pass through.
std::optional<cl_int> build_cached(const BuildCall& call) {
  constexpr const char* action = "querying the program";
  const cl_icd_dispatch& next = layer().next;
  cl_program program = call.program;
  const std::string options = call.option_text();
  if (options.find(cache::stamp_option) != std::string::npos) return std::nullopt;

  std::optional<cl_int> status;
  const auto compile = [&](const std::string& given) {
    const bool stamped = given != options;
    status =
        layer().builder.driver().build(program, {call.devices, call.devices + call.device_count},
                                       stamped ? given.c_str() : call.options);
    if (stamped) layer().registry.set_build(program, nullptr, options);
    check(*status, "building the program");
    check(next.clRetainProgram(program), "clRetainProgram");
    return layer().builder.driver().own(program);
  };
  try {
    const auto devices =
        cache::query_list<cl_device_id>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES, action);
    const ProgramSource source{
        {},
        cache::query_text(next.clGetProgramInfo, program, CL_PROGRAM_SOURCE, action),
        options,
        {}};
    if (!covers(call, devices) || source.text.empty()) return std::nullopt;
    auto* context =
        cache::query<cl_context>(next.clGetProgramInfo, program, CL_PROGRAM_CONTEXT, action);
    cache::Program built = layer().builder.build({context, devices, source, compile, false});
    if (built.get() != program) layer().registry.set_build(program, built.release(), options);
    return CL_SUCCESS;
  } catch (const std::exception&) {
    return status;
  }
}

/// Before another build, brings the application's own program to the state that it seems to be in.
cl_int retire_stand_in(cl_program program, const ProgramRecord& record) {
  if (record.kernels != 0) return CL_INVALID_OPERATION;
  layer().registry.set_build(program, nullptr, std::nullopt);
  if (record.stand_in == nullptr) return CL_SUCCESS;
  const cl_icd_dispatch& next = layer().next;
  next.clReleaseProgram(record.stand_in);
  // If this fails, the build that follows says what is wrong or replaces it.
  next.clBuildProgram(program, 0, nullptr, record.options.value_or("").c_str(), nullptr, nullptr);
  return CL_SUCCESS;
}

cl_int CL_API_CALL build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                                 const char* options, Notify notify, void* data) {
  std::optional<cl_int> cached;
  const cl_int status = guarded([&] {
    const auto record = layer().registry.begin_build(program);
    if (!record) return CL_SUCCESS;
    if (!record->fresh) return retire_stand_in(program, *record);
    if (notify != nullptr || data == nullptr)
      cached = build_cached({program, count, devices, options});
    return CL_SUCCESS;
  });
  if (status != CL_SUCCESS) return status;
  if (!cached) return layer().next.clBuildProgram(program, count, devices, options, notify, data);
  const bool finished = *cached == CL_SUCCESS || *cached == CL_BUILD_PROGRAM_FAILURE;
  if (notify != nullptr && finished) notify(program, data);
  return *cached;
}

cl_int CL_API_CALL compile_program(cl_program program, cl_uint count, const cl_device_id* devices,
                                   const char* options, cl_uint header_count,
                                   const cl_program* headers, const char** header_names,
                                   Notify notify, void* data) {
  const cl_int status = guarded([&] {
    const auto record = layer().registry.begin_build(program);
    return record ? retire_stand_in(program, *record) : CL_SUCCESS;
  });
  if (status != CL_SUCCESS) return status;
  return layer().next.clCompileProgram(program, count, devices, options, header_count, headers,
                                       header_names, notify, data);
}

}  // namespace

void take_over_builds(cl_icd_dispatch& table) {
  table.clBuildProgram = build_program;
  table.clCompileProgram = compile_program;
}

}  // namespace clpix::layer
