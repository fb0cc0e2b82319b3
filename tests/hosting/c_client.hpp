// Each call of the C interface, beside what C++ gives for the same arguments.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "clpix/clpix.h"
#include "clpix/error.hpp"

namespace clpix::test {

/// What is done with each C call on the way.
enum class Probe { nothing, null_pointers, struct_sizes };

/// A few C calls, and the same work in C++. Both give their results as bytes. A status other than
/// success is thrown as an Error, with that status and its message.
struct CUse {
  std::string name;
  std::function<std::string(Probe)> in_c;
  std::function<std::string()> in_cpp;
};

/// They keep a C runtime on the shared context for as long as they live.
std::vector<CUse> c_uses();

}  // namespace clpix::test
