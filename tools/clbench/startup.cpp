// The time to the first result in a new process. Both caches, ours and the driver's, are pointed
// at temporary folders, so the user's own stay as they are.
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

  std::string path(const char* name) const { return (root_ / name).u8string(); }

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
  for (const ProgramVariant& variant : runtime.variants()) {
    if (cache.why_missing(variant.source, runtime.device().id)) continue;
    cache.prime(runtime.context(), variant.source, runtime.device().id);
  }
  CacheFolder{only_in(used)}.export_bundle(bundle);
  CacheFolder{only_in(imported)}.import_bundle(bundle);
}

std::vector<std::string> child_command(const Session& session, const std::string& program,
                                       const Case& job) {
  std::vector<std::string> command{program, "--size", to_string(job.size), "--template-size",
                                   to_string(job.pattern)};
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

Startup study_startup(const Session& session, const std::string& program, const Case& job) {
  const Case fitting = measure_or_throw(session, *session.rig(), job).job;
  Startup startup{describe_data(fitting), {}};
  const Workspace space;
  const auto run = [&](const std::string& state, const char* ours, const char* drivers) {
    session.progress.set_label("first result, cache state " + state);
    std::vector<std::string> command = child_command(session, program, fitting);
    command.insert(command.end(),
                   {"--cache-dir", space.path(ours), "--first-result", space.path(drivers)});
    FirstResult& result = startup.states.emplace_back();
    result.state = state;
    if (!tools::run_process(command) ||
        !(std::ifstream{fs::u8path(space.path(drivers)) / result_name} >> result.context_ms >>
          result.first_ms >> result.warm_ms >> result.compiled >> result.loaded)) {
      throw std::runtime_error("the new process for the cache state " + state + " failed");
    }
  };
  run("nothing", "used", "driver");
  run("driver", "empty", "driver");
  run("both", "used", "driver");
  carry_by_bundle(session.runtime, space.path("used"), space.path("bundle"),
                  space.path("imported"));
  run("bundle", "imported", "other-driver");
  std::swap(startup.states[2], startup.states[3]);
  return startup;
}

void first_result(const std::string& folder, const std::string& device, RuntimeOptions options,
                  const Case& job) {
  fs::create_directories(fs::u8path(folder));
  for (const char* variable : driver_cache_variables) tools::set_environment(variable, folder);
  options.cache.system_directories.emplace();

  std::unique_ptr<Rig> rig;
  const double context_ms = elapsed_ms([&] {
    rig = std::make_unique<Rig>(Runtime{device, options}, options, UINT64_MAX);
  });
  TimedStage stage{*rig, job};
  const Job work = job.prepare(stage);
  const auto run = [&] { work.run(stage.queue(), {}).wait(); };
  const double first_ms = elapsed_ms(run);
  const Verdict verdict = work.check();
  if (!verdict.fault.empty()) throw std::runtime_error("wrong result: " + verdict.fault);

  const CacheStatistics programs = rig->runtime().cache().statistics();
  std::ofstream{fs::u8path(folder) / result_name}
      << context_ms << ' ' << first_ms << ' ' << elapsed_ms(run) << ' ' << programs.compiled << ' '
      << programs.loaded << '\n';
}

}  // namespace clpix::bench
