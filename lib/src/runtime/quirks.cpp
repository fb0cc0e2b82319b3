#include "runtime/quirks.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <future>
#include <string_view>
#include <thread>
#include <utility>

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/describe.hpp"
#include "runtime/os_process.hpp"

namespace clpix::detail::quirks {
namespace {

bool is_rusticl(const DeviceInfo& device) {
  return device.platform == "rusticl";
}

/// ROCm names a device by its instruction set, as in "gfx90a:sramecc+:xnack-".
bool has_amd_dot_product(const std::string& name) {
  constexpr std::array<unsigned long, 4> without{0x909, 0x90c, 0x1010, 0x1013};
  const unsigned long chip = std::strtoul(name.c_str() + 3, nullptr, 16);
  return chip >= 0x906 && std::count(without.begin(), without.end(), chip) == 0;
}

bool accelerates_standard_dot_product(cl_device_id device) {
  // CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR. The extension's first
  // version lacks it, and then promises nothing.
  constexpr cl_device_info acceleration = 0x1075;
  constexpr std::size_t unsigned_accelerated = 1;
  std::array<cl_bool, 6> answers{};
  if (!has_extension(device, "cl_khr_integer_dot_product")) return false;
  const cl_int status =
      clGetDeviceInfo(device, acceleration, sizeof answers, answers.data(), nullptr);
  if (status != CL_INVALID_VALUE) check(status, "asking about a device");
  return answers[unsigned_accelerated] != CL_FALSE;
}

/// The event's queue if it is out of order on Intel's CPU runtime, else null. An event does not
/// know its runtime, so this asks the driver.
cl_command_queue intel_unordered_queue(cl_event event) {
  const auto ask = [](auto getter, auto handle, cl_uint property, auto& value) {
    // NOLINTNEXTLINE(*-sizeof-*): handles too.
    return getter(handle, property, sizeof value, &value, nullptr) == CL_SUCCESS;
  };
  cl_context context = nullptr;
  std::array<cl_device_id, 64> devices{};
  cl_device_type type = 0;
  cl_platform_id platform = nullptr;
  std::array<char, 256> name{};
  cl_command_queue queue = nullptr;
  cl_command_queue_properties properties = 0;
  // The queue comes last: it may have been released, which only this driver is known to check.
  const bool found =
      ask(clGetEventInfo, event, CL_EVENT_CONTEXT, context) &&
      ask(clGetContextInfo, context, CL_CONTEXT_DEVICES, devices) &&
      ask(clGetDeviceInfo, devices[0], CL_DEVICE_TYPE, type) && type == CL_DEVICE_TYPE_CPU &&
      ask(clGetDeviceInfo, devices[0], CL_DEVICE_PLATFORM, platform) &&
      ask(clGetPlatformInfo, platform, CL_PLATFORM_NAME, name) &&
      std::string_view(name.data()) == "Intel(R) OpenCL" &&
      ask(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE, queue) && queue != nullptr &&
      ask(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, properties) &&
      (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  return found ? queue : nullptr;
}

void CL_CALLBACK keep_promise(cl_event /*event*/, cl_int /*status*/, void* promise) {
  const std::unique_ptr<std::promise<void>> owned(static_cast<std::promise<void>*>(promise));
  owned->set_value();
}

void sleep_before_waiting(cl_event event) {
  cl_command_queue queue = intel_unordered_queue(event);
  if (queue == nullptr || clFlush(queue) != CL_SUCCESS) return;
  auto promise = std::make_unique<std::promise<void>>();
  const std::future<void> ended = promise->get_future();
  if (clSetEventCallback(event, CL_COMPLETE, keep_promise, promise.get()) != CL_SUCCESS) return;
  static_cast<void>(promise.release());  // The callback has it.
  ended.wait();
}

[[noreturn]] void blame_fork(const std::string& fault) {
  throw Error(ErrorKind::no_device,
              fault +
                  ", because this process was forked after its parent had used OpenCL, and drivers "
                  "do not survive that. Start workers anew (in Python, with the start method "
                  "\"spawn\"), or fork before the first use of OpenCL.");
}

}  // namespace

bool needs_gpu_shapes(const DeviceInfo& device) {
  return device.name.find("llvmpipe") != std::string::npos;
}

bool deadlocks_on_user_events(const DeviceInfo& device) {
  return is_rusticl(device);
}

bool shares_struct_arguments(const DeviceInfo& device) {
  return is_rusticl(device) && std::strtol(device.driver.c_str(), nullptr, 10) < 25;
}

bool needs_one_thread(const DeviceInfo& device) {
  return device.platform == "Oclgrind";
}

bool gains_by_parallel_builds(const DeviceInfo& device) {
  return device.platform == "NVIDIA CUDA";
}

bool is_offline(const DeviceInfo& device) {
  return device.driver.find("[Offline]") != std::string::npos;
}

void complete_offline(DeviceInfo& device) {
  device.max_group_size = 256;
  device.local_memory = 64 * kib;
}

cl_int count_platforms(cl_uint& count) {
  std::vector<std::pair<char*, std::string>> lists;
  for (const char* name : {"OCL_ICD_FILENAMES", "OPENCL_LAYERS"}) {
    if (char* list = std::getenv(name)) lists.emplace_back(list, list);
  }
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  for (const auto& [list, whole] : lists) {
    for (std::size_t i = 0; i < whole.size(); ++i) {
      if (list[i] == '\0') list[i] = whole[i];
    }
  }
  return status;
}

// The parent may not have started the driver at all, and only a command can tell. If that never
// ends, its handles are left alone, since releasing them would wait for it.
void expect_running_driver(cl_context context, const DeviceInfo& device) {
  if (device.kind != DeviceKind::cpu || !is_forked_process()) return;
  const auto ended = std::make_shared<std::promise<void>>();
  std::thread([ended, context, id = device.id] {
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, nullptr);
    cl_mem word = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint), nullptr, nullptr);
    const cl_uint zero = 0;
    clEnqueueFillBuffer(queue, word, &zero, sizeof zero, 0, sizeof zero, 0, nullptr, nullptr);
    clFinish(queue);
    clReleaseMemObject(word);
    clReleaseCommandQueue(queue);
    ended->set_value();
  }).detach();
  const std::future<void> answer = ended->get_future();
  // A driver that is only busy with the application's kernels uses processor time.
  for (std::clock_t before = std::clock();
       answer.wait_for(std::chrono::seconds{2}) != std::future_status::ready;) {
    const std::clock_t now = std::clock();
    if (now - std::exchange(before, now) > CLOCKS_PER_SEC / 5) continue;
    blame_fork(device.name + " runs no command");
  }
}

