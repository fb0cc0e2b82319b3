#include <algorithm>

#include "clbench/studies.hpp"

namespace clpix::bench {
namespace {

const CaseResult* verified(const Report& report, const std::string& name, const Tuning& settings) {
  const auto found = std::find_if(
      report.cases.begin(), report.cases.end(),
      [&](const auto& result) { return result.job.name == name && result.settings == settings; });
  return found != report.cases.end() && found->status == Status::verified ? &*found : nullptr;
}

void compare_bandwidths(const Session& session, const Tuning& settings, Report& report) {
  const auto is_bound = [](const CaseResult& result) {
    return result.gb_per_s && result.job.memory == Memory::device;
  };
  const auto first = std::find_if(report.cases.begin(), report.cases.end(), is_bound);
  if (first == report.cases.end()) return;
  // A copy of another size would meet other caches.
  const CaseResult* copy = verified(report, "copy", settings);
  report.copy_gb_per_s =
      copy != nullptr
          ? copy->gb_per_s
          : measure(session, *session.rig(), resized(case_named("copy"), first->job.size)).gb_per_s;
  std::optional<double>& ceiling = report.ceiling_gb_per_s =
      study_ceiling(session, first->job.size);
  if (ceiling) ceiling = std::max(*ceiling, report.copy_gb_per_s.value_or(0));
  for (CaseResult& result : report.cases) {
    if (!is_bound(result) || !result.gb_per_s) continue;
    if (ceiling) result.ceiling_share = *result.gb_per_s / *ceiling;
  }
}

}  // namespace

void run_cases(const Session& session, const std::vector<Case>& cases,
               const std::vector<Tuning>& variations, Report& report) {
  for (const Case& job : cases) {
    for (const Tuning& settings : variations) {
      // A runtime of its own makes the peak of scratch memory this case's alone.
      CaseResult result = measure(session, *session.rig(settings), job, Extras::details);
      result.settings = settings;
      report.cases.push_back(std::move(result));
    }
  }
  compare_bandwidths(session, variations.front(), report);
  for (const Comparison& names : all_comparisons()) {
    for (const Tuning& settings : variations) {
      const CaseResult* of = verified(report, names.of, settings);
      const CaseResult* to = verified(report, names.to, settings);
      if (of == nullptr || to == nullptr) continue;
      report.ratios.push_back({names, settings, of->ms_per_megapixel() / to->ms_per_megapixel()});
    }
  }
}

Tuning tuning_of(const Runtime& runtime) {
  Tuning tuning;
  for (const TuningChoice& choice : runtime.tuning()) tuning[choice.name] = choice.value;
  return tuning;
}

}  // namespace clpix::bench
