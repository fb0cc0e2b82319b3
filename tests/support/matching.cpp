#include "support/matching.hpp"

#include <algorithm>
#include <cstring>

namespace clpix::test {
namespace {

/// The products that brute force may spend on one map.
constexpr std::size_t brute_force_effort = 2'000'000;

void expect_true_scores(const MatchCase& job, const Pixels& map) {
  const std::size_t cost = reference::area(job.pattern.size()) * channels_of(job.image.format());
  const std::size_t count = std::clamp<std::size_t>(brute_force_effort / cost, 12, 20'000);
  const reference::BruteForce truth{job.image, job.pattern, job.method, job.mask};
  EXPECT_EQ(truth.check(map, reference::sample_positions(map.size(), count)), "");
}

}  // namespace

std::string label(const MatchCase& job) {
  return std::string(name_of(job.method)) + " of a " + to_string(job.pattern.size()) +
         (job.mask.data() != nullptr ? " masked" : "") + " template in " +
         label(job.image, job.placing) + ", budget " + std::to_string(job.budget);
}

Pixels score_map(const Queue& on, const MatchCase& job, Engine engine) {
  const Guarded image{job.image, job.placing.first};
  const Guarded pattern{job.pattern, job.placing.second};
  const Guarded mask{job.mask, job.placing.output};
  const Guarded map{map_size(image.size(), pattern.size()), Format::gray32f, job.placing.output};
  match_template(on, image, {pattern, mask}, map, job.method,
                 without_transparency({engine, job.budget}))
      .wait();
  EXPECT_TRUE(same(image.read(), job.image));
  EXPECT_TRUE(same(pattern.read(), job.pattern));
  EXPECT_TRUE(job.mask.data() == nullptr || same(mask.read(), job.mask));
  return map.read();
}

Pixels check_match(const Queue& on, const MatchCase& job, const std::vector<Engine>& engines) {
  SCOPED_TRACE(label(job));
  Pixels first;
  for (const Engine engine : engines) {
    SCOPED_TRACE(name_of(engine));
    const Pixels map = score_map(on, job, engine);
    if (first.data() == nullptr) {
      first = map;
      expect_true_scores(job, map);
    } else {
      EXPECT_TRUE(same(map, first)) << "unlike " << name_of(engines.front());
    }
  }
  return first;
}

void TemplateList::add(const Pixels& pattern, const Pixels& mask) {
  entries_.push_back({pattern, mask, Guarded{pattern}, Guarded{mask}});
}

Matcher TemplateList::matcher(const Queue& on, Method method, const MatchOptions& options) const {
  std::vector<Template> patterns;
  patterns.reserve(entries_.size());
  for (const Entry& entry : entries_)
    patterns.emplace_back(entry.device_pattern, entry.device_mask);
  return {on, patterns, method, without_transparency(options)};
}

std::vector<reference::ScoreMap> TemplateList::maps(const Queue& on, const Matcher& matcher,
                                                    Method method, const Pixels& image) const {
  const Guarded in{image};
  std::vector<Guarded> outputs;
  outputs.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    outputs.emplace_back(map_size(image.size(), entry.pattern.size()), Format::gray32f);
  }
  matcher.match(on, in, std::vector<ImageView>(outputs.begin(), outputs.end())).wait();
  EXPECT_TRUE(same(in.read(), image));

  std::vector<reference::ScoreMap> maps;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const MatchCase job{image, entries_[i].pattern, method, entries_[i].mask};
    SCOPED_TRACE("template " + std::to_string(i) + ": " + label(job));
    maps.push_back({outputs[i].read(), job.pattern.size()});
    expect_true_scores(job, maps.back().scores);
  }
  return maps;
}

testing::AssertionResult same(const std::vector<Match>& actual,
                              const std::vector<Match>& expected) {
  const std::string fault = reference::difference(actual, expected);
  return testing::AssertionResult{fault.empty()} << fault;
}

FindOptions find_options(std::size_t top, double overlap, std::optional<float> threshold) {
  FindOptions options;
  options.top = top;
  options.overlap = overlap;
  options.threshold = threshold;
  return options;
}

std::vector<Match> hits_on_device(const Queue& on, const Matcher& matcher, Method method,
                                  std::size_t templates, const MaskedImage& image,
                                  const FindOptions& options) {
  std::vector<DeviceMatch> records(options.top * (options.per_template ? templates : 1));
  const std::size_t bytes = records.size() * sizeof(DeviceMatch);
  const Guarded out{{static_cast<int>(bytes / 4), 1}, Format::gray32u};
  matcher.find_into(on, image, out.buffer(), out.offset(), options).wait();
  std::memcpy(records.data(), out.read().data(), bytes);
  std::vector<Match> hits;
  for (const DeviceMatch& r : records) {
    if (r.template_index < 0) continue;
    hits.push_back({static_cast<std::size_t>(r.template_index), r.x, r.y, r.score, r.subpixel_x,
                    r.subpixel_y, r.cover});
  }
  if (!options.per_template) return hits;
  std::stable_sort(hits.begin(), hits.end(), [&](const Match& a, const Match& b) {
    return lower_is_better(method) ? a.score < b.score : a.score > b.score;
  });
  return hits;
}

void check_find(const Queue& on, const Pixels& image, const TemplateList& templates, Method method,
                const std::vector<FindOptions>& searches, const MatchOptions& options) {
  SCOPED_TRACE(std::string(name_of(method)) + " by " + name_of(options.engine) + " in " +
               label(image) + ", budget " + std::to_string(options.scratch_budget));
  const Matcher matcher = templates.matcher(on, method, options);
  const auto maps = templates.maps(on, matcher, method, image);
  const Guarded in{image};
  for (const FindOptions& search : searches) {
    SCOPED_TRACE(testing::Message()
                 << "top " << search.top << ", overlap " << search.overlap << ", threshold "
                 << (search.threshold ? reference::describe(*search.threshold) : "none")
                 << (search.per_template ? ", per template" : ""));
    const std::vector<Match> expected = reference::find(maps, method, search);
    EXPECT_TRUE(same(matcher.find(on, in, search), expected));
    if (search.top == 0 || search.top > 30 || options.scratch_budget != 0) continue;
    EXPECT_TRUE(same(hits_on_device(on, matcher, method, maps.size(), in, search), expected));
  }
}

void check_streaming(const Pixels& image, const TemplateList& templates, Method method,
                     const MatchOptions& options) {
  SCOPED_TRACE(std::string(name_of(method)) + " by " + name_of(options.engine) + " in " +
               label(image));
  const auto whole = templates.maps(queue(), templates.matcher(queue(), method), method, image);
  const Matcher matcher = templates.matcher(queue(), method, options);
  std::vector<GuardedHost> maps;
  maps.reserve(whole.size());
  for (const auto& map : whole) maps.emplace_back(map.scores.size(), Format::gray32f);
  const GuardedHost in{image};
  matcher.match(queue(), in, std::vector<HostView>(maps.begin(), maps.end()));
  for (std::size_t i = 0; i < maps.size(); ++i) EXPECT_TRUE(same(maps[i].read(), whole[i].scores));
  for (const FindOptions& search : {find_options(1), find_options(300), find_options(40, 1)}) {
    EXPECT_TRUE(same(matcher.find(queue(), in, search), reference::find(whole, method, search)));
  }
  EXPECT_TRUE(same(in.read(), image));
}

}  // namespace clpix::test
