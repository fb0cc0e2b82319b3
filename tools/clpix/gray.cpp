#include <memory>

#include "batch.hpp"
#include "channels.hpp"
#include "commands.hpp"
#include "masks.hpp"

namespace clpix::tools {
namespace {

struct GrayArguments {
  std::string input;
  std::string output;
};

int run(const GrayArguments& arguments, Session& session) {
  Batch batch(session, arguments.input);
  OutputKind kind;
  kind.is_positional = true;
  Output& output = batch.output(arguments.output, kind);
  return batch.run([&](Picture& picture) {
    output.require(picture.size(), make_format(picture.element()));
    session.queue();  // A wrong --device is an error even if there is nothing to do.
    const ReadOptions& reading = session.reading().file;
    if (picture.channels() == 1 && !session.reading().gray && !reading.band && !reading.region)
      session.note(named(picture) + " is gray already");
    turn_gray(session, picture);
    restore_nodata(picture);
    output.write(picture, picture);
    return Result{};
  });
}

}  // namespace

void define_gray(CLI::App& tool) {
  const auto arguments = std::make_shared<GrayArguments>();
  CLI::App& command = add_command(tool, "gray", "Turn a colour picture to gray, at the same depth",
                                  {"clpix gray photo.jpg gray.png"});
  add_value(command, "IN", "", into(arguments->input), "The picture, or a folder of them")
      ->required();
  add_value(command, "OUT", "", into(arguments->output),
            "The result; its extension names the format")
      ->required();
  set_operation(command, [arguments](Session& session) { return run(*arguments, session); });
}

}  // namespace clpix::tools
