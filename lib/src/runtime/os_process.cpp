#include "runtime/os_process.hpp"

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

#include <cstdlib>

namespace clpix::detail {

#ifdef _WIN32

int process_id() {
  return _getpid();
}

std::filesystem::path path_from_environment(const char* name) {
  const wchar_t* value = _wgetenv(std::filesystem::path{name}.c_str());
  return value != nullptr ? value : L"";
}

#else

int process_id() {
  return getpid();
}

std::filesystem::path path_from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && getuid() == geteuid() && getgid() == getegid() ? value : "";
}

#endif

}  // namespace clpix::detail
