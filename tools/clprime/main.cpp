#include "commands.hpp"
#include "common/command_line.hpp"

namespace clpix::tools {
namespace {

struct Arguments {
  PrimeRequest prime;
  PruneRequest prune;
  std::string bundle;
};

void add_priming_options(CLI::App& command, PrimeRequest& request) {
  command.add_flag("--all-devices", request.all_devices,
                   "Prime every device, as --device all does");
  add_list(command, "--for", "CHIPS", into(request.chips),
           "Prime for absent cards: AMD's as gfx1030, Intel's as 0x9a49")
      ->delimiter(',');
  add_value(command, "-j,--jobs", "N", into(request.jobs),
            "Compile in N processes (default: one a core)");
}

void define(CLI::App& tool, Arguments& arguments) {
  PrimeRequest& prime = arguments.prime;
  set_examples(tool, {"clprime", "clprime --ops gray,match --all-devices",
                      "clprime --for gfx1030,gfx1100", "clprime export fleet.bundle"});
  add_list(tool, "--ops", "LIST", into(prime.operations),
           "Only these of gray, add, minmax, lbp, match and locate")
      ->delimiter(',');
  add_priming_options(tool, prime);
  set_action(tool, [&](const CommonOptions& common) { return run_prime(common, prime); });

  const auto add = [&](const char* name, const char* description, const char* example,
                       Action action) -> CLI::App& {
    CLI::App& command = add_command(tool, name, description, {example});
    set_action(command, [&prime, name, action = std::move(action)](const CommonOptions& common) {
      if (!prime.chips.empty() && prime.files.empty())
        throw UsageError(std::string("--for cannot be used with ") + name);
      if (!prime.operations.empty()) throw UsageError("--ops cannot be used with a command");
      return action(common);
    });
    return command;
  };

  CLI::App& build = add("build", "Prime an application's own OpenCL C files",
                        "clprime build blur.cl --options \"-DRADIUS=3\"",
                        [&](const CommonOptions& common) { return run_prime(common, prime); });
  add_list(build, "files", "FILE.cl", into(prime.files), "One program each")->required();
  add_value(
      build, "--options", "TEXT", [&](const std::string& text) { prime.options = text; },
      "Build options, exactly as the application gives them");
  add_list(build, "-I,--include", "DIR", into(prime.include_directories),
           "Folders of included files");
  add_priming_options(build, prime);

  add("list", "Show what the cache holds", "clprime list --json", run_list);
  add("verify", "Check every entry; fail if any is damaged", "clprime verify", run_verify);

  CLI::App& prune =
      add("prune", "Remove what is damaged or beyond the size limit",
          "clprime prune --misfits --unused-days 90",
          [&](const CommonOptions& common) { return run_prune(common, arguments.prune); });
  prune.add_flag("--misfits", arguments.prune.misfits,
                 "Also programs for another device or driver");
  add_value(prune, "--unused-days", "N", into(arguments.prune.days),
            "Also programs not used for N days");
  add_value(prune, "--max-size", "SIZE", into(arguments.prune.max_bytes, parse_bytes),
            "Keep at most this much, such as 200M; 0 removes every program");

  CLI::App& exporting =
      add("export", "Write the cache into one bundle file", "clprime export fleet.bundle",
          [&](const CommonOptions& common) { return run_export(common, arguments.bundle); });
  add_value(exporting, "file", "FILE", into(arguments.bundle), "The bundle")->required();
  CLI::App& importing = add("import", "Add a bundle to the cache, and say what does not fit here",
                            "clprime import fleet.bundle", [&](const CommonOptions& common) {
                              return run_import(common, arguments.bundle);
                            });
  add_value(importing, "file", "FILE", into(arguments.bundle), "The bundle")->required();
}

}  // namespace
}  // namespace clpix::tools

int main(int argc, char** argv) {
  using namespace clpix::tools;
  Arguments arguments;
  return run_tool("clprime",
                  "Compiles OpenCL programs ahead of time and looks after their cache.\n"
                  "With no command it primes every program that clpix can use.",
                  argc, argv, [&](CLI::App& tool) { define(tool, arguments); });
}
