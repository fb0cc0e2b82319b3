#include "clbench/search.hpp"

#include <algorithm>
#include <stdexcept>

namespace clpix::bench {
namespace {

/// Less than this is taken for noise.
constexpr double clear_gain = 1.03;

}  // namespace

TunedSetting search(const TuningChoice& choice, const std::function<Trial(int)>& run,
                    const std::function<std::string(int)>& examine) {
  TunedSetting result{choice.name, choice.value, choice.value, 1, {}};
  const auto present_cost = [&] {
    const Trial trial = run(choice.value);
    if (trial.fault.empty()) return trial.cost;
    throw std::runtime_error("the settings in force fail: " + trial.fault);
  };
  const auto sound = [&](int value, const std::string& fault) {
    if (!fault.empty()) result.refused.push_back(std::to_string(value) + ": " + fault);
    return fault.empty();
  };

  const double to_beat = present_cost() / clear_gain;
  std::vector<std::pair<double, int>> faster;
  for (const int value : choice.candidates) {
    if (value == choice.value) continue;
    const Trial trial = run(value);
    if (sound(value, trial.fault) && trial.cost < to_beat) faster.emplace_back(trial.cost, value);
  }
  std::sort(faster.begin(), faster.end());
  for (const auto& [cost, value] : faster) {
    const Trial again = run(value);
    if (!sound(value, again.fault)) continue;
    const double speedup = present_cost() / again.cost;
    if (speedup < clear_gain || !sound(value, examine(value))) continue;
    result.after = value;
    result.speedup = speedup;
    break;
  }
  return result;
}

}  // namespace clpix::bench
