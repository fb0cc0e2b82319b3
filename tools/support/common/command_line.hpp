// The command line and the main function of every tool.
//
// This is a thin face on CLI11, which is slow to compile and so is included in one file only.
//
//   int main(int argc, char** argv) {
//     std::string input;
//     return run_tool("name", "What it does.", argc, argv, [&](Command tool) {
//       tool.example("name photo.png");
//       tool.option("input", "FILE", input, "The picture").required();
//       tool.action([&](const CommonOptions& common) { ...; return exit_success; });
//     });
//   }
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "clpix/runtime.hpp"
#include "common/values.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace clpix::tools {

constexpr int exit_success = 0;
constexpr int exit_failure = 1;
constexpr int exit_wrong_call = 2;

/// The options that every tool and subcommand takes.
struct CommonOptions {
  std::string device;
  std::string cache_directory;
  bool json = false;
  bool verbose = false;

  /// These send the library's warnings to stderr, and with --verbose its other messages too.
  CacheOptions cache_options() const;
  RuntimeOptions runtime_options() const;
};

/// Does a command's work and returns the exit status.
using Action = std::function<int(const CommonOptions&)>;

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required() const;
  Option needs(Option other) const;
  Option excludes(Option other) const;
  /// Lets a list be given as "a,b" as well as "a b".
  Option comma_separated() const;
  /// Lists it under this heading in the help.
  Option group(const std::string& heading) const;

 private:
  CLI::Option* option_;
};

struct ToolState;

/// The tool itself or one of its subcommands. A name is "--long", "-s,--long", or a bare word for
/// a positional argument. Targets must outlive run_tool(); those not given keep their values.
class Command {
 public:
  using Parser = std::function<void(const std::string&)>;

  Command(CLI::App* app, ToolState* state) : app_(app), state_(state) {}

  Command subcommand(const std::string& name, const std::string& description) const;
  /// Adds a line under "Examples" in the help.
  void example(const std::string& line) const;
  /// Runs if this is the innermost command named. A command without one needs a subcommand.
  void action(Action run) const;

  Option flag(const std::string& name, bool& target, const std::string& help) const;

  /// `parse` throws UsageError for a bad value; the option's name is put before its message.
  Option custom(const std::string& name, const std::string& value_name, Parser parse,
                const std::string& help) const;
  /// The same with one or more values, each parsed in turn.
  Option custom_list(const std::string& name, const std::string& value_name, Parser parse,
                     const std::string& help) const;

  /// For any type that parse_into() takes, or a vector of them.
  template <class T>
  Option option(const std::string& name, const std::string& value_name, T& target,
                const std::string& help) const {
    const auto parse = [&target](const std::string& text) { parse_into(text, target); };
    return custom(name, value_name, parse, help);
  }
  template <class T>
  Option option(const std::string& name, const std::string& value_name, std::vector<T>& target,
                const std::string& help) const {
    const auto parse = [&target](const std::string& text) {
      parse_into(text, target.emplace_back());
    };
    return custom_list(name, value_name, parse, help);
  }

 private:
  CLI::App* app_;
  ToolState* state_;
};

/// Lets `define` describe the commands, parses the arguments and runs the chosen action. Errors go
/// to stderr: a UsageError or a bad command line gives status 2, any other exception status 1.
int run_tool(const char* name, const char* description, int argc, char** argv,
             const std::function<void(Command)>& define) noexcept;

}  // namespace clpix::tools
