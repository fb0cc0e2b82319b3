// How a program is put together from the files of cl/. Each operation declares its own recipes, and
// lib/src/catalogue.cpp lists them all.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "clpix/format.hpp"
#include "clpix/runtime.hpp"
#include "runtime/settings.hpp"

namespace clpix::detail {

/// The element types for which a program is built.
enum class Elements {
  none,      ///< It reads no image, and is built once.
  bytes,     ///< u8.
  integers,  ///< u8, u16 and s16.
  pixels,    ///< u8, u16, s16 and f32.
  codes,     ///< u8, u16 and u32.
};

struct Recipe {
  const char* name = nullptr;
  const char* operation = nullptr;  ///< As in ProgramVariant. Null: `clprime` passes it over.
  /// In cl/. Each line `#include "path"` brings that file in once, and must stand outside any #if.
  const char* file = nullptr;
  Elements elements = Elements::none;
  /// The width of its vectors with GPU shapes. 0: as many samples as one load of 16 bytes holds.
  int gpu_lanes = 0;
  /// Further build options, such as the values of the library's public enums.
  std::string (*options)(const Settings&) = nullptr;
};

/// A program: a recipe, and an element type if the recipe has any.
struct Variant {
  constexpr Variant(const Recipe& its_recipe, Element its_element = Element::u8)
      : recipe(&its_recipe), element(its_element) {}

  const Recipe* recipe;
  Element element;

  bool operator<(const Variant& other) const {
    return std::tie(recipe, element) < std::tie(other.recipe, other.element);
  }
};

/// The option that defines a macro, from a number or an enumerator.
template <class T>
std::string define(const char* name, T value) {
  return std::string(" -D") + name + "=" + std::to_string(static_cast<long long>(value));
}

/// The width of the program's vectors: LANES in cl/common/common.cl.
int lanes_of(Variant variant, const Settings& settings);

ProgramSource source_of(Variant variant, const Settings& settings);

/// One for each element type of the recipe.
std::vector<Variant> variants_of(const Recipe& recipe);

}  // namespace clpix::detail
