// The programs of matching. They are small, so that a call compiles little that it does not run.
#pragma once

#include "runtime/recipe.hpp"

namespace clpix::detail {

extern const Recipe gather_recipe, survey_recipe, totals_recipe, unpack_recipe;
extern const Recipe box_rows_recipe, box_rows_holes_recipe, box_scores_recipe;  // GPU shapes only.
extern const Recipe load_recipe, load_holes_recipe, ntt_recipe, direct_recipe, clfft_recipe;
extern const Recipe regions_recipe;
extern const Recipe few_holes_recipe;
extern const Recipe score_recipe, score_wide_recipe, score_partial_recipe;
extern const Recipe score_float_recipe, score_float_partial_recipe, score_weighted_recipe;
extern const Recipe find_recipe, pick_recipe, refine_recipe;
extern const Recipe bounds_recipe, bound_pixels_recipe;

struct FusedRecipes {
  Recipe general;
  Recipe usual;  ///< With GPU shapes, for ccoeff_normed on one channel with no mask.
  Recipe batch;  ///< The kernels that only many jobs or tiles need.
  Recipe holes;  ///< With GPU shapes, for windows that their holes may cover in part.
};

const FusedRecipes& fused_recipes(Products products);

std::vector<const Recipe*> match_recipes(const Settings& settings);

/// The options that give a kernel the words of a Shift and of a DeviceMatch.
std::string define_results(const Settings&);

}  // namespace clpix::detail
