// The work behind CacheFolder. It needs no driver.
#pragma once

#include <vector>

#include "clpix/cache_folder.hpp"
#include "store.hpp"

namespace clpix::cache {

class Upkeep {
 public:
  /// `machines` holds the machine key of each device.
  Upkeep(const CacheOptions& options, const std::vector<Key>& machines);

  std::vector<CacheEntry> list() const;
  Pruned prune(const PruneOptions& options) const;
  std::vector<CacheEntry> export_bundle(const os::Path& file) const;
  std::vector<CacheEntry> import_bundle(const os::Path& file) const;

 private:
  using Visitor = std::function<void(const StoredFile&, CacheEntry&, std::optional<Entry>&)>;

  CacheEntry describe(const Entry& entry) const;
  /// Damaged files are visited too, with no Entry.
  void visit_entries(const Visitor& visit) const;
  /// Nothing if an entry changed meanwhile.
  std::optional<std::vector<CacheEntry>> try_export(const os::Path& file) const;
  /// Reads `file` twice. Messages call it `name`.
  std::vector<CacheEntry> import_file(const os::Path& file, const os::Path& name) const;

  Store store_;
  LogCallback log_;
  std::vector<Key> machines_;  ///< As any release has stored them.
  std::vector<Key> cards_;     ///< As settings name them.
};

}  // namespace clpix::cache
