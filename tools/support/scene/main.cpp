// Makes the inputs of tools/demo: a scene, generated or the user's, and a part of it to look for.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>

#include "common/command_line.hpp"
#include "imageio/read.hpp"
#include "imageio/write.hpp"

namespace clpix::tools {
namespace {

constexpr Size scene_size{1280, 720};
constexpr int cell_side = 160;  // Each cell of the scene holds one gear.
constexpr int gear_radius = 48;
constexpr int sought_teeth = 7;

/// How much of the pixel at (x, y) from its centre a gear covers.
double gear_coverage(double x, double y, int teeth, double turn) {
  const double distance = std::hypot(x, y);
  const double rim =
      gear_radius - 12 + 10 * std::tanh(4 * std::cos(teeth * (std::atan2(y, x) + turn)));
  return std::clamp(std::min(rim - distance, distance - 10), 0.0, 1.0);
}

/// Noisy gears on woven cloth, lit from one side. Every other gear is turned. `sought` frames an
/// upright one of several with seven teeth.
Raster generate_scene(Rect& sought) {
  constexpr double cloth[] = {50, 80, 120};
  constexpr double brass[] = {235, 190, 90};
  constexpr int teeth_by_cell[] = {5, 12, sought_teeth, 9, 4, 6, 16};
  std::minstd_rand random(1);
  Raster scene(scene_size, Format::rgb8);
  for (int y = 0; y < scene.height(); ++y) {
    for (int x = 0; x < scene.width(); ++x) {
      const int cell = y / cell_side * (scene_size.width / cell_side) + x / cell_side;
      const int teeth = teeth_by_cell[cell % std::size(teeth_by_cell)];
      const Point centre{x / cell_side * cell_side + 60 + cell * 17 % 40,
                         y / cell_side * cell_side + 60 + cell * 29 % 40};
      const bool whole = centre.y + gear_radius < scene.height();
      if (whole && teeth == sought_teeth) {
        sought = {centre.x - gear_radius, centre.y - gear_radius, 2 * gear_radius, 2 * gear_radius};
      }
      const double turn = cell % 2 * (0.3 + 0.01 * cell);
      const double gear = whole ? gear_coverage(x - centre.x, y - centre.y, teeth, turn) : 0;
      const double weave = 1 + 0.25 * std::sin(x * 0.7) * std::sin(y * 0.7);
      const double light = 0.55 + 0.45 * x / scene.width();
      for (int c = 0; c < 3; ++c) {
        const double value = light * (gear * brass[c] + (1 - gear) * weave * cloth[c]);
        scene.row(y)[3 * x + c] = static_cast<std::uint8_t>(value + random() % 16);
      }
    }
  }
  return scene;
}

Raster crop(const Raster& pixels, Rect rect) {
  Raster part({rect.width, rect.height}, pixels.element(), pixels.channels());
  for (int y = 0; y < rect.height; ++y) {
    std::memcpy(part.row(y), pixels.row(rect.y + y) + rect.x * pixels.pixel_bytes(),
                part.row_bytes());
  }
  return part;
}

/// The sum of the differences between neighbouring rows; NaN if a pixel is.
double detail(const Raster& part) {
  double sum = 0;
  with_type(part.element(), [&](auto type) {
    const auto* samples = part.data<decltype(type)>();
    for (std::size_t i = part.row_samples(); i < part.sample_count(); ++i) {
      sum += std::abs(static_cast<double>(samples[i]) - samples[i - part.row_samples()]);
    }
  });
  return sum;
}

/// A patch of sky would match anywhere, so this takes the most detailed of a grid of patches.
Rect most_detailed_part(const Raster& picture) {
  constexpr int grid_side = 8;
  const int side = std::clamp(std::min(picture.width(), picture.height()) / 6, 1, 256);
  Rect best{0, 0, side, side};
  double most = -1;
  for (int i = 0; i < grid_side * grid_side; ++i) {
    const Rect rect{(picture.width() - side) / grid_side * (i % grid_side),
                    (picture.height() - side) / grid_side * (i / grid_side), side, side};
    const double amount = detail(crop(picture, rect));
    if (!(amount > most) || std::isinf(amount)) continue;
    most = amount;
    best = rect;
  }
  return best;
}

void save(const std::string& path, const Raster& pixels) {
  PictureFile file(path);
  file.write(pixels);
  file.commit();
}

void run(const std::string& folder, const std::string& picture) {
  Rect part;
  Raster scene = picture.empty() ? generate_scene(part) : Raster(read_picture(picture));
  scene.keep_channels(3);
  if (!picture.empty()) part = most_detailed_part(scene);
  const bool fits_png = scene.element() == Element::u8 || scene.element() == Element::u16;
  const std::string extension = fits_png ? "png" : "tif";
  save(folder + "/scene." + extension, scene);
  save(folder + "/template." + extension, crop(scene, part));
  std::printf("%s %d %d %d\n", extension.c_str(), scene.element() == Element::u8 ? 60 : 6000,
              part.x, part.y);
}

}  // namespace
}  // namespace clpix::tools

int main(int argc, char** argv) {
  using namespace clpix::tools;
  std::string folder;
  std::string picture;
  const char* description =
      "Writes the demo's scene and template. Prints their extension, a visible step in "
      "brightness, and the template's x and y.";
  return run_tool("demo_scene", description, argc, argv, [&](CLI::App& tool) {
    set_examples(tool, {"demo_scene demo photo.jpg"});
    add_value(tool, "FOLDER", "", into(folder), "Where to write")->required();
    add_value(tool, "PICTURE", "", into(picture), "The scene; without it one is generated");
    set_action(tool, [&](const CommonOptions&) {
      run(folder, picture);
      return exit_success;
    });
  });
}
