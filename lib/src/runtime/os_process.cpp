#include "runtime/os_process.hpp"

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace clpix::detail {

bool is_forked_process() {
  constexpr unsigned forked_without_exec = 0x40;
  std::string line, field;
  std::getline(std::ifstream{"/proc/self/stat"}, line, '\0');
  // The flags are the seventh field after the program's name, which may hold anything.
  std::istringstream fields{line.substr(line.rfind(')') + 1)};
  for (int i = 0; i < 7; ++i) fields >> field;
  return (std::strtoul(field.c_str(), nullptr, 10) & forked_without_exec) != 0;
}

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
