#include "common/spelling.hpp"

#include <algorithm>
#include <cctype>

namespace clpix::tools {
namespace {

/// Counts insertions, deletions, changes and swaps of neighbours.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

/// The distance, or less if one is nearly the start of the other: "thresh", "greyscale".
std::size_t unlikeness(const std::string& word, const std::string& name) {
  const std::size_t whole = edit_distance(word, name);
  const std::size_t shared = std::min(word.size(), name.size());
  if (shared < 3) return whole;
  return std::min(whole, 2 + edit_distance(word.substr(0, shared), name.substr(0, shared)));
}

}  // namespace

std::string plain_spelling(const std::string& text) {
  std::string plain;
  for (const char c : text) {
    if (c == '-' || c == '_' || c == ' ') continue;
    plain += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return plain;
}

std::string suggestion(const std::string& word, const std::vector<std::string>& names) {
  const std::string plain = plain_spelling(word);
  std::size_t too_far = 2 + std::min<std::size_t>(plain.size() / 4, 2);
  std::string text;
  for (const std::string& name : names) {
    const std::size_t distance = unlikeness(plain, plain_spelling(name));
    if (distance >= too_far) continue;
    too_far = distance;
    text = " Did you mean '" + name + "'?";
  }
  return text;
}

std::string join(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

}  // namespace clpix::tools
