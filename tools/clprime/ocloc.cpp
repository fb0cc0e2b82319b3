#include "ocloc.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "common/values.hpp"
#include "os/os.hpp"

#if __has_include(<CL/cl_icd.h>)
#include <CL/cl_icd.h>
#endif

namespace clpix::tools {
namespace {

[[noreturn]] void lack_compiler(const std::string& why) {
  throw Error(ErrorKind::no_device,
              "--for needs Intel's compiler ocloc, in the release that the GPUs have. Install "
              "intel-ocloc, or intel-opencl-icd on Debian 12. It needs no GPU. (" +
                  why + ")");
}

}  // namespace

#if __has_include(<CL/cl_icd.h>)

namespace {

void* ocloc_function(const char* name) {
  std::string error;
  void* library = load_library(ocloc_library, error);
  void* function = library != nullptr ? find_symbol(library, name) : nullptr;
  if (function == nullptr) lack_compiler(error.empty() ? std::string("it has no ") + name : error);
  return function;
}

/// Runs ocloc's command line in this process, on a file "source.cl". Returns the files that it
/// would write, by name, and what it would print as "stdout.log".
std::map<std::string, std::string> invoke(std::vector<const char*> words,
                                          const std::string& source = {}) {
  using Invoke = int(unsigned, const char**, std::uint32_t, const char**, const std::uint64_t*,
                     const char**, std::uint32_t, const char**, const std::uint64_t*, const char**,
                     std::uint32_t*, char***, std::uint64_t**, char***);
  using Free = int(std::uint32_t*, char***, std::uint64_t**, char***);
  words.insert(words.begin(), "ocloc");
  const char *text = source.c_str(), *name = "source.cl";
  const std::uint64_t bytes = source.size() + 1;
  std::uint32_t count = 0;
  char **contents = nullptr, **names = nullptr;
  std::uint64_t* sizes = nullptr;
  reinterpret_cast<Invoke*>(ocloc_function("oclocInvoke"))(
      static_cast<unsigned>(words.size()), words.data(), 1, &text, &bytes, &name, 0, nullptr,
      nullptr, nullptr, &count, &contents, &sizes, &names);
  std::map<std::string, std::string> files;
  for (std::uint32_t i = 0; i < count; ++i) files[names[i]].assign(contents[i], sizes[i]);
  reinterpret_cast<Free*>(ocloc_function("oclocFreeOutput"))(&count, &contents, &sizes, &names);
  return files;
}

const cl_icd_dispatch& dispatch_table();

/// The platform, the device and the context in one. The loader finds a handle's functions at its
/// start.
struct Gpu {
  const cl_icd_dispatch* functions = &dispatch_table();
  std::string pci_id, release;
  bool has_dp4a = false;
};

struct Program {
  const cl_icd_dispatch* functions = &dispatch_table();
  Gpu* gpu = nullptr;
  std::string source = {}, binary = {}, log = {};

  bool build(const char* options) {
    auto files = invoke({"compile", "-file", "source.cl", "-device", gpu->pci_id.c_str(),
                         "-options", options, "-output", "out", "-output_no_suffix"},
                        source);
    binary = files.count("out.bin") != 0 ? files["out.bin"] : files["out"];  // Releases differ.
    log = files["stdout.log"];
    return !binary.empty();
  }
};

struct Reply {
  std::size_t room;
  void* value;
  std::size_t* size;

