#include <memory>

#include "channels.hpp"
#include "commands.hpp"
#include "report.hpp"

namespace clpix::tools {
namespace {

struct MinMaxArguments {
  std::string input;
  std::string mask;
};

void run(const MinMaxArguments& arguments, Session& session) {
  Picture picture = session.read(arguments.input);
  const Raster mask =
      arguments.mask.empty() ? Raster() : read_mask(session, arguments.mask, picture);
  turn_gray(session, picture);
  session.step("searching");
  report_minmax(session, {arguments.input, {}},
                minmax(session.queue(), picture.view(), mask.view()));
}

}  // namespace

void define_minmax(const Command& tool) {
  const auto arguments = std::make_shared<MinMaxArguments>();
  const Command command = tool.subcommand("minmax", "Find the darkest and the brightest pixel");
  command.example("clpix minmax scan.tif");
  command.example("clpix minmax scan.tif --mask region.png --json");
  command.option("IN", "", arguments->input, "The picture; colour is turned to gray").required();
  command.option("--mask", "FILE", arguments->mask, "Search only where this picture is not zero");
  set_operation(command, [arguments](Session& session) { run(*arguments, session); });
}

}  // namespace clpix::tools
