#include <algorithm>
#include <cmath>
#include <map>

#include "clbench/search.hpp"
#include "clbench/studies.hpp"

namespace clpix::bench {
namespace {

/// The cases that a setting can affect: all of them unless it belongs to one operation.
std::vector<Case> cases_for(const TuningChoice& choice, std::vector<Case> cases) {
  const auto of_operation = [&](const Case& job) { return job.operation == choice.operation; };
  const bool specific = !choice.operation.empty() &&
                        std::any_of(all_cases().begin(), all_cases().end(), of_operation);
  const auto unaffected = [&](const Case& job) {
    return job.operation.empty() || job.foreign || (specific && !of_operation(job));
  };
  cases.erase(std::remove_if(cases.begin(), cases.end(), unaffected), cases.end());
  return cases;
}

Case awkward_form(const Case& base, Element element) {
  Case job = resized(base, {1031, 263});
  job.format = make_format(element, layout_of(base.format));
  job.offset = 3;
  job.picture = job.pattern_picture = {};
  return job;
}

/// Cases at an odd size and offset, where shapes have their edges: the tuned ones in every element
/// type, and all core cases, since one setting can shape the kernels of several operations.
std::vector<Case> awkward_forms(const std::vector<Case>& cases) {
  std::vector<Case> forms;
  for (const Case& base : select_cases({"core"})) {
    forms.push_back(awkward_form(base, element_of(base.format)));
  }
  for (const Case& base : cases) {
    for (const Element element : {Element::u8, Element::u16, Element::s16, Element::f32}) {
      forms.push_back(awkward_form(base, element));
    }
  }
  return forms;
}

class Tuner {
 public:
  explicit Tuner(const Session& session) : session_(session) {}

  TunedSetting improve(const TuningChoice& choice, const std::vector<Case>& cases) {
    const auto with = [&](int value) {
      Tuning settings = changed_;
      settings[choice.name] = value;
      return settings;
    };
    const auto run = [&](int value) { return trial(with(value), cases, session_.seconds / 4); };
    const auto examine = [&](int value) {
      const std::vector<Case> forms = awkward_forms(cases);
      const std::string fault = trial(with(choice.value), forms, 0).fault;
      return fault.empty() ? trial(with(value), forms, 0).fault : fault;
    };
    TunedSetting result = search(choice, run, examine);
    if (result.after != result.before) changed_[choice.name] = result.after;
    return result;
  }

  /// The choices as they stand after the changes so far.
  std::vector<TuningChoice> choices() const { return session_.rig(changed_)->runtime().tuning(); }
  void save() const { save_settings(session_, changed_); }

 private:
  /// The geometric mean of the cases' times. Beside passing its sampled check, each result must
  /// have every bit that it had in the first trial, which is of the settings in force.
  Trial trial(const Tuning& settings, const std::vector<Case>& cases, double seconds) {
    Session session = session_;
    session.seconds = seconds;
    double logs = 0;
    try {
      const auto rig = session.rig(settings);
      for (const Case& job : cases) {
        const CaseResult result = measure(session, *rig, job, Extras::digest);
        if (result.status == Status::skipped) continue;
        const std::string name = job.name + " on " + describe_data(job);
        if (result.status == Status::failed) return {0, name + ": " + result.reason};
        if (digests_.emplace(name, result.digest).first->second != result.digest) {
          return {0, name + ": the result changed"};
        }
        logs += std::log(result.wall.median);
      }
    } catch (const Error& error) {
      return {0, error.what()};
    }
    return {std::exp(logs / static_cast<double>(cases.size())), {}};
  }

  const Session& session_;
  Tuning changed_;
  std::map<std::string, std::uint64_t> digests_;
};

}  // namespace

// Only what differs from the built-in settings is kept, so that later releases can move those.
void save_settings(const Session& session, const Tuning& changes) {
  Session untuned = session;
  untuned.options.cache.enabled = false;
  untuned.options.tuning.clear();
  const Tuning built_in = tuning_of(untuned.rig()->runtime());
  Tuning kept = changes;
  for (const auto& [name, value] : tuning_of(session.rig(changes)->runtime())) {
    if (value != built_in.at(name)) kept[name] = value;
  }
  session.runtime.save_tuning(kept);
}

std::vector<TunedSetting> tune(const Session& session, const std::vector<Case>& cases) {
  Tuner tuner{session};
  std::vector<TunedSetting> settings;
  const std::size_t count = tuner.choices().size();
  for (std::size_t i = 0; i < count; ++i) {
    session.progress.update(static_cast<double>(i) / static_cast<double>(count));
    const TuningChoice choice = tuner.choices().at(i);
    const std::vector<Case> affected = cases_for(choice, cases);
    if (affected.empty() || choice.candidates.size() < 2) continue;
    settings.push_back(tuner.improve(choice, affected));
  }
  tuner.save();
  return settings;
}

}  // namespace clpix::bench
