// The folders: one that is written to, and read-only ones behind it. Readers take no lock.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clpix/cache.hpp"
#include "entry.hpp"
#include "os.hpp"

namespace clpix::cache {

constexpr std::string_view lock_extension = ".lock";
constexpr std::string_view partial_extension = ".partial";

/// A file with a name of the cache's own pattern. No other file is ever read or removed.
struct StoredFile {
  os::Path path;
  std::uint64_t bytes = 0;
  std::filesystem::file_time_type used;

  bool is(std::string_view extension) const { return path.extension() == extension; }
  bool is_entry() const { return is(program_extension) || is(settings_extension); }
};

/// The most recently used first. Throws if the folder is not trusted. An `extension` chooses among
/// the files, and the listing stops once it has found `most`.
std::vector<StoredFile> stored_files(const os::Path& folder, std::string_view extension = {},
                                     std::size_t most = SIZE_MAX);

/// Nothing if there is no such file. Throws if it is damaged, misnamed or not trusted.
std::optional<Entry> read_entry(const os::Path& file);

enum class Unusable {
  spoilt,
  other_version,
  no_access,  ///< It cannot be read or trusted now, but its bytes may be sound.
};
/// For a file that read_entry() refuses.
Unusable why_unusable(const os::Path& file);

/// Writes aside and renames, so that the file appears whole or not at all.
void replace_file(const os::Path& file, const os::Content& content, os::Readers readers);
void replace_file(const os::Path& file, std::string_view data, os::Readers readers);

struct Lookup {
  std::optional<Entry> entry;
  os::Path file;
  bool in_system_folder = false;
  bool migrated = false;  ///< `file` holds the entry under an older key: see migration.hpp.
  std::vector<std::string> problems;  ///< With folders or files that had to be passed over.
  bool damaged = false;
};

struct Removed {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;

  /// Removes the file, and counts it if that worked.
  bool add(const StoredFile& file);
};

class Store {
 public:
  explicit Store(const CacheOptions& options);

  /// The writable folder. Throws if there is none.
  const os::Path& folder() const;
  std::uint64_t max_bytes() const { return max_bytes_; }

  /// The writable folder, created and checked. Throws if it cannot be used.
  const os::Path& open_folder() const;
  /// The entry has the key's lasting form, whichever release stored it.
  Lookup find(const Key& key) const;
  /// Returns how many bytes the folder's programs have grown by.
  std::uint64_t put(const Entry& entry) const;
  /// Removes what killed writers left, and the least recently used programs beyond the limit.
  Removed evict() const;
  /// The same after a put(), but a large folder is listed only now and then.
  Removed evict_after(std::uint64_t growth) const;
  /// How `key` differs from the nearest entry with the same name or source. Unless it is to be
  /// `thorough`, it reads only part of a large folder.
  /// The entries of offline devices are compared with `offline`.
  std::string explain_absence(const std::string& name, const Key& key, const Key& offline,
                              bool thorough) const;

 private:
  void find_exactly(const Key& key, Lookup& lookup) const;
  std::vector<Key> settings_keys() const;
  Removed shrink(bool leave_room) const;

  os::Path folder_;
  std::string why_no_folder_;
  std::vector<os::Path> folders_;  ///< The writable folder, if any, and then the system's.
  std::uint64_t max_bytes_;
};

/// Calls the callback, if there is one. What it throws is dropped: a message must not fail a build.
void say(const LogCallback& log, LogLevel level, const std::string& message);

}  // namespace clpix::cache
