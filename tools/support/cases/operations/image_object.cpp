// Pixels that go into an image object and out again, and a search of one.
#include <algorithm>
#include <cmath>

#include "cases/description.hpp"
#include "cases/image_objects.hpp"
#include "cases/templates.hpp"

namespace clpix::cases {
namespace {

/// What a sample is once an object of this channel type has held it.
double as_stored(double value, cl_channel_type type) {
  if (type == CL_SIGNED_INT8) return std::clamp(value, -128.0, 127.0);
  if (type != CL_HALF_FLOAT || value == 0) return value;
  const int last_place = std::max(std::ilogb(value), -14) - 10;
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place) + 0.0;
}

/// Every device with image objects has these types in RGBA.
Case round_trip(const char* name, cl_channel_type type, Element element, Size size) {
  const auto prepare = [type](Fixture& fixture) -> Job {
    const Size sides = fixture.job().size;
    const Operand in = fixture.input(), out = fixture.output(sides, fixture.job().format);
    const ImageObject object(fixture.queue().runtime(), {sides.width + 3, sides.height + 2},
                             {CL_RGBA, type});
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      const Target part = object.region({2, 1, sides.width, sides.height});
      return add(queue, part, 0, out.device, {add(queue, in.device, 0, part, wait)});
    };
    const auto expected = [&fixture, type](Rect part) {
      Pixels pixels = reference::copy_of(fixture.picture().region(part));
      for (int i = 0; i < 4 * part.width * part.height; ++i) {
        const Point at{i / 4 % part.width, i / 4 / part.width};
        reference::set_sample(pixels, at, i % 4,
                              as_stored(reference::sample(pixels, at, i % 4), type));
      }
      return pixels;
    };
    return {run, [=, &fixture] { return check_pixels(fixture, out, expected); }};
  };
  const Format format = make_format(element, Layout::rgba);
  if (type != CL_SIGNED_INT8) return {name, prepare, size, format};
  return {name, prepare, reference::noise(size, format, 1, {-200, 200})};
}

Job find_in_object(Fixture& fixture) {
  if (fixture.job().format != Format::gray8) throw Skipped("it needs a gray picture of 8 bits");
  const std::vector<Pattern> patterns = patterns_of(fixture);
  const Matcher matcher = matcher_of(fixture, patterns, fixture.job().method, fixture.job().match);
  const ImageObject object(fixture.queue().runtime(), fixture.job().size, {CL_R, CL_UNORM_INT8},
                           reference::copy_of(fixture.picture()).data());
  const auto hits = std::make_shared<std::vector<Match>>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *hits = matcher.find(queue, object, {}, wait);
    return Event{};
  };
  const auto check = [=, &fixture]() -> Verdict {
    const std::string wanted = text_of(matcher.find(fixture.queue(), fixture.picture()));
    return text_of(*hits) == wanted ? "" : text_of(*hits) + "; not " + wanted;
  };
  return {run, check, 0, [=] { return text_of(*hits); }};
}

}  // namespace

void describe_image_object(Description& objects) {
  objects.tiny.push_back(round_trip("bytes", CL_UNORM_INT8, Element::u8, tiny_size));
  objects.tiny.push_back(round_trip("signed bytes", CL_SIGNED_INT8, Element::s16, tiny_size));
  objects.tiny.push_back(round_trip("halves", CL_HALF_FLOAT, Element::f32, tiny_size));
  objects.typical.push_back(round_trip("halves", CL_HALF_FLOAT, Element::f32, typical_size));
  objects.pins.push_back({0x6bf30140eb9e5e34, {round_trip("halves", CL_HALF_FLOAT, Element::f32, pinned_size)}});

  Case& search =
      objects.benchmark("templates", {"find-object", find_in_object, full_hd, Format::gray8},
                        "find-64, in an image object");
  search.operation = "match";
  search.pattern = {64, 64};
}

}  // namespace clpix::cases
