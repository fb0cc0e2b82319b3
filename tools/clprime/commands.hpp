// What clprime can be asked to do. Each function returns the exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/tool.hpp"

namespace clpix::tools {

struct PrimeRequest {
  bool all_devices = false;
  std::vector<std::string> chips;       ///< In the place of the devices that are here.
  unsigned jobs = 0;                    ///< 0: as many as there are cores.
  std::vector<std::string> operations;  ///< Of the library's programs; none means all.
  std::vector<std::string> files;       ///< The application's, in the place of the library's.
  std::string options;
  std::vector<std::string> include_directories;
};

struct PruneRequest {
  bool misfits = false;
  std::optional<unsigned> days;
  std::optional<std::uint64_t> max_bytes;
};

int run_prime(const CommonOptions& common, const PrimeRequest& request);
int run_list(const CommonOptions& common);
int run_verify(const CommonOptions& common);
int run_prune(const CommonOptions& common, const PruneRequest& request);
int run_export(const CommonOptions& common, const std::string& file);
int run_import(const CommonOptions& common, const std::string& file);

/// What users must know of a driver that the cache cannot spare its compile. Else an empty string.
inline std::string driver_caveat(const std::string& platform) {
  if (platform != "rusticl") return {};
  return "rusticl compiles a stored program again unless Mesa's own cache holds the result, and a "
         "bundle cannot carry that; run clprime on each machine, as the user who will run the "
         "programs";
}

/// "1 program", "2 programs".
inline std::string counted(std::uint64_t count, const char* one, const char* many) {
  return std::to_string(count) + " " + (count == 1 ? one : many);
}

}  // namespace clpix::tools
