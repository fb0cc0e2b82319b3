// `--check`: the tests' small cases and pinned bits, in each path that the device can take.
#include <algorithm>
#include <set>
#include <utility>

#include "clbench/studies.hpp"
#include "common/values.hpp"
#include "plumbing/query.hpp"

namespace clpix::bench {
namespace {

using Kernels = std::set<std::string>;

/// What tells one path from another: its programs, and how they reach host memory.
std::string signature_of(const Runtime& runtime) {
  std::string text = std::to_string(tuning_of(runtime).at("zero_copy"));
  for (const ProgramVariant& variant : runtime.variants()) text += variant.source.options;
  return text;
}

/// No change, and then each that leads to other code. Those that give up the least come first.
std::vector<Tuning> list_paths(const Session& session) {
  std::vector<Tuning> paths(1);
  if (!session.options.tuning.empty()) return paths;
  std::set<std::string> seen{signature_of(session.runtime)};
  for (const char* name : {"matrix_products", "packed_products", "zero_copy", "gpu_shapes"}) {
    const Tuning change{{name, 1 - tuning_of(session.runtime).at(name)}};
    try {
      if (seen.insert(signature_of(session.rig(change)->runtime())).second) paths.push_back(change);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid_argument) throw;  // The device cannot take this one.
    }
  }
  return paths;
}

std::vector<const Description*> select_operations(const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  std::vector<const Description*> chosen;
  for (const Description& operation : all_descriptions()) {
    names.push_back(operation.name);
    if (wanted.empty()) chosen.push_back(&operation);
  }
  for (const std::string& name : wanted)
    chosen.push_back(&all_descriptions()[tools::parse_name(name, names)]);
  return chosen;
}

/// AMD's Instinct cards have none.
bool has_image_objects(const Runtime& runtime) {
  return detail::query<cl_bool>(clGetDeviceInfo, runtime.device().id, CL_DEVICE_IMAGE_SUPPORT,
                                "asking about a device") != CL_FALSE;
}

/// A tiny case, or the cases of a pin.
struct Item {
  std::string operation;
  std::vector<Case> cases;
  std::optional<std::uint64_t> hash;
};

struct Outcome {
  std::string label;
  std::string fault;  ///< Empty if all was right.
  Kernels kernels;
};

Outcome run_item(Rig& rig, const Item& item) {
  Outcome outcome;
  Kernels of_all;
  std::uint64_t hash = Pin::empty_hash;
  for (const Case& job : item.cases) {
    outcome.label = job.name + ", " + describe_data(job);
    rig.note_launches(&outcome.kernels);
    try {
      TimedFixture fixture{rig, job, pinned_noise};
      const Job work = job.prepare(fixture);
      work.run(fixture.queue(), {}).wait();
      outcome.fault = work.check().fault;
      hash = Pin::extended(hash, fixture.result_of(work));
    } catch (const Error& error) {
      outcome.fault = error.what();
    }
    rig.note_launches(nullptr);
    if (!outcome.fault.empty()) return outcome;
    of_all.merge(std::exchange(outcome.kernels, {}));
  }
  outcome.kernels = of_all;
  if (item.hash && hash != *item.hash) {
    outcome.label = item.cases.front().name + ", pinned";
    outcome.fault = "its bits differ from those of other devices";
  }
  return outcome;
}

/// The kernels of a failure that no right result used, or else all of its kernels.
std::vector<std::string> suspects(const Outcome& failure, const std::vector<Outcome>& of_path) {
  Kernels left = failure.kernels;
  for (const Outcome& other : of_path) {
    if (!other.fault.empty()) continue;
    for (const std::string& kernel : other.kernels) left.erase(kernel);
  }
  const Kernels& named = left.empty() ? failure.kernels : left;
  return {named.begin(), named.end()};
}

}  // namespace

std::vector<CheckedPath> check_device(const Session& session,
                                      const std::vector<std::string>& operations) {
  std::vector<Item> items;
  for (const Description* operation : select_operations(operations)) {
    if (operation->name == "image_object" && !has_image_objects(session.runtime)) continue;
    for (const Case& job : operation->tiny) items.push_back({operation->name, {job}, {}});
    for (const Pin& pin : operation->pins) items.push_back({operation->name, pin.cases, pin.hash});
  }

  std::optional<tools::MutedLibraries> muted;
  if (!session.is_verbose) muted.emplace();
  std::vector<CheckedPath> paths;
  std::vector<std::vector<Outcome>> outcomes;
  for (const Tuning& change : list_paths(session)) {
    paths.push_back({change.empty() ? session.options.tuning : change, items.size(), {}});
    outcomes.emplace_back();
    Tuning settings = change.empty() ? session.options.tuning : change;
    settings.emplace("bound_cost_percent", 0);  // Bounds would not pay on such small pictures.
    const std::unique_ptr<Rig> rig = session.rig(settings);
    for (const Item& item : items) {
      session.progress.set_label("checking " + item.operation + " with " + paths.back().name());
      outcomes.back().push_back(run_item(*rig, item));
    }
  }

  for (std::size_t path = 0; path < paths.size(); ++path) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Outcome& outcome = outcomes[path][i];
      if (outcome.fault.empty()) continue;
      const auto right = std::find_if(outcomes.begin(), outcomes.end(),
                                      [&](const auto& others) { return others[i].fault.empty(); });
      paths[path].failures.push_back(
          {outcome.label, outcome.fault, suspects(outcome, outcomes[path]),
           right == outcomes.end() ? "" : paths[right - outcomes.begin()].name()});
    }
  }
  return paths;
}

}  // namespace clpix::bench
