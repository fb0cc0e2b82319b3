// Prepared templates, and the way down the pyramid that each one's content allows.
#pragma once

#include "locate/pyramid.hpp"
#include "locate/shapes.hpp"
#include "match/run/source.hpp"

namespace clpix::detail {

/// A list of a template's points on the device.
struct Points {
  int first = 0;  ///< Of its floats, in the Part's buffer of points.
  int count = 0;
  double error = 0;  ///< By which a score on them may fall short of that on every pixel.
};

/// What a step compares.
enum class Measure { gray, edges, signs };

/// A level of the template, laid on one of the image.
struct LevelPlan {
  int template_level = 0;
  int image_level = 0;
  Content content;
  Points points;
  double kept = 1;  ///< The share of the template's energy that the level keeps.
  /// The mean square of the distance, in the template level's pixels, by which it may lie off.
  double misfit = 0;
  bool is_final = false;  ///< The steps on this level give the pose.
  Measure measure = Measure::gray;
  /// For edges and signs: of what is seen of a part, the share that it scores here at least.
  double least_share = 1;
  Level detail = {};  ///< For signs: the template's level, high-passed.
  Polarity polarity = Polarity::same;
  /// Nearly all its candidates are chance, and a true one rises at once.
  bool gives_up_early = false;
  double most_gain = HUGE_VAL;  ///< A candidate with more contrast is left to another plan.
  bool only_refines = false;    ///< A coarser level has given the final score.

  bool is_by_edges() const { return measure == Measure::edges; }
  /// The image level's pixels for each of the template level's, at scale 1.
  double ratio() const { return std::ldexp(1, template_level - image_level); }
};

/// The search through one octave of scales.
struct OctavePlan {
  Interval scales;
  LevelPlan search;
  std::vector<LevelPlan> levels;  ///< The way down, to the final one.
  /// Where a search by signs leaves many false peaks, this gray score of its level weeds them out.
  std::optional<LevelPlan> confirmation = {};
  /// Plans that search by signs, the quickest first. One serves instead if the threshold allows.
  std::vector<OctavePlan> shortcuts = {};
  bool is_upright = false;  ///< Its search tries only the angle 0.
};

/// The pixels of a template that must be seen: all, or those within the convex hull of its edges.
struct Core {
  Outline outline;
  cl_mem rows = nullptr;  ///< As rows_within() gives them.
  std::size_t pixels = 0;
  double least_seen = 1;   ///< The share of those that must meet pixels that count.
  double least_cover = 1;  ///< The same of all the template's pixels.
  double margin = 0;       ///< No pixel lies further outside.
};

struct Part {
  Size size;
  Pyramid levels;
  Content content;  ///< Of level 0.
  Outline outline;
  std::shared_ptr<const Shape> shape;  ///< As in a Pose.
  Core core;
  std::vector<OctavePlan> octaves;
  cl_mem points =
      nullptr;  ///< Many parts share this buffer, so that one launch can serve them all.

  Position centre(int level) const {
    return {std::ldexp(size.width - 1, -level - 1), std::ldexp(size.height - 1, -level - 1)};
  }
  /// From the centre to the outline, at most.
  double radius() const { return content.radius + 1; }
  /// Coarse levels tell the cover only roughly.
  double least_rough_cover() const { return 0.7 * core.least_cover; }
};

struct PartTemplate {
  Scene scene;
  Size size;
  Interval angles;
  std::string name;  ///< For errors.
};

class PartSet {
 public:
  /// The arguments have been checked, but for the templates' content. Blocks.
  PartSet(Chain& chain, const std::vector<PartTemplate>& templates, Format its_format,
          LocatorOptions its_options);

  bool is_by_shape() const { return options.method == LocateMethod::shape; }
  /// Whether the core of a part may overhang the image.
  bool overhangs() const { return options.min_cover > 0 && options.min_cover < 1; }

  Format format;
  LocatorOptions options;  ///< The scales include those that an affine fit may reach.
  std::size_t budget;
  std::size_t most_floats;  ///< Of a level.
  float gain = 1;           ///< As in PyramidOptions.
  std::vector<Part> parts;

 private:
  cl_mem keep(Chain& chain, std::size_t bytes);
  Core core_of(Chain& chain, const Part& part, const HostLevel& level);
  Part prepare(Chain& chain, const PartTemplate& given, std::vector<float>& points);

  std::vector<cl::Buffer> buffers_;
};

HostLevel fetch_level(Chain& chain, const Level& level, Position centre = {});

inline cl_float4 as_float4(const std::array<float, 4>& values) {
  return {{values[0], values[1], values[2], values[3]}};
}

}  // namespace clpix::detail
