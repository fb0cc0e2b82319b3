// The work behind CacheFolder. It needs no driver.
#pragma once

#include <vector>

#include "clpix/cache_folder.hpp"
#include "store.hpp"

namespace clpix::cache {

class Upkeep {
 public:
  /// `machines` holds the machine key of each device.
  Upkeep(const CacheOptions& options, std::vector<Key> machines)
      : store_(options), log_(options.log), machines_(std::move(machines)) {}

  std::vector<CacheEntry> list() const;
  Pruned prune(const PruneOptions& options) const;
  std::vector<CacheEntry> export_bundle(const os::Path& file) const;
  std::vector<CacheEntry> import_bundle(const os::Path& file) const;

 private:
  using Visitor = std::function<void(const StoredFile&, CacheEntry&, std::optional<Entry>&)>;

  CacheEntry describe(const Entry& entry) const;
  /// Damaged files are visited too, with no Entry.
  void visit_entries(const Visitor& visit) const;

  Store store_;
  LogCallback log_;
  std::vector<Key> machines_;
};

}  // namespace clpix::cache
