#include <cstring>

#include "cases/description.hpp"
#include "reference/pointwise.hpp"

namespace clpix::cases {
namespace {

Pixels mask_for(const Fixture& fixture, bool masked) {
  return masked ? reference::random_mask(fixture.job().size, 7) : Pixels{};
}

Verdict check_extremes(const MinMax& result, const Fixture& fixture, const Pixels& mask) {
  const std::string got = reference::describe(result);
  const std::string wanted = reference::describe(reference::minmax(fixture.picture(), mask));
  return got == wanted ? "" : got + "; not " + wanted;
}

Prepare to_host(bool masked = false) {
  return [=](Fixture& fixture) -> Job {
    const Pixels mask = mask_for(fixture, masked);
    const Operand in = fixture.input(), selection = fixture.input(mask);
    const auto result = std::make_shared<MinMax>();
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      *result = in.on_device() ? minmax(queue, in.device, selection.device, wait)
                               : minmax(queue, in.host, selection.host, wait);
      return Event{};
    };
    return {run, [=, &fixture] { return check_extremes(*result, fixture, mask); },
            bytes_of(in.shape()), [=] { return reference::describe(*result); }};
  };
}

Prepare to_device(bool masked) {
  return [=](Fixture& fixture) -> Job {
    const Pixels mask = mask_for(fixture, masked);
    const Operand in = fixture.input(), selection = fixture.input(mask);
    const Operand slot =
        fixture.output({sizeof(DeviceMinMax) / sizeof(cl_uint), 1}, Format::gray32u);
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      return minmax_into(queue, in.device, selection.device, slot.device.buffer(),
                         slot.device.offset(), wait);
    };
    const auto check = [=, &fixture] {
      DeviceMinMax got{};
      std::memcpy(&got, fixture.read_all(slot).data(), sizeof got);
      return check_extremes(
          {got.found != 0, got.min, got.max, {got.min_x, got.min_y}, {got.max_x, got.max_y}},
          fixture, mask);
    };
    return {run, check};
  };
}

}  // namespace

void describe_minmax(Description& minmax) {
  minmax.rank = 4;
  for (const Format format : formats_in({Layout::gray})) {
    minmax.tiny.emplace_back("to the host", to_host(), Size{150, 5}, format);
    minmax.tiny.emplace_back("to the device", to_device(false), Size{150, 5}, format);
    minmax.tiny.emplace_back("masked, to the host", to_host(true), tiny_size, format);
    minmax.tiny.emplace_back("masked, to the device", to_device(true), tiny_size, format);
  }
  for (const Memory memory : {Memory::device, Memory::ordinary}) {
    minmax.typical.emplace_back("to the host", to_host(), typical_size, Format::gray8, memory);
  }
  minmax.pins.push_back({0xa9400e03c9f479b3, in_formats({"masked", to_host(true), pinned_size, {}},
                                                        formats_in({Layout::gray}))});

  minmax.benchmark("core", {"minmax", to_host(), large_size, Format::gray16},
                   "values and locations on the host");
  minmax.vary_memory("minmax");
}

}  // namespace clpix::cases
