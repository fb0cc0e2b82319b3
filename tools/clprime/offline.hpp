// The cards that AMD's ROCm runtime and Intel's compiler can compile for in their absence.
#pragma once

#include <string>
#include <vector>

#include "clpix/runtime.hpp"

namespace clpix::tools {

/// The names that cards with these chips can have. An AMD card's name holds all its features, so
/// "gfx900" gives "gfx900:xnack-" and "gfx900:xnack+". Intel's GPUs go by their PCI device. Throws
/// if there is no such runtime or chip.
std::vector<std::string> card_names(const std::vector<std::string>& chips);

/// A runtime that can build programs for one of those names.
Runtime runtime_for_card(const std::string& name, const RuntimeOptions& options);

}  // namespace clpix::tools
