#include "reference/shifts.hpp"

#include <cmath>
#include <cstring>

#include "cases/description.hpp"
#include "reference/flows.hpp"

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

/// Leaves out one pixel in a hundred.
Pixels dead_pixels(Size size) {
  Pixels alive{size, Format::gray8};
  reference::fill(alive, 1);
  reference::Random random{1};
  for (std::size_t left = reference::area(size) / 100; left > 0; --left)
    reference::set_pixel(alive, random.point_in(size), 0);
  return alive;
}

/// Compares a few windows with brute force, unless even one would take too long. Then every window
/// must be a perfect match at the true shift. Refined shifts must all be near the true one.
Verdict check_shifts(const Shifts& found, const reference::ImagePair& images,
                     const ShiftOptions& options) {
  const std::vector<Rect> windows = reference::windows_of(images.first.size(), options);
  if (found.size() != windows.size())
    return "there are " + std::to_string(found.size()) + " shifts";
  const std::size_t side = 2 * options.search + 1;
  const std::size_t products = side * side * options.window * options.window;
  const bool is_affordable = products < 30'000'000;
  for (std::size_t i = 0; is_affordable && i < found.size();
       i += found.size() / (1 + 2'000'000 / products) + 1) {
    const Shift wanted = reference::whole_shift(images, windows[i], {}, options);
    Shift whole = options.refine ? wanted : found[i];
    std::tie(whole.score, whole.rival) = std::pair(found[i].score, found[i].rival);
    if (std::string fault = reference::difference(whole, wanted, 1e-5); !fault.empty())
      return fault;
  }
  for (const Shift& shift : found) {
    const float perfect = lower_is_better(options.method) ? 0 : 1;
    const bool is_right = options.refine
                              ? std::hypot(shift.dx - true_dx, shift.dy - true_dy) < 0.1
                              : is_affordable || (shift.dx == 2 && shift.dy == -1 &&
                                                  (!reference::is_normalised(options.method) ||
                                                   std::abs(shift.score - perfect) < 1e-6));
    if (!is_right) return "a shift is " + reference::describe(shift);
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
  const Pixels other_mask = job.is_masked ? dead_pixels(job.size) : Pixels{};
  const Pixels mask = job.is_masked           ? other_mask
                      : options.min_cover < 1 ? reference::random_mask(job.size, 1)
                                              : Pixels{};
  const Operand a = fixture.input(first), b = fixture.input(second),
                selection = fixture.input(mask), other_selection = fixture.input(other_mask);
  const auto check = [=](const Shifts& found) {
    return check_shifts(found, {first, second, mask, other_mask}, options);
  };
  if (stays_on_device) {
    const std::size_t count = reference::area(shift_grid(job.size, options));
    const Operand out =
        fixture.output({static_cast<int>(count * sizeof(Shift) / 4), 1}, Format::gray32u);
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      return shifts_into(queue, {a.device, selection.device}, {b.device, other_selection.device},
                         out.device.buffer(), out.device.offset(), options, wait);
    };
    return {run, [=, &fixture] {
              Shifts found(count);
              std::memcpy(found.data(), fixture.read_all(out).data(), count * sizeof(Shift));
              return check(found);
            }};
  }
  const auto found = std::make_shared<Shifts>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *found = a.on_device() ? shifts(queue, View{a.device, selection.device},
                                    {b.device, other_selection.device}, options, wait)
                           : shifts(queue, View{a.host, selection.host},
                                    {b.host, other_selection.host}, options, wait);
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
    if (job.match.engine != Engine::clfft) options.engine = job.match.engine;
    if (job.is_masked) options.min_cover = 0.9;
    return measure(fixture, options);
  };
}

/// With the default options, so most windows of a large picture lie beyond their own search.
Job strained(Fixture& fixture) {
  const Size size = fixture.job().size;
  if (std::min(size.width, size.height) < 64) throw Skipped("the picture is too small");
  const reference::Flow flow = reference::strain(size, 0.1);
  const auto [first, second] =
      reference::flow_pair(size, fixture.job().format, reference::speckle, flow);
  const Operand a = fixture.input(first), b = fixture.input(second);
  const auto found = std::make_shared<Shifts>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *found = a.on_device() ? shifts(queue, a.device, b.device, {}, wait)
                           : shifts(queue, a.host, b.host, {}, wait);
    return Event{};
  };
  return {run, [=]() -> Verdict {
            for (const Shift& shift : *found) {
              const bool is_inside = reference::stays_inside(shift, 32, flow, size);
              const bool is_right = shift.status == ShiftStatus::ok
                                        ? reference::error_of(shift, flow) < (is_inside ? 0.05 : 1)
                                        : !is_inside;
              if (!is_right) return "a shift is " + reference::describe(shift);
            }
            return std::string(found->empty() ? "there are no shifts" : "");
          }};
}

}  // namespace

void describe_shifts(Description& shifts) {
  shifts.rank = 8;
  const ShiftOptions whole = grid_of(5, 3, 4, false);
  ShiftOptions masked = whole;
  masked.min_cover = 0.2;
  shifts.tiny.emplace_back("whole pixels", with(whole), Size{16, 12}, Format::bgr8);
  shifts.tiny.emplace_back("masked, to the host", with(masked), Size{11, 11}, Format::gray32f);
  shifts.tiny.emplace_back("masked", with(masked, true), Size{16, 12}, Format::gray32f);
  ShiftOptions transformed = whole, refined = grid_of(14, 3, 9, true);
  transformed.engine = Engine::fft;
  shifts.tiny.emplace_back("transformed", with(transformed), Size{15, 11}, Format::gray8);
  ShiftOptions corrected = transformed;
  corrected.min_cover = 0.5;
  shifts.tiny.emplace_back("few holes", with(corrected), Size{15, 11}, Format::gray8).is_masked =
      true;
  corrected.engine = Engine::fused;
  shifts.tiny.emplace_back("few holes, fused", with(corrected), Size{11, 11}, Format::gray8)
      .is_masked = true;
  refined.guesses = {{0, 0}};  // So that a simulator need not look for repeats.
  refined.shape = WindowShape::translation;
  shifts.tiny.emplace_back("affine, then translation", with(refined), Size{20, 20}, Format::gray16);
  refined.shape = WindowShape::quadratic;
  shifts.tiny.emplace_back("quadratic", with(refined), Size{20, 20}, Format::gray16);

  shifts.typical.emplace_back("refined, on the device", with(grid_of(20, 3, 30, true), true),
                              typical_size, Format::gray8);
  shifts.typical.emplace_back("from the host", with(grid_of(9, 3, 25, false)), typical_size,
                              Format::gray32f, Memory::ordinary);

  shifts.typical.emplace_back("transformed", with(transformed, true), Size{19, 15}, Format::gray8);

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
  shifts.vary("shifts-32", "shifts", "shifts-32-holes", "1% of both pictures masked").is_masked =
      true;
  Case& large =
      shifts.vary("shifts-32-u16", "shifts", "shifts-128-u16", "search 64, step 64, whole pixels");
  large.size = {2048, 2048};
  large.pattern = {128, 128};
  large.margin = 64;
  shifts.vary("shifts-128-u16", "shifts", "shifts-128-f32", "whole pixels").format =
      Format::gray32f;
  shifts
      .benchmark("shifts", {"field-affine", strained, {1024, 1024}, Format::gray8},
                 "speckle under 10% strain, with the defaults")
      .operation = "match";
}

}  // namespace clpix::cases
