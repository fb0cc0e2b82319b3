// The driver's compiler library exports the nvPTXCompiler interface. Unlike libcuda's cuLink, that
// needs no CUDA context, so it takes no device memory and leaves the application's CUDA alone.
#include "ptx.hpp"

#include <array>
#include <cstring>

#include "clpix/error.hpp"
#include "os.hpp"

namespace clpix::cache {
namespace {

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  void* address = os::library_function(os::ptx_compiler_library, name);
  if (address == nullptr) {
    throw Error{ErrorKind::unsupported,
                std::string{name} + " was not found in " + os::ptx_compiler_library};
  }
  if (const int status = reinterpret_cast<int (*)(Arguments...)>(address)(arguments...)) {
    throw Error{ErrorKind::unsupported,
                std::string{name} + " failed with status " + std::to_string(status)};
  }
}

}  // namespace

std::string assemble_ptx(const std::string& ptx, const std::string& architecture) {
  void* compiler = nullptr;
  call("nvPTXCompilerCreate", &compiler, std::strlen(ptx.c_str()), ptx.c_str());
  std::string cubin;
  try {
    const std::string target = "--gpu-name=" + architecture;
    // As in the driver's own OpenCL builds, no local array may lie at the address that means null.
    const std::array options{target.c_str(), "--reserve-null-pointer"};
    call("nvPTXCompilerCompile", compiler, static_cast<int>(options.size()), options.data());
    std::size_t size = 0;
    call("nvPTXCompilerGetCompiledProgramSize", compiler, &size);
    cubin.resize(size);
    call("nvPTXCompilerGetCompiledProgram", compiler, static_cast<void*>(cubin.data()));
  } catch (...) {
    call("nvPTXCompilerDestroy", &compiler);
    throw;
  }
  call("nvPTXCompilerDestroy", &compiler);
  return cubin;
}

}  // namespace clpix::cache
