#include "locate/masked_tiles.hpp"

#include <algorithm>

#include "input/host_pixels.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr int least_core_side = 64;
/// Reading a pixel into the pyramid takes about this share of the time that searching it does.
constexpr double pyramid_share = 1.0 / 16;

double pixels_in(Rect rect) {
  return static_cast<double>(area({rect.width, rect.height}));
}

class MaskTiler {
 public:
  MaskTiler(const Surface& mask, const TileNeeds& needs)
      : needs_(needs),
        image_(mask.size()),
        side_(std::max(needs.unit, 16)),
        cells_{divide_up(image_.width, side_), divide_up(image_.height, side_)},
        table_(area({cells_.width + 1, cells_.height + 1})) {
    std::vector<std::uint8_t> columns;
    for (int row = 0; row < cells_.height; ++row) {
      columns.assign(area({cells_.width, side_}), 0);
      for (int y = row * side_; y < row * side_ + std::min(side_, image_.height - row * side_);
           ++y) {
        std::transform(row_at(mask, y), row_at(mask, y) + image_.width, columns.begin(),
                       columns.begin(), std::bit_or{});
      }
      std::size_t in_row = 0;
      auto cell = columns.begin();
      for (int x = 0; x < cells_.width; ++x, cell += side_) {
        in_row += *std::max_element(cell, cell + side_) != 0 ? 1 : 0;
        table_[index(x + 1, row + 1)] = table_[index(x + 1, row)] + in_row;
      }
    }
  }

  /// Adds the cheapest tiles for the centres in `core`, and returns their cost.
  double add_tiles(Rect core, std::vector<Tile>& tiles) const {
    const Rect near = cells_of(widened(core, needs_.reach, image_));
    const auto selected = static_cast<double>(count(near));
    if (selected == 0 || selected * side_ * side_ < needs_.least_area) return 0;
    const Rect bounds = selected_in(near);
    core = common_part(core, widened(bounds, needs_.reach, image_));
    if (pixels_in(core) == 0) return 0;
    // A coarse pixel beside the selected ones may still count.
    const Rect around = cells_of(widened(core, needs_.halo, image_));
    const Rect part = common_part(widened(selected_in(around), side_, image_),
                                  widened(core, needs_.halo, image_));
    const double whole =
        needs_.overhead + pixels_in(common_part(core, part)) + pyramid_share * pixels_in(part);

    const std::size_t before = tiles.size();
    if (std::max(core.width, core.height) > std::max(least_core_side, 2 * side_) &&
        selected < pixels_in(near)) {
      Rect first = core, second = core;
      if (core.width > core.height) {
        first.width = round_up(core.x + core.width / 2, side_) - core.x;
        second = {core.x + first.width, core.y, core.width - first.width, core.height};
      } else {
        first.height = round_up(core.y + core.height / 2, side_) - core.y;
        second = {core.x, core.y + first.height, core.width, core.height - first.height};
      }
      double halves = add_tiles(first, tiles);
      halves += add_tiles(second, tiles);
      if (halves < whole) return halves;
    }
    tiles.resize(before);
    tiles.push_back({part, core, {}});
    return whole;
  }

 private:
  std::size_t index(int x, int y) const { return area({cells_.width + 1, y}) + x; }

  Rect cells_of(Rect pixels) const {
    const Point first{pixels.x / side_, pixels.y / side_};
    return {first.x, first.y, divide_up(pixels.x + pixels.width, side_) - first.x,
            divide_up(pixels.y + pixels.height, side_) - first.y};
  }

  /// Those of the cells that have a selected pixel.
  std::size_t count(Rect cells) const {
    const int right = cells.x + cells.width, bottom = cells.y + cells.height;
    return table_[index(right, bottom)] + table_[index(cells.x, cells.y)] -
           table_[index(right, cells.y)] - table_[index(cells.x, bottom)];
  }

  /// The bounds of such cells, in pixels. There must be one.
  Rect selected_in(Rect cells) const {
    while (count({cells.x, cells.y, 1, cells.height}) == 0) ++cells.x, --cells.width;
    while (count({cells.x, cells.y, cells.width, 1}) == 0) ++cells.y, --cells.height;
    while (count({cells.x + cells.width - 1, cells.y, 1, cells.height}) == 0) --cells.width;
    while (count({cells.x, cells.y + cells.height - 1, cells.width, 1}) == 0) --cells.height;
    return {cells.x * side_, cells.y * side_, cells.width * side_, cells.height * side_};
  }

  const TileNeeds& needs_;
  Size image_;
  int side_;  ///< Of a cell.
  Size cells_;
  std::vector<std::size_t> table_;  ///< A summed-area table of the cells with a selected pixel.
};

}  // namespace

std::vector<Tile> tiles_within(const Surface& mask, const std::vector<Tile>& tiles,
                               const TileNeeds& needs) {
  const MaskTiler tiler(mask, needs);
  std::vector<Tile> within;
  for (const Tile& tile : tiles) tiler.add_tiles(tile.core, within);
  return within;
}

}  // namespace clpix::detail
