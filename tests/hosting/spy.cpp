#include "spy.hpp"

#include <dlfcn.h>
#ifdef CLPIX_TEST_WITH_CLFFT
#include <clFFT.h>
#endif

#include <atomic>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <mutex>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#pragma GCC diagnostic ignored "-Wignored-attributes"  // The alignment of cl_int and its kin.

namespace clpix::test {
namespace {

struct Spy {
  std::mutex mutex;
  References references;
  std::optional<FaultPlan> plan;
  bool struck = false;
  bool struck_in_clfft = false;
  std::set<std::string> called;
  cl_int event_failure = CL_SUCCESS;
};

/// Never destroyed: handles are still released while the program exits.
Spy& spy() {
  static Spy& state = *new Spy;
  return state;
}

/// clFFT keeps references until its teardown, and ignores a failed retain. So its own are neither
/// counted nor failed; its other calls are failed like ours.
thread_local bool inside_clfft = false;

void count(const void* handle, long change) {
  if (handle == nullptr || inside_clfft) return;
  const std::lock_guard lock(spy().mutex);
  if ((spy().references[handle] += change) == 0) spy().references.erase(handle);
}

struct Verdict {
  cl_int status = CL_SUCCESS;
  bool takes_effect = true;
};

Verdict judge(const std::string& name) {
  const std::lock_guard lock(spy().mutex);
  std::optional<FaultPlan>& plan = spy().plan;
  if (!plan) return {};
  if (inside_clfft && name == "clGetProgramInfo") return {};  // clFFT would hit an assertion.
  spy().called.insert(name);
  const bool lost = spy().struck && plan->lasting == Lasting::for_all;
  if (!lost) {
    // A link is the last step of some builds.
    const bool named = name == plan->function ||
                       (name == "clLinkProgram" && plan->status == CL_BUILD_PROGRAM_FAILURE);
    if (!named || plan->first-- > 0) return {};
    if (std::exchange(spy().struck, true) && plan->lasting == Lasting::no) return {};
  }
  spy().struck_in_clfft |= inside_clfft;
  // A driver reports a failed wait once the commands have ended, and a lost device ends them all.
  return {plan->status, name == "clWaitForEvents" || name == "clFinish" ||
                            (plan->lasting == Lasting::for_all && name == "clSetUserEventStatus")};
}

/// After an event has failed, OpenCL leaves the whole context to the driver's mercy, and PoCL 3.1
/// then aborts or hangs. So the failure is noted here, and the driver sees the event complete.
cl_int end_user_event(decltype(&clSetUserEventStatus) real, cl_event event, cl_int status) {
  if (status < 0) {
    const std::lock_guard lock(spy().mutex);
    spy().event_failure = status;
  }
  return real(event, CL_COMPLETE);
}

template <class Function, class... Arguments>
auto call_driver(Function real, Arguments... arguments) {
  if constexpr (std::is_same_v<Function, decltype(&clSetUserEventStatus)>) {
    return end_user_event(real, arguments...);
  } else {
    return real(arguments...);
  }
}

/// The last argument of type T, or null.
template <class T, class... Arguments>
T argument(Arguments... arguments) {
  T found = nullptr;
  [[maybe_unused]] const auto look = [&](auto value) {
    if constexpr (std::is_same_v<decltype(value), T>) found = value;
  };
  (look(arguments), ...);
  return found;
}

bool starts_with(std::string_view name, std::string_view prefix) {
  return name.substr(0, prefix.size()) == prefix;
}

template <class Result, class First, class... Rest>
Result pass_on(const char* name, Result (*real)(First, Rest...), First first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    const bool retains = starts_with(name, "clRetain");
    if (retains || starts_with(name, "clRelease")) {
      const cl_int status = inside_clfft ? CL_SUCCESS : judge(name).status;
      // A release cannot safely be repeated, so one that reports a failure still takes effect.
      if (retains && status != CL_SUCCESS) return status;
      count(first, retains ? 1 : -1);
      const cl_int outcome = real(first);
      return status != CL_SUCCESS ? status : outcome;
    }
  }
  if (const Verdict verdict = judge(name); verdict.status != CL_SUCCESS) {
    if (verdict.takes_effect) call_driver(real, first, rest...);
    if constexpr (std::is_pointer_v<Result>) {
      // Only the last of these is the status: clCreateProgramWithBinary has two.
      if (auto* status = argument<cl_int*>(rest...)) *status = verdict.status;
      return nullptr;
    } else {
      return verdict.status;
    }
  }
  const Result result = call_driver(real, first, rest...);
  bool succeeded = false;
  if constexpr (std::is_pointer_v<Result>) {
    succeeded = result != nullptr;
    if (starts_with(name, "clCreate") || starts_with(name, "clLink")) count(result, 1);
  } else {
    succeeded = result == CL_SUCCESS;
  }
  if (const auto* event = argument<cl_event*>(rest...); succeeded && event) count(*event, 1);
  return result;
}

template <class Result, class... Arguments>
Result pass_to_clfft(const char*, Result (*real)(Arguments...), Arguments... arguments) {
  const bool nested = std::exchange(inside_clfft, true);
  const Result status = real(arguments...);
  inside_clfft = nested;
  // Of a transform's events, this one becomes ours.
  const auto* event = argument<cl_event*>(arguments...);
  if (event != nullptr && status == Result{}) count(*event, 1);
  return status;
}

using CreateBufferNv = cl_mem(cl_context, cl_mem_flags, cl_bitfield, size_t, void*, cl_int*);
std::atomic<CreateBufferNv*> drivers_create_buffer_nv;

template <class... Arguments>
cl_mem create_buffer_nv(Arguments... arguments) {
  return pass_on("clCreateBufferNV", drivers_create_buffer_nv.load(), arguments...);
}

template <class Function>
struct Signature;
template <class R, class... A>
struct Signature<R(A...)> {
  using Result = R;
  template <int index>
  using Parameter = std::tuple_element_t<index, std::tuple<A...>>;
};

}  // namespace

