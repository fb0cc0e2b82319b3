#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace clpix::tools;
  const char* description =
      "Image operations on an OpenCL device, for PNG, JPEG, TIFF, PNM, BMP and .npy files.";
  return run_tool("clpix", description, argc, argv, [](Command tool) {
    tool.example("clpix gray photo.jpg gray.png");
    tool.example("clpix match board.png chip.png --threshold 0.8 --draw hits.png");
    tool.example("clpix match --help");
    for (const auto define :
         {define_devices, define_gray, define_add, define_minmax, define_lbp, define_match}) {
      define(tool);
    }
  });
}
