#pragma once

#include "runtime/recipe.hpp"

namespace clpix::detail {

inline constexpr Recipe match_pixels{"match-pixels", "match", "match/p1.cl", Elements::pixels, 1};
inline constexpr Recipe match_ntt{"match-ntt", "match", "match/p2.cl", Elements::none, 1};
inline constexpr Recipe match_direct{"match-direct", "match", "match/direct.cl", Elements::none, 1};
inline constexpr Recipe match_score{
    "match-score",  "match", "match/score_integer.cl",
    Elements::none, 4,       [](const Settings&) { return define("WIDE", 0); }};
inline constexpr Recipe match_score_wide{
    "match-score-wide", "match", "match/score_integer.cl",
    Elements::none,     1,       [](const Settings&) { return define("WIDE", 1); }};
inline constexpr Recipe match_score_float{
    "match-score-float", "match", "match/score_float.cl",
    Elements::none,      1,       [](const Settings&) { return define("WIDE", 1); }};
inline constexpr Recipe match_find{"match-find", "match", "match/find.cl", Elements::none, 1};
inline constexpr Recipe match_clfft{"match-clfft", nullptr, "match/clfft_glue.cl", Elements::none,
                                    1};

inline std::vector<const Recipe*> match_recipes() {
  return {&match_pixels,     &match_ntt,         &match_direct, &match_score,
          &match_score_wide, &match_score_float, &match_find,   &match_clfft};
}

}  // namespace clpix::detail
