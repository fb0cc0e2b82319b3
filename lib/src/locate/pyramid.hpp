// Pyramids of floats, of the image and of the templates. Pixel (x, y) of level n lies at
// (x, y) * 2^n.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "clpix/locate.hpp"
#include "match/engines/term_image.hpp"
#include "shared/locate.h"

namespace clpix::detail {

extern const Recipe import_recipe, search_recipe, edge_search_recipe, edge_follow_recipe,
    sign_search_recipe;
/// For a similarity, and for an affine warp.
extern const std::array<Recipe, 2> follow_recipes;

struct Level {
  cl_mem buffer = nullptr;
  LevelShape shape = {};

  /// What LEVEL() stands for in a kernel.
  std::tuple<cl_mem, LevelShape> arguments() const { return {buffer, shape}; }
  std::size_t floats() const { return static_cast<std::size_t>(shape.size) * shape.channels; }
};
using Pyramid = std::vector<Level>;

/// Kernels count a level's floats in an int.
constexpr std::size_t most_level_floats = std::size_t{1} << 30;

/// The floats of each level. Each has its entry of `margins` more than the least margin.
std::vector<std::size_t> level_floats(Size size, int channels, const std::vector<int>& margins);

struct PyramidOptions {
  std::vector<int> margins;
  float gain = 1;             ///< Multiplies floats.
  float least_weight = 0;     ///< Of the pixels that count, for a coarser one to count.
  float largest = HUGE_VALF;  ///< Of the floats that count, after the gain.
  const Recipe* importer = &import_recipe;  ///< Any that includes cl/locate/import.cl.
};

Pyramid build_pyramid(Chain& chain, const TermImage& image, const PyramidOptions& options,
                      const std::function<cl_mem(std::size_t bytes)>& buffer_of);

/// The directions of a level's gradients, as cl/locate/edge_search.cl packs them.
Level directions_of(Chain& chain, const Level& level, Polarity polarity);

/// Each pixel less the mean around it, if `least` of the 25 there count. It goes to `buffer`.
Level high_pass(Chain& chain, const Level& level, float least, cl_mem buffer);
/// The signs of that, as cl/locate/sign_search.cl packs them.
Level signs_of(Chain& chain, const Level& level);

/// The work-items of FOR_EACH_PLACE in cl/locate/level_layout.cl.
std::size_t items_for(const Chain& chain, int pitch, int rows);

}  // namespace clpix::detail
