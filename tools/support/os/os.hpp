// The tools' operating-system calls. Paths are in UTF-8.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

namespace clpix::tools {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

/// fopen, fseek and ftell, for any name and any size.
File open_file(const std::string& path, const char* mode);
bool seek_file(std::FILE* file, std::int64_t offset, int origin);
std::int64_t tell_file(std::FILE* file);

/// Copies the rest of one stream to another, and flushes that.
inline bool copy_stream(std::FILE* from, std::FILE* to) {
  std::vector<char> buffer(std::size_t{1} << 16);
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), from)) {
    if (std::fwrite(buffer.data(), 1, count, to) != count) return false;
  }
  return std::ferror(from) == 0 && std::fflush(to) == 0;
}

/// Waits until what was flushed is on the disk.
bool sync_file(std::FILE* file);

/// errno in words.
inline std::string last_system_error() {
  return std::generic_category().message(errno);
}

/// The file is removed if a signal ends the process. `path` must stay valid until it is kept.
void remove_on_interrupt(const char* path) noexcept;
void keep_on_interrupt(const char* path) noexcept;

/// The arguments after the program's name.
std::vector<std::string> utf8_arguments(int argc, char** argv);

/// Fills whichever of stdin, stdout and stderr is closed, or the next file to be opened would take
/// its place and receive its text. Reading such a stdin and writing such a stdout still fail.
void occupy_standard_streams();

/// While it lives, what is printed on stdout and stderr is dropped.
class DivertedOutput {
 public:
  DivertedOutput();
  DivertedOutput(const DivertedOutput&) = delete;
  DivertedOutput& operator=(const DivertedOutput&) = delete;
  ~DivertedOutput();

  /// Leads where stderr did.
  std::FILE* true_stderr() const { return stderr_ ? stderr_.get() : stderr; }

 private:
  File stdout_, stderr_;
};

/// Without any translation of line ends.
std::FILE* binary_stdin();

bool stderr_is_terminal();

/// A hint that makes the first touch of a large, page-aligned block cheaper.
void prefer_large_pages(void* data, std::size_t bytes) noexcept;

/// Loads a shared library for good: many drivers crash when unloaded. If null, `error` says why.
void* load_library(const std::string& name, std::string& error);
void* find_symbol(void* library, const char* name);

/// The file name of Intel's offline compiler.
extern const char* const ocloc_library;

/// Windows keeps OpenCL drivers in its registry, and macOS has no loader.
extern const bool loader_reads_entry_files;

/// Runs a program, which the first argument names, and returns whether it succeeded.
bool run_process(std::vector<std::string> arguments);

void set_environment(const char* name, const std::string& value);

}  // namespace clpix::tools
