// What a run's figures mean, in words. Nothing is concluded from an unreliable one.
#pragma once

#include <string>
#include <vector>

#include "clbench/results.hpp"

namespace clpix::bench {

/// The kind of device, what it speeds up, what transfers cost, and what to do next.
std::vector<std::string> conclusions(const Report& report);

/// Null if the ratio is unreliable, or too near 1 to matter.
const char* faster_side(const Ratio& ratio);
/// "add is 2.50 times as fast"
std::string verdict(const Ratio& ratio);

}  // namespace clpix::bench
