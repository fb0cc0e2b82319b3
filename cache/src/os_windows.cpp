#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
// These need windows.h first.
#include <aclapi.h>
#include <sddl.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "clpix/error.hpp"
#include "os.hpp"

namespace clpix::cache::os {
namespace {

namespace fs = std::filesystem;

// Readers must not stand in the way of whoever evicts the file.
constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr std::size_t largest_transfer = std::size_t{1} << 24;

[[noreturn]] void fail(const char* action, const Path& path, DWORD code = GetLastError()) {
  throw Error{ErrorKind::io, std::string{"cannot "} + action + " " + path.u8string() + ": " +
                                 std::system_category().message(static_cast<int>(code))};
}

bool is_absent(DWORD code) {
  return code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND ||
         code == ERROR_DELETE_PENDING;
}

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;
using LocalMemory = std::unique_ptr<void, decltype(&LocalFree)>;

Handle open(const Path& path, DWORD access, DWORD disposition, DWORD flags = 0,
            DWORD sharing = share_all) {
  HANDLE handle = CreateFileW(path.c_str(), access, sharing, nullptr, disposition, flags, nullptr);
  return {handle == INVALID_HANDLE_VALUE ? nullptr : handle, CloseHandle};
}

class CurrentUser {
 public:
  CurrentUser() {
    HANDLE token = nullptr;
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) == 0) fail("find", "the user");
    const Handle owner{token, CloseHandle};
    DWORD size = 0;
    if (GetTokenInformation(token, TokenUser, &data_, sizeof data_, &size) == 0) {
      fail("find", "the user");
    }
  }
  CurrentUser(const CurrentUser&) = delete;
  CurrentUser& operator=(const CurrentUser&) = delete;

  PSID id() const { return data_.user.User.Sid; }

 private:
  struct {
    TOKEN_USER user;
    BYTE id_bytes[SECURITY_MAX_SID_SIZE];
  } data_{};
};

void require_trust(const Path& path, HANDLE handle) {
  PSID owner = nullptr;
  PACL rules = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const DWORD code = GetSecurityInfo(handle, SE_FILE_OBJECT,
                                     OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner,
                                     nullptr, &rules, nullptr, &descriptor);
  if (code != ERROR_SUCCESS) fail("read the permissions of", path, code);
  const LocalMemory memory{descriptor, LocalFree};

  const CurrentUser user;
  const auto is_trusted = [&](PSID id) {
    return EqualSid(id, user.id()) != 0 || IsWellKnownSid(id, WinLocalSystemSid) != 0 ||
           IsWellKnownSid(id, WinBuiltinAdministratorsSid) != 0 ||
           IsWellKnownSid(id, WinCreatorOwnerRightsSid) != 0;
  };
  const auto distrust = [&](const char* reason) {
    throw Error{ErrorKind::io, path.u8string() + " is not trusted: " + reason};
  };
  if (owner == nullptr || !is_trusted(owner)) distrust("it belongs to another user");
  if (rules == nullptr) distrust("other users can write to it");
  constexpr ACCESS_MASK writing = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD |
                                  WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  void* item = nullptr;
  for (DWORD i = 0; GetAce(rules, i, &item) != 0; ++i) {
    auto* rule = static_cast<ACCESS_ALLOWED_ACE*>(item);
    const bool applies = rule->Header.AceType == ACCESS_ALLOWED_ACE_TYPE &&
                         (rule->Header.AceFlags & INHERIT_ONLY_ACE) == 0;
    if (applies && (rule->Mask & writing) != 0 && !is_trusted(&rule->SidStart)) {
      distrust("other users can write to it");
    }
  }
}

/// Full access for this user, the system and administrators, and nothing inherited.
LocalMemory private_descriptor(const Path& folder) {
  const CurrentUser user;
  wchar_t* name = nullptr;
  if (ConvertSidToStringSidW(user.id(), &name) == 0) fail("create", folder);
  const LocalMemory memory{name, LocalFree};
  const std::wstring rules =
      L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;" + std::wstring{name} + L")";
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1,
                                                           &descriptor, nullptr) == 0) {
    fail("create", folder);
  }
  return {descriptor, LocalFree};
}

/// The lock is the one handle that may write the file's data. Closing it removes the file.
class ExclusiveFile final : public FileLock {
 public:
  explicit ExclusiveFile(Handle handle) : handle_(std::move(handle)) {}

 private:
  Handle handle_;
};

}  // namespace

const char list_separator = ';';
const char* const ptx_compiler_library =
    sizeof(void*) == 8 ? "nvptxJitCompiler64.dll" : "nvptxJitCompiler32.dll";