References references() {
  const std::lock_guard lock(spy().mutex);
  return spy().references;
}

Fault::Fault(FaultPlan plan) {
  const std::lock_guard lock(spy().mutex);
  spy().plan = std::move(plan);
  spy().struck = spy().struck_in_clfft = false;
  spy().called.clear();
  spy().event_failure = CL_SUCCESS;
}

Fault::~Fault() {
  const std::lock_guard lock(spy().mutex);
  spy().plan.reset();
}

bool Fault::has_struck() const {
  const std::lock_guard lock(spy().mutex);
  return spy().struck;
}

bool Fault::struck_in_clfft() const {
  const std::lock_guard lock(spy().mutex);
  return spy().struck_in_clfft;
}

std::set<std::string> Fault::called() const {
  const std::lock_guard lock(spy().mutex);
  return spy().called;
}

cl_int Fault::event_failure() const {
  const std::lock_guard lock(spy().mutex);
  return spy().event_failure;
}

}  // namespace clpix::test

// NVIDIA's own way to make a buffer is reached through a pointer.
extern "C" CLPIX_API void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                                                    const char* name) {
  using namespace clpix::test;
  const auto real = reinterpret_cast<decltype(&clGetExtensionFunctionAddressForPlatform)>(
      dlsym(RTLD_NEXT, __func__));
  void* const function = pass_on(__func__, real, platform, name);
  if (function == nullptr || std::string_view(name) != "clCreateBufferNV") return function;
  drivers_create_buffer_nv = reinterpret_cast<CreateBufferNv*>(function);
  CreateBufferNv* const ours = create_buffer_nv;
  return reinterpret_cast<void*>(ours);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations.
#define PARAMETER(unused, index, name) \
  clpix::test::Signature<decltype(name)>::Parameter<index> argument##index
#define INTERCEPT(name, arity, pass)                                                     \
  extern "C" CLPIX_API clpix::test::Signature<decltype(name)>::Result name(              \
      BOOST_PP_ENUM(arity, PARAMETER, name)) {                                           \
    static const auto real = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)); \
    return clpix::test::pass(#name, real, BOOST_PP_ENUM_PARAMS(arity, argument));        \
  }
