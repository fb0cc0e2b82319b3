#include "builder.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "includes.hpp"
#include "lasting.hpp"
#include "lock.hpp"
#include "migration.hpp"
#include "offline.hpp"
#include "pocl_cache.hpp"
#include "vendors.hpp"

namespace clpix::cache {
namespace {

// A load that takes this long was a compile: the driver's own cache is off or has been emptied.
constexpr auto slow_load = std::chrono::milliseconds{25};
// Beyond this, a deadline could overflow the clock's range.
constexpr std::chrono::milliseconds longest_wait = std::chrono::hours{24 * 365};
// Of the kernel names that label a program with no name.
constexpr std::size_t longest_label = 100;

Key program_key(const Driver& driver, cl_device_id device, const ProgramSource& source,
                const std::string& includes) {
  return joined(machine_key(driver, device), program_fields(source.text, source.options, includes));
}

/// The device's own entry, or else one that an offline device made for it.
Lookup find_program(const Store& store, const Driver& driver, cl_device_id device, const Key& key) {
  Lookup own = store.find(key);
  if (own.entry) return own;
  const std::optional<Key> offline = offline_key(driver, device, key);
  if (!offline) return own;
  Lookup other = store.find(*offline);
  return other.entry || own.problems.empty() ? other : own;
}

std::string explain_absence(const Store& store, const Driver& driver, cl_device_id device,
                            const std::string& name, const Key& key, bool thorough) {
  return store.explain_absence(name, key, offline_key(driver, device, key).value_or(key), thorough);
}

std::filesystem::file_time_type change_time(const os::Path& file) {
  std::error_code absent;
  return std::filesystem::last_write_time(file, absent);
}

}  // namespace

/// One call of build(). Each device has its own key and entry; devices of one model share them.
class Builder::Job {
 public:
  Job(Builder& builder, const Request& request, Purpose purpose)
      : builder_(builder),
        driver_(builder.driver_),
        store_(builder.store_),
        request_(request),
        purpose_(purpose),
        name_(display_name(request.source)) {}

  Program run() {
    if (purpose_ == Purpose::priming) store_.open_folder();
    const bool cacheable = builder_.options_.enabled && find_includes();
    // A stamp of its own, because PoCL adds nothing to a program that this process has run.
    options_ = stamped_options(purpose_ == Purpose::priming ? includes_ + "1" : includes_);
    if (!cacheable) return compile();
    for (cl_device_id device : request_.devices) {
      full_keys_.push_back(program_key(driver_, device, request_.source, includes_));
      keys_.push_back(lasting(full_keys_.back()));
    }
    if (Program program = from_either_cache()) return program;
    const std::list<CompileLock> locks = take_locks();
    if (Program program = from_either_cache()) return program;

    if (rejected_) builder_.count(&CacheStatistics::rejected);
    if (builder_.options_.log) tell(LogLevel::info, "is being compiled: " + miss_reason());
    Program program = compile();
    // The entries that failed to load may be primed, which this build is not.
    if (short_of_memory_ && purpose_ == Purpose::use) return program;
    if (may_leave_to_driver()) leave_receipt(receipt());
    // With an entry already, it has been compiled before, and so the driver's cache does not last.
    if (may_leave_to_driver() && !has_entries()) {
      save_placeholders(program.get());
    } else {
      save_binaries(program.get());
    }
    return program;
  }

  bool compiled() const { return compiled_; }

 private:
  void tell(LogLevel level, const std::string& news) const {
    say(builder_.options_.log, level, name_ + " " + news);
  }

  Note note() const {
    return [this](const std::string& news) { tell(LogLevel::info, news); };
  }

  BuiltProgram built(cl_program program, std::size_t device) const {
    return {driver_, request_.context, request_.devices, request_.devices[device],
            program, options_};
  }

  bool find_includes() {
    try {
      includes_ = hash_includes(request_.source);
      return true;
    } catch (const Error& error) {
      const std::string news = std::string{"cannot be cached: "} + error.what();
      if (purpose_ == Purpose::priming) throw Error{error.kind(), name_ + " " + news};
      builder_.count(&CacheStatistics::uncacheable);
      tell(LogLevel::info, news);
      return false;
    }
  }