std::string environment(const char* name) {
  const wchar_t* value = _wgetenv(Path{name}.c_str());
  return value != nullptr ? Path{value}.u8string() : "";
}

void set_environment(const char* name, const std::string& value) {
  _wputenv_s(Path{name}.c_str(), fs::u8path(value).c_str());
}

Path user_cache_folder() {
  const Path base = fs::u8path(environment("LOCALAPPDATA"));
  if (base.empty()) {
    throw Error{ErrorKind::io,
                "there is no cache folder: neither CLPIX_CACHE_DIR nor LOCALAPPDATA is set"};
  }
  return base / "clpix";
}

Path system_cache_folder() {
  const Path base = fs::u8path(environment("ProgramData"));
  return base.empty() ? base : base / "clpix";
}

void create_private_folder(const Path& folder) {
  std::error_code absent;
  if (!folder.has_relative_path() || fs::exists(folder, absent)) return;
  create_private_folder(folder.parent_path());
  const LocalMemory descriptor = private_descriptor(folder);
  SECURITY_ATTRIBUTES attributes{sizeof attributes, descriptor.get(), FALSE};
  if (CreateDirectoryW(folder.c_str(), &attributes) == 0 &&
      GetLastError() != ERROR_ALREADY_EXISTS) {
    fail("create", folder);
  }
}

bool trusted_folder_exists(const Path& folder) {
  const Handle handle = open(folder, READ_CONTROL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (!handle) {
    if (is_absent(GetLastError())) return false;
    fail("open", folder);
  }
  std::error_code error;
  if (!fs::is_directory(folder, error)) fail("open", folder, ERROR_DIRECTORY);
  require_trust(folder, handle.get());
  return true;
}

void require_writable(const Path& folder) {
  const Handle handle = open(folder, FILE_ADD_FILE, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (!handle) fail("write to", folder);
}

std::optional<std::string> read_file(const Path& file, Origin origin, std::size_t limit) {
  const Handle handle = open(file, GENERIC_READ, OPEN_EXISTING);
  if (!handle) {
    if (is_absent(GetLastError())) return std::nullopt;
    fail("read", file);
  }
  if (origin == Origin::trusted) require_trust(file, handle.get());
  constexpr std::size_t first_transfer = std::size_t{1} << 16;
  std::string data;
  DWORD count = 0;
  do {
    const std::size_t size = data.size();
    const std::size_t wanted = std::min({size + first_transfer, largest_transfer, limit - size});
    data.resize(size + wanted);
    if (ReadFile(handle.get(), &data[size], static_cast<DWORD>(wanted), &count, nullptr) == 0) {
      fail("read", file);
    }
    data.resize(size + count);
  } while (count != 0 && data.size() < limit);
  return data;
}

// Files inherit the folder's permissions, which suits both kinds of readers.
void create_file(const Path& file, const Content& content, Readers /*readers*/) {
  const Handle handle = open(file, GENERIC_WRITE, CREATE_NEW);
  if (!handle) fail("write", file);
  content([&](std::string_view data) {
    while (!data.empty()) {
      const auto wanted = static_cast<DWORD>(std::min(data.size(), largest_transfer));
      DWORD count = 0;
      if (WriteFile(handle.get(), data.data(), wanted, &count, nullptr) == 0) fail("write", file);
      data.remove_prefix(count);
    }
  });
}

void touch(const Path& file) noexcept {
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  if (const Handle handle = open(file, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING)) {
    SetFileTime(handle.get(), nullptr, nullptr, &now);
  }
}

std::unique_ptr<FileLock> FileLock::try_lock(const Path& file) {
  Handle handle = open(file, GENERIC_WRITE, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE,
                       FILE_SHARE_READ | FILE_SHARE_DELETE);
  if (handle) return std::make_unique<ExclusiveFile>(std::move(handle));
  // Access is denied for a moment while the previous owner's file is being removed.
  const DWORD code = GetLastError();
  if (code == ERROR_SHARING_VIOLATION || code == ERROR_ACCESS_DENIED) return nullptr;
  fail("lock", file, code);
}

void* library_function(const char* library, const char* name) {
  // The driver loads its libraries from a folder of its own. The working folder is never searched.
  HMODULE module = nullptr;
  if (GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN, library, &module) == 0) {
    module = LoadLibraryExA(library, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  }
  return module != nullptr ? reinterpret_cast<void*>(GetProcAddress(module, name)) : nullptr;
}

}  // namespace clpix::cache::os
