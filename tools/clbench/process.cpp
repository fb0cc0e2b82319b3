#include "clbench/process.hpp"

#include <cstdlib>

#ifdef _WIN32
#include <process.h>
#else
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>

extern char** environ;
#endif

namespace clpix::bench {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  return pointers;
}

}  // namespace

#ifdef _WIN32

bool run_process(std::vector<std::string> arguments) {
  const std::string program = arguments.front();
  // The arguments are joined into one line, and split again by the new process.
  for (std::string& argument : arguments) argument = '"' + argument + '"';
  return _spawnvp(_P_WAIT, program.c_str(), pointers_to(arguments).data()) == 0;
}

void set_environment(const char* name, const std::string& value) {
  _putenv_s(name, value.c_str());
}

#else

bool run_process(std::vector<std::string> arguments) {
  const std::vector<char*> pointers = pointers_to(arguments);
  pid_t child = 0;
  if (posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ) != 0) {
    return false;
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return false;
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

void set_environment(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);
}

#endif

}  // namespace clpix::bench
