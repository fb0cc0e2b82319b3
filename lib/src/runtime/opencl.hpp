// CLHPP, for the ownership of handles.
//
// Its inline functions keep their names whatever options they are compiled with, so a linker may
// swap our copies for the application's. Moving ours to another namespace keeps them apart.
#pragma once

#include <utility>

#include "clpix/error.hpp"

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define cl clpix_clhpp
#include <CL/opencl.hpp>
#undef cl

namespace clpix::detail::cl {

// Each adds a reference, unless the handle is null.
inline cl_mem retained(cl_mem buffer) {
  if (buffer != nullptr) check(clRetainMemObject(buffer), "retaining a buffer");
  return buffer;
}
inline cl_command_queue retained(cl_command_queue queue) {
  if (queue != nullptr) check(clRetainCommandQueue(queue), "retaining a command queue");
  return queue;
}
inline cl_context retained(cl_context context) {
  if (context != nullptr) check(clRetainContext(context), "retaining the context");
  return context;
}

/// CLHPP's own copies overlook a failed retain, and later release a reference that they lack.
template <class Wrapper>
class Owned {
 public:
  using Handle = typename Wrapper::cl_type;

  Owned() = default;
  /// Takes over the caller's reference.
  explicit Owned(Handle handle) : wrapper_(handle) {}
  Owned(const Owned& other) : Owned(retained(other())) {}
  Owned(Owned&& other) noexcept = default;
  Owned& operator=(Owned other) noexcept {
    std::swap(wrapper_(), other.wrapper_());
    return *this;
  }
  ~Owned() = default;

  Handle operator()() const { return wrapper_(); }

 private:
  Wrapper wrapper_;
};

using Buffer = Owned<::clpix_clhpp::Buffer>;
using CommandQueue = Owned<::clpix_clhpp::CommandQueue>;
using Context = Owned<::clpix_clhpp::Context>;
using Kernel = Owned<::clpix_clhpp::Kernel>;
using Program = Owned<::clpix_clhpp::Program>;

}  // namespace clpix::detail::cl
