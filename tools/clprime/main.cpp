#include "commands.hpp"

namespace clpix::tools {
namespace {

struct Arguments {
  PrimeRequest prime;
  PruneRequest prune;
  std::string bundle;
};

void add_priming_options(Command command, PrimeRequest& request) {
  command.flag("--all-devices", request.all_devices, "Prime every device, as --device all does");
  command.option("-j,--jobs", "N", request.jobs, "Compile in N processes (default: one a core)");
}

void define(Command tool, Arguments& arguments) {
  PrimeRequest& prime = arguments.prime;
  tool.example("clprime");
  tool.example("clprime --ops gray,match --all-devices");
  tool.example("clprime export fleet.bundle");
  tool.option("--ops", "LIST", prime.operations,
              "Only these of gray, add, minmax, lbp, match and locate")
      .comma_separated();
  add_priming_options(tool, prime);
  tool.action([&](const CommonOptions& common) { return run_prime(common, prime); });

  const auto add = [&](const char* name, const char* description, const char* example,
                       Action action) {
    const Command command = tool.subcommand(name, description);
    command.example(example);
    command.action([&prime, action = std::move(action)](const CommonOptions& common) {
      if (!prime.operations.empty()) throw UsageError("--ops cannot be used with a command");
      return action(common);
    });
    return command;
  };

  const Command build = add("build", "Prime an application's own OpenCL C files",
                            "clprime build blur.cl --options \"-DRADIUS=3\"",
                            [&](const CommonOptions& common) { return run_prime(common, prime); });
  build.option("files", "FILE.cl", prime.files, "One program each").required();
  build.custom(
      "--options", "TEXT", [&](const std::string& text) { prime.options = text; },
      "Build options, exactly as the application gives them");
  build.option("-I,--include", "DIR", prime.include_directories, "Folders of included files");
  add_priming_options(build, prime);

  add("list", "Show what the cache holds", "clprime list --json", run_list);
  add("verify", "Check every entry; fail if any is damaged", "clprime verify", run_verify);

  const Command prune =
      add("prune", "Remove what is damaged or beyond the size limit",
          "clprime prune --misfits --unused-days 90",
          [&](const CommonOptions& common) { return run_prune(common, arguments.prune); });
  prune.flag("--misfits", arguments.prune.misfits, "Also programs for another device or driver");
  prune.option("--unused-days", "N", arguments.prune.days, "Also programs not used for N days");
  prune.custom(
      "--max-size", "SIZE",
      [&](const std::string& text) { arguments.prune.max_bytes = parse_bytes(text); },
      "Keep at most this much, such as 200M; 0 removes every program");

  add("export", "Write the cache into one bundle file", "clprime export fleet.bundle",
      [&](const CommonOptions& common) { return run_export(common, arguments.bundle); })
      .option("file", "FILE", arguments.bundle, "The bundle")
      .required();
  add("import", "Add a bundle to the cache, and say what does not fit here",
      "clprime import fleet.bundle",
      [&](const CommonOptions& common) { return run_import(common, arguments.bundle); })
      .option("file", "FILE", arguments.bundle, "The bundle")
      .required();
}

}  // namespace
}  // namespace clpix::tools

int main(int argc, char** argv) {
  using namespace clpix::tools;
  Arguments arguments;
  return run_tool("clprime",
                  "Compiles OpenCL programs ahead of time and looks after their cache.\n"
                  "With no command it primes every program that clpix can use.",
                  argc, argv, [&](Command tool) { define(tool, arguments); });
}
