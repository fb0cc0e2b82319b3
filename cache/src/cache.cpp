#include "clpix/cache.hpp"

#include <algorithm>

#include "builder.hpp"

namespace clpix {
namespace {

using namespace cache;

Driver loader() {
  return {clGetPlatformInfo,         clGetDeviceInfo,       clGetContextInfo,
          clGetProgramInfo,          clGetProgramBuildInfo, clCreateProgramWithSource,
          clCreateProgramWithBinary, clBuildProgram,        clReleaseProgram};
}

void require(bool condition, const std::string& complaint) {
  if (!condition) throw Error{ErrorKind::invalid_argument, complaint};
}

Request make_request(const Driver& driver, cl_context context, const ProgramSource& source,
                     const Devices& named) {
  const std::string name = display_name(source);
  require(context != nullptr, "cannot build " + name + ": the context is null");
  require(!source.text.empty(), "cannot build " + name + ": its source is empty");
  Devices devices;
  for (cl_device_id device : named.empty() ? driver.devices_of(context) : named) {
    require(device != nullptr, "cannot build " + name + ": a device is null");
    if (std::count(devices.begin(), devices.end(), device) == 0) devices.push_back(device);
  }
  return {context, devices, source, [=, &driver, &source](const std::string& options) {
            return driver.compile(context, devices, name, source.text, options);
          }};
}

Key settings_key(const Driver& driver, cl_device_id device, const std::string& name) {
  require(device != nullptr, "the device of the settings \"" + name + "\" is null");
  return joined(model_key(driver, device), settings_fields(name));
}

}  // namespace

struct ProgramCache::State : Builder {
  using Builder::Builder;
};

ProgramCache::ProgramCache(CacheOptions options)
    : state_(std::make_shared<State>(loader(), std::move(options))) {}

cl_program ProgramCache::build(cl_context context, const ProgramSource& source,
                               const Devices& devices) const {
  return state_->build(make_request(state_->driver(), context, source, devices)).release();
}

CacheStatistics ProgramCache::statistics() const {
  return state_->statistics();
}

void ProgramCache::save_settings(cl_device_id device, const std::string& name,
                                 const std::string& text) const {
  state_->store().put({name, settings_key(state_->driver(), device, name), text, {}});
}

std::optional<std::string> ProgramCache::load_settings(cl_device_id device,
                                                       const std::string& name) const {
  const Lookup lookup = state_->store().find(settings_key(state_->driver(), device, name));
  for (const std::string& problem : lookup.problems) state_->warn(problem);
  if (!lookup.entry) return std::nullopt;
  return lookup.entry->content;
}

}  // namespace clpix