void expect_no_lost_devices(cl_platform_id platform) {
  std::array<char, 256> name{};
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
  if (std::string_view(name.data()) == "NVIDIA CUDA" && is_forked_process())
    blame_fork("NVIDIA's driver offers no device");
}

cl_int finish_queue(cl_command_queue queue, const DeviceInfo& device) {
  const cl_int status =
      is_rusticl(device) ? clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr) : CL_SUCCESS;
  return status != CL_SUCCESS ? status : clFinish(queue);
}

cl_int wait_for(cl_event event) noexcept {
  try {
    sleep_before_waiting(event);
  } catch (const std::exception&) {
    return clWaitForEvents(1, &event);  // With no memory for a promise, that is still a wait.
  }
  return clWaitForEvents(1, &event);
}

int zero_copy_alignment(const DeviceInfo& device) {
  return is_intel_gpu(device) && device.kind == DeviceKind::integrated_gpu ? 64 : 1;
}

cl_mem try_to_wrap(cl_context context, cl_mem_flags access, const void* host, std::size_t bytes) {
  return clCreateBuffer(context, access | CL_MEM_USE_HOST_PTR, bytes, const_cast<void*>(host),
                        nullptr);
}

bool refuses_rectangle(const ImageView& view) {
  if (is_contiguous(view)) return false;
  const auto size =
      query<std::size_t>(clGetMemObjectInfo, view.buffer(), CL_MEM_SIZE, "asking about a buffer");
  return size - view.offset() < view.pitch() * static_cast<std::size_t>(view.height());
}

ImageView as_copy_source(const ImageView& view) {
  return in_parent(view);
}

Products products_of(const DeviceInfo& device, bool gpu_shapes) {
  // For the CPU's shapes, the kernel asks its compiler.
  if (!gpu_shapes) return PRODUCTS_PACKED;
  if (device.id == nullptr) return PRODUCTS_PORTABLE;
  if (has_extension(device.id, "cl_nv_device_attribute_query")) {
    constexpr cl_uint major = 0x4000, minor = 0x4001;  // CL_DEVICE_COMPUTE_CAPABILITY_..._NV
    const auto part = [&](cl_uint which) {
      return query<cl_uint>(clGetDeviceInfo, device.id, which, "asking about a device");
    };
    const cl_uint capability = 10 * part(major) + part(minor);
    if (capability >= 80 && device.local_memory >= FUSED_MATRIX_WORDS * sizeof(uint))
      return PRODUCTS_MATRIX;
    return capability >= 61 ? PRODUCTS_PACKED : PRODUCTS_PORTABLE;
  }
  if (is_intel_gpu(device) && has_extension(device.id, "cl_intel_device_attribute_query")) {
    constexpr cl_uint capabilities = 0x4256, dp4a = 1;  // CL_DEVICE_FEATURE_CAPABILITIES_INTEL
    const auto features =
        query<cl_bitfield>(clGetDeviceInfo, device.id, capabilities, "asking about a device");
    return (features & dp4a) != 0 ? PRODUCTS_PACKED : PRODUCTS_PORTABLE;
  }
  const bool is_rocm = device.name.rfind("gfx", 0) == 0 && !is_rusticl(device);
  const bool is_accelerated =
      is_rocm ? has_amd_dot_product(device.name) : accelerates_standard_dot_product(device.id);
  return is_accelerated ? PRODUCTS_PACKED : PRODUCTS_PORTABLE;
}

bool is_intel_gpu(const DeviceInfo& device) {
  return device.platform.rfind("Intel(R) OpenCL", 0) == 0 &&
         (device.kind == DeviceKind::integrated_gpu || device.kind == DeviceKind::discrete_gpu);
}

}  // namespace clpix::detail::quirks
