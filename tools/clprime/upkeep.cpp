// The commands that compile nothing.
#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "clpix/cache_folder.hpp"
#include "commands.hpp"
#include "common/console.hpp"
#include "common/json.hpp"
#include "common/printable.hpp"

namespace clpix::tools {
namespace {

using Entries = std::vector<CacheEntry>;

/// Entries are held against the device that is named, or else against all.
std::vector<cl_device_id> devices_for(const CommonOptions& common) {
  if (!common.device.empty() && common.device != "all") return {choose_device(common.device).id};
  std::vector<cl_device_id> devices;
  for (const DeviceInfo& device : list_devices()) devices.push_back(device.id);
  return devices;
}

CacheFolder open_folder(const CommonOptions& common) {
  return CacheFolder(common.cache_options(), devices_for(common));
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::array units{"KiB", "MiB", "GiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  std::ostringstream text;
  text << std::fixed << std::setprecision(1) << amount << " " << units[unit];
  return text.str();
}

std::uint64_t total_bytes(const Entries& entries) {
  std::uint64_t bytes = 0;
  for (const CacheEntry& entry : entries) bytes += entry.bytes;
  return bytes;
}

std::string summary(const Entries& entries) {
  return counted(entries.size(), "entry", "entries") + " (" + size_text(total_bytes(entries)) + ")";
}

std::size_t count_with(const Entries& entries, std::string CacheEntry::*problem) {
  return std::count_if(entries.begin(), entries.end(),
                       [&](const CacheEntry& entry) { return !(entry.*problem).empty(); });
}

std::string title(const CacheEntry& entry) {
  if (entry.is_settings) return entry.name + " (settings)";
  return entry.name + (entry.options.empty() ? "" : " " + entry.options) +
         (entry.is_placeholder ? " (left to the driver's own cache)" : "");
}

void print_report(const CacheFolder& folder, const Entries& entries) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json rows = Json::array();
  for (const CacheEntry& entry : entries) {
    rows.push_back({{"file", entry.file},
                    {"kind", entry.is_settings ? "settings" : "program"},
                    {"name", entry.name},
                    {"options", entry.options},
                    {"platform", entry.platform},
                    {"device", entry.device},
                    {"driver", entry.driver},
                    {"bytes", entry.bytes},
                    {"unused_seconds", entry.unused_for.count()},
                    {"primed", entry.primed},
                    {"placeholder", entry.is_placeholder},
                    {"machine_code", entry.has_machine_code},
                    {"damage", or_null(entry.damage)},
                    {"misfit", or_null(entry.misfit)}});
  }
  print_json({{"directory", folder.path()},
              {"bytes", total_bytes(entries)},
              {"max_bytes", folder.max_bytes()},
              {"damaged", count_with(entries, &CacheEntry::damage)},
              {"misfits", count_with(entries, &CacheEntry::misfit)},
              {"entries", rows}});
}

/// Under a heading for each device and driver, which says why its entries do not fit, if so.
void print_groups(std::ostream& out, const Entries& entries) {
  std::map<std::string, std::multimap<std::string, std::uint64_t>> groups;
  for (const CacheEntry& entry : entries) {
    std::string heading = entry.device + (entry.driver.empty() ? "" : ", driver " + entry.driver);
    if (heading.empty()) heading = "An unknown device";
    if (!entry.misfit.empty()) heading += ", does not fit: " + entry.misfit;
    const bool sound = entry.damage.empty();
    groups[sound ? heading : "Damaged"].emplace(sound ? title(entry) : entry.damage, entry.bytes);
  }
  for (const auto& [heading, rows] : groups) {
    out << printable(heading) << '\n';
    for (const auto& [text, bytes] : rows)
      out << std::setw(12) << size_text(bytes) << "  " << printable(text) << '\n';
  }
}

void print_caveats(const Entries& entries) {
  std::set<std::string> caveats;
  for (const CacheEntry& entry : entries) {
    if (!entry.is_settings) caveats.insert(driver_caveat(entry.platform));
  }
  caveats.erase("");
  for (const std::string& caveat : caveats) print_note(caveat);
}

int finish(const CommonOptions& common, const CacheFolder& folder, const Entries& entries,
           const std::string& line) {
  if (common.json) {
    print_report(folder, entries);
  } else {
    std::cout << printable(line) << '\n';
  }
  return exit_success;
}

}  // namespace

int run_list(const CommonOptions& common) {
  const CacheFolder folder = open_folder(common);
  const Entries entries = folder.list();
  if (!common.json) print_groups(std::cout, entries);
  return finish(common, folder, entries,
                summary(entries) + " in " + folder.path() + ", whose limit is " +
                    size_text(folder.max_bytes()));
}

int run_verify(const CommonOptions& common) {
  const CacheFolder folder = open_folder(common);
  const Entries entries = folder.list();
  for (const CacheEntry& entry : entries) {
    if (!entry.damage.empty()) print_error(entry.damage);
  }
  const std::size_t damaged = count_with(entries, &CacheEntry::damage);
  if (damaged != 0) print_note("'clprime prune' removes damaged entries");
  finish(common, folder, entries,
         "Checked " + summary(entries) + ": " + std::to_string(damaged) + " damaged, " +
             std::to_string(count_with(entries, &CacheEntry::misfit)) +
             " for another device or driver");
  return damaged == 0 ? exit_success : exit_failure;
}

int run_prune(const CommonOptions& common, const PruneRequest& request) {
  CacheOptions options = common.cache_options();
  options.max_bytes = request.max_bytes;
  const std::vector<cl_device_id> devices = devices_for(common);
  if (request.misfits && devices.empty()) {
    throw Error(ErrorKind::no_device,
                "no OpenCL device was found, so --misfits would remove everything");
  }
  PruneOptions unwanted{request.misfits, std::nullopt};
  if (request.days)
    unwanted.unused_for = std::chrono::seconds(std::chrono::hours(24)) * *request.days;
  const CacheFolder folder(options, devices);
  const Pruned pruned = folder.prune(unwanted);
  if (common.json) {
    print_json({{"directory", folder.path()},
                {"removed", pruned.entries},
                {"removed_bytes", pruned.bytes}});
  } else {
    std::cout << "Removed " << counted(pruned.entries, "entry", "entries") << " ("
              << size_text(pruned.bytes) << ")\n";
  }
  return exit_success;
}

int run_export(const CommonOptions& common, const std::string& file) {
  const CacheFolder folder = open_folder(common);
  const Entries entries = folder.export_bundle(file);
  const auto unprimed = std::count_if(entries.begin(), entries.end(),
                                      [](const CacheEntry& entry) { return !entry.primed; });
  if (unprimed != 0) {
    print_note("the driver will compile " + counted(unprimed, "program", "programs") +
               " once more at first use, unless you prime before you export");
  }
  print_caveats(entries);
  return finish(common, folder, entries, "Exported " + summary(entries) + " to " + file);
}

int run_import(const CommonOptions& common, const std::string& file) {
  const CacheFolder folder = open_folder(common);
  const Entries entries = folder.import_bundle(file);
  Entries misfits;
  std::copy_if(entries.begin(), entries.end(), std::back_inserter(misfits),
               [](const CacheEntry& entry) { return !entry.misfit.empty(); });
  if (!misfits.empty()) {
    print_warning(counted(misfits.size(), "entry does", "entries do") + " not fit this machine:");
    print_groups(std::cerr, misfits);
  }
  print_caveats(entries);
  return finish(common, folder, entries, "Imported " + summary(entries) + " into " + folder.path());
}

}  // namespace clpix::tools
