// What starts NumPy's .npy: a signature, and a Python dictionary that gives the type and shape.
#pragma once

#include <string>
#include <vector>

#include "imageio/samples.hpp"

namespace clpix::tools {

struct NpyArray {
  SampleType type;
  bool boolean = false;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
};

/// "(2, 3)"
template <class Sizes>
std::string shape_text(const Sizes& shape) {
  std::string text;
  for (const auto side : shape) text += (text.empty() ? "" : ", ") + std::to_string(side);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

/// For an array in C order. `type` is in Python, such as "'<f4'".
std::string npy_header(const std::string& type, const std::vector<std::size_t>& shape);

/// Leaves the source at the first sample.
NpyArray read_npy_header(Source& source);

}  // namespace clpix::tools
