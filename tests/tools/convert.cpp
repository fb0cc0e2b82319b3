// Reads a picture and writes it again. It needs no device, so the many file tests run quickly.
#include <algorithm>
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
  std::vector<int> region;
  return run_tool("convert_picture", "Converts a picture.", argc, argv, [&](CLI::App& tool) {
    add_value(tool, "IN", "", into(input), "The picture")->required();
    add_value(tool, "OUT", "", into(output), "The copy");
    add_value(tool, "--max-pixels", "N", into(options.max_pixels), "The pixel limit");
    tool.add_flag("--pages", options.pages, "Copy every page");
    add_value(tool, "--band", "N", into(options.band), "Only this channel");
    add_list(tool, "--region", "X,Y,W,H", into(region), "Only this part")->delimiter(',');
    set_action(tool, [&](const CommonOptions&) {
      if (region.size() == 4) options.region = {region[0], region[1], region[2], region[3]};
      PictureReader reader(input, options);
      const std::size_t pages = options.pages ? reader.page_count() : 1;
      std::optional<PictureFile> file;
      std::size_t transparent = 0;
      for (std::size_t page = 0; page < pages; ++page) {
        const Picture picture = reader.read(page);
        const Raster& opacity = picture.opacity;
        transparent += std::count(opacity.data(), opacity.data() + opacity.pixel_count(), 0);
        if (output && page == 0) file.emplace(*output);
        if (file && page == 0 && options.pages) file->expect_pages(pages);
        if (file) file->write(picture, picture);
      }
      if (file) file->commit();
      std::printf("%zu\n", transparent);
      return exit_success;
    });
  });
}
