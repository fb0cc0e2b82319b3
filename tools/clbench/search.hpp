// The search for the best value of one setting. It knows nothing of devices.
#pragma once

#include <functional>
#include <string>

#include "clbench/results.hpp"

namespace clpix::bench {

struct Trial {
  double cost = 0;
  std::string fault;  ///< Empty unless a result was wrong or missing.
};

/// Starts from the value in force. Another replaces it only if it is clearly faster in two rounds,
/// no trial of it had a fault, and `examine`, a slower and wider check, finds none either.
TunedSetting search(const TuningChoice& choice, const std::function<Trial(int value)>& run,
                    const std::function<std::string(int value)>& examine);

}  // namespace clpix::bench
