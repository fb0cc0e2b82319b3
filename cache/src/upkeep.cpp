#include "upkeep.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>

#include "format.hpp"
#include "lasting.hpp"
#include "migration.hpp"
#include "plumbing/partial_file.hpp"

namespace clpix::cache {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* action, const os::Path& file, const std::string& reason) {
  throw Error{ErrorKind::io,
              std::string{"cannot "} + action + " " + file.u8string() + ": " + reason};
}

Source open_source(const os::Path& file) {
  const auto stream = std::make_shared<std::ifstream>(file, std::ios::binary);
  if (!*stream) {
    fail("read", file, errno == ENOENT ? "no such file" : std::generic_category().message(errno));
  }
  return [stream](std::size_t count) {
    std::string part(count, '\0');
    stream->read(part.data(), static_cast<std::streamsize>(count));
    if (stream->bad()) throw Error{ErrorKind::io, std::generic_category().message(errno)};
    part.resize(static_cast<std::size_t>(stream->gcount()));
    return part;
  };
}

/// The file that a bundle replaces: never a link itself, nor a device such as /dev/null.
os::Path replaceable(const os::Path& file) {
  std::error_code error;
  const fs::file_type type = fs::status(file, error).type();
  if (type == fs::file_type::none) fail("write", file, error.message());
  if (type != fs::file_type::regular && type != fs::file_type::not_found) {
    fail("write", file, "it is not a regular file");
  }
  const std::string start = os::read_file(file, os::Origin::anyone, number_bytes).value_or("");
  if (!start.empty() && !starts_a_bundle(start)) fail("write", file, "it exists, and is no bundle");
  return detail::follow_links(file);
}

struct EntryChanged : std::exception {};

}  // namespace

Upkeep::Upkeep(const CacheOptions& options, const std::vector<Key>& machines)
    : store_(options), log_(options.log) {
  for (const Key& machine : machines) {
    for (const Key& released : released_keys(machine, {})) machines_.push_back(released);
    machines_.push_back(lasting(machine));
    cards_.push_back(lasting(joined(machine, settings_fields({}))));
  }
}

CacheEntry Upkeep::describe(const Entry& entry) const {
  CacheEntry info;
  info.file = file_name(entry.key);
  info.name = printable(entry.name);
  info.device = printable(value_of(entry.key, "device"));
  info.driver = printable(value_of(entry.key, "driver"));
  info.options = printable(value_of(entry.key, "options"));
  info.is_settings = is_settings(entry.key);
  info.primed = entry.complete;
  info.is_placeholder = entry.is_placeholder();
  info.has_machine_code = !entry.machine_code.empty();
  info.misfit =
      info.is_settings ? misfit(lasting(entry.key), cards_) : misfit(entry.key, machines_);
  info.platform = printable(value_of(entry.key, "platform"));
  return info;
}

void Upkeep::visit_entries(const Visitor& visit) const {
  const auto now = fs::file_time_type::clock::now();
  for (const StoredFile& file : stored_files(store_.folder())) {
    if (!file.is_entry()) continue;
    CacheEntry info;
    std::optional<Entry> entry;
    try {
      entry = read_entry(file.path);
      if (!entry) continue;  // Evicted since it was listed.
      info = describe(*entry);
    } catch (const Error& error) {
      info.file = file.path.filename().u8string();
      info.is_settings = file.is(settings_extension);
      if (why_unusable(file.path) == Unusable::other_version) {
        info.name = info.file;
        info.misfit = "another release of clpix wrote it";
      } else {
        info.damage = error.what();
      }
    }
    info.bytes = file.bytes;
    info.unused_for =
        std::chrono::duration_cast<std::chrono::seconds>(now - std::min(now, file.used));
    visit(file, info, entry);
  }
}

std::vector<CacheEntry> Upkeep::list() const {
  std::vector<CacheEntry> entries;
  visit_entries([&](const StoredFile&, CacheEntry& info, std::optional<Entry>&) {
    entries.push_back(std::move(info));
  });
  return entries;
}

Pruned Upkeep::prune(const PruneOptions& options) const {
  if (!os::trusted_folder_exists(store_.folder())) return {};
  store_.open_folder();
  Removed removed;
  visit_entries([&](const StoredFile& file, CacheEntry& info, std::optional<Entry>&) {
    const bool unwanted = (options.misfits && !info.misfit.empty()) ||
                          (options.unused_for && info.unused_for >= *options.unused_for);
    const bool damaged = !info.damage.empty();
    // A program can be compiled again, but settings cannot.
    if (info.is_settings ? damaged && why_unusable(file.path) == Unusable::spoilt
                         : damaged || unwanted)
      removed.add(file);
  });
  const Removed evicted = store_.evict();
  return {removed.entries + evicted.entries, removed.bytes + evicted.bytes};
}

