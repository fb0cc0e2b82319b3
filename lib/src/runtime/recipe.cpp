#include "runtime/recipe.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include "kernel_sources.hpp"
#include "runtime/quirks.hpp"

namespace clpix::detail {
namespace {

std::string_view kernel_file(std::string_view path) {
  const auto* const file =
      std::find_if(std::begin(kernel_files), std::end(kernel_files),
                   [&](const KernelFile& candidate) { return candidate.path == path; });
  if (file == std::end(kernel_files)) {
    throw Error(ErrorKind::build_failed, "there is no kernel file " + std::string(path));
  }
  return file->text;
}

/// Drivers cannot read our files, so their includes are resolved here.
void append_file(std::string_view path, std::set<std::string_view>& seen, std::string& out) {
  if (!seen.insert(path).second) return;
  constexpr std::string_view directive = "#include \"";
  const auto resume_at = [&](int line) {
    out += "#line " + std::to_string(line) + " \"" + std::string(path) + "\"\n";
  };
  resume_at(1);
  std::string_view rest = kernel_file(path);
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.substr(0, directive.size()) == directive) {
      const std::string_view quoted = line.substr(directive.size());
      append_file(quoted.substr(0, quoted.find('"')), seen, out);
      resume_at(number + 1);
      continue;
    }
    if (line != "#pragma once") out += line;
    out += '\n';
  }
}

}  // namespace

int lanes_of(Variant variant, const Settings& settings) {
  if (settings.gpu_shapes == 0) return 16;
  const int fixed = variant.recipe->gpu_lanes;
  return fixed != 0 ? fixed : 16 / static_cast<int>(element_bytes(variant.element));
}

ProgramSource source_of(Variant variant, const Settings& settings) {
  const Recipe& recipe = *variant.recipe;
  ProgramSource source;
  source.name = std::string("clpix-") + recipe.name;
  source.options = std::string("-cl-std=CL1.2 ") + quirks::no_warnings_option +
                   define("GPU_SHAPES", settings.gpu_shapes) +
                   define("GROUP", settings.gpu_shapes != 0 ? settings.group_size : 1) +
                   define("LANES", lanes_of(variant, settings));
  if (settings.must_inline) source.options += define("MUST_INLINE", 1);
  if (recipe.options != nullptr) source.options += recipe.options(settings);
  if (recipe.elements != Elements::none) {
    constexpr std::array macros{"SAMPLE_U8", "SAMPLE_U16", "SAMPLE_S16", "SAMPLE_F32",
                                "SAMPLE_U32"};
    source.name += "-" + to_string(variant.element);
    source.options += define(macros.at(static_cast<std::size_t>(variant.element)), 1);
  }
  std::set<std::string_view> seen;
  append_file(recipe.file, seen, source.text);
  return source;
}

std::vector<Variant> variants_of(const Recipe& recipe) {
  if (recipe.elements == Elements::none || recipe.elements == Elements::bytes) return {recipe};
  std::vector<Variant> variants{{recipe, Element::u8}, {recipe, Element::u16}};
  variants.emplace_back(recipe, recipe.elements == Elements::codes ? Element::u32 : Element::s16);
  if (recipe.elements == Elements::pixels) variants.emplace_back(recipe, Element::f32);
  return variants;
}

}  // namespace clpix::detail
