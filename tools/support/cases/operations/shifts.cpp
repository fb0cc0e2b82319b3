#include "reference/shifts.hpp"

#include <cmath>
#include <cstring>

#include "cases/description.hpp"

namespace clpix::cases {
namespace {

using Shifts = std::vector<Shift>;
constexpr double true_dx = 1.3, true_dy = -0.6;

ShiftOptions grid_of(int window, int search, int step, bool refine) {
  ShiftOptions options;
  options.window = window;
  options.search = search;
  options.step = step;
  options.refine = refine;
  return options;
}

/// The picture, with its columns moved two to the right and its rows one up, round its edges.
Pixels rolled(const ConstHostView& picture) {
  const int width = picture.width(), height = picture.height();
  const Pixels across{picture.size(), picture.format()};
  Pixels both{picture.size(), picture.format()};
  reference::paste(picture.region({0, 0, width - 2, height}), across, {2, 0});
  reference::paste(picture.region({width - 2, 0, 2, height}), across);
  reference::paste(across.region({0, 1, width, height - 1}), both);
  reference::paste(across.region({0, 0, width, 1}), both, {0, height - 1});
  return both;
}

/// Compares a few windows with brute force. Refined shifts must all be near the true one.
Verdict check_shifts(const Shifts& found, const reference::ImagePair& images,
                     const ShiftOptions& options) {
  const std::vector<Rect> windows = reference::windows_of(images.first.size(), options);
  if (found.size() != windows.size())
    return "there are " + std::to_string(found.size()) + " shifts";
  const std::size_t side = 2 * options.search + 1;
  const std::size_t affordable = 1 + 2'000'000 / (side * side * options.window * options.window);
  for (std::size_t i = 0; i < found.size(); i += found.size() / affordable + 1) {
    Shift whole = found[i];
    const Shift wanted = reference::whole_shift(images, windows[i], {}, options);
    if (options.refine) std::tie(whole.dx, whole.dy) = std::pair(wanted.dx, wanted.dy);
    if (std::string fault = reference::difference(whole, wanted, 1e-5); !fault.empty())
      return fault;
  }
  for (const Shift& shift : found) {
    if (options.refine && !(std::hypot(shift.dx - true_dx, shift.dy - true_dy) < 0.1)) {
      return "a refined shift is " + reference::describe(shift);
    }
  }
  return {};
}

/// Refined shifts are those of particles, and others those of the picture. Refined ones differ
/// between devices in their last bits, so they are not pinned.
Job measure(Fixture& fixture, const ShiftOptions& options, bool stays_on_device = false) {
  const Case& job = fixture.job();
  const Pixels first = options.refine ? reference::particles(job.size, job.format, 3)
                                      : reference::copy_of(fixture.picture());
  const Pixels second = options.refine
                            ? reference::particles(job.size, job.format, 3, true_dx, true_dy)
                            : rolled(first);
  const Pixels mask = options.min_cover < 1 ? reference::random_mask(job.size, 1) : Pixels{};
  const Operand a = fixture.input(first), b = fixture.input(second),
                selection = fixture.input(mask);
  const auto check = [=](const Shifts& found) {
    return check_shifts(found, {first, second, mask, {}}, options);
  };
  if (stays_on_device) {
    const std::size_t count = reference::area(shift_grid(job.size, options));
    const Operand out =
        fixture.output({static_cast<int>(count * sizeof(Shift) / 4), 1}, Format::gray32u);
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      return shifts_into(queue, {a.device, selection.device}, b.device, out.device.buffer(),
                         out.device.offset(), options, wait);
    };
    return {run, [=, &fixture] {
              Shifts found(count);
              std::memcpy(found.data(), fixture.read_all(out).data(), count * sizeof(Shift));
              return check(found);
            }};
  }
  const auto found = std::make_shared<Shifts>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *found = a.on_device()
                 ? shifts(queue, MaskedImage{a.device, selection.device}, b.device, options, wait)
                 : shifts(queue, MaskedHostImage{a.host, selection.host}, b.host, options, wait);
    return Event{};
  };
  const auto text = [=] {
    std::string all;
    for (const Shift& shift : *found) all += reference::describe(shift) + '\n';
    return all;
  };
  return {run, [=] { return check(*found); }, 0, text};
}

Prepare with(const ShiftOptions& options, bool stays_on_device = false) {
  return [=](Fixture& fixture) { return measure(fixture, options, stays_on_device); };
}

/// The case's pattern is the window, and its margin the search. Windows overlap by half.
Prepare timed(bool refine) {
  return [=](Fixture& fixture) {
    const Case& job = fixture.job();
    const int window = job.pattern.width, room = std::min(job.size.width, job.size.height) - window;
    if (room < 4) throw Skipped("the picture is too small");
    ShiftOptions options =
        grid_of(window, std::min(job.margin, room / 2), (window + 1) / 2, refine);
    options.method = job.method;
    if (job.match.engine == Engine::direct) options.engine = Engine::direct;
    return measure(fixture, options);
  };
}

}  // namespace

void describe_shifts(Description& shifts) {
  shifts.rank = 8;
  const ShiftOptions whole = grid_of(5, 3, 4, false), refined = grid_of(14, 3, 9, true);
  ShiftOptions masked = whole;
  masked.min_cover = 0.2;
  shifts.tiny.emplace_back("whole pixels", with(whole), Size{16, 12}, Format::bgr8);
  shifts.tiny.emplace_back("masked", with(masked, true), Size{16, 12}, Format::gray32f);
  shifts.tiny.emplace_back("refined", with(refined), Size{20, 20}, Format::gray16);

  shifts.typical.emplace_back("refined, on the device", with(grid_of(20, 3, 30, true), true),
                              typical_size, Format::gray8);
  shifts.typical.emplace_back("from the host", with(grid_of(9, 3, 25, false)), typical_size,
                              Format::gray32f, Memory::ordinary);

  for (const auto& [options, hash] :
       {std::pair{whole, 0x814357bd891d594eU}, std::pair{masked, 0x411e2855b1fdcd4cU}}) {
    shifts.pins.push_back({hash, in_formats({"a grid", with(options), {30, 20}, Format::gray8},
                                            formats_in({Layout::gray, Layout::bgr}))});
  }

  Case& base = shifts.benchmark("shifts", {"shifts-32", timed(false), {1024, 1024}, Format::gray8},
                                "search 16, step 16, whole pixels, to the host");
  base.operation = "match";
  base.pattern = {32, 32};
  base.margin = 16;
  shifts.vary("shifts-32", "shifts", "shifts-32-refined", "refined, on particles").prepare =
      timed(true);
  shifts.vary("shifts-32", "shifts", "shifts-32-u16", "whole pixels").format = Format::gray16;
  shifts.vary("shifts-32", "shifts", "shifts-32-f32", "whole pixels").format = Format::gray32f;
}

}  // namespace clpix::cases
