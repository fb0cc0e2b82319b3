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

void define_minmax(CLI::App& tool) {
  const auto arguments = std::make_shared<MinMaxArguments>();
  CLI::App& command =
      add_command(tool, "minmax", "Find the darkest and the brightest pixel",
                  {"clpix minmax scan.tif", "clpix minmax scan.tif --mask region.png --json",
                   "clpix minmax stack.tif --pages all --region 8,8,32,16"});
  add_value(command, "IN", "", into(arguments->input),
            "The picture or folder; colour is turned to gray")
      ->required();
  add_value(command, "--mask", "FILE", into(arguments->mask),
            "Search only where this picture is not zero");
  set_operation(command, [arguments](Session& session) { return run(*arguments, session); });
}

}  // namespace clpix::tools
