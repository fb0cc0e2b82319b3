// The list of every program that the library can build.
#pragma once

#include <vector>

#include "clpix/format.hpp"
#include "clpix/runtime.hpp"
#include "core/settings.hpp"

namespace clpix::detail {

enum class Family {
  gray,
  add,
  minmax,
  lbp,
  histogram,
  match_pixels,  ///< The matching kernels that read images.
  match_ntt,
  match_direct,
  match_score,
  match_score_wide,
  match_score_float,
  match_find,
  match_clfft,
};

/// A program: a family, and an element type for the families that have one.
struct Variant {
  Family family;
  Element element = Element::u8;

  bool operator<(const Variant& other) const {
    return family != other.family ? family < other.family : element < other.element;
  }
};

/// The samples in one span of cl/span.cl.
int lanes_of(Variant variant, const Settings& settings);

ProgramSource source_of(Variant variant, const Settings& settings);

/// Those that the default engines use.
std::vector<ProgramVariant> list_variants(const Settings& settings);

}  // namespace clpix::detail
