#include "common/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>

#include "clpix/trace.hpp"
#include "common/console.hpp"
#include "common/spelling.hpp"
#include "os/os.hpp"

namespace clpix::tools {

struct ToolState {
  CommonOptions common;
  std::string trace;
  std::map<const CLI::App*, Action> actions;
};

namespace {

constexpr std::size_t help_column = 28;

void add_common_options(CLI::App& app, ToolState& state) {
  const Command command(&app, &state);
  CommonOptions& common = state.common;
  const std::size_t first = app.get_options().size();
  command.option("--device", "DEVICE", common.device,
                 "An index or part of a name (default: CLPIX_DEVICE)");
  command.option("--cache-dir", "DIR", common.cache_directory,
                 "The folder of compiled programs (default: CLPIX_CACHE_DIR)");
  command.flag("--json", common.json, "Print the result as one JSON object");
  command.flag("-v,--verbose", common.verbose, "Say more, such as why a program was compiled");
  const auto parse_trace = [&state](const std::string& path) {
    // Where the name was forgotten, the next word is a picture, which must not be overwritten.
    if (plain_spelling(std::filesystem::u8path(path).extension().u8string()) != ".json")
      throw UsageError("'" + path + "' does not end in .json");
    state.trace = path;
  };
  command.custom("--trace", "FILE.json", parse_trace,
                 "Write a timeline for ui.perfetto.dev (default: CLPIX_TRACE)");
  const std::vector<CLI::Option*> options = app.get_options();
  for (std::size_t i = first; i < options.size(); ++i) options[i]->group("Common options");
}

const CLI::App& innermost_command(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? app : innermost_command(*chosen.front());
}

std::string full_name(const CLI::App& app) {
  const CLI::App* parent = app.get_parent();
  return parent == nullptr ? app.get_name() : full_name(*parent) + " " + app.get_name();
}

std::vector<std::string> subcommand_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

std::vector<std::string> option_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

/// An unknown word is the likely cause of whatever else CLI11 found wrong, so it comes first.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App& command = innermost_command(app);
  for (const std::string& word : app.remaining(true)) {
    if (word == "--") continue;
    if (word.size() > 1 && word.front() == '-') {
      const std::string name = word.substr(0, word.find('='));
      return "unknown option '" + name + "'." + suggestion(name, option_names(command));
    }
    const auto names = subcommand_names(command);
    if (names.empty()) return "unexpected argument '" + word + "'";
    return "unknown command '" + word + "'." + suggestion(word, names) + " The commands are " +
           join(names) + ".";
  }
  return error.what();
}

int wrong_call(const CLI::App& app, const std::string& message) {
  print_error(message, "Run '" + full_name(innermost_command(app)) + " --help' for examples.");
  return exit_wrong_call;
}

int run_traced(const CLI::App& command, const Action& action, const ToolState& state) {
  if (!state.trace.empty()) set_environment("CLPIX_TRACE", state.trace);
  const TraceSpan span(full_name(command), "tool");
  set_environment("CLPIX_TRACE", "");  // A process that this one starts would replace the file.
  return action(state.common);
}

int parse_and_run(CLI::App& app, const ToolState& state, std::vector<std::string> arguments) {
  try {
    std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back.
    app.parse(arguments);
    const CLI::App& command = innermost_command(app);
    const auto action = state.actions.find(&command);
    if (action != state.actions.end()) return run_traced(command, action->second, state);
    return wrong_call(app, "name a command: " + join(subcommand_names(command)));
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    return wrong_call(app, explain(app, error));
  } catch (const UsageError& error) {
    return wrong_call(app, error.what());
  }
}

}  // namespace

CacheOptions CommonOptions::cache_options() const {
  CacheOptions options;
  options.directory = cache_directory;
  options.log = [everything = verbose](LogLevel level, const std::string& message) {
    if (level == LogLevel::warning) {
      print_warning(message);
    } else if (everything) {
      print_note(message);
    }
  };
  return options;
}

RuntimeOptions CommonOptions::runtime_options() const {
  RuntimeOptions options;
  options.cache = cache_options();
  return options;
}

Option Option::required() const {
  return Option(option_->required());
}
Option Option::needs(Option other) const {
  return Option(option_->needs(other.option_));
}
Option Option::excludes(Option other) const {
  return Option(option_->excludes(other.option_));
}
Option Option::comma_separated() const {
  return Option(option_->delimiter(','));
}

Option Option::group(const std::string& heading) const {
  return Option(option_->group(heading));
}

Command Command::subcommand(const std::string& name, const std::string& description) const {
  app_->require_subcommand(0, 1);
  CLI::App* command = app_->add_subcommand(name, description);
  command->footer(std::string());  // It inherits its parent's examples.
  add_common_options(*command, *state_);
  return {command, state_};
}

void Command::example(const std::string& line) const {
  const std::string earlier = app_->get_footer();
  app_->footer((earlier.empty() ? "Examples:" : earlier) + "\n  " + line);
}

void Command::action(Action run) const {
  state_->actions[app_] = std::move(run);
}

Option Command::flag(const std::string& name, bool& target, const std::string& help) const {
  return Option(app_->add_flag(name, target, help));
}

Option Command::custom(const std::string& name, const std::string& value_name, Parser parse,
                       const std::string& help) const {
  const auto parse_all = [name, parse = std::move(parse)](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) parse(value);
    } catch (const UsageError& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  return Option(app_->add_option(name, CLI::callback_t(parse_all), help)->type_name(value_name));
}

Option Command::custom_list(const std::string& name, const std::string& value_name, Parser parse,
                            const std::string& help) const {
  const Option option = custom(name, value_name, std::move(parse), help);
  app_->get_options().back()->expected(1, -1)->allow_extra_args();
  return option;
}

int run_tool(const char* name, const char* description, int argc, char** argv,
             const std::function<void(Command)>& define) noexcept {
  set_tool_name(name);
  try {
    occupy_standard_streams();
    ToolState state;
    CLI::App app(description, name);
    app.get_formatter()->column_width(help_column);
    app.set_version_flag("--version", std::string(name) + " " CLPIX_VERSION);
    define(Command(&app, &state));
    add_common_options(app, state);
    const int status = parse_and_run(app, state, utf8_arguments(argc, argv));
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    print_error("cannot write to the standard output");
  } catch (const Error& error) {
    print_error(error.what(), error.build_log());
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return exit_failure;
}

}  // namespace clpix::tools
