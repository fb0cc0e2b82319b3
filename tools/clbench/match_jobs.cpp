// The cases that match templates.
#include <algorithm>
#include <cmath>

#include "clbench/host_code.hpp"
#include "clbench/jobs.hpp"
#include "reference/match.hpp"
#include "reference/noise.hpp"

namespace clpix::bench {
namespace {

/// The products that brute force may spend on one case.
constexpr std::size_t check_effort = 60'000'000;
/// Of an approximate engine, as a share of the largest score. More is a fault, not rounding.
constexpr double greatest_error = 0.01;

struct Pattern {
  ConstHostView pixels;
  Point origin;  ///< Where it was cut from the picture, unless it is the user's.
  ImageView device;
};

std::vector<Pattern> patterns_of(Stage& stage) {
  const Case& job = stage.job();
  const bool given = job.pattern_picture.data() != nullptr;
  reference::Random random{2};
  std::vector<Pattern> patterns(job.pattern_count);
  for (Pattern& pattern : patterns) {
    const Point at = given ? Point{} : random.point_in(map_size(job.size, job.pattern));
    const ConstHostView& source = given ? job.pattern_picture : stage.picture();
    pattern.pixels = source.region({at.x, at.y, job.pattern.width, job.pattern.height});
    pattern.origin = at;
    pattern.device = stage.device_copy(pattern.pixels);
  }
  return patterns;
}

std::vector<Matcher> matchers_of(const Stage& stage, const std::vector<Pattern>& patterns) {
  const Case& job = stage.job();
  std::vector<Template> templates;
  templates.reserve(patterns.size());
  for (const Pattern& pattern : patterns) templates.emplace_back(pattern.device);
  std::vector<Matcher> matchers;
  if (job.templates == Templates::apart) {
    for (const Template& one : templates) {
      matchers.emplace_back(stage.queue(), one, job.method, job.match);
    }
  } else {
    matchers.emplace_back(stage.queue(), templates, job.method, job.match);
  }
  return matchers;
}

/// Compares with brute force at the crop, the corners and random windows. Those lie on a few rows,
/// so that little of the map need be fetched.
Verdict check_map(const Stage& stage, const Pattern& pattern, const Operand& map) {
  constexpr std::size_t most_rows = 24;
  const Case& job = stage.job();
  const Size size = map.shape().size();
  const std::size_t windows = std::clamp<std::size_t>(
      check_effort / job.pattern_count / reference::area(job.pattern), 7, 2400);
  std::vector<Point> anchors = reference::sample_positions(size, std::min(windows - 1, most_rows));
  anchors.push_back(pattern.origin);

  const reference::BruteForce truth{stage.picture(), pattern.pixels, job.method};
  const bool approximate = job.match.engine == Engine::clfft;
  reference::Random random{3};
  double error = 0;
  double largest = 0;
  for (Point at : anchors) {
    const Pixels row = stage.read(map, {0, at.y, size.width, 1});
    for (std::size_t i = 0; i < windows / anchors.size(); ++i, at.x = random.point_in(size).x) {
      const float score = reference::row<float>(row, 0)[at.x];
      if (!approximate) {
        if (std::string fault = truth.check(score, at); !fault.empty()) return fault;
        continue;
      }
      const double wanted = truth.at(at).value;
      if (std::isnan(wanted) != std::isnan(score)) return truth.check(score, at);
      error = std::fmax(error, std::abs(score - wanted));
      largest = std::fmax(largest, std::abs(wanted));
    }
  }
  Verdict verdict;
  if (approximate) verdict.error = largest > 0 ? error / largest : error;
  if (verdict.error > greatest_error) verdict.fault = "scores are off by " + std::to_string(error);
  return verdict;
}

}  // namespace

Job match_job(Stage& stage) {
  const Case& job = stage.job();
  const Operand image = stage.input();
  const std::vector<Pattern> patterns = patterns_of(stage);
  std::vector<ImageView> maps;
  maps.reserve(patterns.size());
  while (maps.size() < patterns.size()) {
    maps.push_back(stage.output(map_size(job.size, job.pattern), Format::gray32f).device);
  }
  const HostView host_map = stage.outputs().front().host;

  Job work;
  if (job.host_threads > 0) {
    work.run = [=, &job](const Queue&) {
      host_match(image.host, patterns[0].pixels, host_map, job.host_threads);
      return Event{};
    };
  } else if (image.on_device() && job.templates == Templates::per_call) {
    work.run = [=, &job](const Queue& queue) {
      return match_template(queue, image.device, patterns[0].device, maps[0], job.method,
                            job.match);
    };
  } else {
    work.run = [=, matchers = matchers_of(stage, patterns)](const Queue& queue) {
      if (!image.on_device()) {
        matchers[0].match(queue, image.host, {host_map});
      } else if (matchers.size() == 1) {
        matchers[0].match(queue, image.device, maps);
      } else {
        for (std::size_t i = 0; i < maps.size(); ++i)
          matchers[i].match(queue, image.device, maps[i]);
      }
      return Event{};
    };
  }
  work.check = [patterns, &stage] {
    Verdict verdict;
    for (std::size_t i = 0; i < patterns.size() && verdict.fault.empty(); ++i) {
      verdict = check_map(stage, patterns[i], stage.outputs()[i]);
    }
    return verdict;
  };
  return work;
}

Job find_job(Stage& stage) {
  const Operand image = stage.input();
  const std::vector<Pattern> patterns = patterns_of(stage);
  const auto hits = std::make_shared<std::vector<Match>>();
  const auto run = [=, matcher = matchers_of(stage, patterns).front()](const Queue& queue) {
    *hits = image.on_device() ? matcher.find(queue, image.device) : matcher.find(queue, image.host);
    return Event{};
  };
  // The user's picture may hold the crop twice, so this checks scores rather than the position.
  const auto check = [=, &stage]() -> Verdict {
    if (hits->size() != 1) return std::to_string(hits->size()) + " hits, not 1";
    const Match& hit = hits->front();
    const reference::BruteForce truth{stage.picture(), patterns[0].pixels, stage.job().method};
    const reference::Score rival = truth.at(patterns[0].origin);
    if (lower_is_better(stage.job().method) ? hit.score > rival.high : hit.score < rival.low) {
      return "it missed the better window at " + reference::describe(patterns[0].origin);
    }
    return truth.check(hit.score, {hit.x, hit.y});
  };
  return {run, check};
}

}  // namespace clpix::bench
