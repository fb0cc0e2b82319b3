#include "common/command_line.hpp"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "clpix/trace.hpp"
#include "common/console.hpp"
#include "os/os.hpp"

namespace clpix::tools {
namespace {

constexpr std::size_t help_column = 28;

/// The root of every tree of commands.
struct Tool : CLI::App {
  using CLI::App::App;
  CommonOptions common;
  Action action;
};

Tool& tool_of(CLI::App& command) {
  CLI::App* parent = command.get_parent();
  return parent == nullptr ? static_cast<Tool&>(command) : tool_of(*parent);
}

void add_common_options(CLI::App& command) {
  CommonOptions& common = tool_of(command).common;
  const auto parse_trace = [&common](const std::string& path) {
    // Where the name was forgotten, the next word is a picture, which must not be overwritten.
    if (plain_spelling(std::filesystem::u8path(path).extension().u8string()) != ".json")
      throw UsageError("'" + path + "' does not end in .json");
    common.trace = path;
  };
  CLI::Option* const options[] = {
      add_value(command, "--device", "DEVICE", into(common.device),
                "An index or part of a name (default: CLPIX_DEVICE)"),
      add_value(command, "--cache-dir", "DIR", into(common.cache_directory),
                "The folder of compiled programs (default: CLPIX_CACHE_DIR)"),
      command.add_flag("--json", common.json, "Print the result as one JSON object"),
      command.add_flag("-v,--verbose", common.verbose,
                       "Say more, such as why a program was compiled"),
      add_value(command, "--trace", "FILE.json", parse_trace,
                "Write a timeline for ui.perfetto.dev (default: CLPIX_TRACE)")};
  for (CLI::Option* option : options) option->group("Common options");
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

/// An unknown word is the likely cause of whatever else CLI11 found wrong, so it comes first.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  for (const std::string& word : app.remaining(true)) {
    if (word == "--") continue;
    if (word.size() > 1 && word.front() == '-')
      return "unknown option '" + word.substr(0, word.find('=')) + "'";
    const auto names = subcommand_names(innermost_command(app));
    if (names.empty()) return "unexpected argument '" + word + "'";
    return "unknown command '" + word + "'. The commands are " + join(names) + ".";
  }
  return error.what();
}

int wrong_call(const CLI::App& app, const std::string& message) {
  print_error(message, "Run '" + full_name(innermost_command(app)) + " --help' for examples.");
  return exit_wrong_call;
}

int parse_and_run(Tool& app, std::vector<std::string> arguments) {
  try {
    std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back.
    app.parse(arguments);
    if (!app.action) return wrong_call(app, "name a command: " + join(subcommand_names(app)));
    if (!app.common.trace.empty()) set_environment("CLPIX_TRACE", app.common.trace);
    const TraceSpan span(full_name(innermost_command(app)), "tool");
    set_environment("CLPIX_TRACE", "");  // A process that this one starts would replace the file.
    return app.action(app.common);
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

void set_examples(CLI::App& command, const std::vector<std::string>& examples) {
  command.footer("Examples:\n  " + join(examples, "\n  "));
}

CLI::App& add_command(CLI::App& tool, const std::string& name, const std::string& description,
                      const std::vector<std::string>& examples) {
  CLI::App& command = *tool.require_subcommand(0, 1)->add_subcommand(name, description);
  set_examples(command, examples);
  add_common_options(command);
  return command;
}

void set_action(CLI::App& command, Action action) {
  // CLI11 calls a subcommand's callback before its parent's.
  command.callback([&tool = tool_of(command), action = std::move(action)] {
    if (!tool.action) tool.action = action;
  });
}

CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& value_name,
                       Parser parse, const std::string& help) {
  const auto parse_all = [name, parse = std::move(parse)](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) parse(value);
    } catch (const UsageError& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  return command.add_option(name, CLI::callback_t(parse_all), help)->type_name(value_name);
}

CLI::Option* add_list(CLI::App& command, const std::string& name, const std::string& value_name,
                      Parser parse, const std::string& help) {
  CLI::Option* option = add_value(command, name, value_name, std::move(parse), help);
  return option->expected(1, -1)->allow_extra_args();
}

int run_tool(const char* name, const char* description, int argc, char** argv,
             const std::function<void(CLI::App&)>& define) noexcept {
  set_tool_name(name);
  try {
    occupy_standard_streams();
    Tool app(description, name);
    app.get_formatter()->column_width(help_column);
    app.set_version_flag("--version", std::string(name) + " " CLPIX_VERSION);
    define(app);
    add_common_options(app);
    const int status = parse_and_run(app, utf8_arguments(argc, argv));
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
