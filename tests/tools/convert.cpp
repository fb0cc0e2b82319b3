// Reads a picture and writes it again. It needs no device, so the many file tests run quickly.
#include <cstdio>
#include <optional>

#include "common/command_line.hpp"
#include "imageio/read.hpp"
#include "imageio/write.hpp"

int main(int argc, char** argv) {
  using namespace clpix::tools;
  std::string input;
  std::optional<std::string> output;
  ReadOptions options;
  return run_tool("convert_picture", "Converts a picture.", argc, argv, [&](Command tool) {
    tool.option("IN", "", input, "The picture").required();
    tool.option("OUT", "", output, "The copy");
    tool.option("--max-pixels", "N", options.max_pixels, "The pixel limit");
    tool.action([&](const CommonOptions&) {
      const Picture picture = read_picture(input, options);
      if (output) {
        PictureFile file(*output);
        file.write(picture);
        file.commit();
      }
      std::size_t transparent = 0;
      for (std::size_t i = 0; i < picture.visible.pixel_count(); ++i) {
        transparent += picture.visible.data()[i] == 0 ? 1 : 0;
      }
      std::printf("%zu\n", transparent);
      return exit_success;
    });
  });
}
