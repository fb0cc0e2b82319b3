#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <windows.h>
// After windows.h, which it needs.
#include <shellapi.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "os/os.hpp"
#include "os/workers.hpp"

namespace clpix::tools {
namespace {

/// Arguments are joined into one line, which the new process splits again. There, backslashes are
/// special only before a quote.
std::wstring quoted(const std::wstring& argument) {
  std::wstring text = L"\"";
  std::size_t backslashes = 0;
  for (const wchar_t letter : argument) {
    if (letter == L'"') text.append(backslashes + 1, L'\\');
    backslashes = letter == L'\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, L'\\') + L'"';
}

}  // namespace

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

// The C runtime reserves descriptors 0 to 2 even where they lead nowhere.
void occupy_standard_streams() {}

DivertedOutput::DivertedOutput()
    : stdout_(_fdopen(_dup(_fileno(stdout)), "w")), stderr_(_fdopen(_dup(_fileno(stderr)), "w")) {
  const File nowhere = open_file("NUL", "w");
  if (!stdout_ || !stderr_ || !nowhere) return;
  std::setvbuf(stderr_.get(), nullptr, _IONBF, 0);
  std::fflush(nullptr);
  for (std::FILE* stream : {stdout, stderr}) _dup2(_fileno(nowhere.get()), _fileno(stream));
}

DivertedOutput::~DivertedOutput() {
  std::fflush(nullptr);
  if (stdout_) _dup2(_fileno(stdout_.get()), _fileno(stdout));
  if (stderr_) _dup2(_fileno(stderr_.get()), _fileno(stderr));
}

std::FILE* binary_stdin() {
  _setmode(_fileno(stdin), _O_BINARY);
  return stdin;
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
const char* const ocloc_library = "ocloc64.dll";

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

const bool loader_reads_entry_files = false;

bool run_process(std::vector<std::string> arguments) {
  std::vector<std::wstring> words;
  for (const std::string& argument : arguments) words.push_back(quoted(fs::u8path(argument)));
  std::vector<const wchar_t*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].c_str();
  return _wspawnvp(_P_WAIT, fs::u8path(arguments.front()).c_str(), pointers.data()) == 0;
}

void set_environment(const char* name, const std::string& value) {
  _wputenv_s(fs::u8path(name).c_str(), fs::u8path(value).c_str());
}

unsigned run_workers(unsigned /*count*/, const std::function<void(const Worker&)>& work,
                     const std::function<void(const std::string&)>& receive) {
  std::size_t tickets = 0;
  work({[&] { return tickets++; }, receive});
  return 0;
}

}  // namespace clpix::tools
