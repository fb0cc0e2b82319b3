#include "request.hpp"

#include <algorithm>

#include "offline.hpp"

namespace clpix::cache {

std::string display_name(const ProgramSource& source) {
  return source.name.empty() ? "a program" : source.name;
}

std::string stamp(const std::string& includes) {
  return " " + std::string{stamp_option} + "0x0" + includes;
}

Request make_request(const Driver& driver, cl_context context, const ProgramSource& source,
                     const Devices& named) {
  const std::string name = display_name(source);
  const auto require = [&](bool condition, const char* complaint) {
    if (condition) return;
    throw Error{ErrorKind::invalid_argument, "cannot build " + name + ": " + complaint};
  };
  require(context != nullptr, "the context is null");
  require(!source.text.empty(), "its source is empty");
  Devices devices;
  for (cl_device_id device : named.empty() ? driver.devices_of(context) : named) {
    require(device != nullptr, "a device is null");
    if (std::count(devices.begin(), devices.end(), device) == 0) devices.push_back(device);
  }
  return {context, devices, source, [=, &driver, &source](const std::string& options) {
            return driver.compile(context, devices, name,
                                  offline_preamble(driver, devices[0]) + source.text, options);
          }};
}

}  // namespace clpix::cache
