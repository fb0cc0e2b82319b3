#include "reference/locate.hpp"

#include <algorithm>
#include <cmath>
#include <regex>

#include "cases/description.hpp"

namespace clpix::cases {
namespace {

using Poses = std::vector<Pose>;

/// Whether a line between the two parts runs along a side of the first.
bool is_clear_of(const Pose& part, const Pose& other, Size size) {
  const Pose back{0, 0, 0, -part.angle, 1 / part.scale};
  Position low{HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL};
  for (int i = 0; i < 4; ++i) {
    const Position corner =
        reference::posed(other, (i % 2 - 0.5) * size.width, (i < 2 ? -0.5 : 0.5) * size.height);
    const Position own = reference::posed(back, corner.x - part.x, corner.y - part.y);
    low = {std::min(low.x, own.x), std::min(low.y, own.y)};
    high = {std::max(high.x, own.x), std::max(high.y, own.y)};
  }
  return std::max(low.x, -high.x) > size.width / 2.0 + 4 ||
         std::max(low.y, -high.y) > size.height / 2.0 + 4;
}

bool lies_inside(const Pose& pose, Size pattern, Size image) {
  for (int i = 0; i < 4; ++i) {
    const Position at = reference::posed(pose, (i % 2 - 0.5) * pattern.width,
                                         (i < 2 ? -0.5 : 0.5) * pattern.height);
    if (at.x < 1 || at.y < 1 || at.x > image.width - 2 || at.y > image.height - 2) return false;
  }
  return true;
}

/// Up to `count` poses, one near the middle of each cell of a grid, that keep apart.
Poses lay_out(Size image, Size pattern, int count, const LocatorOptions& options) {
  const int rows = std::max(static_cast<int>(std::sqrt(count * 0.65)), 1);
  const int columns = (count + rows - 1) / rows;
  reference::Random random{1};
  const auto within = [&](Interval range) {
    return range.low + (range.high - range.low) * random.unit();
  };
  Poses poses;
  for (int cell = 0; cell < count; ++cell) {
    const int row = cell / columns;
    for (int attempt = 0; attempt < 200; ++attempt) {
      const Pose pose{0, (cell % columns + 0.5) * image.width / columns - random.unit(),
                      (row + 0.5) * image.height / rows - random.unit(), within(options.angles),
                      within(options.scales)};
      const auto is_apart = [&](const Pose& other) {
        return is_clear_of(pose, other, pattern) || is_clear_of(other, pose, pattern);
      };
      if (lies_inside(pose, pattern, image) && std::all_of(poses.begin(), poses.end(), is_apart)) {
        poses.push_back(pose);
        break;
      }
    }
  }
  return poses;
}

/// What makes a scene harder.
enum class Trouble {
  none,
  hidden,     ///< The template has a round mask, and other clouds hide a third of each part.
  grain,      ///< The template has only the finest detail.
  many_fine,  ///< Each part has a template of its own, with only fine detail.
};

Pixels round_mask(Size size) {
  Pixels mask{size, Format::gray8};
  for (const Point at : reference::sample_positions(size, SIZE_MAX)) {
    const double x = (at.x + 0.5) / size.width - 0.5, y = (at.y + 0.5) / size.height - 0.5;
    reference::set_pixel(mask, at, std::hypot(x, y) < 0.5 ? 1 : 0);
  }
  return mask;
}

/// Draws the parts, gives each pose its template, and returns those.
std::vector<Pixels> draw_parts(Poses& poses, Size size, const Pixels& mask, Trouble trouble,
                               const Pixels& picture) {
  std::vector<Pixels> patterns;
  for (Pose& pose : poses) {
    if (trouble == Trouble::many_fine) {
      patterns.push_back(reference::clouds(size, picture.format(), 3 + patterns.size(), 2, 4));
    } else if (patterns.empty()) {
      patterns.push_back(trouble == Trouble::grain ? reference::noise(size, picture.format(), 1)
                                                   : reference::clouds(size, picture.format(), 1));
    }
    pose.template_index = patterns.size() - 1;
    const Pixels seen = reference::copy_of(patterns.back());
    if (trouble == Trouble::hidden)
      reference::paste(reference::clouds({size.width * 11 / 30, size.height}, seen.format(), 9),
                       seen, {});
    reference::place_part({seen, mask}, pose, picture);
  }
  return patterns;
}

/// Parts of clouds on other clouds. With a `min_cover`, a hole lies over the first.
Job locate(Fixture& fixture, Size size, int count, const LocatorOptions& options, double threshold,
           Trouble trouble = Trouble::none) {
  const Case& job = fixture.job();
  Poses truth = lay_out(job.size, size, count, options);
  if (truth.empty() || std::min(size.width, size.height) < 10)
    throw Skipped("the picture is too small");
  const Pixels picture = reference::clouds(job.size, job.format, 2);
  const Pixels shape = trouble == Trouble::hidden ? round_mask(size) : Pixels{};
  const std::vector<Pixels> patterns = draw_parts(truth, size, shape, trouble, picture);
  std::vector<View> templates;
  templates.reserve(patterns.size());
  for (const Pixels& pattern : patterns) templates.push_back(MaskedHostImage{pattern, shape});
  Pixels mask;
  if (options.min_cover != 0) {
    mask = {job.size, Format::gray8};
    reference::fill(mask, 1);
    reference::fill(mask.region({static_cast<int>(truth[0].x), static_cast<int>(truth[0].y), 2, 2}),
                    0);
  }
  const Operand image = fixture.input(picture), selection = fixture.input(mask);
  const Locator locator{fixture.queue(), templates, options};
  const auto found = std::make_shared<Poses>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *found =
        image.on_device()
            ? locator.locate(queue, MaskedImage{image.device, selection.device}, {threshold}, wait)
            : locator.locate(queue, {image.host, selection.host}, {threshold}, {}, wait);
    return Event{};
  };
  const auto check = [=]() -> Verdict {
    std::string fault = reference::difference(*found, truth, size, 0.25);
    // The reference scores only by gray values, and at a similarity.
    if (!fault.empty() || options.method == LocateMethod::shape || options.affine) return fault;
    const Pose last = found->back(),
               wanted = reference::scored(last, {picture, mask}, patterns[last.template_index]);
    const bool agrees = std::abs(last.score - wanted.score) < 1e-4 && last.cover == wanted.cover;
    return agrees ? "" : reference::describe(last) + " should be " + reference::describe(wanted);
  };
  const auto text = [=] {
    std::string all;
    for (const Pose& pose : *found) all += reference::describe(pose) + '\n';
    return all;
  };
  return {run, check, 0, text};
}

Prepare one_part(Size size, const LocatorOptions& options, double threshold = 0.95,
                 Trouble trouble = Trouble::none) {
  return [=](Fixture& fixture) { return locate(fixture, size, 1, options, threshold, trouble); };
}

/// Poses differ between devices in their last bits, so only two decimals are pinned.
Prepare rounded(const Prepare& prepare) {
  return [=](Fixture& fixture) {
    Job job = prepare(fixture);
    job.value = [exact = job.value] {
      return std::regex_replace(exact(), std::regex(R"((\.\d\d)\d+)"), "$1");
    };
    return job;
  };
}

Prepare timed(Interval scales, Trouble trouble = Trouble::none) {
  return [=](Fixture& fixture) {
    LocatorOptions options;
    options.scales = scales;
    if (trouble == Trouble::hidden) options.method = LocateMethod::shape;
    return locate(fixture, fixture.job().pattern, fixture.job().pattern_count, options,
                  trouble == Trouble::hidden ? 0.55 : 0.8, trouble);
  };
}

}  // namespace

