#include "common/platform.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
// After windows.h, which it needs.
#include <shellapi.h>
#else
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace clpix::tools {

std::string last_system_error() {
  return std::generic_category().message(errno);
}

#ifdef _WIN32

namespace fs = std::filesystem;

File open_file(const std::string& path, const char* mode) {
  return File(_wfopen(fs::u8path(path).c_str(), fs::u8path(mode).c_str()));
}
bool seek_file(std::FILE* file, std::int64_t offset, int origin) {
  return _fseeki64(file, offset, origin) == 0;
}
std::int64_t tell_file(std::FILE* file) {
  return _ftelli64(file);
}
bool sync_file(std::FILE* file) {
  return _commit(_fileno(file)) == 0;
}
void remove_file(const std::string& path) noexcept {
  _wremove(fs::u8path(path).c_str());
}

// Windows cannot remove a file that is still open.
void remove_on_interrupt(const char*) noexcept {}
void keep_on_interrupt(const char*) noexcept {}

std::vector<std::string> utf8_arguments(int, char**) {
  int count = 0;
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> arguments;
  for (int i = 1; i < count; ++i) arguments.push_back(fs::path(wide[i]).u8string());
  LocalFree(wide);
  return arguments;
}

bool stderr_is_terminal() {
  return _isatty(_fileno(stderr)) != 0;
}

void prefer_large_pages(void*, std::size_t) noexcept {}

void* load_library(const std::string& name, std::string& error) {
  void* const library = LoadLibraryW(fs::u8path(name).c_str());
  if (library == nullptr) error = std::system_category().message(static_cast<int>(GetLastError()));
  return library;
}
void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

#else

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
void remove_file(const std::string& path) noexcept {
  unlink(path.c_str());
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

bool stderr_is_terminal() {
  return isatty(STDERR_FILENO) != 0;
}

void prefer_large_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kWorthwhile = std::size_t{8} << 20;
  if (bytes >= kWorthwhile) madvise(data, bytes, MADV_HUGEPAGE);
#endif
}

void* load_library(const std::string& name, std::string& error) {
  void* const library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);  // As the loader does.
  if (library == nullptr) error = dlerror();
  return library;
}
void* find_symbol(void* library, const char* name) {
  return dlsym(library, name);
}

#endif

}  // namespace clpix::tools
