#include "locate/pyramid.hpp"

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

Size halved(Size size) {
  return {divide_up(size.width, 2), divide_up(size.height, 2)};
}

int margin_for(int extra) {
  return round_up<int>(extra, LEVEL_MARGIN) + LEVEL_MARGIN;
}

Size padded(Size size, int margin) {
  return {round_up<int>(size.width, LEVEL_MARGIN) + 2 * margin, size.height + 2 * margin};
}

/// For the kernels that write a float in the place of each of a level's.
Grid grid_over(const Chain& chain, const LevelShape& shape) {
  return {items_for(chain, shape.pitch, shape.size / shape.pitch),
          static_cast<std::size_t>(shape.channels)};
}

std::string affine_options(const Settings& /*settings*/) {
  return define("WARP", WARP_AFFINE);
}

static_assert(static_cast<int>(Polarity::either) == POLARITY_EITHER &&
              static_cast<int>(Polarity::any) == POLARITY_ANY);

}  // namespace

const Recipe import_recipe{"locate-import", "locate", "locate/import.cl", Elements::pixels, 1};
const Recipe search_recipe{"locate-search", "locate", "locate/search.cl", Elements::none, 1};
const std::array<Recipe, 2> follow_recipes{{
    {"locate-follow", "locate", "locate/follow.cl", Elements::none, 1},
    {"locate-follow-affine", "locate", "locate/follow.cl", Elements::none, 1, affine_options},
}};
const Recipe edge_search_recipe{"locate-edge-search", "locate", "locate/edge_search.cl",
                                Elements::none, 1};
const Recipe sign_search_recipe{"locate-sign-search", "locate", "locate/sign_search.cl",
                                Elements::none, 1};
const Recipe edge_follow_recipe{"locate-edge-follow", "locate", "locate/edge_follow.cl",
                                Elements::none,       1,        affine_options};

std::vector<std::size_t> level_floats(Size size, int channels, const std::vector<int>& margins) {
  std::vector<std::size_t> floats;
  for (const int extra : margins) {
    floats.push_back(area(padded(size, margin_for(extra))) * channels);
    size = halved(size);
  }
  return floats;
}

std::size_t items_for(const Chain& chain, int pitch, int rows) {
  return area({chain.settings().gpu_shapes != 0 ? pitch : 1, rows});
}

Pyramid build_pyramid(Chain& chain, const TermImage& image, const PyramidOptions& options,
                      const std::function<cl_mem(std::size_t)>& buffer_of) {
  const int channels = channels_of(image.pixels.format());
  Pyramid levels;
  Size size = image.pixels.size();
  for (const int extra : options.margins) {
    const int margin = margin_for(extra);
    const Size all = padded(size, margin);
    Level level{nullptr,
                {size.width, size.height, channels, margin, all.width, all.width * all.height}};
    level.buffer = buffer_of(level.floats() * sizeof(float));
    const std::size_t items = items_for(chain, all.width, all.height);
    if (levels.empty()) {
      chain.run(chain.kernel({*options.importer, image.element()}, "import_level"), {items},
                image.term(0, TERM_VALUE), options.gain, options.largest, level.arguments());
    } else {
      chain.run(chain.kernel(search_recipe, "shrink"), {items, static_cast<std::size_t>(channels)},
                levels.back().arguments(), options.least_weight, level.arguments());
    }
    levels.push_back(level);
    size = halved(size);
  }
  return levels;
}

Level directions_of(Chain& chain, const Level& level, Polarity polarity) {
  const Level directions{chain.scratch(level.floats() * sizeof(float)), level.shape};
  chain.run(chain.kernel(edge_search_recipe, "find_directions"), grid_over(chain, level.shape),
            level.arguments(), static_cast<cl_int>(polarity), directions.buffer);
  return directions;
}

Level high_pass(Chain& chain, const Level& level, float least, cl_mem buffer) {
  chain.run(chain.kernel(sign_search_recipe, "high_pass"), grid_over(chain, level.shape),
            level.arguments(), least, buffer);
  return {buffer, level.shape};
}

Level signs_of(Chain& chain, const Level& level) {
  const std::size_t bytes = level.floats() * sizeof(float);
  const Level signs{chain.scratch(bytes), level.shape};
  const std::size_t held = chain.scratch_count();
  const Level detail = high_pass(chain, level, 1, chain.scratch(bytes));
  chain.run(chain.kernel(sign_search_recipe, "pack_signs"), grid_over(chain, level.shape),
            detail.arguments(), signs.buffer);
  chain.return_scratch(held);
  return signs;
}

}  // namespace clpix::detail