  std::string stamped_options(const std::string& includes) const {
    const bool stamped = request_.always_stamped || !includes.empty();
    return driver_options(request_.source) + (stamped ? stamp(includes) : "");
  }

  Program compile() {
    Program program = request_.compile(options_);
    builder_.count(&CacheStatistics::compiled);
    compiled_ = true;
    return program;
  }

  bool may_leave_to_driver() const {
    return purpose_ == Purpose::use && has_cheaper_cache(driver_, request_.devices[0]);
  }

  std::string receipt() const {
    Key all{{"options", options_}};
    for (const Key& key : full_keys_) all = joined(std::move(all), key);
    return digest(all);
  }

  bool has_entries() const {
    return std::all_of(lookups_.begin(), lookups_.end(),
                       [](const Lookup& lookup) { return lookup.entry.has_value(); });
  }

  Program from_either_cache() {
    if (Program program = load()) return program;
    if (rejected_ || !may_leave_to_driver() || !has_receipt(receipt())) return driver_.own(nullptr);
    Program program = request_.compile(options_);
    builder_.count(&CacheStatistics::driver_cached);
    tell(LogLevel::debug, "was served by the driver's own cache");
    if (!has_entries()) save_placeholders(program.get());
    for (const Lookup& lookup : lookups_) {
      if (lookup.entry && !lookup.in_system_folder) os::touch(lookup.file);
    }
    return program;
  }

  Program load() {
    lookups_.clear();
    std::vector<std::string_view> fastest;
    std::vector<std::string_view> plain;
    for (std::size_t i = 0; i < full_keys_.size(); ++i) {
      lookups_.push_back(find_program(store_, driver_, request_.devices[i], full_keys_[i]));
      for (const std::string& problem : lookups_.back().problems) builder_.warn(problem);
      rejected_ |= lookups_.back().damaged;
    }
    for (const Lookup& lookup : lookups_) {
      if (!serves(lookup)) return driver_.own(nullptr);
      const Entry& entry = *lookup.entry;
      const bool use_code = !entry.machine_code.empty() && machine_code_allowed();
      fastest.emplace_back(use_code ? entry.machine_code : entry.content);
      plain.emplace_back(entry.content);
    }
    const auto start = std::chrono::steady_clock::now();
    Program program = try_binaries(fastest);
    const bool code_refused = !program && !short_of_memory_;
    if (!program) program = try_binaries(plain);
    if (!program) return program;
    record_use(code_refused);
    if (is_released_object(lookups_[0].entry->content)) {
      save_binaries(program.get());
    } else if (std::chrono::steady_clock::now() - start > slow_load) {
      complete_entries(program.get());
    }
    return program;
  }

  /// Whether an earlier device has the same entry.
  bool is_repeat(std::size_t device) const {
    return std::find(&keys_[0], &keys_[device], keys_[device]) != &keys_[device];
  }

  bool serves(const Lookup& lookup) const {
    return lookup.entry && !lookup.entry->is_placeholder() &&
           (purpose_ == Purpose::use || is_primed(*lookup.entry));
  }

  void record_use(bool code_refused) {
    for (Lookup& lookup : lookups_) {
      if (code_refused) lookup.entry->machine_code.clear();  // Or every run would try it again.
      if (code_refused ||
          (lookup.in_system_folder ? purpose_ == Purpose::priming : lookup.migrated)) {
        try_to_store([&] { put(*lookup.entry); });
      } else if (!lookup.in_system_folder) {
        os::touch(lookup.file);
      }
    }
    builder_.count(&CacheStatistics::loaded);
    tell(LogLevel::debug, "was loaded from " + lookups_.front().file.u8string());
  }

  void complete_entries(cl_program program) {
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      Entry& entry = *lookups_[i].entry;
      if (entry.complete || lookups_[i].in_system_folder) continue;
      try_to_store([&] {
        store_.open_folder();
        if (add_machine_code(built(program, i), entry, note())) put(entry);
      });
    }
  }

