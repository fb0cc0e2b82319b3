// What starts NumPy's .npy: a signature, and a Python dictionary that gives the type and shape.
#pragma once

#include <string_view>
#include <vector>

#include "imageio/samples.hpp"

namespace clpix::tools {

constexpr std::string_view npy_signature = "\x93NUMPY";

struct NpyArray {
  SampleType type;
  bool boolean = false;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
};

/// Leaves the source at the first sample.
NpyArray read_npy_header(Source& source);

}  // namespace clpix::tools
