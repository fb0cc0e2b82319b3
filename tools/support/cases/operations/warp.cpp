#include "reference/warp.hpp"

#include "cases/description.hpp"

namespace clpix::cases {
namespace {

/// No place comes near a whole or half pixel by less than its rounding.
constexpr Matrix turned{0.96875, -0.25, 3.1, 0.25, 0.96875, -4.3};

Prepare warping(const Matrix& matrix, bool masked = false) {
  return [=](Fixture& fixture) -> Job {
    const Pixels mask = masked ? reference::random_mask(fixture.job().size, 7) : Pixels{};
    const Operand in = fixture.input(), selection = fixture.input(mask);
    const Operand out = fixture.output(fixture.job().size, fixture.job().format);
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      return in.on_device()
                 ? warp(queue, {in.device, selection.device}, out.device, matrix, {1}, wait)
                 : warp(queue, {in.host, selection.host}, out.host, matrix, {1}, wait);
    };
    const auto check = [=, &fixture] {
      return reference::warp_fault(fixture.read_all(out), fixture.picture(), mask, matrix, 1, 500);
    };
    return {run, check, bytes_of(in.shape()) + bytes_of(out.shape())};
  };
}

}  // namespace

void describe_warp(Description& warp) {
  warp.rank = 12;
  warp.tiny.emplace_back("turned", warping(turned), Size{19, 13}, Format::gray16);
  warp.tiny.emplace_back("masked", warping(translation(0.25, -1.75), true), Size{9, 5},
                         Format::rgb32f);
  for (const Memory memory : {Memory::device, Memory::ordinary})
    warp.typical.emplace_back("turned", warping(turned), typical_size, Format::gray8, memory);
  // Values between pixels need not have the same bits on every device.
  warp.pins.push_back(
      {0xb3ef9ae3abddb0d7,
       in_formats({"whole pixels", warping({0, -1, 150, 1, 0, -7}, true), pinned_size, {}},
                  formats_in({Layout::gray, Layout::bgra}))});
  warp.benchmark("films", {"warp", warping(turned), full_hd, Format::gray16},
                 "turned by 14 degrees")
      .operation = "register";
}

}  // namespace clpix::cases
