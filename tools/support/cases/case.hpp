// A case: one use of an operation on data of a given size, with the check of its result.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "clpix/clpix.hpp"
#include "reference/pixels.hpp"

namespace clpix::cases {

using reference::Pixels;

struct Verdict {
  Verdict(std::string what_is_wrong = {}) : fault(std::move(what_is_wrong)) {}

  std::string fault;  ///< Empty if the result is right.
  /// Of an approximate engine: the largest error, as a share of the largest score.
  std::optional<double> error;
};

/// A case that is ready to run, any number of times.
struct Job {
  /// Does the work after the events, on any kind of queue. Returns the event that ends it, or an
  /// empty one if it blocks.
  std::function<Event(const Queue&, const WaitList&)> run;
  /// Compares the result of one run on fresh inputs with the reference code's.
  std::function<Verdict()> check;
  /// The bytes that must be read and written, where that is what limits the work; else 0.
  std::uint64_t traffic = 0;
  /// For calls that return a host value, and so block: that value in full, as text.
  std::function<std::string()> value = {};
};

/// The case does not apply to this build or this picture.
class Skipped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Fixture;

/// Asks the fixture for the case's images. The job may keep a reference to the fixture.
using Prepare = std::function<Job(Fixture&)>;

/// Where the inputs are when the work starts, and the outputs when it ends.
enum class Memory { device, ordinary, pinned };

/// How templates reach the library.
enum class Templates {
  per_call,  ///< match_template(): preparing the template is timed too.
  together,  ///< One Matcher for all.
  apart,     ///< A Matcher for each.
};

struct Case {
  Case() = default;
  /// On noise.
  Case(std::string its_name, Prepare its_work, Size its_size, Format its_format,
       Memory its_memory = Memory::device)
      : name(std::move(its_name)),
        prepare(std::move(its_work)),
        size(its_size),
        format(its_format),
        memory(its_memory) {}
  Case(std::string its_name, Prepare its_work, const Pixels& its_picture,
       Memory its_memory = Memory::device)
      : Case(std::move(its_name), std::move(its_work), its_picture.size(), its_picture.format(),
             its_memory) {
    picture = its_picture;
  }

  std::string name;
  Prepare prepare;
  Size size;
  Format format = Format::gray8;
  Memory memory = Memory::device;
  /// Device views start this many pixels into the rows of a wider image.
  int offset = 0;
  Pixels picture;  ///< Without one, the fixture makes noise.

  // The rest is for clbench, whose options and studies vary it.

  std::string group;
  std::string operation;  ///< As in TuningChoice.
  std::string summary;
  /// Above 0, plain host code does the work on this many threads instead.
  int host_threads = 0;
  /// The work is another library's, so its faults are reported but do not fail the run.
  bool foreign = false;

  LbpPattern lbp;

  Size pattern;            ///< Empty unless the case matches templates.
  Pixels pattern_picture;  ///< Without one, templates are crops of the picture.
  int pattern_count = 1;
  bool is_masked = false;  ///< The templates of a map.
  int margin = 0;          ///< Above 0, the pattern is a window of `shifts`, and this its search.
  Templates templates = Templates::per_call;
  Method method = Method::ccoeff_normed;
  MatchOptions match;
};

}  // namespace clpix::cases
