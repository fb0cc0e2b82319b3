// What the C calls of both libraries share: the guard against exceptions, and the checks of
// pointers and option structs.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "clpix/cache.h"
#include "clpix/cache.hpp"

struct clpix_cache {
  clpix::ProgramCache value;
};

namespace clpix::c {

template <class Work>
clpix_status guarded(const Work& work) noexcept {
  try {
    work();
    return CLPIX_SUCCESS;
  } catch (...) {
    return status_of_current_exception();
  }
}

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(ErrorKind::invalid_argument, message);
}

template <class T>
T* not_null(T* pointer, const char* name) {
  if (pointer == nullptr) refuse(std::string(name) + " is null");
  return pointer;
}

/// Where a call returns a handle. It stays null if the call fails.
template <class Handle>
Handle& cleared(Handle* result, const char* name) {
  return *not_null(result, name) = nullptr;
}

/// The caller's array, each item as `convert` gives it. It may be null if it is empty.
template <class T, class Convert>
auto list_of(const T* items, std::size_t count, const char* name, const Convert& convert) {
  std::vector<decltype(convert(*items))> list;
  if (count != 0) not_null(items, name);
  for (std::size_t i = 0; i < count; ++i) list.push_back(convert(items[i]));
  return list;
}

/// A struct that gains fields must go on taking the size that it had before them.
template <class Options>
constexpr std::size_t first_size = sizeof(Options);

template <class Options>
void check_struct_size(std::size_t size, const char* type) {
  const std::string start = std::string("the size of ") + type + " is " + std::to_string(size);
  if (size < first_size<Options>) {
    refuse(start + ", less than " + std::to_string(first_size<Options>) + "; set it with " + type +
           "_init()");
  }
  if (size > sizeof(Options)) {
    refuse(start + ", more than this version of clpix knows; set it with " + type +
           "_init(), or use the library that the program was compiled for");
  }
}

/// Fills as much as the caller's version of the struct has.
template <class Options>
void write_options(Options defaults, Options* options, std::size_t size, const char* type) {
  not_null(options, "options");
  check_struct_size<Options>(size, type);
  defaults.struct_size = size;
  std::memcpy(options, &defaults, size);
}

/// What the caller's version of the struct lacks keeps its default, as all does if it is null.
template <class Options>
Options read_options(Options defaults, const Options* options, const char* type) {
  if (options == nullptr) return defaults;
  check_struct_size<Options>(options->struct_size, type);
  std::memcpy(&defaults, options, options->struct_size);
  return defaults;
}

inline std::string text_of(const char* text) {
  return text != nullptr ? text : "";
}

inline std::vector<std::string> texts_of(const char* const* list) {
  std::vector<std::string> texts;
  while (list != nullptr && *list != nullptr) texts.emplace_back(*list++);
  return texts;
}

inline clpix_cache_options default_cache_options() {
  const CacheOptions defaults;
  clpix_cache_options options{};
  options.max_wait_ms = defaults.max_wait.count();
  options.enabled = defaults.enabled ? 1 : 0;
  return options;
}

inline CacheOptions cache_options_of(const clpix_cache_options* pointer) {
  const auto given = read_options(default_cache_options(), pointer, "clpix_cache_options");
  CacheOptions options;
  options.directory = text_of(given.directory);
  if (given.system_directories != nullptr)
    options.system_directories = texts_of(given.system_directories);
  if (given.max_bytes != 0) options.max_bytes = given.max_bytes;
  options.max_wait = std::chrono::milliseconds{given.max_wait_ms};
  options.enabled = given.enabled != 0;
  if (given.log != nullptr) {
    options.log = [log = given.log, data = given.user_data](LogLevel level,
                                                            const std::string& text) {
      log(data, static_cast<int>(level), text.c_str());
    };
  }
  return options;
}

}  // namespace clpix::c
