// Each function adds one subcommand to the tool. Each lives in the file of its name.
#pragma once

#include "common/command_line.hpp"

namespace clpix::tools {

void define_devices(CLI::App& tool);
void define_gray(CLI::App& tool);
void define_add(CLI::App& tool);
void define_minmax(CLI::App& tool);
void define_lbp(CLI::App& tool);
void define_match(CLI::App& tool);
void define_shifts(CLI::App& tool);
void define_locate(CLI::App& tool);
void define_register(CLI::App& tool);

}  // namespace clpix::tools
