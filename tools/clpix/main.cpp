#include "commands.hpp"

#ifdef CLPIX_WITH_CLFFT
#include <clFFT.h>
#endif

int main(int argc, char** argv) {
  using namespace clpix::tools;
  const char* description =
      "Image operations on an OpenCL device, for PNG, JPEG, TIFF, WebP, GIF, PNM, BMP and .npy.";
  const int status = run_tool("clpix", description, argc, argv, [](CLI::App& tool) {
    set_examples(tool, {"clpix gray photo.jpg gray.png",
                        "clpix match board.png chip.png --threshold 0.8 --draw hits.png",
                        "clpix match --help"});
    for (const auto define : {define_devices, define_gray, define_add, define_minmax, define_lbp,
                              define_match, define_shifts, define_locate, define_register}) {
      define(tool);
    }
  });
#ifdef CLPIX_WITH_CLFFT
  clfftTeardown();  // The library leaves this to the application. Without it clFFT prints a
                    // warning.
#endif
  return status;
}
