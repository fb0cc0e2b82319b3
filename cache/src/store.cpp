#include "store.hpp"

#include <algorithm>
#include <sstream>

#include "hash.hpp"
#include "lasting.hpp"
#include "migration.hpp"
#include "offline.hpp"
#include "plumbing/partial_file.hpp"
#include "plumbing/text.hpp"
#include "usage.hpp"

namespace clpix::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t default_max_bytes = std::uint64_t{1} << 30;
// Writing takes milliseconds, so a partial file of this age has lost its writer.
constexpr auto abandoned_after = std::chrono::minutes{10};
constexpr auto largest_clock_error = std::chrono::minutes{10};
// Explaining a miss reads this much, of this many recent entries in each folder.
constexpr std::size_t head_bytes = 8192;
constexpr std::size_t most_compared = 2000;
// Listing this many files takes a few milliseconds. A store lists no more.
constexpr std::size_t large_folder = 256;

std::uint64_t size_limit(const CacheOptions& options) {
  if (options.max_bytes) return *options.max_bytes;
  const std::string text = os::environment("CLPIX_CACHE_MAX_SIZE");
  const auto size = detail::parse_byte_count(text);
  if (!size && !text.empty()) {
    say(options.log, LogLevel::warning,
        "CLPIX_CACHE_MAX_SIZE is ignored: \"" + text + "\" is not a size such as 500M or 2G");
  }
  return size.value_or(default_max_bytes);
}

std::vector<std::string> system_folders(const CacheOptions& options) {
  if (options.system_directories) return *options.system_directories;
  std::istringstream list{os::environment("CLPIX_CACHE_SYSTEM_DIRS")};
  std::vector<std::string> folders;
  for (std::string folder; std::getline(list, folder, os::list_separator);) {
    folders.push_back(folder);
  }
  if (folders.empty()) folders.push_back(os::system_cache_folder().u8string());
  return folders;
}

/// So that a later change of the working folder does not move the cache.
os::Path anchored(const os::Path& path) {
  std::error_code error;
  const os::Path absolute = fs::absolute(path, error);
  return error ? path : absolute;
}

bool is_ours(const StoredFile& file) {
  const std::string stem = file.path.stem().u8string();
  return stem.size() == hash_digits &&
         stem.find_first_not_of("0123456789abcdef") == std::string::npos &&
         (file.is_entry() || file.is(lock_extension) || file.is(partial_extension));
}

std::vector<Entry> recent_heads(const os::Path& folder, std::string_view extension,
                                std::size_t most_listed) {
  std::vector<Entry> heads;
  for (const StoredFile& file : stored_files(folder, extension, most_listed)) {
    if (heads.size() == most_compared) break;
    try {
      const auto start = os::read_file(file.path, os::Origin::trusted, head_bytes);
      if (start) heads.push_back(peek_entry(*start));
    } catch (const Error&) {
      continue;  // Another program's entry is damaged: no concern of this look-up.
    }
  }
  return heads;
}

}  // namespace

std::vector<StoredFile> stored_files(const os::Path& folder, std::string_view extension,
                                     std::size_t most) {
  std::vector<StoredFile> files;
  if (folder.empty() || !os::trusted_folder_exists(folder)) return files;
  std::error_code error;
  for (fs::directory_iterator item{folder, error};
       !error && item != fs::directory_iterator{} && files.size() < most; item.increment(error)) {
    StoredFile file{item->path(), 0, {}};
    if ((!extension.empty() && !file.is(extension)) || !is_ours(file)) continue;
    std::error_code gone;
    file.bytes = item->file_size(gone);
    if (!gone) file.used = item->last_write_time(gone);
    if (!gone) files.push_back(std::move(file));
  }
  if (error) {
    throw Error{ErrorKind::io, "cannot list " + folder.u8string() + ": " + error.message()};
  }
  std::sort(files.begin(), files.end(),
            [](const StoredFile& a, const StoredFile& b) { return a.used > b.used; });
  return files;
}

