// The list of every program that the library can build, which `clprime` primes.
#include "locate/pyramid.hpp"
#include "match/programs.hpp"
#include "runtime/state.hpp"
#include "shifts/fitter.hpp"

namespace clpix {
namespace detail {

extern const Recipe convert_recipe, derive_recipe, shifts_recipe;
extern const Recipe stack_recipe, float_planes_recipe, register_recipe, warp_recipe;
extern const Recipe gray_recipe, add_recipe, minmax_recipe, lbp_recipe, lbp_circle_recipe,
    histogram_recipe;
extern const Recipe lbp_unit_circle_recipe, histogram_small_recipe;

}  // namespace detail

std::vector<ProgramVariant> Runtime::variants() const {
  using namespace detail;
  std::vector recipes{&gray_recipe,       &add_recipe,       &minmax_recipe, &lbp_recipe,
                      &lbp_circle_recipe, &histogram_recipe, &convert_recipe};
  recipes.insert(recipes.end(), {&lbp_unit_circle_recipe, &histogram_small_recipe});
  for (const Recipe* recipe : match_recipes(state_->settings)) recipes.push_back(recipe);
  recipes.insert(recipes.end(), {&derive_recipe, &shifts_recipe, &import_recipe, &search_recipe,
                                 &edge_search_recipe, &edge_follow_recipe, &sign_search_recipe});
  for (const Recipe& recipe : follow_recipes) recipes.push_back(&recipe);
  for (const Recipe& recipe : fit_recipes) recipes.push_back(&recipe);
  recipes.insert(recipes.end(),
                 {&stack_recipe, &float_planes_recipe, &register_recipe, &warp_recipe});

  std::vector<ProgramVariant> variants;
  for (const Recipe* recipe : recipes) {
    if (recipe->operation == nullptr) continue;
    for (const Variant variant : variants_of(*recipe)) {
      variants.push_back({recipe->operation, source_of(variant, state_->settings)});
    }
  }
  return variants;
}

}  // namespace clpix
