// Each function adds one subcommand to the tool. Each lives in the file of its name.
#pragma once

#include "common/command_line.hpp"

namespace clpix::tools {

void define_devices(const Command& tool);
void define_gray(const Command& tool);
void define_add(const Command& tool);
void define_minmax(const Command& tool);
void define_lbp(const Command& tool);
void define_match(const Command& tool);
void define_shifts(const Command& tool);
void define_locate(const Command& tool);

}  // namespace clpix::tools
