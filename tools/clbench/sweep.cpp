#include <algorithm>
#include <array>

#include "clbench/studies.hpp"

namespace clpix::bench {
namespace {

/// Dense where the engines cross, then on both sides of each power of two.
constexpr std::array sides{3,   4,   5,   6,   7,   8,    9,    11,   13,   15,   16,   17,  20,
                           24,  28,  32,  33,  40,  48,   64,   65,   96,   128,  129,  192, 256,
                           257, 384, 512, 513, 768, 1024, 1025, 1536, 2048, 2049, 3000, 4000};

constexpr double cliff_ratio = 2;
constexpr double allowed_auto_ratio = 1.2;
/// Once direct is this much slower than fft, it is not tried on larger templates.
constexpr double hopeless_ratio = 3;

void sweep_sides(const Session& session, Rig& rig, Case job, Sweep& sweep) {
  // The image must be the same for all sides, so first find one that fits.
  job = resized(job, measure_or_throw(session, rig, job).job.size);
  job.pattern_picture = {};
  sweep.data = to_string(job.size) + " " + to_string(job.format);
  bool with_direct = true;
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
    SideTimes times{side, time(Engine::automatic), time(Engine::fft), {}};
    if (with_direct) times.direct = time(Engine::direct);
    if (!fits) break;
    with_direct = times.direct && times.direct->value < hopeless_ratio * times.fft.value;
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

void list_cliffs(Sweep& sweep) {
  const auto note = [&](Estimate ratio, double limit, const std::string& slow,
                        const std::string& fast) {
    if (ratio.value <= limit || !ratio.is_reliable) return;
    sweep.cliffs.push_back(slow + " takes " + figure(ratio.value) + " times as long as " + fast);
  };
  const SideTimes* previous = nullptr;
  for (const SideTimes& times : sweep.sides) {
    const std::string name = "side " + std::to_string(times.side);
    const Estimate direct = times.direct.value_or(times.fft);
    note(times.automatic / (direct.value < times.fft.value ? direct : times.fft),
         allowed_auto_ratio, "auto at " + name, "the better engine");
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
}

}  // namespace

Sweep study_cliffs(const Session& session, const Adapt& adapt) {
  Session brief = session;
  brief.seconds /= 10;
  const auto rig = session.rig();
  Sweep sweep;
  // A CPU would need many minutes for the large image.
  const int side = session.runtime.device().kind == DeviceKind::cpu ? 2048 : 8000;
  sweep_sides(brief, *rig, adapt(resized(case_named("match-16"), {side, side})), sweep);
  for (const char* name :
       {"gray", "add", "minmax", "lbp", "lbp-circular", "match-16", "match-64"}) {
    const Case job = adapt(case_named(name));
    if (reference::is_float(job.format) && !job.lbp.is_square()) continue;
    sweep_layouts(brief, *rig, job, sweep);
  }
  list_cliffs(sweep);
  return sweep;
}

}  // namespace clpix::bench
