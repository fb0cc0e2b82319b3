// The path of one build: look up, wait for whoever is compiling the same, compile, store.
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "clpix/cache.hpp"
#include "driver.hpp"
#include "request.hpp"
#include "store.hpp"

namespace clpix::cache {

class Builder {
 public:
  Builder(const Driver& driver, CacheOptions options);

  /// Trouble with the folders is logged and costs a compile. Only OpenCL failures throw.
  Program build(const Request& request);
  /// For one device. Returns whether it compiled. Throws unless the entry is in place afterwards.
  bool prime(const Request& request);
  /// Why a build for this device would compile, or nothing if there is an entry for it.
  std::optional<std::string> explain(cl_device_id device, const ProgramSource& source) const;

  const Driver& driver() const { return driver_; }
  const Store& store() const { return store_; }
  CacheStatistics statistics() const;
  void count(std::uint64_t CacheStatistics::*counter, std::uint64_t amount = 1);
  /// Says each thing once: a read-only folder would otherwise be reported for every program.
  void warn(const std::string& message);

 private:
  class Job;

  Driver driver_;
  CacheOptions options_;
  Store store_;
  mutable std::mutex mutex_;
  CacheStatistics statistics_;
  std::set<std::string> warned_;
};

}  // namespace clpix::cache
