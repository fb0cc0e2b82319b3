// Reading a property through any of the clGet...Info functions. A failure throws an Error that
// names `action`.
#pragma once

#include <string>
#include <vector>

#include "clpix/error.hpp"

namespace clpix::detail {

template <class T, class Getter, class Handle>
T query(Getter getter, Handle handle, cl_uint property, const char* action) {
  T value{};
  check(getter(handle, property, sizeof(T[1]), &value, nullptr), action);
  return value;
}

template <class T, class Getter, class Handle>
std::vector<T> query_list(Getter getter, Handle handle, cl_uint property, const char* action) {
  constexpr std::size_t item_bytes = sizeof(T[1]);
  std::size_t bytes = 0;
  check(getter(handle, property, 0, nullptr, &bytes), action);
  std::vector<T> values((bytes + item_bytes - 1) / item_bytes);
  if (bytes != 0) check(getter(handle, property, bytes, values.data(), nullptr), action);
  return values;
}

template <class Getter, class Handle>
std::string query_text(Getter getter, Handle handle, cl_uint property, const char* action) {
  std::vector<char> text = query_list<char>(getter, handle, property, action);
  text.push_back('\0');
  return text.data();
}

/// Fits a getter that also takes a device, such as clGetProgramBuildInfo, to the functions above.
template <class Getter>
auto on_device(Getter getter, cl_device_id device) {
  return [=](auto handle, cl_uint property, std::size_t room, void* value, std::size_t* size) {
    return getter(handle, device, property, room, value, size);
  };
}

}  // namespace clpix::detail
