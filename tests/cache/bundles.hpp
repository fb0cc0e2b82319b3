// Reading a bundle that is in memory.
#pragma once

#include "entry.hpp"

namespace clpix::test {

inline std::vector<cache::Entry> entries_in(std::string_view bundle) {
  std::vector<cache::Entry> entries;
  const auto take = [&](std::size_t count) {
    std::string part{bundle.substr(0, count)};
    bundle.remove_prefix(part.size());
    return part;
  };
  cache::read_bundle(take, [&](const auto& entry, std::uint64_t) { entries.push_back(entry); });
  return entries;
}

}  // namespace clpix::test
