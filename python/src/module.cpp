// Errors, devices, runtimes, device memory and the program cache.
#include "binding.hpp"

namespace clpix::python {
namespace {

using WithoutGil = nb::call_guard<Unlocked>;

PyObject* exception_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_argument: return PyExc_ValueError;
    case ErrorKind::unsupported: return PyExc_NotImplementedError;
    case ErrorKind::out_of_memory: return PyExc_MemoryError;
    case ErrorKind::io: return PyExc_OSError;
    default: return PyExc_RuntimeError;
  }
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const std::string_view log = error.build_log();
    // Unlike PyErr_SetString, this puts up with a driver's text that is not UTF-8.
    PyErr_Format(exception_for(error.kind()), "%s%s%s", error.what(), log.empty() ? "" : "\n",
                 log.data());
  }
}

auto describe(const DeviceInfo& device) {
  constexpr std::array kinds{"discrete_gpu", "integrated_gpu", "cpu", "other"};
  return std::tuple(address_of(device.id), device.board.empty() ? device.name : device.board,
                    kinds.at(static_cast<std::size_t>(device.kind)), device.platform,
                    device.version, device.driver, device.compute_units, device.global_memory,
                    is_supported(device));
}

auto describe_all() {
  std::vector<decltype(describe({}))> all;
  for (const DeviceInfo& device : list_devices()) all.push_back(describe(device));
  return all;
}

Owned<Runtime> runtime_on(std::intptr_t context, std::intptr_t device) {
  return Owned(Runtime(handle_at<cl_context>(context), handle_at<cl_device_id>(device),
                       interruptible_options()));
}

Caller make_queue(const Owned<Runtime>& runtime, std::optional<std::intptr_t> queue,
                  unsigned long main_thread) {
  return {queue ? Queue(*runtime, handle_at<cl_command_queue>(*queue)) : Queue(*runtime),
          main_thread};
}

/// A buffer for so many rows of so many samples.
Owned<Image> allocate(const Owned<Runtime>& runtime, int rows, int samples, int sample_bytes) {
  const Format format = sample_bytes == 1   ? Format::gray8
                        : sample_bytes == 2 ? Format::gray16
                                            : Format::gray32f;
  return Owned(Image(*runtime, {samples, rows}, format));
}

std::intptr_t build_program(const Owned<Runtime>& runtime, const std::string& name,
                            const std::string& text, const std::string& options,
                            const std::vector<std::string>& include_directories) {
  return address_of(
      runtime->cache().build(runtime->context(), {name, text, options, include_directories}));
}

bool prime(const Owned<Runtime>& runtime, std::size_t program) {
  return runtime->cache().prime(runtime->context(), runtime->variants().at(program).source,
                                runtime->device().id);
}

auto cache_statistics(const Owned<Runtime>& runtime) {
  const CacheStatistics statistics = runtime->cache().statistics();
  return std::tuple(statistics.compiled, statistics.loaded, statistics.driver_cached);
}

void finish(Caller& caller) {
  caller.run(Blocks::yes, [&] {
    caller.queue().finish();
    return Event{};
  });
}

void bind_all(nb::module_& module) {
  nb::set_leak_warnings(false);  // A user's globals may well outlive the module.
  nb::register_exception_translator(translate);
  module.def("note_fork", note_fork)
      .def("list_devices", describe_all, WithoutGil())
      .def(
          "choose_device",
          [](const std::string& selector) { return describe(choose_device(selector)); },
          WithoutGil())
      .def(
          "own_runtime",
          [](const std::string& selector) {
            return Owned(Runtime(selector, interruptible_options()));
          },
          WithoutGil())
      .def("runtime_on", runtime_on, WithoutGil());

  nb::class_<Owned<Image>>(module, "Buffer").def_prop_ro("int_ptr", [](const Owned<Image>& image) {
    return address_of(image->buffer());
  });

  nb::class_<Caller> queue(module, "Queue");
  queue.def("finish", finish);
  bind_views(module);
  bind_dlpack(module);
  bind_operations(module, queue);
  bind_matching(module, queue);
  bind_locating(module, queue);

  nb::class_<Owned<Runtime>>(module, "Runtime", nb::is_weak_referenceable())
      .def("device", [](const Owned<Runtime>& runtime) { return describe(runtime->device()); })
      .def("context", [](const Owned<Runtime>& runtime) { return address_of(runtime->context()); })
      .def("queue", make_queue, nb::arg().none(), nb::arg())
      .def("allocate", allocate, WithoutGil())
      .def(
          "release_scratch", [](const Owned<Runtime>& runtime) { runtime->release_scratch(); },
          WithoutGil())
      .def("build_program", build_program, WithoutGil())
      .def("program_count",
           [](const Owned<Runtime>& runtime) { return runtime->variants().size(); })
      .def("prime", prime, WithoutGil())
      .def("cache_statistics", cache_statistics);
}

}  // namespace
}  // namespace clpix::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  clpix::python::bind_all(module);
}
