#include <memory>

#include "channels.hpp"
#include "commands.hpp"
#include "report.hpp"

namespace clpix::tools {
namespace {

struct GrayArguments {
  std::string input;
  std::string output;
};

void run(const GrayArguments& arguments, Session& session) {
  PictureFile output(arguments.output);
  Picture picture = session.read(arguments.input);
  output.require(picture.size(), make_format(picture.element()));
  session.queue();  // A wrong --device is an error even if there is nothing to do.
  if (picture.channels() == 1) print_note(named(picture) + " is gray already");
  turn_gray(session, picture);
  session.write(output, picture);
  output.commit();
  report_files(session, {arguments.input, {arguments.output}});
}

}  // namespace

void define_gray(const Command& tool) {
  const auto arguments = std::make_shared<GrayArguments>();
  const Command command =
      tool.subcommand("gray", "Turn a colour picture to gray, at the same depth");
  command.example("clpix gray photo.jpg gray.png");
  command.option("IN", "", arguments->input, "The picture").required();
  command.option("OUT", "", arguments->output, "The result; its extension names the format")
      .required();
  set_operation(command, [arguments](Session& session) { run(*arguments, session); });
}

}  // namespace clpix::tools
