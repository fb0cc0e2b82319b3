#include <memory>

#include "batch.hpp"
#include "channels.hpp"
#include "commands.hpp"
#include "masks.hpp"
#include "results.hpp"

namespace clpix::tools {
namespace {

struct MinMaxArguments {
  std::string input;
  std::string mask;
};

int run(const MinMaxArguments& arguments, Session& session) {
  Batch batch(session, arguments.input);
  Companion mask_file(session, batch, arguments.mask, Role::input_mask);
  return batch.run([&](Picture& picture) {
    const Raster mask = counted_pixels(session, picture, mask_file);
    turn_gray(session, picture);
    session.step("searching");
    return minmax_result(minmax(session.queue(), picture.view(), mask.view()), picture.corner);
  });
}

}  // namespace

void define_minmax(const Command& tool) {
  const auto arguments = std::make_shared<MinMaxArguments>();
  const Command command = tool.subcommand("minmax", "Find the darkest and the brightest pixel");
  command.example("clpix minmax scan.tif");
  command.example("clpix minmax scan.tif --mask region.png --json");
  command.example("clpix minmax stack.tif --pages all --region 8,8,32,16");
  command.option("IN", "", arguments->input, "The picture or folder; colour is turned to gray")
      .required();
  command.option("--mask", "FILE", arguments->mask, "Search only where this picture is not zero");
  set_operation(command, [arguments](Session& session) { return run(*arguments, session); });
}

}  // namespace clpix::tools
