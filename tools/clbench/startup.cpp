// The time to the first result in a new process. Both caches, ours and the driver's, are pointed
// at temporary folders, so the user's own stay as they are.
#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <random>

#include "clbench/studies.hpp"
#include "clpix/cache_folder.hpp"
#include "os/os.hpp"

namespace clpix::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* result_name = "first-result";
constexpr int series_runs = 12, wiped_runs = 3;

/// What moves the disk caches of NVIDIA, PoCL, Mesa, Intel's GPU driver and AMD's compiler.
constexpr const char* driver_cache_variables[] = {"CUDA_CACHE_PATH", "POCL_CACHE_DIR",
                                                  "MESA_SHADER_CACHE_DIR", "NEO_CACHE_DIR",
                                                  "AMD_COMGR_CACHE_DIR"};

class Workspace {
 public:
  Workspace()
      : root_(fs::temp_directory_path() / ("clbench-" + std::to_string(std::random_device{}()))) {
    if (!fs::create_directory(root_)) throw Error{ErrorKind::io, root_.u8string() + " exists"};
    fs::permissions(root_, fs::perms::owner_all);
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
  }

  std::string path(const std::string& name) const { return (root_ / name).u8string(); }

 private:
  fs::path root_;
};

CacheOptions only_in(const std::string& folder) {
  CacheOptions options;
  options.directory = folder;
  options.system_directories.emplace();
  return options;
}

/// Does what clprime, its export and its import do, for the programs that `used` holds.
void carry_by_bundle(const Runtime& runtime, const std::string& used, const std::string& bundle,
                     const std::string& imported) {
  const ProgramCache cache{only_in(used)};
  const std::vector<CacheEntry> entries = CacheFolder{only_in(used)}.list();
  for (const auto& [operation, source] : runtime.variants()) {
    const auto is_it = [&source = source](const CacheEntry& entry) {
      return entry.name == source.name && entry.options == source.options;
    };
    if (std::any_of(entries.begin(), entries.end(), is_it))
      cache.prime(runtime.context(), source, runtime.device().id);
  }
  CacheFolder{only_in(used)}.export_bundle(bundle);
  CacheFolder{only_in(imported)}.import_bundle(bundle);
}

std::vector<std::string> child_command(const Session& session, const std::string& program,
                                       const Case& job) {
  std::vector<std::string> command{program, "--case", job.name, "--size", to_string(job.size)};
  if (job.pattern.width != 0)
    command.insert(command.end(), {"--template-size", to_string(job.pattern)});
  const std::vector<DeviceInfo> devices = list_devices();
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].id != session.runtime.device().id) continue;
    command.insert(command.end(), {"--device", std::to_string(i)});
  }
  // Saved settings lie in the user's cache folder, which the new process does not see.
  for (const auto& [name, value] : tuning_of(session.runtime)) {
    command.insert(command.end(), {"--set", name + "=" + std::to_string(value)});
  }
  return command;
}

}  // namespace

Startup study_startup(const Session& session, const std::string& program,
                      const std::vector<Case>& jobs) {
  Case fitting = measure_or_throw(session, *session.rig(), jobs.front()).job;
  const Workspace space;
  // With no folder of ours, the process does without clpix's cache.
  const auto run = [&](const std::string& state, const char* ours, const std::string& drivers) {
    session.progress.set_label("first result, cache state " + state);
    std::vector<std::string> command = child_command(session, program, fitting);
    command.insert(command.end(), {"--first-result", space.path(drivers)});
    if (ours != nullptr) command.insert(command.end(), {"--cache-dir", space.path(ours)});
    FirstResult result{state};
    const bool ran = tools::run_process(command);
    std::ifstream file{fs::u8path(space.path(drivers)) / result_name};
    std::string device;
    file >> result.context_ms >> result.first_ms >> result.processor_ms >> result.warm_ms >>
        result.compiled >> result.loaded >> result.driver_cached >> std::ws;
    if (!ran || !std::getline(file, device))
      throw std::runtime_error("the new process for the cache state " + state + " failed");
    if (device != session.runtime.device().name)
      throw std::runtime_error("the new process ran on another device, " + device);
    return result;
  };

  Startup startup{describe_data(fitting), {}, {{"without", {}}, {"with", {}}, {"wiped", {}}}};
  std::vector<FirstResult>& with = startup.series[1].runs;
  for (int i = 0; i < series_runs; ++i) {
    startup.series[0].runs.push_back(run("without", nullptr, "driver-alone"));
    with.push_back(run(i == 0 ? "nothing" : "both", "used", "driver"));
    if (i >= wiped_runs) continue;
    startup.series[2].runs.push_back(run("wiped", "kept", "wiped-" + std::to_string(i)));
  }
  const FirstResult driver = run("driver", "empty", "driver");
  carry_by_bundle(session.runtime, space.path("used"), space.path("bundle"),
                  space.path("imported"));
  startup.states = {with.front(), driver, run("bundle", "imported", "other-driver"), with.back()};

  startup.cold = {{fitting.name, startup.data, with.front()}};
  for (std::size_t i = 1; i < jobs.size(); ++i) {
    fitting = measure_or_throw(session, *session.rig(), jobs[i]).job;
    const std::string folder = "cold-" + fitting.name;
    startup.cold.push_back(
        {fitting.name, describe_data(fitting), run("nothing", folder.c_str(), folder + "-driver")});
  }
  return startup;
}

void first_result(const std::string& folder, const std::string& device, RuntimeOptions options,
                  const Case& job) {
  fs::create_directories(fs::u8path(folder));
  for (const char* variable : driver_cache_variables) tools::set_environment(variable, folder);
  options.cache.system_directories.emplace();
  options.cache.enabled = !options.cache.directory.empty();

  std::unique_ptr<Rig> rig;
  const double context_ms = elapsed_ms([&] {
    rig = std::make_unique<Rig>(Runtime{device, options}, options, UINT64_MAX);
  });
  TimedFixture fixture{*rig, job};
  const Job work = job.prepare(fixture);
  const auto run = [&] { work.run(fixture.queue(), {}).wait(); };
  const std::clock_t start = std::clock();
  const double first_ms = elapsed_ms(run);
  const double processor_ms = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  const Verdict verdict = work.check();
  if (!verdict.fault.empty()) throw std::runtime_error("wrong result: " + verdict.fault);

  const CacheStatistics programs = rig->runtime().cache().statistics();
  std::ofstream{fs::u8path(folder) / result_name}
      << context_ms << ' ' << first_ms << ' ' << processor_ms << ' ' << elapsed_ms(run) << ' '
      << programs.compiled << ' ' << programs.loaded << ' ' << programs.driver_cached << ' '
      << rig->runtime().device().name << '\n';
}

}  // namespace clpix::bench
