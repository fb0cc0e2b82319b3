#include "upkeep.hpp"

#include <algorithm>

#include "format.hpp"

namespace clpix::cache {
namespace {

namespace fs = std::filesystem;

std::string read_existing(const os::Path& file, std::size_t limit) {
  auto bytes = os::read_file(file, os::Origin::anyone, limit);
  if (!bytes) throw Error{ErrorKind::io, "cannot read " + file.u8string() + ": no such file"};
  return std::move(*bytes);
}

std::vector<Entry> read_bundle(const os::Path& file) {
  const auto decoded = [&](auto decode, const std::string& bytes) {
    try {
      return decode(bytes);
    } catch (const Error& error) {
      throw Error{ErrorKind::io, "cannot import " + file.u8string() + ": " + error.what()};
    }
  };
  // Some other file, named by mistake, may be huge. But a pipe can be read only once.
  constexpr std::size_t head_bytes = 64;
  std::error_code absent;
  if (!fs::is_fifo(file, absent)) decoded(peek_bundle, read_existing(file, head_bytes));
  return decoded(decode_bundle, read_existing(file, SIZE_MAX));
}

/// Where a link leads. Renaming must not replace the link itself, nor a device such as /dev/null.
os::Path replaceable(const os::Path& file) {
  std::error_code error;
  if (!fs::exists(file, error)) return file;
  os::Path target = fs::canonical(file, error);
  if (!fs::is_regular_file(target, error)) {
    throw Error{ErrorKind::io, "cannot write " + file.u8string() + ": it is not a regular file"};
  }
  return target;
}

}  // namespace

CacheEntry Upkeep::describe(const Entry& entry) const {
  CacheEntry info;
  info.file = file_name(entry.key);
  info.name = printable(entry.name);
  info.device = printable(value_of(entry.key, "device"));
  info.driver = printable(value_of(entry.key, "driver"));
  info.options = printable(value_of(entry.key, "options"));
  info.is_settings = is_settings(entry.key);
  info.primed = entry.complete;
  info.has_machine_code = !entry.machine_code.empty();
  info.misfit = misfit(entry.key, machines_);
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
  std::vector<CacheEntry> exported;
  std::vector<Entry> entries;
  visit_entries([&](const StoredFile&, CacheEntry& info, std::optional<Entry>& entry) {
    if (!entry) {
      const std::string why = info.damage.empty() ? info.file + ": " + info.misfit : info.damage;
      return say(log_, LogLevel::warning, "left out of the bundle: " + why);
    }
    exported.push_back(std::move(info));
    entries.push_back(std::move(*entry));
  });
  if (entries.empty()) {
    throw Error{ErrorKind::io, store_.folder().u8string() + " holds nothing to export"};
  }
  // The same entries then give the same bytes, which keeps container layers reproducible.
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return digest(a.key) < digest(b.key); });
  replace_file(replaceable(file), encode_bundle(entries), os::Readers::as_usual);
  return exported;
}

std::vector<CacheEntry> Upkeep::import_bundle(const os::Path& file) const {
  const std::vector<Entry> entries = read_bundle(file);
  std::vector<CacheEntry> imported;
  std::uint64_t program_bytes = 0;
  for (const Entry& entry : entries) {
    imported.push_back(describe(entry));
    imported.back().bytes = encode_entry(entry).size();
    if (!is_settings(entry.key)) program_bytes += imported.back().bytes;
  }
  if (program_bytes > store_.max_bytes()) {
    throw Error{ErrorKind::io, "cannot import " + file.u8string() + ": its " +
                                   std::to_string(program_bytes) +
                                   " bytes are more than the cache's size limit"};
  }
  for (const Entry& entry : entries) {
    if (!entry.complete) {
      const Lookup present = store_.find(entry.key);
      if (present.entry && present.entry->complete && !present.in_system_folder) continue;
    }
    store_.put(entry);
  }
  store_.evict();
  return imported;
}

}  // namespace clpix::cache
