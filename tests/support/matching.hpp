// Checks of template matching.
#pragma once

#include <array>
#include <vector>

#include "cases/templates.hpp"
#include "reference/find.hpp"
#include "reference/match.hpp"
#include "support/checks.hpp"

namespace clpix::test {

using cases::without_transparency;
using reference::all_methods;
using reference::crop;
using reference::name_of;

constexpr std::array<Engine, 3> exact_engines{Engine::fft, Engine::direct, Engine::fused};

struct MatchCase {
  Pixels image;
  Pixels pattern;
  Method method = Method::ccoeff_normed;
  Pixels mask = {};
  std::size_t budget = 0;
  Placing placing = {};
};

std::string label(const MatchCase& job);

/// The map that match_template() gives.
Pixels score_map(const Queue& on, const MatchCase& job, Engine engine);

/// The engines give the same bits, and those agree with brute force: everywhere if that is cheap,
/// else at sampled positions. Returns the map.
Pixels check_match(const Queue& on, const MatchCase& job,
                   const std::vector<Engine>& engines = {Engine::fft, Engine::direct,
                                                         Engine::fused});

/// Templates with their masks, on the host and on the device.
class TemplateList {
 public:
  TemplateList() = default;
  explicit TemplateList(const Pixels& pattern, const Pixels& mask = {}) { add(pattern, mask); }

  void add(const Pixels& pattern, const Pixels& mask = {});
  Matcher matcher(const Queue& on, Method method, const MatchOptions& options = {}) const;
  /// The maps that `matcher` gives for `image`, checked against brute force.
  std::vector<reference::ScoreMap> maps(const Queue& on, const Matcher& matcher, Method method,
                                        const Pixels& image) const;

 private:
  struct Entry {
    Pixels pattern, mask;
    Guarded device_pattern, device_mask;
  };
  std::vector<Entry> entries_;
};

testing::AssertionResult same(const std::vector<Match>& actual, const std::vector<Match>& expected);

FindOptions find_options(std::size_t top, double overlap = 0.25,
                         std::optional<float> threshold = {});

/// What Matcher::find_into() leaves on the device, in the order in which find() gives it.
std::vector<Match> hits_on_device(const Queue& on, const Matcher& matcher, Method method,
                                  std::size_t templates, const MaskedImage& image,
                                  const FindOptions& options);

/// Matcher::find() gives what the reference finds in the maps, for each of the options.
void check_find(const Queue& on, const Pixels& image, const TemplateList& templates, Method method,
                const std::vector<FindOptions>& searches, const MatchOptions& options = {});

/// Streaming gives the same maps and hits as the image on the device.
void check_streaming(const Pixels& image, const TemplateList& templates, Method method,
                     const MatchOptions& options);

}  // namespace clpix::test