  cl_int bytes(const void* data, std::size_t count) const {
    if (size != nullptr) *size = count;
    if (value != nullptr) std::memcpy(value, data, std::min(count, room));
    return CL_SUCCESS;
  }
  cl_int text(const std::string& words) const { return bytes(words.c_str(), words.size() + 1); }
  template <class T>
  cl_int number(T figure) const {
    return bytes(&figure, sizeof(T[1]));
  }
};

cl_int CL_API_CALL device_info(cl_device_id device, cl_uint name, size_t room, void* value,
                               size_t* size) {
  constexpr cl_uint device_id_intel = 0x4251, feature_capabilities_intel = 0x4256;
  const Gpu& gpu = *reinterpret_cast<Gpu*>(device);
  const Reply reply{room, value, size};
  switch (name) {
    case CL_DEVICE_PLATFORM: return reply.number(device);
    case CL_DEVICE_TYPE: return reply.number(cl_device_type{CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_NAME: return reply.text(gpu.pci_id);
    case CL_DEVICE_VERSION: return reply.text("OpenCL 3.0");
    case CL_DRIVER_VERSION: return reply.text(gpu.release + " [Offline]");
    case CL_DEVICE_EXTENSIONS: return reply.text("cl_intel_device_attribute_query");
    case device_id_intel:
      return reply.number(static_cast<cl_uint>(std::stoul(gpu.pci_id, nullptr, 16)));
    case feature_capabilities_intel: return reply.number(cl_bitfield{gpu.has_dp4a ? 1U : 0U});
    default: return reply.number(cl_ulong{0});
  }
}

cl_int CL_API_CALL program_info(cl_program handle, cl_uint name, size_t room, void* value,
                                size_t* size) {
  const Program& program = *reinterpret_cast<Program*>(handle);
  if (name == CL_PROGRAM_DEVICES) return Reply{room, value, size}.number(program.gpu);
  if (name == CL_PROGRAM_BINARY_SIZES)
    return Reply{room, value, size}.number(program.binary.size());
  if (name != CL_PROGRAM_BINARIES) return CL_INVALID_VALUE;
  program.binary.copy(*static_cast<char**>(value), program.binary.size());
  return CL_SUCCESS;
}

cl_program create(cl_context context, std::string source, std::string binary, cl_int* status) {
  *status = CL_SUCCESS;
  return reinterpret_cast<cl_program>(new Program{
      &dispatch_table(), reinterpret_cast<Gpu*>(context), std::move(source), std::move(binary)});
}

/// Only what priming calls, in the ways that it does.
const cl_icd_dispatch& dispatch_table() {
  static const cl_icd_dispatch table = [] {
    cl_icd_dispatch t{};
    t.clGetPlatformInfo = [](cl_platform_id, cl_uint, size_t room, void* value, size_t* size) {
      return Reply{room, value, size}.text("Intel(R) OpenCL Graphics");
    };
    t.clGetDeviceInfo = device_info;
    t.clGetContextInfo = [](cl_context context, cl_uint, size_t room, void* value, size_t* size) {
      return Reply{room, value, size}.number(context);
    };
    t.clRetainContext = t.clReleaseContext = [](cl_context) { return CL_SUCCESS; };
    t.clCreateProgramWithSource = [](cl_context context, cl_uint, const char** texts,
                                     const size_t* lengths, cl_int* status) {
      return create(context, {texts[0], lengths[0]}, {}, status);
    };
    t.clCreateProgramWithBinary = [](cl_context context, cl_uint, const cl_device_id*,
                                     const size_t* lengths, const unsigned char** binaries, cl_int*,
                                     cl_int* status) {
      return create(context, {}, {binaries[0], binaries[0] + lengths[0]}, status);
    };
    t.clBuildProgram = [](cl_program handle, cl_uint, const cl_device_id*, const char* options,
                          auto, void*) {
      Program& program = *reinterpret_cast<Program*>(handle);
      return program.source.empty() || program.build(options) ? CL_SUCCESS
                                                              : CL_BUILD_PROGRAM_FAILURE;
    };
    t.clGetProgramBuildInfo = [](cl_program handle, cl_device_id, cl_uint, size_t room, void* value,
                                 size_t* size) {
      return Reply{room, value, size}.text(reinterpret_cast<Program*>(handle)->log);
    };
    t.clGetProgramInfo = program_info;
    t.clReleaseProgram = [](cl_program handle) {
      delete reinterpret_cast<Program*>(handle);
      return CL_SUCCESS;
    };
    return t;
  }();
  return table;
}

Gpu open_gpu(const std::string& pci_id) {
  Gpu gpu;
  gpu.pci_id = pci_id;
  const std::string release = invoke({"query", "OCL_DRIVER_VERSION"})["OCL_DRIVER_VERSION"];
  gpu.release = release.substr(0, release.find_first_not_of("0123456789."));
  if (gpu.release.empty()) lack_compiler("it does not tell its release");

  Program probe{&dispatch_table(), &gpu, "kernel void probe(global int* a) { *a = 1; }"};
  if (!probe.build("-w")) {
    throw UsageError("--for: ocloc " + gpu.release + " cannot compile for the PCI device " +
                     pci_id + ". On the GPU's machine, `lspci -nn` shows the number after 8086.");
  }
  // The compiler refuses this instruction for a GPU that lacks it.
  probe.source =
      "int __builtin_IB_dp4a_uu(int, int, int);"
      "kernel void probe(global int* a) { *a = __builtin_IB_dp4a_uu(a[0], a[1], a[2]); }";
  gpu.has_dp4a = probe.build("-w");
  return gpu;
}

}  // namespace

Runtime ocloc_runtime(const std::string& pci_id, const RuntimeOptions& options) {
  static std::map<std::string, Gpu> gpus;
  Gpu& gpu = gpus.insert_or_assign(pci_id, open_gpu(pci_id)).first->second;
  return {reinterpret_cast<cl_context>(&gpu), reinterpret_cast<cl_device_id>(&gpu), options};
}

#else

Runtime ocloc_runtime(const std::string&, const RuntimeOptions&) {
  lack_compiler("this system's OpenCL has no loader");
}

#endif

}  // namespace clpix::tools
