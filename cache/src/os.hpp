// Every operating-system call of the cache. Failures throw an Error that names the path and cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clpix::cache::os {

using Path = std::filesystem::path;

/// In UTF-8. Empty if unset, or if the process runs with privileges that its caller lacks.
std::string environment(const char* name);

/// An empty value unsets it. Other threads may be reading the environment meanwhile.
void set_environment(const char* name, const std::string& value);

/// What separates the folders in a variable such as PATH.
extern const char list_separator;

/// Throws if the user has none.
Path user_cache_folder();
Path system_cache_folder();

/// Creates the folder and any missing parents, for this user alone.
void create_private_folder(const Path& folder);

/// False if there is no such folder. Throws if someone other than this user or the administrator
/// could write to it.
bool trusted_folder_exists(const Path& folder);

/// Throws if this user cannot create files in the folder.
void require_writable(const Path& folder);

enum class Origin {
  anyone,
  trusted,  ///< Only a regular file that nobody else could have written.
};

/// The first `limit` bytes of a file, or nothing if there is no such file.
std::optional<std::string> read_file(const Path& file, Origin origin,
                                     std::size_t limit = std::numeric_limits<std::size_t>::max());

enum class Readers {
  as_folder,  ///< Those who can read the folder; only the owner writes.
  as_usual,   ///< As for any file that this user creates.
};

/// Gives all of a file's bytes, in parts, to the function that it is called with.
using Content = std::function<void(const std::function<void(std::string_view)>&)>;

/// Writes a file that does not exist yet.
void create_file(const Path& file, const Content& content, Readers readers);

/// Sets the modification time to now, if that is allowed.
void touch(const Path& file) noexcept;

/// An exclusive lock that ends with its owner, be that a thread or a killed process.
class FileLock {
 public:
  /// Null if someone else holds it.
  static std::unique_ptr<FileLock> try_lock(const Path& file);
  /// Unlocks and removes the file.
  virtual ~FileLock() = default;
};

/// The PTX compiler that comes with NVIDIA's driver.
extern const char* const ptx_compiler_library;

/// The address of a function in a shared library that stays loaded from then on, or null.
void* library_function(const char* library, const char* name);

}  // namespace clpix::cache::os
