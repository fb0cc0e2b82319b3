// Every fault or habit of a driver that the host code works around, each with its reason. No other
// file of the library asks whose driver it runs on.
//
// Two of them are met by the order of commands, on every driver:
// - On PoCL a blocking read waits for all of an out-of-order queue, so Chain reads and then waits
//   for that event alone.
// - Mesa cannot unmap a buffer before the mapping has ended, so transfers wait between the two.
#pragma once

#include "clpix/device.hpp"
#include "clpix/view.hpp"
#include "shared/fused.h"

namespace clpix::detail::quirks {

/// PoCL prints a count of the compiler's warnings, and a library must not print.
constexpr const char* no_warnings_option = "-w";

/// Mesa's llvmpipe cuts a work-item's loops off after 65,535 turns. Launches with GPU shapes keep
/// well below that, on every device.
constexpr std::size_t longest_loop = 8192;

/// llvmpipe runs work-items as vector lanes, and the CPU shapes' loops are too long for it.
bool needs_gpu_shapes(const DeviceInfo& device);

/// Mesa deadlocks when one thread waits on a queue whose user event another thread must set.
bool deadlocks_on_user_events(const DeviceInfo& device);

/// Mesa 22 hands a function the caller's own struct, not a copy, unless clang has inlined the call.
/// Mesa 25 is the first that is known to copy it.
bool shares_struct_arguments(const DeviceInfo& device);

/// Oclgrind runs a command on whichever thread waits for it, and aborts if two do so at once.
bool needs_one_thread(const DeviceInfo& device);

/// NVIDIA's driver compiles one source at a time, but assembles earlier ones meanwhile, which is a
/// third of the work. PoCL and ROCm hold one lock throughout.
bool gains_by_parallel_builds(const DeviceInfo& device);

/// Whether the device only compiles, for a card that is not there: see cache/src/offline.hpp.
bool is_offline(const DeviceInfo& device);

/// An offline device gives 0 for its limits, and ROCm's crashes when asked for its profile. This
/// fills in limits that all such cards have, so that the card's settings are chosen.
void complete_offline(DeviceInfo& device);

/// clGetPlatformIDs, for the number of platforms. At its first call Khronos's loader, which CUDA
/// ships, cuts its lists of files at the first colon, in the process's own environment. Child
/// processes would see only the first driver, so this mends the lists.
cl_int count_platforms(cl_uint& count);

/// Throws if the driver was started by the process that this one was forked from. A CPU's driver
/// has then lost its threads: it accepts commands, and never runs them.
void expect_running_driver(cl_context context, const DeviceInfo& device);

/// For a platform that offers no device. Throws if that is NVIDIA's in a forked process, where it
/// means the same. Work would otherwise move to another device, unnoticed.
void expect_no_lost_devices(cl_platform_id platform);

/// Blocks until an in-order queue is empty. Mesa 22 waits only for commands that have not been
/// flushed yet, so it is given one.
cl_int finish_queue(cl_command_queue queue, const DeviceInfo& device);

/// On Intel's CPU runtime a thread that waits for an out-of-order queue runs the tasks of all
/// queues meanwhile, and can deadlock with any other that waits. So this is clWaitForEvents, but
/// there it first sleeps until the event has ended. The library waits for such queues in no other
/// way.
cl_int wait_for(cl_event event) noexcept;

/// Intel's GPU driver works on a copy of host memory unless that is whole cache lines. NumPy's
/// large arrays start 16 bytes into one.
int zero_copy_alignment(const DeviceInfo& device);

/// A buffer over host memory, or null if the driver refuses it and the memory must be copied.
/// Intel's GPU driver refuses what lies inside one of its own allocations, as a HostImage does.
cl_mem try_to_wrap(cl_context context, cl_mem_flags access, const void* host, std::size_t bytes);

/// NVIDIA refuses to move a rectangle unless the buffer has room for a whole pitch after each row's
/// start. Then the last row must go apart.
bool refuses_rectangle(const ImageView& view);

/// The same pixels, as a copy may read them: PoCL 3.1 crashes on copying parts of sub-buffers.
ImageView as_copy_source(const ImageView& view);

/// The fastest way in cl/match/packed.cl for which the device has an instruction. Each vendor tells
/// that in its own way, and Mesa lists the standard extension for cards that only emulate it.
Products products_of(const DeviceInfo& device, bool gpu_shapes);

/// Intel's older GPU drivers lack the standard dot product, or offer it only to OpenCL C 3.0.
bool is_intel_gpu(const DeviceInfo& device);

}  // namespace clpix::detail::quirks
