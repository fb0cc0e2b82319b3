// What the tools add to CLI11: examples in the help, values as values.hpp reads them, and main().
#pragma once

#include <CLI/App.hpp>

#include <functional>
#include <string>
#include <vector>

#include "common/tool.hpp"

namespace clpix::tools {

/// Does a command's work and returns the exit status.
using Action = std::function<int(const CommonOptions&)>;
/// Takes one value of an option, or throws UsageError.
using Parser = std::function<void(const std::string&)>;

void set_examples(CLI::App& command, const std::vector<std::string>& examples);
/// A subcommand that takes the common options.
CLI::App& add_command(CLI::App& tool, const std::string& name, const std::string& description,
                      const std::vector<std::string>& examples);
/// `action` runs if this is the innermost command named.
void set_action(CLI::App& command, Action action);

/// An option whose values go to `parse`. A bad one is reported with the option's name.
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& value_name,
                       Parser parse, const std::string& help);
/// As add_value(), for one or more values.
CLI::Option* add_list(CLI::App& command, const std::string& name, const std::string& value_name,
                      Parser parse, const std::string& help);

/// Lets `define` describe the commands, parses the arguments and runs the chosen action. Errors go
/// to stderr: a UsageError or a bad command line gives status 2, any other exception status 1.
int run_tool(const char* name, const char* description, int argc, char** argv,
             const std::function<void(CLI::App&)>& define) noexcept;

}  // namespace clpix::tools