#define SPY_ON(name, arity) INTERCEPT(name, arity, pass_on)
// NOLINTEND(bugprone-macro-parentheses)

SPY_ON(clBuildProgram, 6)
SPY_ON(clCompileProgram, 9)
SPY_ON(clCreateBuffer, 5)
SPY_ON(clCreateCommandQueue, 4)
SPY_ON(clCreateContext, 6)
SPY_ON(clCreateImage, 6)
SPY_ON(clCreateKernel, 3)
SPY_ON(clCreateProgramWithBinary, 7)
SPY_ON(clCreateProgramWithSource, 5)
SPY_ON(clCreateSubBuffer, 5)
SPY_ON(clCreateUserEvent, 2)
SPY_ON(clEnqueueBarrierWithWaitList, 4)
SPY_ON(clEnqueueCopyBuffer, 9)
SPY_ON(clEnqueueCopyBufferRect, 13)
SPY_ON(clEnqueueCopyBufferToImage, 9)
SPY_ON(clEnqueueCopyImageToBuffer, 9)
SPY_ON(clEnqueueFillBuffer, 9)
SPY_ON(clEnqueueMapBuffer, 10)
SPY_ON(clEnqueueMarkerWithWaitList, 4)
SPY_ON(clEnqueueNDRangeKernel, 9)
SPY_ON(clEnqueueReadBuffer, 9)
SPY_ON(clEnqueueReadBufferRect, 14)
SPY_ON(clEnqueueUnmapMemObject, 6)
SPY_ON(clEnqueueWriteBuffer, 9)
SPY_ON(clEnqueueWriteBufferRect, 14)
SPY_ON(clFinish, 1)
SPY_ON(clFlush, 1)
SPY_ON(clGetCommandQueueInfo, 5)
SPY_ON(clGetContextInfo, 5)
SPY_ON(clGetDeviceIDs, 5)
SPY_ON(clGetDeviceInfo, 5)
SPY_ON(clGetEventInfo, 5)
SPY_ON(clGetEventProfilingInfo, 5)
SPY_ON(clGetImageInfo, 5)
SPY_ON(clGetKernelInfo, 5)
SPY_ON(clGetKernelWorkGroupInfo, 6)
SPY_ON(clGetMemObjectInfo, 5)
SPY_ON(clGetPlatformIDs, 3)
SPY_ON(clGetPlatformInfo, 5)
SPY_ON(clGetProgramBuildInfo, 6)
SPY_ON(clGetProgramInfo, 5)
SPY_ON(clLinkProgram, 9)
SPY_ON(clReleaseCommandQueue, 1)
SPY_ON(clReleaseContext, 1)
SPY_ON(clReleaseEvent, 1)
SPY_ON(clReleaseKernel, 1)
SPY_ON(clReleaseMemObject, 1)
SPY_ON(clReleaseProgram, 1)
SPY_ON(clRetainCommandQueue, 1)
SPY_ON(clRetainContext, 1)
SPY_ON(clRetainEvent, 1)
SPY_ON(clRetainKernel, 1)
SPY_ON(clRetainMemObject, 1)
SPY_ON(clRetainProgram, 1)
SPY_ON(clSetEventCallback, 4)
SPY_ON(clSetKernelArg, 4)
SPY_ON(clSetUserEventStatus, 2)
SPY_ON(clWaitForEvents, 2)

#ifdef CLPIX_TEST_WITH_CLFFT
INTERCEPT(clfftBakePlan, 5, pass_to_clfft)
INTERCEPT(clfftCreateDefaultPlan, 4, pass_to_clfft)
INTERCEPT(clfftDestroyPlan, 1, pass_to_clfft)
INTERCEPT(clfftEnqueueTransform, 10, pass_to_clfft)
#endif
