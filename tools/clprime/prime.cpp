// Priming. Only workers touch OpenCL; they tell this process what happens, in JSON.
#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>
#include <thread>

#include "clpix/cache_folder.hpp"
#include "clpix/trace.hpp"
#include "commands.hpp"
#include "common/console.hpp"
#include "common/json.hpp"
#include "common/printable.hpp"
#include "offline.hpp"
#include "os/os.hpp"
#include "os/workers.hpp"

namespace clpix::tools {
namespace {

namespace fs = std::filesystem;

// A context can take several hundred megabytes of a GPU's memory.
constexpr std::uint64_t memory_per_job = std::uint64_t{1} << 30;
constexpr unsigned most_jobs = 64;

ProgramSource read_source(const std::string& file, const PrimeRequest& request) {
  const fs::path path = fs::u8path(file);
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw Error(ErrorKind::io, "cannot read " + file + ": " + last_system_error());
  if (fs::is_directory(path))
    throw Error(ErrorKind::io, "cannot read " + file + ": it is a folder");
  std::ostringstream text;
  text << stream.rdbuf();
  ProgramSource source{file, text.str(), request.options, request.include_directories};
  if (path.has_parent_path() && source.text.find("include") != std::string::npos) {
    source.include_directories.push_back(path.parent_path().u8string());
  }
  return source;
}

std::vector<ProgramSource> library_sources(const Runtime& runtime,
                                           const std::vector<std::string>& operations) {
  const std::vector<ProgramVariant> variants = runtime.variants();
  std::vector<std::string> names;
  for (const ProgramVariant& variant : variants) {
    if (std::count(names.begin(), names.end(), variant.operation) == 0)
      names.push_back(variant.operation);
  }
  std::set<std::string> chosen;
  for (const std::string& text : operations) {
    chosen.insert(names[parse_name(plain_spelling(text) == "grayscale" ? "gray" : text, names)]);
  }
  std::vector<ProgramSource> sources;
  std::set<std::pair<std::string, std::string>> seen;  // Operations may share programs.
  for (const auto& [operation, source] : variants) {
    if (!chosen.empty() && chosen.count(operation) == 0) continue;
    if (seen.emplace(source.name, source.options).second) sources.push_back(source);
  }
  // The longest compiles are last in the list. Starting with them evens out the workers' loads.
  std::reverse(sources.begin(), sources.end());
  return sources;
}

Json failure(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  return {{"error", error.what()},
          {"log", ours != nullptr ? ours->build_log() : ""},
          {"wrong_call", dynamic_cast<const UsageError*>(&error) != nullptr}};
}

std::string identity_of(const DeviceInfo& device) {
  return printable(device.name + " of " + device.platform + " " + device.driver);
}

/// Each worker lists the devices anew, and a driver may fail to load in one of them.
Runtime runtime_on(const Json& planned, const RuntimeOptions& options) {
  if (planned["index"].is_null()) return runtime_for_card(planned["name"], options);
  Runtime runtime(std::to_string(planned["index"].get<unsigned>()), options);
  const std::string wanted = planned["identity"], found = identity_of(runtime.device());
  if (found == wanted) return runtime;
  throw Error(ErrorKind::no_device,
              "a worker process found " + found + " in the place of " + wanted);
}

class Priming {
 public:
  Priming(const CommonOptions& common, const PrimeRequest& request)
      : common_(common), request_(request) {
    for (const std::string& file : request.files) files_.push_back(read_source(file, request));
  }

  /// The index, name and number of jobs of each device that is to be primed.
  Json plan() {
    Json devices = Json::array();
    spread(
        1, [&](const Worker& worker) { send_devices(worker); },
        [&](const Json& news) {
          if (!news.contains("remark")) return devices.push_back(news);
          const std::string remark = news["remark"];
          if (said_.insert(remark).second) print_note(remark);
        });
    return devices;
  }

  Json prime(const Json& device) {
    const std::string name = device["name"];
    std::size_t programs = 0;
    std::size_t compiled = 0;
    std::size_t loaded = 0;
    std::size_t evicted = 0;
    std::optional<ProgressDisplay> progress;  // It has a thread, so it must come after the fork.
    spread(
        device["jobs"], [&](const Worker& worker) { compile_share(worker, device); },
        [&](const Json& news) {
          programs = news["programs"];
          compiled += news.value("compiled", 0U);
          loaded += news.value("loaded", 0U);
          evicted += news.value("evicted", 0U);
          if (!progress) progress.emplace("priming " + name);
          progress->update(static_cast<double>(compiled + loaded) / static_cast<double>(programs));
        });
    progress.reset();
    if (evicted != 0 && compiled + loaded == programs) {
      spread(
          1, [&](const Worker&) { require_all_present(device); }, [](const Json&) {});
    }
    return {{"index", device["index"]}, {"name", name},
            {"programs", programs},     {"compiled", compiled},
            {"loaded", loaded},         {"failed", programs - compiled - loaded}};
  }

  bool failed() const { return failed_; }

 private:
  /// Prints the workers' notes and errors, each once, and passes on their other messages.
  void spread(unsigned jobs, const std::function<void(const Worker&)>& work,
              const std::function<void(const Json&)>& receive) {
    std::string wrong_call;
    const auto guarded = [&](const Worker& worker) {
      try {
        work(worker);
      } catch (const std::exception& error) {
        worker.send(json_text(failure(error)));
      }
    };
    const unsigned crashed = run_workers(jobs, guarded, [&](const std::string& line) {
      const Json message = Json::parse(line);
      if (message.value("wrong_call", false)) {
        wrong_call = message["error"];
      } else if (message.contains("error")) {
        failed_ = true;
        if (said_.insert(line).second)
          print_error(message.value("error", ""), message.value("log", ""));
      } else if (message.contains("note")) {
        if (said_.insert(line).second)
          common_.cache_options().log(message["level"], message["note"]);
      } else {
        receive(message);
      }
    });
    if (!wrong_call.empty()) throw UsageError(wrong_call);
    if (crashed == 0) return;
    failed_ = true;
    print_error(counted(crashed, "worker process", "worker processes") + " crashed or was killed");
  }

