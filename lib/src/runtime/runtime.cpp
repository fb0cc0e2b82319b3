#include "clpix/runtime.hpp"

#include <algorithm>
#include <array>

#include "clpix/trace.hpp"
#include "runtime/basics.hpp"
#include "runtime/describe.hpp"
#include "runtime/quirks.hpp"
#include "runtime/state.hpp"

namespace clpix {

using namespace detail;

namespace {

void expect_supported(const DeviceInfo& device) {
  if (is_supported(device)) return;
  if (!device.has_int64) {
    throw Error(ErrorKind::unsupported, device.name + " has no 64-bit integers, which clpix needs");
  }
  throw Error(ErrorKind::unsupported, device.name + " has only " + device.version +
                                          " with this driver, and clpix needs OpenCL 1.2");
}

}  // namespace

Runtime::Runtime(const std::string& device, const RuntimeOptions& options) {
  const TraceSpan span("loading the drivers and creating a context", "call");
  DeviceInfo info = choose_device(device);
  expect_supported(info);
  auto* const platform =
      query<cl_platform_id>(clGetDeviceInfo, info.id, CL_DEVICE_PLATFORM, "asking about a device");
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  cl_int status = CL_SUCCESS;
  cl::Context context(clCreateContext(properties.data(), 1, &info.id, nullptr, nullptr, &status));
  check(status, ("creating a context on " + info.name).c_str());
  quirks::expect_running_driver(context(), info);
  state_ = std::make_shared<RuntimeState>(std::move(context), std::move(info), options);
}

Runtime::Runtime(cl_context context, cl_device_id device, const RuntimeOptions& options) {
  if (context == nullptr || device == nullptr) reject("the runtime's context or device is null");
  const auto members = detail::query_list<cl_device_id>(
      clGetContextInfo, context, CL_CONTEXT_DEVICES, "asking about the context");
  if (std::find(members.begin(), members.end(), device) == members.end()) {
    reject("the device does not belong to the context");
  }
  DeviceInfo info = describe(device);
  expect_supported(info);
  quirks::expect_running_driver(context, info);
  state_ =
      std::make_shared<RuntimeState>(cl::Context(cl::retained(context)), std::move(info), options);
}

cl_context Runtime::context() const {
  return state_->context();
}

const DeviceInfo& Runtime::device() const {
  return state_->device;
}

const ProgramCache& Runtime::cache() const {
  return state_->cache;
}

std::vector<TuningChoice> Runtime::tuning() const {
  return list_choices(device(), state_->settings);
}

void Runtime::save_tuning(const Tuning& tuning) const {
  choose_settings(device(), {}, tuning);  // Refuses what a later runtime could not use.
  cache().save_settings(device().id, tuning_name, write_tuning(tuning));
}

ScratchUsage Runtime::scratch() const {
  return state_->scratch.usage();
}

void Runtime::release_scratch() const {
  state_->release_scratch();
}

Queue::Queue(const Runtime& runtime, cl_command_queue_properties properties)
    : state_(std::make_shared<QueueState>(
          QueueState{runtime, Access::state(runtime).create_queue(properties),
                     (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0})) {}

Queue::Queue(const Runtime& runtime, cl_command_queue queue) {
  if (queue == nullptr) reject("the command queue is null");
  const char* const action = "asking about the command queue";
  if (query<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, action) !=
      runtime.context()) {
    reject("the command queue belongs to another context than the runtime's");
  }
  if (query<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, action) !=
      runtime.device().id) {
    reject("the command queue belongs to another device than the runtime's");
  }
  const auto properties =
      query<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, action);
  state_ = std::make_shared<QueueState>(
      QueueState{runtime, cl::CommandQueue(cl::retained(queue)),
                 (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0});
}

cl_command_queue Queue::get() const {
  return state_->handle();
}

const Runtime& Queue::runtime() const {
  return state_->runtime;
}

void Queue::finish() const {
  const char* const action = "finishing the queue";
  if (state_->in_order) return check(quirks::finish_queue(get(), runtime().device()), action);
  cl_event marker = nullptr;
  check(clEnqueueMarkerWithWaitList(get(), 0, nullptr, &marker), action);
  Event::adopt(marker).wait();
}

}  // namespace clpix
