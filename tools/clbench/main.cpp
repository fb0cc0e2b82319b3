#include <algorithm>
#include <cstdio>
#include <utility>

#include "clbench/host_code.hpp"
#include "clbench/options.hpp"
#include "clbench/pictures.hpp"
#include "clbench/studies.hpp"
#include "common/command_line.hpp"

namespace clpix::bench {
namespace {

using tools::UsageError;

constexpr int largest_worth_side = 4096;

void check_fits(Size pattern, Size image) {
  if (pattern.width <= image.width && pattern.height <= image.height) return;
  throw UsageError("the template (" + to_string(pattern) + ") is larger than the image (" +
                   to_string(image) + ")");
}

/// Applies the sizes that the user asked for, and their pictures if these have pixels.
Case adapted(Case job, const Options& options, const Pixels& image = {},
             const Pixels& pattern = {}) {
  if (image.data() != nullptr) {
    job = with_pictures(job, image, pattern);
  } else {
    job = options.size ? resized(job, *options.size) : scaled(job, options.scale);
  }
  if (options.pattern_size && job.pattern.width != 0) job.pattern = *options.pattern_size;
  check_fits(job.pattern, job.size);
  return job;
}

Adapt load_adapter(const Options& options) {
  const auto load = [&](const std::string& path) {
    return path.empty() ? Pixels{} : load_picture(path, options.max_pixels);
  };
  const Pixels image = load(options.image);
  const Pixels pattern = load(options.pattern);
  if (pattern.data() != nullptr && element_of(pattern.format()) != element_of(image.format())) {
    throw std::runtime_error(options.pattern + " is " + to_string(element_of(pattern.format())) +
                             " but " + options.image + " is " +
                             to_string(element_of(image.format())) + ": save both at one depth");
  }
  return [=](const Case& job) { return adapted(job, options, image, pattern); };
}

/// The settings that were given one value.
Tuning fixed_settings(const Options& options) {
  Tuning settings;
  for (const auto& [name, values] : options.settings) {
    if (values.size() == 1) settings[name] = values.front();
  }
  return settings;
}

/// Every combination of the settings that were given several values.
std::vector<Tuning> varied_settings(const Options& options) {
  std::vector<Tuning> combinations(1);
  for (const auto& [name, values] : options.settings) {
    if (values.size() == 1) continue;
    for (Tuning settings : std::exchange(combinations, {})) {
      for (const int value : values) {
        settings[name] = value;
        combinations.push_back(settings);
      }
    }
  }
  return combinations;
}

/// The runtime for the settings with one value. A bad name or value in any is a wrong call.
Runtime open_runtime(const std::string& device, const RuntimeOptions& fixed,
                     const Options& options) {
  RuntimeOptions trial = fixed;
  trial.tuning.clear();
  const Runtime plain{device, trial};
  std::vector<std::string> names;
  for (const TuningChoice& choice : plain.tuning()) names.push_back(choice.name);
  for (const auto& [name, values] : options.settings) {
    if (std::count(names.begin(), names.end(), name) == 0) {
      throw UsageError("--set: there is no setting '" + name + "'. The settings are " +
                       tools::join(names) + ".");
    }
    for (const int value : values) {
      trial.tuning = {{name, value}};
      try {
        const Runtime accepted{plain.context(), plain.device().id, trial};
      } catch (const Error& error) {
        throw UsageError(std::string("--set: ") + error.what());
      }
    }
  }
  return {plain.context(), plain.device().id, fixed};
}

void print_list(const Runtime& runtime) {
  std::puts("Cases:");
  for (const Case& job : all_cases()) {
    std::printf("  %-10s %-19s %-31s %s\n", job.group.c_str(), job.name.c_str(),
                describe_data(job).c_str(), job.summary.c_str());
  }
  std::printf("\nSettings on %s:\n", runtime.device().name.c_str());
  for (const TuningChoice& choice : runtime.tuning()) {
    std::printf("  %-10s %s=%d, of", choice.operation.c_str(), choice.name.c_str(), choice.value);
    for (const int value : choice.candidates) std::printf(" %d", value);
    std::puts("");
  }
}

/// Fills in what to run where the user named nothing.
void choose_defaults(Options& options) {
  if (!options.cases.empty()) return;
  if (options.tune) {
    options.cases = {"core", "host"};
  } else if (!options.worth && !options.startup && !options.sweep) {
    options.cases = {"core", "host", "baselines"};
    options.worth = true;
  }
}

void run_all(const Session& session, const Options& options, const std::vector<Case>& cases,
             const Adapt& adapt, const std::string& program, Report& report) {
  if (options.tune) report.tuned = tune(session, cases);
  report.tuning = tuning_of(session.rig()->runtime());
  run_cases(session, cases, varied_settings(options), report);
  if (options.worth) {
    const Size size = adapt(case_named("add")).size;
    const int side = std::min({size.width, size.height, largest_worth_side});
    report.worth = study_worth(session, side);
  }
  if (options.startup) {
    std::vector<Case> jobs;
    for (const char* name : {"match-large", "find-64", "lbp-small"})
      jobs.push_back(adapted(case_named(name), options));
    report.startup = study_startup(session, program, jobs);
  }
  if (options.sweep) report.sweep = study_cliffs(session, adapt);
}

int run_check(const Options& options, const tools::CommonOptions& common,
              const RuntimeOptions& runtime_options) {
  if (runtime_options.tuning.size() != options.settings.size())
    throw UsageError("with --check, --set takes one value for each setting");
  const Runtime runtime = open_runtime(common.device, runtime_options, options);
  Report report;
  report.device = runtime.device();
  report.host_cores = host_cores();
  report.tuning = tuning_of(runtime);
  const auto is_right = [&] {
    return std::all_of(report.checked.begin(), report.checked.end(),
                       [](const CheckedPath& path) { return path.failures.empty(); });
  };
  {
    tools::ProgressDisplay progress{"starting"};
    const Session session{runtime, runtime_options, {}, 0, progress, common.verbose};
    report.checked = check_device(session, options.cases);
    if (options.save && is_right()) save_settings(session, runtime_options.tuning);
  }
  common.json ? print_json(report) : print_text(report, false);
  if (options.save)
    tools::print_note(is_right() ? "the settings are saved; run clprime to compile for them"
                                 : "the settings were not saved");
  return is_right() ? tools::exit_success : tools::exit_failure;
}

int run(Options options, const tools::CommonOptions& common, const std::string& program) {
  RuntimeOptions runtime_options = common.runtime_options();
  runtime_options.tuning = fixed_settings(options);
  if (!options.first_result.empty()) {
    const Case job = select_cases({options.cases.empty() ? "match-large" : options.cases[0]}).at(0);
    first_result(options.first_result, common.device, runtime_options, adapted(job, options));
    return tools::exit_success;
  }
  if (options.check) return run_check(options, common, runtime_options);

  choose_defaults(options);
  std::vector<Case> cases = select_cases(options.cases);
  const Adapt adapt = load_adapter(options);
  std::transform(cases.begin(), cases.end(), cases.begin(), adapt);
  const Runtime runtime = open_runtime(common.device, runtime_options, options);
  if (options.list) {
    print_list(runtime);
    return tools::exit_success;
  }

  Report report;
  report.device = runtime.device();
  report.host_cores = host_cores();
  std::vector<std::string> faults;
  try {
    tools::ProgressDisplay progress{"starting"};
    run_all(
        {runtime, runtime_options, options.max_memory, options.seconds, progress, common.verbose},
        options, cases, adapt, program, report);
  } catch (const std::runtime_error& error) {
    faults.emplace_back(error.what());  // What was measured before it is still worth printing.
  }
  common.json ? print_json(report) : print_text(report, options.profile);

  for (const CaseResult& result : report.cases) {
    if (result.status == Status::failed) faults.push_back(result.job.name + ": " + result.reason);
  }
  for (const std::string& fault : faults) tools::print_error(fault);
  return faults.empty() ? tools::exit_success : tools::exit_failure;
}

}  // namespace
}  // namespace clpix::bench

int main(int argc, char** argv) {
  using namespace clpix;
  bench::Options options;
  const auto define = [&](CLI::App& tool) {
    bench::define_options(tool, options);
    tools::set_action(tool, [&](const tools::CommonOptions& common) {
      return bench::run(options, common, argv[0]);
    });
  };
  return tools::run_tool("clbench", "Checks and times clpix's operations on an OpenCL device.",
                         argc, argv, define);
}