  Program try_binaries(const std::vector<std::string_view>& binaries) {
    const auto same = [&](const std::vector<std::string>& other) {
      return std::equal(other.begin(), other.end(), binaries.begin());
    };
    if (std::any_of(refused_.begin(), refused_.end(), same)) return driver_.own(nullptr);
    // AMD's older driver compiles a binary again if these are not the options that it was built
    // with.
    const std::string options =
        lookups_[0].entry->build_options.value_or(stamped_options(includes_));
    try {
      return load_stored(driver_, request_.context, request_.devices, binaries, options);
    } catch (const Error& error) {
      refused_.emplace_back(binaries.begin(), binaries.end());
      rejected_ = true;
      short_of_memory_ |= error.kind() == ErrorKind::out_of_memory;
      builder_.warn("the driver refused the stored binary of " + name_ + ": " + error.what());
      return driver_.own(nullptr);
    }
  }

  std::list<CompileLock> take_locks() {
    std::list<CompileLock> locks;
    const auto deadline =
        std::chrono::steady_clock::now() + std::clamp(builder_.options_.max_wait, {}, longest_wait);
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
      if (serves(lookups_[i])) continue;
      if (lookups_[i].entry) {
        return purpose_ == Purpose::priming ? "its entry leaves the driver work to do"
                                            : "the driver's own cache has lost it";
      }
      if (!lookups_[i].problems.empty()) return listed(lookups_[i].problems);
      return explain_absence(store_, driver_, request_.devices[i], request_.source.name, keys_[i],
                             false);
    }
    return "the driver refused the stored binary";
  }

  bool try_to_store(const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const std::exception& error) {
      if (purpose_ == Purpose::priming) throw;
      builder_.warn(std::string{"a compiled program was not cached: "} + error.what());
      return false;
    }
  }

  void save_binaries(cl_program program) {
    if (save(program, [&](std::size_t i) { return extract(built(program, i), purpose_, note()); }))
      builder_.count(&CacheStatistics::stored);
  }

  /// A device that has an entry keeps it.
  void save_placeholders(cl_program program) {
    save(program, [&](std::size_t i) {
      return lookups_[i].entry.value_or(Entry{{}, {}, {}, {}, /*complete=*/false});
    });
  }

  bool save(cl_program program, const std::function<Entry(std::size_t)>& entry_for_device) {
    return try_to_store([&] {
      store_.open_folder();  // Before asking for binaries, which makes some drivers compile more.
      if (hash_includes(request_.source) != includes_) {
        throw Error{ErrorKind::io, "an included file changed while it was being compiled"};
      }
      for (std::size_t i = 0; i < keys_.size(); ++i) {
        if (is_repeat(i)) continue;
        Entry entry = entry_for_device(i);
        entry.name = label(program);
        entry.key = keys_[i];
        if (!entry.build_options) entry.build_options = options_;
        put(entry);
      }
    });
  }

  std::string label(cl_program program) const {
    if (!request_.source.name.empty()) return request_.source.name;
    try {
      return driver_.kernel_names(program).substr(0, longest_label);
    } catch (const Error&) {
      return {};  // Intel's driver fails this query if there are no kernels.
    }
  }

  void put(const Entry& entry) {
    builder_.count(&CacheStatistics::evicted, store_.evict_after(store_.put(entry)).entries);
  }

  Builder& builder_;
  const Driver& driver_;
  const Store& store_;
  const Request& request_;
  Purpose purpose_;
  std::string name_;
  std::string options_;  // For a build from source.
  std::string includes_;
  std::vector<Key> full_keys_;
  std::vector<Key> keys_;  // Their lasting forms.
  std::vector<Lookup> lookups_;
  std::vector<std::vector<std::string>> refused_;
  bool rejected_ = false;
  bool short_of_memory_ = false;  // That may pass, so it counts against no binary.
  bool compiled_ = false;
};

Builder::Builder(const Driver& driver, CacheOptions options)
    : driver_(driver), options_(std::move(options)), store_(options_) {}

Program Builder::build(const Request& request) {
  return Job{*this, request, Purpose::use}.run();
}

bool Builder::prime(const Request& request) {
  Job job{*this, request, Purpose::priming};
  job.run();
  return job.compiled();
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
  const Lookup lookup = find_program(store_, driver_, device, key);
  if (lookup.entry && lookup.entry->is_placeholder()) return "it is left to the driver's own cache";
  if (lookup.entry) return std::nullopt;
  return lookup.problems.empty()
             ? explain_absence(store_, driver_, device, source.name, lasting(key), true)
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

}  // namespace clpix::cache
