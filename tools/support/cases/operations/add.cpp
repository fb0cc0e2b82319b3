#include "cases/description.hpp"
#include "reference/pointwise.hpp"

namespace clpix::cases {
namespace {

enum class Sum { apart, in_place };

/// The first operand, and the sum.
std::pair<Operand, Operand> operands_of(Fixture& fixture, Sum where) {
  if (where == Sum::apart)
    return {fixture.input(), fixture.output(fixture.job().size, fixture.job().format)};
  const Operand both = fixture.in_place();
  return {both, both};
}

Prepare add_scalar(double value, Sum where) {
  return [=](Fixture& fixture) -> Job {
    const auto [first, sum] = operands_of(fixture, where);
    const auto run = [value, a = first, out = sum](const Queue& queue, const WaitList& wait) {
      if (a.on_device()) return add(queue, a.device, value, out.device, wait);
      add(queue, a.host, value, out.host, wait);
      return Event{};
    };
    const auto expected = [value, &fixture](Rect part) {
      return reference::add(fixture.picture().region(part), value);
    };
    return {run, [=, &fixture, out = sum] { return check_pixels(fixture, out, expected); },
            2 * bytes_of(sum.shape())};
  };
}

/// With `doubling`, the second operand is the very same view as the first.
Prepare add_images(Sum where, bool doubling = false) {
  return [=](Fixture& fixture) -> Job {
    const auto [first, sum] = operands_of(fixture, where);
    const Pixels second = doubling ? reference::copy_of(fixture.picture())
                                   : reference::noise(fixture.job().size, fixture.job().format, 2);
    const Operand b = doubling ? first : fixture.input(second);
    const auto run = [b, a = first, out = sum](const Queue& queue, const WaitList& wait) {
      if (a.on_device()) return add(queue, a.device, b.device, out.device, wait);
      add(queue, a.host, b.host, out.host, wait);
      return Event{};
    };
    const auto expected = [second, &fixture](Rect part) {
      return reference::add(fixture.picture().region(part), second.region(part));
    };
    return {run, [=, &fixture, out = sum] { return check_pixels(fixture, out, expected); }};
  };
}

}  // namespace

void describe_add(Description& add) {
  add.rank = 3;
  for (const Format format : {Format::bgr8, Format::gray16, Format::rgba32f}) {
    add.tiny.emplace_back("two images", add_images(Sum::apart), tiny_size, format);
    add.tiny.emplace_back("two images, in place", add_images(Sum::in_place), tiny_size, format);
    add.tiny.emplace_back("a scalar", add_scalar(77, Sum::apart), tiny_size, format);
    add.tiny.emplace_back("a scalar, in place", add_scalar(77, Sum::in_place), tiny_size, format);
  }

  add.typical.emplace_back("a scalar", add_scalar(9, Sum::in_place), typical_size, Format::gray8);
  add.typical.emplace_back("a region", add_images(Sum::in_place, true), typical_size, Format::gray8)
      .offset = 3;
  for (const Memory memory : {Memory::ordinary, Memory::pinned}) {
    add.typical.emplace_back("two images", add_images(Sum::apart), typical_size, Format::gray8,
                             memory);
  }

  add.pins.push_back({0xbb26e152eee14142,
                      in_formats({"a scalar", add_scalar(100.3, Sum::in_place), pinned_size, {}},
                                 formats_in({Layout::gray, Layout::bgr, Layout::rgba}))});

  add.benchmark("core", {"add", add_scalar(addend, Sum::in_place), large_size, Format::gray16},
                "a scalar, in place");
  add.vary_memory("add");
}

}  // namespace clpix::cases
