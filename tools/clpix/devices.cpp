#include "commands.hpp"
#include "diagnosis.hpp"
#include "results.hpp"

namespace clpix::tools {
namespace {

int run(const CommonOptions& common) {
  const std::vector<DeviceInfo> devices = list_devices();
  cl_device_id chosen = nullptr;
  std::string failure = "there is no OpenCL device";
  try {
    if (!devices.empty()) {
      const DeviceInfo best = choose_device(common.device);
      if (is_supported(best)) chosen = best.id;
      failure =
          best.name + " needs a driver with " + (best.has_int64 ? "OpenCL 1.2" : "64-bit integers");
    }
  } catch (const Error& error) {
    failure = error.what();
  }
  report_devices(common.json, devices, chosen, diagnose(devices));
  if (chosen != nullptr) return exit_success;
  print_error(failure);
  return exit_failure;
}

}  // namespace

void define_devices(CLI::App& tool) {
  CLI::App& command =
      add_command(tool, "devices", "List the OpenCL devices, and explain any that are missing",
                  {"clpix devices", "clpix devices --device nvidia --json"});
  set_action(command, run);
}

}  // namespace clpix::tools
