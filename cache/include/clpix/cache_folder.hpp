// Looking after a cache folder: listing, pruning, and bundles that carry it to other machines.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clpix/cache.hpp"

namespace clpix {

/// A stored program or settings text. What was read from the file is made safe to print.
struct CacheEntry {
  std::string file;  ///< Its name within the folder.
  std::string name;
  std::string device;
  std::string driver;
  std::string options;
  bool is_settings = false;
  bool primed = false;            ///< ProgramCache::prime() has nothing to add.
  bool has_machine_code = false;  ///< A cubin, beside NVIDIA's PTX.
  std::uint64_t bytes = 0;
  std::chrono::seconds unused_for{};
  std::string damage;  ///< What is wrong with the file. Empty if nothing is.
  std::string misfit;  ///< Why none of the devices can use it. Empty if one can.
  std::string platform;
  /// It holds no binary, as the program was left to the driver's own cache. Bundles leave it out.
  bool is_placeholder = false;
};

/// Damaged entries, what killed writers left, and programs beyond the size limit always go.
struct PruneOptions {
  bool misfits = false;                            ///< Also programs that fit none of the devices.
  std::optional<std::chrono::seconds> unused_for;  ///< Also programs not used for this long.
};

struct Pruned {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

/// The writable folder of a ProgramCache with the same options. Other processes may be using it.
/// Trouble with the folder or with a bundle throws.
class CLPIX_API CacheFolder {
 public:
  /// `devices` decide which entries are misfits.
  explicit CacheFolder(CacheOptions options = {}, std::vector<cl_device_id> devices = {});

  std::string path() const;
  std::uint64_t max_bytes() const;

  /// Reads and checks every entry. The most recently used comes first.
  std::vector<CacheEntry> list() const;
  Pruned prune(const PruneOptions& options = {}) const;

  /// Writes every sound entry into one file, which appears whole or not at all. Returns them.
  /// A symbolic link stays, and the file is written where it leads. It replaces no file but a
  /// bundle.
  std::vector<CacheEntry> export_bundle(const std::string& file) const;
  /// Adds a bundle's entries, misfits too: the folder may be meant for another machine. Returns
  /// them. A damaged bundle adds nothing. A bundle is code that will run, so trust its maker.
  std::vector<CacheEntry> import_bundle(const std::string& file) const;

 private:
  CacheOptions options_;
  std::vector<cl_device_id> devices_;
};

}  // namespace clpix
