#include "builder.hpp"

#include <algorithm>
#include <list>

#include "includes.hpp"
#include "lock.hpp"

namespace clpix::cache {
namespace {

Key program_key(const Driver& driver, cl_device_id device, const ProgramSource& source,
                const std::string& includes) {
  return joined(machine_key(driver, device), program_fields(source.text, source.options, includes));
}

std::filesystem::file_time_type change_time(const os::Path& file) {
  std::error_code absent;
  return std::filesystem::last_write_time(file, absent);
}

}  // namespace

/// One call of build(). Each device has its own key and entry; devices of one model share them.
class Builder::Job {
 public:
  Job(Builder& builder, const Request& request)
      : builder_(builder),
        driver_(builder.driver_),
        store_(builder.store_),
        request_(request),
        name_(display_name(request.source)),
        options_(driver_options(request.source)) {}

  Program run() {
    if (!find_includes() || !builder_.options_.enabled) return compile();
    for (cl_device_id device : request_.devices) {
      keys_.push_back(program_key(driver_, device, request_.source, includes_));
    }
    if (Program program = load()) return program;
    const std::list<CompileLock> locks = take_locks();
    if (Program program = load()) return program;

    if (rejected_) builder_.count(&CacheStatistics::rejected);
    if (builder_.options_.log) tell(LogLevel::info, "is being compiled: " + miss_reason());
    Program program = compile();
    save(program.get());
    return program;
  }

 private:
  void tell(LogLevel level, const std::string& news) const {
    say(builder_.options_.log, level, name_ + " " + news);
  }

  bool find_includes() {
    try {
      includes_ = hash_includes(request_.source);
      return true;
    } catch (const Error& error) {
      builder_.count(&CacheStatistics::uncacheable);
      tell(LogLevel::info, std::string{"cannot be cached: "} + error.what());
      return false;
    }
  }

  Program compile() {
    Program program =
        request_.compile(options_ + " " + std::string{stamp_option} + "0x0" + includes_);
    builder_.count(&CacheStatistics::compiled);
    return program;
  }

  Program load() {
    lookups_.clear();
    for (const Key& key : keys_) {
      lookups_.push_back(store_.find(key));
      for (const std::string& problem : lookups_.back().problems) builder_.warn(problem);
      rejected_ |= lookups_.back().damaged;
    }
    for (const bool machine_code : {true, false}) {
      std::vector<std::string_view> binaries;
      for (const Lookup& lookup : lookups_) {
        if (!lookup.entry) return driver_.own(nullptr);
        const Entry& entry = *lookup.entry;
        const bool use_code = machine_code && !entry.machine_code.empty();
        binaries.emplace_back(use_code ? entry.machine_code : entry.content);
      }
      if (Program program = try_binaries(binaries)) return program;
    }
    return driver_.own(nullptr);
  }

  Program try_binaries(const std::vector<std::string_view>& binaries) {
    const auto same = [&](const std::vector<std::string>& other) {
      return std::equal(other.begin(), other.end(), binaries.begin());
    };
    if (std::any_of(refused_.begin(), refused_.end(), same)) return driver_.own(nullptr);
    try {
      Program program = driver_.load(request_.context, request_.devices, binaries, options_);
      for (const Lookup& lookup : lookups_) {
        if (lookup.file.parent_path() / "" == store_.folder() / "") os::touch(lookup.file);
      }
      builder_.count(&CacheStatistics::loaded);
      tell(LogLevel::debug, "was loaded from " + lookups_.front().file.u8string());
      return program;
    } catch (const Error& error) {
      refused_.emplace_back(binaries.begin(), binaries.end());
      rejected_ = true;
      builder_.warn("the driver refused the stored binary of " + name_ + ": " + error.what());
      return driver_.own(nullptr);
    }
  }

  std::list<CompileLock> take_locks() {
    std::list<CompileLock> locks;
    const auto deadline = std::chrono::steady_clock::now() + builder_.options_.max_wait;
    std::set<std::string> names;  // Sorted, so that builds for several devices cannot deadlock.
    for (const Key& key : keys_) names.insert(file_name(key));
    try {
      for (const std::string& name : names) {
        const os::Path entry = store_.open_folder() / name;
        const auto before = change_time(entry);
        locks.emplace_back(os::Path{entry}.replace_extension(lock_extension), deadline,
                           [&] { return change_time(entry) != before; });
      }
    } catch (const std::runtime_error& error) {
      // If the folder is at fault, saving fails too, and warns.
      tell(LogLevel::info, std::string{"goes ahead without a lock: "} + error.what());
    }
    return locks;
  }

  std::string miss_reason() const {
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      if (lookups_[i].entry) continue;
      if (!lookups_[i].problems.empty()) return listed(lookups_[i].problems);
      return store_.explain_absence(request_.source.name, keys_[i]);
    }
    return "the driver refused the stored binary";
  }

  void save(cl_program program) {
    try {
      store_.open_folder();  // Before asking for binaries, which makes some drivers compile more.
      if (hash_includes(request_.source) != includes_) {
        throw Error{ErrorKind::io, "an included file changed while it was being compiled"};
      }
      std::vector<std::string> binaries = driver_.binaries(program, request_.devices);
      for (std::size_t i = 0; i < keys_.size(); ++i) {
        if (std::find(&keys_[0], &keys_[i], keys_[i]) != &keys_[i]) continue;
        store_.put({request_.source.name, keys_[i], std::move(binaries[i]), {}});
      }
      builder_.count(&CacheStatistics::stored);
      builder_.count(&CacheStatistics::evicted, store_.evict(store_.max_bytes()).entries);
    } catch (const std::exception& error) {
      builder_.warn(std::string{"a compiled program was not cached: "} + error.what());
    }
  }

  Builder& builder_;
  const Driver& driver_;
  const Store& store_;
  const Request& request_;
  std::string name_;
  std::string options_;
  std::string includes_;
  std::vector<Key> keys_;
  std::vector<Lookup> lookups_;
  std::vector<std::vector<std::string>> refused_;
  bool rejected_ = false;
};

Builder::Builder(const Driver& driver, CacheOptions options)
    : driver_(driver), options_(std::move(options)), store_(options_) {}

Program Builder::build(const Request& request) {
  return Job{*this, request}.run();
}

std::optional<std::string> Builder::explain(cl_device_id device,
                                            const ProgramSource& source) const {
  if (!options_.enabled) return "the cache is turned off";
  std::string includes;
  try {
    includes = hash_includes(source);
  } catch (const Error& error) {
    return std::string{"it cannot be cached: "} + error.what();
  }
  const Key key = program_key(driver_, device, source, includes);
  const Lookup lookup = store_.find(key);
  if (lookup.entry) return std::nullopt;
  return lookup.problems.empty() ? store_.explain_absence(source.name, key)
                                 : listed(lookup.problems);
}

CacheStatistics Builder::statistics() const {
  const std::lock_guard lock{mutex_};
  return statistics_;
}

void Builder::count(std::uint64_t CacheStatistics::*counter, std::uint64_t amount) {
  const std::lock_guard lock{mutex_};
  statistics_.*counter += amount;
}

void Builder::warn(const std::string& message) {
  if (const std::lock_guard lock{mutex_}; !warned_.insert(message).second) return;
  say(options_.log, LogLevel::warning, message);
}

std::string display_name(const ProgramSource& source) {
  return source.name.empty() ? "a program" : source.name;
}

}  // namespace clpix::cache