void describe_locate(Description& locate) {
  locate.rank = 9;
  LocatorOptions narrow;
  narrow.angles = {10, 14};
  narrow.levels = 2;
  LocatorOptions holed = narrow;
  holed.min_cover = 0.9;
  holed.scales = {1, 1.05};
  // It has over 1000 pixels, so that it runs in one placement only.
  locate.tiny.emplace_back("over a hole", one_part({16, 16}, holed), Size{42, 24}, Format::gray16);

  LocatorOptions by_shape = narrow, affine = narrow;
  by_shape.method = LocateMethod::shape;
  by_shape.polarity = Polarity::either;
  by_shape.levels = 1;
  affine.affine = true;
  locate.tiny.emplace_back("by shape", one_part({16, 16}, by_shape, 0.9), Size{42, 24},
                           Format::gray8);
  locate.tiny.emplace_back("affine", one_part({16, 16}, affine), Size{42, 24}, Format::gray16);
  const Prepare by_signs = one_part({24, 24}, {narrow.angles}, 0.8, Trouble::grain);
  locate.tiny.emplace_back("by signs", by_signs, Size{34, 34}, Format::gray8);

  locate.typical.emplace_back("by signs", by_signs, typical_size, Format::gray8);
  locate.typical.emplace_back("by shape", one_part({16, 16}, by_shape, 0.9), typical_size,
                              Format::bgr8);
  locate.typical.emplace_back("on the device", one_part({16, 16}, narrow), typical_size,
                              Format::gray32f);
  locate.typical.emplace_back("from the host", one_part({16, 16}, holed), typical_size,
                              Format::gray8, Memory::ordinary);

  locate.pins.push_back(
      {0x15666fd395581f99,
       {{"u8", rounded(one_part({16, 16}, narrow)), typical_size, Format::bgr8},
        {"f32", rounded(one_part({16, 16}, narrow)), typical_size, Format::gray32f}}});

  locate.pins.push_back(
      {0x66ddb1e9e1e2aabd,
       {{"by shape", rounded(one_part({16, 16}, by_shape, 0.9)), typical_size, Format::gray16}}});

  Case& large =
      locate.benchmark("locate", {"locate-large", timed({1, 1}), {4096, 3000}, Format::gray8},
                       "at any angle, to the host");
  large.pattern = {848, 446};
  large.pattern_count = 15;
  Case& scale =
      locate.benchmark("locate", {"locate-scale", timed({0.8, 1.25}), full_hd, Format::gray8},
                       "at any angle and scales 0.8 to 1.25, to the host");
  scale.pattern = {128, 128};
  scale.pattern_count = 10;
  locate
      .vary("locate-scale", "locate", "locate-shape",
            "masked and a third hidden, by shape, to the host")
      .prepare = timed({1, 1}, Trouble::hidden);
  Case& many = locate.benchmark(
      "locate", {"locate-many", timed({1, 1}, Trouble::many_fine), full_hd, Format::gray8},
      "each its own fine texture, at any angle, to the host");
  many.pattern = {64, 64};
  many.pattern_count = 50;
  locate.vary("locate-scale", "locate", "locate-noise", "of white noise, at any angle, to the host")
      .prepare = timed({1, 1}, Trouble::grain);
  locate
      .vary("locate-scale", "locate", "locate-small",
            "at any angle and scales 0.8 to 1.25, to the host")
      .pattern = {24, 24};
  Case& small_noise =
      locate.vary("locate-small", "locate", "locate-small-noise",
                  "of white noise, at any angle and scales 0.8 to 1.25, to the host");
  small_noise.prepare = timed({0.8, 1.25}, Trouble::grain);
}

}  // namespace clpix::cases
