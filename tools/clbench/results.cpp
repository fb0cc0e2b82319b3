#include "clbench/results.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

namespace clpix::bench {

std::string figure(double value) {
  std::array<char, 32> text{};
  if (value != 0 && value < 1e-3) {
    std::snprintf(text.data(), text.size(), "%.1e", value);
  } else {
    const int decimals = value > 0 ? 2 - static_cast<int>(std::floor(std::log10(value))) : 0;
    std::snprintf(text.data(), text.size(), "%.*f", std::max(decimals, 0), value);
  }
  return text.data();
}

std::string describe(const Tuning& settings) {
  std::string text;
  for (const auto& [name, value] : settings) {
    text += (text.empty() ? "" : " ") + name + "=" + std::to_string(value);
  }
  return text;
}

std::string CheckedPath::name() const {
  return settings.empty() ? "the settings in force" : describe(settings);
}

}  // namespace clpix::bench
