// What the layer knows about the application's handles.
//
// A program made from source cannot be given a binary. So on a hit the application keeps its own
// handle, which is never built, and a stand-in made from the cached binary does the work.
#pragma once

#include "dispatch.hpp"

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

namespace clpix::layer {

struct ProgramRecord {
  std::size_t references = 1;  ///< The application's, and one for each kernel of the stand-in.
  std::size_t kernels = 0;     ///< Of the stand-in.
  bool fresh = true;           ///< No build or compile has been asked for yet.
  cl_program stand_in = nullptr;
  std::optional<std::string> options;  ///< The application's, if the layer did the build.
};

/// Bookkeeping only: it calls no driver, so no callback can find its mutex held.
class Registry {
 public:
  void add(cl_program program);
  /// Nothing for programs that were not made from source.
  std::optional<ProgramRecord> find(cl_program program) const;
  /// Null if it has none.
  cl_program stand_in(cl_program program) const;
  /// Marks the program as no longer fresh, and returns the record as it was.
  std::optional<ProgramRecord> begin_build(cl_program program);
  void set_build(cl_program program, cl_program stand_in, std::optional<std::string> options);
  void retain(cl_program program);
  /// Returns the stand-in, for the caller to release, if that was the last reference.
  cl_program release(cl_program program);

  void add(cl_kernel kernel, cl_program program);
  /// The application's program, if the kernel comes from a stand-in.
  cl_program program_of(cl_kernel kernel) const;
  void retain(cl_kernel kernel);
  /// Returns the application's program, for the caller to release, if that was the last reference.
  cl_program release(cl_kernel kernel);

 private:
  struct KernelRecord {
    cl_program program;
    std::size_t references;
  };

  mutable std::mutex mutex_;
  std::unordered_map<cl_program, ProgramRecord> programs_;
  std::unordered_map<cl_kernel, KernelRecord> kernels_;
};

}  // namespace clpix::layer
