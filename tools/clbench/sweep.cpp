#include <algorithm>
#include <array>

#include "clbench/studies.hpp"

namespace clpix::bench {
namespace {

/// Dense where the engines cross, then on both sides of each power of two.
constexpr std::array sides{3,   4,   5,   6,   7,   8,    9,    11,   13,   15,   16,   17,  20,
                           24,  28,  32,  33,  40,  48,   64,   65,   96,   128,  129,  192, 256,
                           257, 384, 512, 513, 768, 1024, 1025, 1536, 2048, 2049, 3000, 4000};
constexpr std::array windows{8,  9,  11, 13, 16, 17, 21, 25, 31,  32,
                             33, 41, 48, 63, 64, 65, 81, 96, 127, 128};
constexpr std::array margins{2,  3,  4,  5,  7,  8,  10, 12, 15, 16,
                             17, 20, 24, 31, 32, 33, 40, 48, 63, 64};

constexpr double cliff_ratio = 2;
constexpr double allowed_auto_ratio = 1.2;
/// For ten times the windows.
constexpr double allowed_tenfold_ratio = 11;
/// Once an engine is this much slower than fft, it is not tried on larger templates.
constexpr double hopeless_ratio = 3;

void sweep_sides(const Session& session, Rig& rig, Case job, Sweep& sweep) {
  // The image must be the same for all sides, so first find one that fits.
  job = resized(job, measure_or_throw(session, rig, job).job.size);
  job.pattern_picture = {};
  sweep.data = to_string(job.size) + " " + to_string(job.format);
  bool with_direct = true, with_fused = true;
  for (const int side : sides) {
    if (2 * side > std::min(job.size.width, job.size.height)) break;
    job.pattern = {side, side};
    bool fits = true;
    const auto time = [&](Engine engine) {
      job.match.engine = engine;
      const CaseResult result = measure_or_throw(session, rig, job);
      fits = fits && !result.scaled_from;
      return result.wall.estimate();
    };
    SideTimes times{side, time(Engine::automatic), time(Engine::fft), {}, {}};
    if (with_direct) times.direct = time(Engine::direct);
    if (with_fused) times.fused = time(Engine::fused);
    if (!fits) break;
    const auto has_hope = [&](const std::optional<Estimate>& ms) {
      return ms && ms->value < hopeless_ratio * times.fft.value;
    };
    with_direct = has_hope(times.direct);
    with_fused = has_hope(times.fused);
    sweep.sides.push_back(times);
  }
}

void sweep_layouts(const Session& session, Rig& rig, Case job, Sweep& sweep) {
  const CaseResult plain = measure_or_throw(session, rig, job);
  const Size size = plain.job.size;
  for (const auto& [narrower, offset] : {std::pair{0, 0}, {1, 0}, {0, 1}, {3, 3}, {8, 7}}) {
    job = resized(job, {std::max(size.width - narrower, 1), size.height});
    job.offset = offset;
    const CaseResult result = narrower + offset == 0 ? plain : measure_or_throw(session, rig, job);
    sweep.layouts.push_back({job.name, result.job.size.width, offset, result.wall.estimate(),
                             result.ms_per_megapixel() / plain.ms_per_megapixel()});
  }
}

/// The grid of a case of shifts, whose windows overlap by half.
ShiftOptions grid_of(const Case& job) {
  ShiftOptions options;
  options.window = job.pattern.width;
  options.search = job.margin;
  options.step = (options.window + 1) / 2;
  return options;
}

bool has_room(const Case& job) {
  return job.pattern.width + 2 * job.margin <= std::min(job.size.width, job.size.height);
}

/// Adds nothing if the picture is too small for the case, or the device is.
void time_shifts(const Session& session, Rig& rig, const Case& job, std::vector<ShiftTime>& times) {
  if (!has_room(job)) return;
  const CaseResult result = measure_or_throw(session, rig, job);
  if (result.scaled_from) return;
  times.push_back({job.pattern.width, job.margin,
                   reference::area(shift_grid(job.size, grid_of(job))), result.wall.estimate()});
}

void sweep_shifts(const Session& session, Rig& rig, const Case& usual, ShiftSweep& sweep) {
  sweep.data = to_string(usual.size) + " " + to_string(usual.format);
  Case job = usual;
  for (const int window : windows) {
    job.pattern = {window, window};
    time_shifts(session, rig, job, sweep.windows);
  }
  job = usual;
  for (const int margin : margins) {
    job.margin = margin;
    time_shifts(session, rig, job, sweep.margins);
  }
}

/// Type and size together, since an engine that suits small windows may be hopeless on large ones.
void sweep_types(const Session& session, Rig& rig, Case job, ShiftSweep& sweep) {
  for (const int window : {32, 64, 128, 256}) {
    job.pattern = {window, window};
    job.margin = window / 2;
    std::vector<ShiftTime> times;
    for (const auto& [format, has_holes, work] : {std::tuple{Format::gray8, false, 1.0},
                                                  {Format::gray16, false, 2.0},
                                                  {Format::gray32f, false, 4.0},
                                                  {Format::gray8, true, 2.0}}) {
      job.format = format;
      job.is_masked = has_holes;
      const std::size_t before = times.size();
      time_shifts(session, rig, job, times);
      if (times.size() == before) return;
      sweep.types.push_back({window,
                             to_string(element_of(format)) + (has_holes ? " with holes" : ""),
                             times.back().ms, times.back().ms / times[0].ms, work});
    }
  }
}

/// Times some rows of the grid, and ten times as many.
void sweep_counts(const Session& session, Rig& rig, Case job, ShiftSweep& sweep) {
  const ShiftOptions grid = grid_of(job);
  const int tenth = has_room(job) ? shift_grid(job.size, grid).height / 10 : 0;
  if (tenth == 0) return;
  for (const int rows : {tenth, 10 * tenth}) {
    job.size.height = grid.window + 2 * grid.search + (rows - 1) * grid.step;
    time_shifts(session, rig, job, sweep.counts);
  }
  if (sweep.counts.size() != 2) sweep.counts.clear();
}

Estimate least(Estimate a, Estimate b) {
  return a.value < b.value ? a : b;
}

std::string name_of(const ShiftTime& time) {
  return "window " + std::to_string(time.window) + " with margin " + std::to_string(time.margin);
}

void list_cliffs(Sweep& sweep) {
  const auto note = [&](Estimate ratio, double limit, const std::string& slow,
                        const std::string& fast) {
    if (ratio.value <= limit || !ratio.is_reliable) return;
    sweep.cliffs.push_back(slow + " takes " + figure(ratio.value) + " times as long as " + fast);
  };
  const SideTimes* previous = nullptr;
  for (const SideTimes& times : sweep.sides) {
    const std::string name = "side " + std::to_string(times.side);
    const Estimate best =
        least(times.fft, least(times.direct.value_or(times.fft), times.fused.value_or(times.fft)));
    note(times.automatic / best, allowed_auto_ratio, "auto at " + name, "the best engine");
    if (previous != nullptr) {
      const std::string before = "side " + std::to_string(previous->side);
      note(times.automatic / previous->automatic, cliff_ratio, name, before);
      note(previous->automatic / times.automatic, cliff_ratio, before, name);
    }
    previous = &times;
  }
  for (const LayoutTime& layout : sweep.layouts) {
    note(layout.slowdown, cliff_ratio,
         layout.name + " of width " + std::to_string(layout.width) + " at offset " +
             std::to_string(layout.offset),
         "without a gap or an offset");
  }
  for (const VariantTime& variant : sweep.variants) {
    note(variant.slowdown / Estimate{variant.work}, cliff_ratio,
         "for its work, " + variant.name + " with " + variant.change, "without");
  }
  // More work may take more time, and less work need not take less: a cliff is slow by both counts.
  const auto compare = [&](const ShiftTime& slow, const ShiftTime& fast) {
    if ((slow.ms / fast.ms).value <= cliff_ratio) return;
    note(slow.ps_per_product() / fast.ps_per_product(), cliff_ratio,
         "for each product, " + name_of(slow), name_of(fast));
  };
  for (const auto* times : {&sweep.shifts.windows, &sweep.shifts.margins}) {
    for (std::size_t i = 1; i < times->size(); ++i) {
      compare((*times)[i], (*times)[i - 1]);
      compare((*times)[i - 1], (*times)[i]);
    }
  }
  for (const ShiftTypeTime& type : sweep.shifts.types) {
    note(type.slowdown / Estimate{type.work}, cliff_ratio,
         "for its work, window " + std::to_string(type.window) + " on " + type.pixels,
         "on plain u8");
  }
  if (const auto& counts = sweep.shifts.counts; !counts.empty()) {
    note(counts[1].ms / counts[0].ms, allowed_tenfold_ratio,
         "a grid of " + std::to_string(counts[1].count) + " windows",
         "one of " + std::to_string(counts[0].count));
  }
}

}  // namespace

Sweep study_cliffs(const Session& session, const Adapt& adapt) {
  Session brief = session;
  brief.seconds /= 10;
  const auto rig = session.rig();
  Sweep sweep;
  // A CPU would need many minutes for the large image.
  const bool is_cpu = session.runtime.device().kind == DeviceKind::cpu;
  const int side = is_cpu ? 2048 : 8000;
  sweep_sides(brief, *rig, adapt(resized(case_named("match-16"), {side, side})), sweep);
  for (const char* name :
       {"gray", "add", "minmax", "lbp", "lbp-circular", "match-16", "match-64"}) {
    const Case job = adapt(case_named(name));
    if (reference::is_float(job.format) && !job.lbp.is_square()) continue;
    sweep_layouts(brief, *rig, job, sweep);
  }
  sweep.variants = time_variants(brief, *rig, adapt);
  const auto shifts_on = [&](int length) {
    const Case& usual = case_named("shifts-32");
    Case job = adapt(resized(usual, {length, length}));
    job.pattern = usual.pattern;
    return job;
  };
  sweep_shifts(brief, *rig, shifts_on(is_cpu ? 512 : 1024), sweep.shifts);
  sweep_types(brief, *rig, shifts_on(is_cpu ? 1024 : 2048), sweep.shifts);
  sweep_counts(brief, *rig, shifts_on(side), sweep.shifts);
  list_cliffs(sweep);
  return sweep;
}

}  // namespace clpix::bench