std::optional<Entry> read_entry(const os::Path& file) {
  const auto bytes = os::read_file(file, os::Origin::trusted, largest_entry);
  if (!bytes) return std::nullopt;
  try {
    Entry entry = decode_entry(*bytes);
    if (file.filename() != file_name(entry.key)) throw Error{ErrorKind::io, "it holds another key"};
    return entry;
  } catch (const Error& error) {
    throw Error{ErrorKind::io, file.u8string() + " is damaged: " + error.what()};
  }
}

Unusable why_unusable(const os::Path& file) {
  std::optional<std::string> bytes;
  try {
    bytes = os::read_file(file, os::Origin::anyone, largest_entry);
    if (bytes && file.filename() != file_name(decode_entry(*bytes).key)) return Unusable::spoilt;
  } catch (const Error&) {
    if (bytes)
      return is_entry_of_other_version(*bytes) ? Unusable::other_version : Unusable::spoilt;
  }
  return Unusable::no_access;
}

// There is no fsync: after a power cut the checksum turns a torn file into a miss.
void replace_file(const os::Path& file, const os::Content& content, os::Readers readers) {
  detail::PartialFile partial{file.parent_path() / (random_digits() += partial_extension)};
  try {
    os::create_file(partial.path(), content, readers);
  } catch (const std::exception& failure) {
    // Name the file that was asked for, not the one that no longer exists.
    std::string message = failure.what();
    const std::string aside = partial.path().u8string();
    const std::size_t at = message.find(aside);
    if (at == std::string::npos) throw;
    throw Error{ErrorKind::io, message.replace(at, aside.size(), file.u8string())};
  }
  if (const std::error_code error = partial.rename_over(file))
    throw Error{ErrorKind::io, "cannot write " + file.u8string() + ": " + error.message()};
}

void replace_file(const os::Path& file, std::string_view data, os::Readers readers) {
  replace_file(
      file, [&](const auto& write) { write(data); }, readers);
}

bool Removed::add(const StoredFile& file) {
  std::error_code error;
  if (!fs::remove(file.path, error)) return false;
  entries += file.is_entry() ? 1 : 0;
  bytes += file.bytes;
  return true;
}

Store::Store(const CacheOptions& options) : max_bytes_(size_limit(options)) {
  if (!options.enabled) {
    why_no_folder_ = "the cache is turned off";
    return;
  }
  try {
    const std::string named =
        options.directory.empty() ? os::environment("CLPIX_CACHE_DIR") : options.directory;
    folder_ = anchored(named.empty() ? os::user_cache_folder() : fs::u8path(named));
    folders_.push_back(folder_);
  } catch (const Error& error) {
    why_no_folder_ = error.what();
  }
  for (const std::string& name : system_folders(options)) {
    if (name.empty()) continue;
    const os::Path folder = anchored(fs::u8path(name));
    if (folder / "" != folder_ / "") folders_.push_back(folder);
  }
}

const os::Path& Store::folder() const {
  if (folder_.empty()) throw Error{ErrorKind::io, why_no_folder_};
  return folder_;
}

const os::Path& Store::open_folder() const {
  if (!os::trusted_folder_exists(folder())) {
    os::create_private_folder(folder_);
    os::trusted_folder_exists(folder_);  // Someone else may have been quicker to create it.
  }
  os::require_writable(folder_);
  return folder_;
}

Lookup Store::find(const Key& key) const {
  const Key current = lasting(key);
  Lookup lookup;
  find_exactly(current, lookup);
  if (lookup.entry) return lookup;
  for (const Key& released : released_keys(key, [this] { return settings_keys(); })) {
    find_exactly(released, lookup);
    if (!lookup.entry) continue;
    lookup.entry->key = current;
    lookup.migrated = true;
    break;
  }
  return lookup;
}

std::vector<Key> Store::settings_keys() const {
  std::vector<Key> keys;
  for (const os::Path& folder : folders_) {
    try {
      for (const Entry& head : recent_heads(folder, settings_extension, SIZE_MAX))
        keys.push_back(head.key);
    } catch (const Error&) {
      continue;  // find_exactly() has reported it.
    }
  }
  return keys;
}