  std::uint64_t jobs_within(std::uint64_t most_by_default) const {
    std::uint64_t jobs = request_.jobs;
    if (jobs == 0)
      jobs = std::min<std::uint64_t>(std::thread::hardware_concurrency(), most_by_default);
    if (!files_.empty()) jobs = std::min<std::uint64_t>(jobs, files_.size());
    return std::clamp<std::uint64_t>(jobs, 1, most_jobs);
  }

  void send_absent_cards(const Worker& worker) const {
    for (const std::string& name : card_names(request_.chips)) {
      worker.send(
          json_text({{"index", nullptr}, {"name", name}, {"jobs", jobs_within(most_jobs)}}));
    }
  }

  void send_devices(const Worker& worker) const {
    if (!request_.chips.empty()) return send_absent_cards(worker);
    const bool every = request_.all_devices || common_.device == "all";
    const DeviceInfo chosen = choose_device(every ? "0" : common_.device);
    const std::vector<DeviceInfo> devices = list_devices();
    // With no other device, trying this one gives the reason as an error.
    const bool may_pass_over = every && std::any_of(devices.begin(), devices.end(), is_supported);
    const auto remark = [&](const std::string& text) {
      if (!text.empty()) worker.send(json_text({{"remark", text}}));
    };
    for (std::size_t i = 0; i < devices.size(); ++i) {
      if (!every && devices[i].id != chosen.id) continue;
      if (may_pass_over && !is_supported(devices[i])) {
        remark("passing over " + devices[i].name + " of " + devices[i].platform +
               ", which clpix cannot use; 'clpix devices' says why");
        continue;
      }
      remark(driver_caveat(devices[i].platform));
      worker.send(json_text({{"index", i},
                             {"name", devices[i].name},
                             {"identity", identity_of(devices[i])},
                             {"jobs", jobs_within(devices[i].global_memory / memory_per_job)}}));
    }
  }

  std::vector<ProgramSource> sources(const Runtime& runtime) const {
    return files_.empty() ? library_sources(runtime, request_.operations) : files_;
  }

  void compile_share(const Worker& worker, const Json& device) const {
    RuntimeOptions options = common_.runtime_options();
    options.cache.log = [&](LogLevel level, const std::string& note) {
      worker.send(json_text({{"level", level}, {"note", note}}));
    };
    const Runtime runtime = runtime_on(device, options);
    const std::vector<ProgramSource> all = sources(runtime);
    worker.send(json_text({{"programs", all.size()}}));
    for (std::size_t i = 0; (i = worker.next_ticket()) < all.size();) {
      try {
        const std::uint64_t before = runtime.cache().statistics().evicted;
        TraceSpan span(all[i].name, "compile");
        const bool compiled = runtime.cache().prime(runtime.context(), all[i], runtime.device().id);
        if (!compiled) span.set_category("cache load");
        worker.send(json_text({{"programs", all.size()},
                               {compiled ? "compiled" : "loaded", 1},
                               {"evicted", runtime.cache().statistics().evicted - before}}));
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::io) throw;  // The folder would fail the others too.
        worker.send(json_text(failure(error)));
        if (std::strstr(error.build_log(), "poisoned identifier") == nullptr) continue;
        worker.send(json_text({{"level", LogLevel::warning},
                               {"note", all[i].name + " uses a macro whose value only the card "
                                                      "knows, so it must be primed on the card"}}));
      }
    }
  }

  void require_all_present(const Json& device) const {
    const Runtime runtime = runtime_on(device, common_.runtime_options());
    for (const ProgramSource& source : sources(runtime)) {
      if (!runtime.cache().why_missing(source, runtime.device().id)) continue;
      throw Error(
          ErrorKind::io,
          "the programs do not all fit into the cache's size limit: raise CLPIX_CACHE_MAX_SIZE");
    }
  }

  const CommonOptions& common_;
  const PrimeRequest& request_;
  std::vector<ProgramSource> files_;
  std::set<std::string> said_;
  bool failed_ = false;
};

}  // namespace

int run_prime(const CommonOptions& common, const PrimeRequest& request) {
  if (request.all_devices && !common.device.empty())
    throw UsageError("give either --device or --all-devices");
  if (!request.chips.empty() && (request.all_devices || !common.device.empty()))
    throw UsageError("--for cannot be used with --device or --all-devices");
  const std::string directory = CacheFolder(common.cache_options()).path();
  Priming priming(common, request);
  Json devices = Json::array();
  std::size_t compiled = 0;
  std::size_t loaded = 0;
  for (const Json& device : priming.plan()) {
    const Json& result = devices.emplace_back(priming.prime(device));
    compiled += result["compiled"].get<std::size_t>();
    loaded += result["loaded"].get<std::size_t>();
    if (common.json) continue;
    std::cout << result.value("name", "") << ": "
              << counted(result["programs"], "program", "programs") << ", " << result["compiled"]
              << " compiled, " << result["loaded"] << " already cached";
    if (result["failed"] != 0) std::cout << ", " << result["failed"] << " not primed";
    std::cout << std::endl;
  }
  if (common.json && !devices.empty()) {
    print_json({{"directory", directory},
                {"cache", {{"compiled", compiled}, {"loaded", loaded}}},
                {"devices", devices}});
  }
  return priming.failed() ? exit_failure : exit_success;
}

}  // namespace clpix::tools
