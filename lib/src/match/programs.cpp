#include "match/programs.hpp"

#include "clpix/match.hpp"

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

}  // namespace

// clang-format off
const Recipe gather_recipe{"match-gather", "match", "match/gather.cl", Elements::none, 1};
const Recipe survey_recipe{"match-survey", "match", "match/survey.cl", Elements::pixels, 1};
const Recipe stage_recipe{"match-stage", "match", "match/stage.cl", Elements::pixels, 1};
const Recipe load_recipe{"match-load", "match", "match/load.cl", Elements::pixels, 1};
const Recipe load_holes_recipe{"match-load-holes", "match", "match/load.cl", Elements::none, 1};
const Recipe ntt_recipe{"match-ntt", "match", "match/ntt.cl", Elements::none, 1};
const Recipe direct_recipe{"match-direct", "match", "match/direct.cl", Elements::none, 1};
const Recipe clfft_recipe{"match-clfft", nullptr, "match/clfft_glue.cl", Elements::none, 1};
const Recipe find_recipe{"match-find", "match", "match/find.cl", Elements::none, 1};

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
// clang-format on

std::vector<const Recipe*> match_recipes() {
  return {&gather_recipe,
          &survey_recipe,
          &stage_recipe,
          &load_recipe,
          &load_holes_recipe,
          &ntt_recipe,
          &direct_recipe,
          &clfft_recipe,
          &score_recipe,
          &score_wide_recipe,
          &score_partial_recipe,
          &score_float_recipe,
          &score_float_partial_recipe,
          &find_recipe};
}

}  // namespace clpix::detail
