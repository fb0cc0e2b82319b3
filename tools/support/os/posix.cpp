#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "os/os.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace clpix::tools {
namespace {

std::array<std::atomic<const char*>, 1024> doomed_files;

void remove_files_and_end(int signal) {
  for (const auto& slot : doomed_files) {
    if (const char* path = slot.load()) unlink(path);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

bool install_signal_handlers() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, remove_files_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  return true;
}

void replace_doomed_file(const char* from, const char* to) {
  for (auto& slot : doomed_files) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

File open_file(const std::string& path, const char* mode) {
  return File(std::fopen(path.c_str(), mode));
}
bool seek_file(std::FILE* file, std::int64_t offset, int origin) {
  return fseeko(file, offset, origin) == 0;
}
std::int64_t tell_file(std::FILE* file) {
  return ftello(file);
}
bool sync_file(std::FILE* file) {
  return fsync(fileno(file)) == 0 || errno == EINVAL;  // Not every file system can.
}

void remove_on_interrupt(const char* path) noexcept {
  [[maybe_unused]] static const bool installed = install_signal_handlers();
  replace_doomed_file(nullptr, path);
}
void keep_on_interrupt(const char* path) noexcept {
  replace_doomed_file(path, nullptr);
}

std::vector<std::string> utf8_arguments(int argc, char** argv) {
  return {argv + (argc > 0 ? 1 : 0), argv + argc};
}

void occupy_standard_streams() {
  // A driver's compiler ends the process if it cannot write to stderr, so that one takes text.
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) >= 0) continue;
    if (open("/dev/null", number == STDOUT_FILENO ? O_RDONLY : O_WRONLY) == number) continue;
    throw std::system_error(errno, std::generic_category(), "a standard stream is closed");
  }
}

DivertedOutput::DivertedOutput()
    : stdout_(fdopen(dup(fileno(stdout)), "w")), stderr_(fdopen(dup(fileno(stderr)), "w")) {
  const File nowhere = open_file("/dev/null", "w");
  if (!stdout_ || !stderr_ || !nowhere) return;
  std::setvbuf(stderr_.get(), nullptr, _IONBF, 0);
  std::fflush(nullptr);
  for (std::FILE* stream : {stdout, stderr}) dup2(fileno(nowhere.get()), fileno(stream));
}

DivertedOutput::~DivertedOutput() {
  std::fflush(nullptr);
  if (stdout_) dup2(fileno(stdout_.get()), fileno(stdout));
  if (stderr_) dup2(fileno(stderr_.get()), fileno(stderr));
}

std::FILE* binary_stdin() {
  return stdin;
}

bool stderr_is_terminal() {
  return isatty(STDERR_FILENO) != 0;
}

void prefer_large_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t worthwhile = std::size_t{8} << 20;
  if (bytes >= worthwhile) madvise(data, bytes, MADV_HUGEPAGE);
#endif
}

void* load_library(const std::string& name, std::string& error) {
  void* const library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);  // As the loader does.
  if (library == nullptr) error = dlerror();
  return library;
}
const char* const ocloc_library = "libocloc.so";

void* find_symbol(void* library, const char* name) {
  return dlsym(library, name);
}

#ifdef __APPLE__
const bool loader_reads_entry_files = false;
#else
const bool loader_reads_entry_files = true;
#endif

bool run_process(std::vector<std::string> arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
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

}  // namespace clpix::tools