void Store::find_exactly(const Key& key, Lookup& lookup) const {
  const std::string name = file_name(key);
  for (const os::Path& folder : folders_) {
    bool trusted = false;
    try {
      trusted = os::trusted_folder_exists(folder);
      lookup.file = folder / name;
      lookup.in_system_folder = folder != folder_;
      if (trusted) lookup.entry = read_entry(lookup.file);
    } catch (const Error& error) {
      std::vector<std::string>& problems = lookup.problems;
      if (std::count(problems.begin(), problems.end(), error.what()) == 0) {
        problems.emplace_back(error.what());
      }
      lookup.damaged |= trusted;
    }
    if (lookup.entry && lookup.entry->key == key) break;
    lookup.entry.reset();
  }
}

std::uint64_t Store::put(const Entry& entry) const {
  const std::string bytes = encode_entry(entry);
  if (!is_settings(entry.key) &&
      bytes.size() > std::min<std::uint64_t>(max_bytes_, largest_entry)) {
    throw Error{ErrorKind::io, "its " + std::to_string(bytes.size()) +
                                   " bytes are more than the cache's size limit"};
  }
  const os::Path file = open_folder() / file_name(entry.key);
  std::error_code absent;
  const std::uint64_t size = fs::file_size(file, absent);
  const std::uint64_t replaced = absent ? 0 : size;
  replace_file(file, bytes, os::Readers::as_folder);
  return is_settings(entry.key) || bytes.size() < replaced ? 0 : bytes.size() - replaced;
}

Removed Store::evict() const {
  return shrink(false);
}

Removed Store::evict_after(std::uint64_t growth) const {
  const std::optional<std::uint64_t> total = add_usage(folder_, growth);
  return total && *total <= max_bytes_ ? Removed{} : shrink(true);
}

Removed Store::shrink(bool leave_room) const {
  const auto now = fs::file_time_type::clock::now();
  std::vector<StoredFile> files = stored_files(folder_);
  // Times from a clock that runs ahead must not push out what has just been used.
  std::stable_partition(files.begin(), files.end(), [&](const StoredFile& file) {
    return file.used < now + largest_clock_error;
  });
  std::uint64_t left = 0;
  for (const StoredFile& file : files) left += file.is(program_extension) ? file.bytes : 0;
  const bool large = files.size() >= large_folder;
  // A folder that stayed full would be listed at every store.
  const bool make_room = leave_room && large && left > max_bytes_;
  const std::uint64_t limit = make_room ? max_bytes_ - max_bytes_ / 10 : max_bytes_;
  Removed removed;
  std::uint64_t newer = 0;
  for (const StoredFile& file : files) {
    if (file.is(program_extension)) {
      const bool beyond = newer + file.bytes > (newer == 0 ? max_bytes_ : limit);
      newer += file.bytes;
      if (beyond && removed.add(file)) left -= file.bytes;
    } else if (!file.is_entry() && file.used < now - abandoned_after) {
      removed.add(file);
    }
  }
  reset_usage(folder_, large ? std::optional{left} : std::nullopt);
  return removed;
}

std::string Store::explain_absence(const std::string& name, const Key& key, const Key& offline,
                                   bool thorough) const {
  std::vector<std::string> nearest;
  std::size_t least_distance = SIZE_MAX;
  for (const os::Path& folder : folders_) {
    try {
      for (const Entry& head :
           recent_heads(folder, program_extension, thorough ? SIZE_MAX : large_folder)) {
        const bool same_name = !name.empty() && head.name == name;
        if (!same_name && value_of(head.key, "source") != value_of(key, "source")) continue;
        std::vector<std::string> found = changes(head.key, is_offline(head.key) ? offline : key);
        // A driver update changes several fields, yet says more than another variant's options.
        const bool same_options = value_of(head.key, "options") == value_of(key, "options");
        const std::size_t distance = found.size() + (same_options ? 0 : key.size());
        if (found.empty() || distance >= least_distance) continue;
        least_distance = distance;
        nearest = std::move(found);
      }
    } catch (const Error&) {
      continue;  // find() reports folders that cannot be used.
    }
  }
  return nearest.empty() ? "it is not in the cache" : listed(nearest);
}

void say(const LogCallback& log, LogLevel level, const std::string& message) {
  try {
    if (log) log(level, message);
  } catch (...) {
    return;
  }
}

}  // namespace clpix::cache
