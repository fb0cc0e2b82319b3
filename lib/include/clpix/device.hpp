// Listing and choosing OpenCL devices.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clpix/error.hpp"

namespace clpix {

enum class DeviceKind { discrete_gpu, integrated_gpu, cpu, other };

struct DeviceInfo {
  cl_device_id id = nullptr;
  DeviceKind kind = DeviceKind::other;
  std::string name;
  std::string vendor;
  std::string platform;
  std::string version;
  std::string driver;
  unsigned compute_units = 0;
  std::size_t max_group_size = 0;
  std::uint64_t local_memory = 0;
  std::uint64_t global_memory = 0;
  std::uint64_t max_allocation = 0;
  bool shares_host_memory = false;
  bool has_int64 = true;  ///< Only the embedded profile may lack 64-bit integers.
  std::string board;      ///< The product, where AMD's driver has only the chip in `name`.
};

/// False below OpenCL 1.2 or without 64-bit integers, where a Runtime cannot be made.
CLPIX_API bool is_supported(const DeviceInfo& device);

/// Every device that answers, of every platform. A position in this list is a device's index.
CLPIX_API std::vector<DeviceInfo> list_devices();

/// The device with this index, or with this text in its name, board, vendor or platform, in any
/// case. Empty: CLPIX_DEVICE, else any supported device. Among several, a discrete GPU comes first,
/// then any GPU, then a CPU. A named GPU that is unsupported does not give way to a CPU.
CLPIX_API DeviceInfo choose_device(const std::string& selector = {});

}  // namespace clpix
