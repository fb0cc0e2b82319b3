// The catalogue of benchmark cases.
#pragma once

#include <string>
#include <vector>

#include "cases/description.hpp"

namespace clpix::bench {

using namespace cases;

/// The operations' own benchmarks, and the baselines.
const std::vector<Case>& all_cases();
const Case& case_named(const std::string& name);
/// The cases with these names or in these groups, each once. Throws UsageError for any other name.
std::vector<Case> select_cases(const std::vector<std::string>& names);

/// "8000x8000 gray16 by 4000x4000"
std::string describe_data(const Case& job);

/// Sets the size, and shrinks the template if it would be more than half of that.
Case resized(Case job, Size size);
/// Multiplies the image's sides. Of the user's own picture, it takes a corner.
Case scaled(const Case& job, double factor);

/// The time of one case over that of another, per pixel.
struct Comparison {
  const char* of;
  const char* to;
};

const std::vector<Comparison>& all_comparisons();

}  // namespace clpix::bench
