#include "match/programs.hpp"

#include <cstddef>

#include "clpix/shifts.hpp"

namespace clpix::detail {
namespace {

std::string define_methods() {
  return define("SQDIFF", Method::sqdiff) + define("SQDIFF_NORMED", Method::sqdiff_normed) +
         define("CCORR", Method::ccorr) + define("CCORR_NORMED", Method::ccorr_normed) +
         define("CCOEFF", Method::ccoeff) + define("CCOEFF_NORMED", Method::ccoeff_normed);
}

template <bool wide, bool partial>
std::string score_options(const Settings&) {
  return define_methods() + define("WIDE", wide) + define("PARTIAL", partial);
}

template <Products products, bool usual>
std::string fused_options(const Settings& settings) {
  const bool intel =
      products == PRODUCTS_PACKED && settings.gpu_shapes != 0 && settings.is_intel_gpu;
  return define_methods() + define("SAMPLE_U8", 1) + define("PRODUCTS", products) +
         define("USUAL", usual) + (intel ? define("INTEL_GPU", 1) : "");
}

// clang-format off
template <Products products>
constexpr FusedRecipes fused_with{
    {"match-fused", "match", "match/fused.cl", Elements::none, 1, fused_options<products, false>},
    {"match-fused-usual", "match", "match/fused.cl", Elements::none, 1, fused_options<products, true>},
    {"match-fused-batch", "match", "match/fused_batch.cl", Elements::none, 1, fused_options<products, false>},
    {"match-fused-holes", "match", "match/fused_holes.cl", Elements::none, 1, fused_options<products, false>}};
// clang-format on

std::string of_bytes(const Settings&) {
  return define("SAMPLE_U8", 1);
}

std::string define_word(const char* name, std::size_t bytes) {
  return define(name, bytes / sizeof(uint));
}

}  // namespace

std::string define_results(const Settings&) {
  return define_word("SHIFT_WORDS", sizeof(Shift)) + define_word("SHIFT_X", offsetof(Shift, x)) +
         define_word("SHIFT_Y", offsetof(Shift, y)) + define_word("SHIFT_DX", offsetof(Shift, dx)) +
         define_word("SHIFT_DY", offsetof(Shift, dy)) +
         define_word("SHIFT_SCORE", offsetof(Shift, score)) +
         define_word("SHIFT_RIVAL", offsetof(Shift, rival)) +
         define_word("SHIFT_STATUS", offsetof(Shift, status)) +
         define_word("SHIFT_COVER", offsetof(Shift, cover)) +
         define_word("SHIFT_DUDX", offsetof(Shift, dudx)) + define("STATUS_OK", ShiftStatus::ok) +
         define("STATUS_EDGE", ShiftStatus::edge) + define("STATUS_FLAT", ShiftStatus::flat) +
         define("STATUS_INVALID", ShiftStatus::invalid) +
         define_word("HIT_WORDS", sizeof(DeviceMatch)) +
         define_word("HIT_TEMPLATE", offsetof(DeviceMatch, template_index)) +
         define_word("HIT_X", offsetof(DeviceMatch, x)) +
         define_word("HIT_Y", offsetof(DeviceMatch, y)) +
         define_word("HIT_SCORE", offsetof(DeviceMatch, score)) +
         define_word("HIT_SUBPIXEL_X", offsetof(DeviceMatch, subpixel_x)) +
         define_word("HIT_SUBPIXEL_Y", offsetof(DeviceMatch, subpixel_y)) +
         define_word("HIT_COVER", offsetof(DeviceMatch, cover)) +
         define_word("HIT_JOB", offsetof(DeviceMatch, reserved));
}

// clang-format off
const Recipe gather_recipe{"match-gather", "match", "match/gather.cl", Elements::none, 1};
const Recipe survey_recipe{"match-survey", "match", "match/survey.cl", Elements::pixels, 1};
const Recipe totals_recipe{"match-totals", "match", "match/totals.cl", Elements::pixels, 1};
const Recipe unpack_recipe{"match-unpack", "match", "match/unpack.cl", Elements::pixels, 1};
const Recipe load_recipe{"match-load", "match", "match/load.cl", Elements::pixels, 1};
const Recipe load_holes_recipe{"match-load-holes", "match", "match/load.cl", Elements::none, 1};
const Recipe box_rows_recipe{"match-box-rows", "match", "match/box_rows.cl", Elements::pixels, 1};
const Recipe box_rows_holes_recipe{"match-box-rows-holes", "match", "match/box_rows.cl", Elements::none, 1};
const Recipe box_scores_recipe{"match-box-scores", "match", "match/box_scores.cl", Elements::integers, 1, score_options<false, false>};
const Recipe ntt_recipe{"match-ntt", "match", "match/ntt.cl", Elements::none, 1};
const Recipe direct_recipe{"match-direct", "match", "match/direct.cl", Elements::none, 1};
const Recipe regions_recipe{"match-regions", "match", "match/regions.cl", Elements::none, 1};
const Recipe few_holes_recipe{"match-few-holes", "match", "match/few_holes.cl", Elements::none, 1, of_bytes};
const Recipe clfft_recipe{"match-clfft", nullptr, "match/clfft_glue.cl", Elements::none, 1};
const Recipe find_recipe{"match-find", "match", "match/find.cl", Elements::none, 1};
const Recipe pick_recipe{"match-pick", "match", "match/pick.cl", Elements::none, 1, define_results};
const Recipe bounds_recipe{"match-bounds", "match", "match/bounds.cl", Elements::none, 1};
const Recipe bound_pixels_recipe{"match-bound-pixels", "match", "match/bound_pixels.cl", Elements::pixels, 1};
const Recipe refine_recipe{"match-refine", "match", "match/refine.cl", Elements::pixels, 1, define_results};

// Narrow scores are cheap, so four windows share the choice of formula.
const Recipe score_recipe{
    "match-score", "match", "match/score_integer.cl", Elements::none, 4, score_options<false, false>};
const Recipe score_wide_recipe{
    "match-score-wide", "match", "match/score_integer.cl", Elements::none, 1, score_options<true, false>};
const Recipe score_partial_recipe{
    "match-score-partial", "match", "match/score_integer.cl", Elements::none, 1, score_options<true, true>};
const Recipe score_float_recipe{
    "match-score-float", "match", "match/score_float.cl", Elements::none, 1, score_options<true, false>};
const Recipe score_float_partial_recipe{
    "match-score-float-partial", "match", "match/score_float.cl", Elements::none, 1, score_options<true, true>};
const Recipe score_weighted_recipe{
    "match-score-weighted", "match", "match/score_weighted.cl", Elements::none, 1, score_options<true, false>};
// clang-format on

const FusedRecipes& fused_recipes(Products products) {
  return products == PRODUCTS_MATRIX   ? fused_with<PRODUCTS_MATRIX>
         : products == PRODUCTS_PACKED ? fused_with<PRODUCTS_PACKED>
                                       : fused_with<PRODUCTS_PORTABLE>;
}

std::vector<const Recipe*> match_recipes(const Settings& settings) {
  const FusedRecipes& fused = fused_recipes(settings.products);
  std::vector<const Recipe*> recipes = {&gather_recipe,
                                        &survey_recipe,
                                        &totals_recipe,
                                        &unpack_recipe,
                                        &load_recipe,
                                        &load_holes_recipe,
                                        &ntt_recipe,
                                        &direct_recipe,
                                        &regions_recipe,
                                        &clfft_recipe,
                                        &score_recipe,
                                        &score_wide_recipe,
                                        &score_partial_recipe,
                                        &score_float_recipe,
                                        &score_float_partial_recipe,
                                        &score_weighted_recipe,
                                        &find_recipe,
                                        &pick_recipe,
                                        &bounds_recipe,
                                        &bound_pixels_recipe,
                                        &refine_recipe,
                                        &fused.batch,
                                        &fused.general};
  if (settings.gpu_shapes != 0) {
    recipes.insert(recipes.end(), {&box_rows_recipe, &box_rows_holes_recipe, &box_scores_recipe,
                                   &fused.usual, &fused.holes});
  } else {
    recipes.push_back(&few_holes_recipe);
  }
  return recipes;
}

}  // namespace clpix::detail
