#include "clpix/cache_folder.hpp"

#include "offline.hpp"
#include "upkeep.hpp"

namespace clpix {
namespace {

using namespace cache;

Upkeep upkeep(const CacheOptions& options, const Devices& devices) {
  std::vector<Key> machines;
  for (cl_device_id device : devices) {
    machines.push_back(machine_key(loader(), device));
    if (auto offline = offline_key(loader(), device, machines.back()))
      machines.push_back(std::move(*offline));
  }
  return {options, machines};
}

}  // namespace

CacheFolder::CacheFolder(CacheOptions options, Devices devices)
    : options_(std::move(options)), devices_(std::move(devices)) {
  const Store store{options_};
  options_.directory = store.folder().u8string();
  options_.max_bytes = store.max_bytes();
}

std::string CacheFolder::path() const {
  return options_.directory;
}

std::uint64_t CacheFolder::max_bytes() const {
  return options_.max_bytes.value_or(0);
}

std::vector<CacheEntry> CacheFolder::list() const {
  return upkeep(options_, devices_).list();
}

Pruned CacheFolder::prune(const PruneOptions& options) const {
  return upkeep(options_, devices_).prune(options);
}

std::vector<CacheEntry> CacheFolder::export_bundle(const std::string& file) const {
  return upkeep(options_, devices_).export_bundle(std::filesystem::u8path(file));
}

std::vector<CacheEntry> CacheFolder::import_bundle(const std::string& file) const {
  return upkeep(options_, devices_).import_bundle(std::filesystem::u8path(file));
}

}  // namespace clpix
