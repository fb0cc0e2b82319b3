// Option structs, both ways. Defaults come from the library's own structs.
//
// Each C struct has a specialisation of Fields, whose pair() lists its fields beside the library's.
#pragma once

#include <cmath>

#include "c/calls.hpp"

namespace clpix::c {

/// With `Options`, the library's struct; `type`, the C struct's name; and `pair(c, options, copy)`.
template <class Struct>
struct Fields;

/// Numbers, flags and enums. The library refuses an enum that it does not know.
template <class To, class From>
void copy_field(To& to, const From& from) {
  to = static_cast<To>(from);
}

/// In C, NaN stands for no value.
template <class T>
void copy_field(T& to, const std::optional<T>& from) {
  to = from.value_or(NAN);
}
template <class T>
void copy_field(std::optional<T>& to, const T& from) {
  to = std::isnan(from) ? std::nullopt : std::optional{from};
}

inline void copy_field(clpix_interval& to, const std::optional<Interval>& from) {
  to = from ? clpix_interval{from->low, from->high} : clpix_interval{NAN, NAN};
}
inline void copy_field(std::optional<Interval>& to, const clpix_interval& from) {
  const bool is_absent = std::isnan(from.low) && std::isnan(from.high);
  to = is_absent ? std::nullopt : std::optional{Interval{from.low, from.high}};
}

/// In C, a rectangle of zeros stands for none.
inline void copy_field(clpix_rect& to, const std::optional<Rect>& from) {
  const auto [x, y, width, height] = from.value_or(Rect{});
  to = {x, y, width, height};
}
inline void copy_field(std::optional<Rect>& to, const clpix_rect& from) {
  const auto [x, y, width, height] = from;
  to = (x | y | width | height) == 0 ? std::nullopt : std::optional{Rect{x, y, width, height}};
}

inline void copy_field(std::int64_t& to, const Top& from) {
  to = from.is_given() ? static_cast<std::int64_t>(from) : -1;
}
inline void copy_field(Top& to, const std::int64_t& from) {
  to = from < 0 ? Top{} : Top{static_cast<std::size_t>(from)};
}

template <class Struct>
Struct default_struct() {
  Struct fields{};
  typename Fields<Struct>::Options defaults;
  Fields<Struct>::pair(fields, defaults,
                       [](auto& in_c, const auto& own) { copy_field(in_c, own); });
  return fields;
}

template <class Struct>
clpix_status initialise(Struct* options, std::size_t size) noexcept {
  return guarded(
      [&] { write_options(default_struct<Struct>(), options, size, Fields<Struct>::type); });
}

/// The caller's struct in this version's size, for the fields that pair() does not list.
template <class Struct>
Struct whole_struct(const Struct* given) {
  return read_options(default_struct<Struct>(), given, Fields<Struct>::type);
}

template <class Struct>
auto options_of(const Struct* given) {
  Struct fields = whole_struct(given);
  typename Fields<Struct>::Options options;
  Fields<Struct>::pair(fields, options, [](const auto& in_c, auto& own) { copy_field(own, in_c); });
  return options;
}

}  // namespace clpix::c