std::vector<CacheEntry> Upkeep::export_bundle(const os::Path& file) const {
  constexpr int tries = 5;
  for (int i = 0; i < tries; ++i) {
    if (auto exported = try_export(file)) return std::move(*exported);
  }
  fail("write", file, "other processes keep changing " + store_.folder().u8string());
}

// A bundle begins with its length, so the entries are measured first and read again one by one.
std::optional<std::vector<CacheEntry>> Upkeep::try_export(const os::Path& file) const {
  std::vector<CacheEntry> exported;
  std::size_t placeholders = 0;
  visit_entries([&](const StoredFile&, CacheEntry& info, std::optional<Entry>& entry) {
    placeholders += info.is_placeholder ? 1 : 0;
    if (info.is_placeholder) return;
    if (entry) return exported.push_back(std::move(info));
    const std::string why = info.damage.empty() ? info.file + ": " + info.misfit : info.damage;
    say(log_, LogLevel::warning, "left out of the bundle: " + why);
  });
  if (placeholders != 0) {
    say(log_, LogLevel::warning,
        "left out of the bundle: " + std::to_string(placeholders) +
            " of the programs, which only the driver's own cache holds; prime before you export");
  }
  if (exported.empty()) {
    throw Error{ErrorKind::io, store_.folder().u8string() + " holds nothing to export"};
  }
  // The same entries then give the same bytes, which keeps container layers reproducible.
  std::vector<CacheEntry> sorted = exported;
  std::sort(sorted.begin(), sorted.end(),
            [](const CacheEntry& a, const CacheEntry& b) { return a.file < b.file; });
  std::vector<std::uint64_t> sizes;
  sizes.reserve(sorted.size());
  for (const CacheEntry& info : sorted) sizes.push_back(info.bytes);
  const auto entry_file = [&](std::size_t i) {
    const std::optional<Entry> entry = read_entry(store_.folder() / sorted[i].file);
    std::string bytes = entry ? encode_entry(*entry) : "";
    if (bytes.size() != sizes[i]) throw EntryChanged{};
    return bytes;
  };
  try {
    replace_file(
        replaceable(file), [&](const auto& write) { write_bundle(sizes, entry_file, write); },
        os::Readers::as_usual);
  } catch (const EntryChanged&) {
    return std::nullopt;
  }
  return exported;
}

std::vector<CacheEntry> Upkeep::import_bundle(const os::Path& file) const {
  std::error_code absent;
  if (!fs::is_fifo(file, absent)) return import_file(file, file);
  // A pipe can be read only once. What is no bundle, and may have no end, is not copied far.
  const detail::PartialFile copy{store_.open_folder() / (random_digits() += partial_extension)};
  const Source pipe = open_source(file);
  const os::Content content = [&](const auto& write) {
    const auto copying = [&](std::size_t count) {
      std::string part = pipe(count);
      write(part);
      return part;
    };
    read_bundle(copying, [](const Entry&, std::uint64_t) {});
  };
  try {
    os::create_file(copy.path(), content, os::Readers::as_folder);
  } catch (const Error& error) {
    fail("import", file, error.what());
  }
  return import_file(copy.path(), file);
}

// Nothing is added until the whole bundle has been checked.
std::vector<CacheEntry> Upkeep::import_file(const os::Path& file, const os::Path& name) const {
  const auto read = [&](const std::function<void(const Entry&, std::uint64_t)>& visit) {
    const Source source = open_source(file);
    try {
      read_bundle(source, visit);
    } catch (const Error& error) {
      fail("import", name, error.what());
    }
  };
  std::vector<CacheEntry> imported;
  std::set<std::string> files;
  std::uint64_t program_bytes = 0;
  read([&](const Entry& entry, std::uint64_t bytes) {
    imported.push_back(describe(entry));
    imported.back().bytes = bytes;
    files.insert(imported.back().file);
    if (!is_settings(entry.key)) program_bytes += bytes;
  });
  if (program_bytes > store_.max_bytes()) {
    fail("import", name,
         "its " + std::to_string(program_bytes) + " bytes are more than the cache's size limit");
  }
  read([&](const Entry& entry, std::uint64_t) {
    if (!entry.complete) {
      const Lookup present = store_.find(entry.key);
      if (present.entry && present.entry->complete && !present.in_system_folder) return;
    }
    store_.put(entry);
    unhide_released(store_.folder(), entry.key, files);
  });
  store_.evict();
  return imported;
}

}  // namespace clpix::cache
