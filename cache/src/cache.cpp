#include "clpix/cache.hpp"

#include "builder.hpp"
#include "lasting.hpp"

namespace clpix {
namespace {

using namespace cache;

Key settings_key(const Driver& driver, cl_device_id device, const std::string& name) {
  return joined(model_key(driver, device), settings_fields(name));
}

}  // namespace

Driver cache::loader() {
  return {clGetPlatformInfo,         clGetDeviceInfo,       clGetContextInfo,
          clGetProgramInfo,          clGetProgramBuildInfo, clCreateProgramWithSource,
          clCreateProgramWithBinary, clBuildProgram,        clLinkProgram,
          clReleaseProgram,          clCreateKernel,        clGetKernelInfo,
          clGetKernelWorkGroupInfo,  clReleaseKernel};
}

struct ProgramCache::State : Builder {
  using Builder::Builder;
};

ProgramCache::ProgramCache(CacheOptions options)
    : state_(std::make_shared<State>(loader(), std::move(options))) {}

cl_program ProgramCache::build(cl_context context, const ProgramSource& source,
                               const Devices& devices) const {
  return state_->build(make_request(state_->driver(), context, source, devices)).release();
}

bool ProgramCache::prime(cl_context context, const ProgramSource& source,
                         cl_device_id device) const {
  return state_->prime(make_request(state_->driver(), context, source, {device}));
}

std::optional<std::string> ProgramCache::why_missing(const ProgramSource& source,
                                                     cl_device_id device) const {
  return state_->explain(device, source);
}

CacheStatistics ProgramCache::statistics() const {
  return state_->statistics();
}

void ProgramCache::save_settings(cl_device_id device, const std::string& name,
                                 const std::string& text) const {
  state_->store().put({name, lasting(settings_key(state_->driver(), device, name)), text, {}});
}

std::optional<std::string> ProgramCache::load_settings(cl_device_id device,
                                                       const std::string& name) const {
  const Lookup lookup = state_->store().find(settings_key(state_->driver(), device, name));
  for (const std::string& problem : lookup.problems) state_->warn(problem);
  if (!lookup.entry) return std::nullopt;
  return lookup.entry->content;
}

}  // namespace clpix
