#include "cases/description.hpp"
#include "reference/pointwise.hpp"

namespace clpix::cases {
namespace {

Job to_gray(Fixture& fixture) {
  const Operand in = fixture.input();
  const Operand out =
      fixture.output(fixture.job().size, make_format(element_of(fixture.job().format)));
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    if (in.on_device()) return grayscale(queue, in.device, out.device, wait);
    grayscale(queue, in.host, out.host, wait);
    return Event{};
  };
  const auto expected = [&fixture](Rect part) {
    return reference::grayscale(fixture.picture().region(part));
  };
  return {run, [=, &fixture] { return check_pixels(fixture, out, expected); },
          bytes_of(in.shape()) + bytes_of(out.shape())};
}

}  // namespace

void describe_gray(Description& gray) {
  gray.rank = 1;
  for (const Format format : {Format::bgr8, Format::rgba8, Format::rgb16s, Format::bgra32f}) {
    gray.tiny.emplace_back("gray", to_gray, tiny_size, format);
  }
  gray.typical.emplace_back("gray", to_gray, typical_size, Format::bgr8);
  gray.pins.push_back({0x05c51ae7feffb6d5, in_formats({"gray", to_gray, pinned_size, {}},
                                                      formats_in({Layout::rgb, Layout::bgr,
                                                                  Layout::rgba, Layout::bgra}))});

  gray.benchmark("core", {"gray", to_gray, large_size, Format::bgr8}, "colour to gray");
  gray.vary_memory("gray");
}

}  // namespace clpix::cases
