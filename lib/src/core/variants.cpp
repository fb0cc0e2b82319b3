#include "core/variants.hpp"

#include <algorithm>
#include <array>

#include "kernel_sources.hpp"

namespace clpix::detail {
namespace {

struct Recipe {
  Family family;
  const char* name;
  const char* operation;  ///< Null: not part of a default engine.
  std::vector<Element> elements;
  std::vector<const char*> files;
  const char* options = "";
};

std::vector<Recipe> recipes(bool gpu) {
  using namespace sources;
  const std::vector<Element> pixels{Element::u8, Element::u16, Element::s16, Element::f32};
  const std::vector<Element> codes{Element::u8, Element::u16, Element::u32};
  const char* const levels = gpu ? ntt_gpu_levels : "";
  const char* const passes = gpu ? ntt_gpu_columns : ntt_cpu;
  const char* const rows = gpu ? ntt_gpu_rows : "";
  // clang-format off
  return {
    {Family::gray,      "gray",      "gray",   pixels, {common, span, luma, gray}},
    {Family::add,       "add",       "add",    pixels, {common, span, add}},
    {Family::minmax,    "minmax",    "minmax", pixels, {common, span, minmax}},
    {Family::lbp,       "lbp",       "lbp",    pixels, {common, span, lbp_square, lbp_circle}},
    {Family::histogram, "histogram", "lbp",    codes,  {common, span, luma, histogram, histogram_small}},
    {Family::match_pixels,      "match-pixels",      "match", pixels,
        {common, planes, terms, survey, box_columns, modular, levels, passes}},
    {Family::match_ntt,         "match-ntt",         "match", {},
        {common, planes, box_rows, modular, levels, passes, rows}},
    {Family::match_direct,      "match-direct",      "match", {}, {common, planes, direct}},
    {Family::match_score,       "match-score",       "match", {},
        {common, planes, modular, wide, score, score_integer}, " -DWIDE=0"},
    {Family::match_score_wide,  "match-score-wide",  "match", {},
        {common, planes, modular, wide, score, score_integer}, " -DWIDE=1"},
    {Family::match_score_float, "match-score-float", "match", {},
        {common, planes, modular, wide, score, score_float}, " -DWIDE=1"},
    {Family::match_find,        "match-find",        "match", {}, {common, find}},
    {Family::match_clfft,       "match-clfft",       nullptr, {}, {common, planes, clfft_glue}},
  };
  // clang-format on
}

std::string define(const std::string& name, int value) {
  return " -D" + name + "=" + std::to_string(value);
}

ProgramSource assemble(const Recipe& recipe, Element element, const Settings& settings) {
  const bool gpu = settings.gpu_shapes != 0;
  ProgramSource source;
  source.name = std::string("clpix-") + recipe.name;
  // PoCL prints a count of warnings, and a library must not print.
  source.options = "-cl-std=CL1.2 -w" + define("GPU_SHAPES", settings.gpu_shapes) +
                   define("GROUP", gpu ? settings.group_size : 1) +
                   define("LANES", lanes_of({recipe.family, element}, settings));
  source.options += recipe.options;
  if (!recipe.elements.empty()) {
    constexpr std::array macros{"SAMPLE_U8", "SAMPLE_U16", "SAMPLE_S16", "SAMPLE_F32",
                                "SAMPLE_U32"};
    source.name += "-" + to_string(element);
    source.options += define(macros.at(static_cast<std::size_t>(element)), 1);
  }
  for (const char* file : recipe.files) source.text += file;
  return source;
}

}  // namespace

int lanes_of(Variant variant, const Settings& settings) {
  if (settings.gpu_shapes == 0) return 16;
  if (variant.family == Family::match_score) return 4;  // Shares the choice of formula.
  if (variant.family >= Family::match_pixels && variant.family <= Family::match_clfft) return 1;
  return 16 / static_cast<int>(element_bytes(variant.element));  // One load of the widest kind.
}

ProgramSource source_of(Variant variant, const Settings& settings) {
  const std::vector<Recipe> all = recipes(settings.gpu_shapes != 0);
  const auto recipe = std::find_if(all.begin(), all.end(),
                                   [&](const Recipe& r) { return r.family == variant.family; });
  return assemble(*recipe, variant.element, settings);
}

std::vector<ProgramVariant> list_variants(const Settings& settings) {
  std::vector<ProgramVariant> variants;
  for (const Recipe& recipe : recipes(settings.gpu_shapes != 0)) {
    if (recipe.operation == nullptr) continue;
    for (const Element element :
         recipe.elements.empty() ? std::vector{Element::u8} : recipe.elements) {
      variants.push_back({recipe.operation, assemble(recipe, element, settings)});
    }
  }
  return variants;
}

}  // namespace clpix::detail
