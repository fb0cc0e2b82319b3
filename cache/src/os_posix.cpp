#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <utility>

#include "clpix/error.hpp"
#include "os.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace clpix::cache::os {
namespace {

using Status = struct stat;

[[noreturn]] void fail(const char* action, const Path& path, int code = errno) {
  throw Error{ErrorKind::io, std::string{"cannot "} + action + " " + path.string() + ": " +
                                 std::generic_category().message(code)};
}

bool is_absent(int code) {
  return code == ENOENT || code == ENOTDIR || code == ESTALE;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// If the application has closed its standard output or error, open() hands out their numbers, and
/// whatever anyone prints would go into the file.
Descriptor open_descriptor(const Path& file, int flags, mode_t mode = 0) {
  const int number = open(file.c_str(), flags | O_CLOEXEC, mode);
  if (number < 0 || number > STDERR_FILENO) return Descriptor{number};
  const Descriptor standard{number};
  return Descriptor{fcntl(standard.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
}

/// Many systems give each user a group of their own and make new folders writable by it.
/// Root's group is never taken for one: container platforms put ordinary users in it.
bool is_private_group(gid_t id) {
  std::array<char, 4096> user_text{};
  std::array<char, 4096> group_text{};
  passwd user{};
  group team{};
  passwd* user_found = nullptr;
  group* team_found = nullptr;
  getpwuid_r(geteuid(), &user, user_text.data(), user_text.size(), &user_found);
  getgrgid_r(id, &team, group_text.data(), group_text.size(), &team_found);
  return id != 0 && user_found != nullptr && team_found != nullptr && user.pw_gid == id &&
         std::string_view{user.pw_name} == team.gr_name && team.gr_mem[0] == nullptr;
}

/// With an access list, the group's write bit stands for everyone who is named in it.
bool has_access_list([[maybe_unused]] const Path& path) {
#ifdef __linux__
  return getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
#else
  return false;
#endif
}

void require_trust(const Path& path, const Status& status) {
  const auto distrust = [&](const char* reason) {
    throw Error{ErrorKind::io, path.string() + " is not trusted: " + reason};
  };
  if (status.st_uid != geteuid() && status.st_uid != 0) distrust("it belongs to another user");
  const bool group_writes = (status.st_mode & S_IWGRP) != 0 &&
                            (!is_private_group(status.st_gid) || has_access_list(path));
  if (group_writes || (status.st_mode & S_IWOTH) != 0) {
    distrust("other users can write to it (chmod go-w stops that)");
  }
}

class Flock final : public FileLock {
 public:
  Flock(Path file, Descriptor descriptor)
      : file_(std::move(file)), descriptor_(std::move(descriptor)) {}
  ~Flock() override {
    unlink(file_.c_str());
    flock(descriptor_.get(), LOCK_UN);  // Closing is not enough if the application has forked.
  }

 private:
  Path file_;
  Descriptor descriptor_;
};

}  // namespace

const char list_separator = ':';
const char* const ptx_compiler_library = "libnvidia-ptxjitcompiler.so.1";

std::string environment(const char* name) {
  const bool privileged = getuid() != geteuid() || getgid() != getegid();
  const char* value = privileged ? nullptr : std::getenv(name);
  return value != nullptr ? value : "";
}

// setenv() may free the list that another thread is reading. So this makes a new list, and keeps
// the old ones for good.
void set_environment(const char* name, const std::string& value) {
  struct Version {
    std::string variable;
    std::vector<char*> list;
  };
  static auto* const versions = new std::list<Version>;
  const std::string start = std::string{name} + "=";
  Version& next = versions->emplace_back(Version{start + value, {}});
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    if (std::strncmp(*variable, start.c_str(), start.size()) != 0) next.list.push_back(*variable);
  }
  if (!value.empty()) next.list.push_back(next.variable.data());
  next.list.push_back(nullptr);
  __atomic_store_n(&environ, next.list.data(), __ATOMIC_RELEASE);
}

Path user_cache_folder() {
  // The XDG specification has relative paths ignored.
  if (const Path base = environment("XDG_CACHE_HOME"); base.is_absolute()) return base / "clpix";
  const Path home = environment("HOME");
  if (home.empty()) {
    throw Error{
        ErrorKind::io,
        "there is no cache folder: none of CLPIX_CACHE_DIR, XDG_CACHE_HOME and HOME is set"};
  }
#ifdef __APPLE__
  return home / "Library/Caches/clpix";
#else
  return home / ".cache/clpix";
#endif
}

Path system_cache_folder() {
#ifdef __APPLE__
  return "/Library/Caches/clpix";
#else
  return "/var/cache/clpix";
#endif
}

void create_private_folder(const Path& folder) {
  Path partial;
  for (const Path& part : folder) {
    partial /= part;
    if (access(partial.c_str(), F_OK) == 0) continue;
    if (mkdir(partial.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail("create", folder);
  }
}

bool trusted_folder_exists(const Path& folder) {
  Status status{};
  if (stat(folder.c_str(), &status) != 0) {
    if (is_absent(errno)) return false;
    fail("open", folder);
  }
  if (!S_ISDIR(status.st_mode)) fail("open", folder, ENOTDIR);
  require_trust(folder, status);
  return true;
}

void require_writable(const Path& folder) {
  if (faccessat(AT_FDCWD, folder.c_str(), W_OK | X_OK, AT_EACCESS) != 0) fail("write to", folder);
}

std::optional<std::string> read_file(const Path& file, Origin origin, std::size_t limit) {
  // Without O_NONBLOCK, a pipe in the place of an entry would hang the caller.
  const int flags = O_RDONLY | (origin == Origin::trusted ? O_NONBLOCK : 0);
  const Descriptor descriptor = open_descriptor(file, flags);
  Status status{};
  if (descriptor.get() < 0 || fstat(descriptor.get(), &status) != 0) {
    if (is_absent(errno)) return std::nullopt;
    fail("read", file);
  }
  if (origin == Origin::trusted) {
    if (!S_ISREG(status.st_mode)) throw Error{ErrorKind::io, file.string() + " is not a file"};
    require_trust(file, status);  // Of the open file, so it cannot be swapped after the check.
  }
  std::string data(std::min<std::uint64_t>(status.st_size + 1, limit), '\0');
  std::size_t size = 0;
  while (size < limit) {
    if (size == data.size()) data.resize(std::min(2 * size, limit));
    const ssize_t count = read(descriptor.get(), &data[size], data.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read", file);
    size += std::max<ssize_t>(count, 0);
  }
  data.resize(size);
  return data;
}

void create_file(const Path& file, const Content& content, Readers readers) {
  rlimit most{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &most);
  const mode_t mode = readers == Readers::as_usual ? 0666 : 0600;
  Descriptor descriptor = open_descriptor(file, O_WRONLY | O_CREAT | O_EXCL, mode);
  if (descriptor.get() < 0) fail("write", file);
  Status folder{};
  if (readers == Readers::as_folder && stat(file.parent_path().c_str(), &folder) == 0) {
    fchmod(descriptor.get(), mode | (folder.st_mode & (S_IRGRP | S_IROTH)));
  }
  std::uint64_t size = 0;
  content([&](std::string_view data) {
    // Passing this limit would kill the application with SIGXFSZ.
    if ((size += data.size()) > most.rlim_cur) fail("write", file, EFBIG);
    while (!data.empty()) {
      const ssize_t count = write(descriptor.get(), data.data(), data.size());
      if (count < 0 && errno != EINTR) fail("write", file);
      data.remove_prefix(std::max<ssize_t>(count, 0));
    }
  });
  // Network disks report a full disk only here.
  if (close(descriptor.release()) != 0) fail("write", file);
}

void touch(const Path& file) noexcept {
  utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
}

std::unique_ptr<FileLock> FileLock::try_lock(const Path& file) {
  // flock, unlike fcntl's locks, also keeps the threads of one process apart.
  Descriptor descriptor = open_descriptor(file, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  if (descriptor.get() < 0) fail("write to", file.parent_path());
  if (flock(descriptor.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK || errno == EINTR) return nullptr;
    fail("lock", file);
  }
  // The previous owner may have removed the file since it was opened here.
  Status held{};
  Status named{};
  if (fstat(descriptor.get(), &held) != 0 || stat(file.c_str(), &named) != 0 ||
      held.st_ino != named.st_ino) {
    return nullptr;
  }
  return std::make_unique<Flock>(file, std::move(descriptor));
}

void* library_function(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  return handle != nullptr ? dlsym(handle, name) : nullptr;
}

}  // namespace clpix::cache::os
