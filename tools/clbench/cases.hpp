// The catalogue of benchmark cases.
#pragma once

#include <string>
#include <vector>

#include "clpix/clpix.hpp"
#include "reference/pixels.hpp"

namespace clpix::bench {

using reference::Pixels;

/// Where the inputs are when the clock starts, and the outputs when it stops.
enum class Memory { device, ordinary, pinned };

/// How templates reach the library.
enum class Templates {
  per_call,  ///< match_template(): preparing the template is timed too.
  together,  ///< One Matcher for all.
  apart,     ///< A Matcher for each.
};

struct Job;
class Stage;

/// Sets up a case's data on the stage, and returns the work to be timed.
using Prepare = Job(Stage& stage);

struct Case {
  std::string name;
  std::string group;
  std::string operation;  ///< As in TuningChoice.
  std::string summary;
  Prepare* prepare = nullptr;

  Size size;
  Format format = Format::gray8;
  Memory memory = Memory::device;
  /// Device views start this many pixels into the rows of a wider image.
  int offset = 0;
  /// Above 0, plain host code does the work on this many threads instead.
  int host_threads = 0;
  /// The work is another library's, so its faults are reported but do not fail the run.
  bool foreign = false;

  LbpPattern lbp;

  Size pattern;  ///< Empty unless the case matches templates.
  int pattern_count = 1;
  Templates templates = Templates::per_call;
  Method method = Method::ccoeff_normed;
  MatchOptions match;

  /// The user's own pixels, if any. Otherwise the picture is noise and templates are crops of it.
  Pixels picture;
  Pixels pattern_picture;
};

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
