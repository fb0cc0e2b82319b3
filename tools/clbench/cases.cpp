#include "clbench/cases.hpp"

#include <algorithm>

#include "clbench/jobs.hpp"
#include "common/values.hpp"
#include "reference/match.hpp"

namespace clpix::bench {
namespace {

constexpr Size large{8000, 8000};
constexpr Size full_hd{1920, 1080};

class Catalogue {
 public:
  Catalogue() {
    add_core();
    add_host();
    add_templates();
    add_streaming();
    add_engines();
    add_baselines();
  }

  std::vector<Case> cases;

 private:
  Case& add(const std::string& name, const char* operation, Prepare* prepare, Size size,
            Format format, const std::string& summary) {
    Case& job = cases.emplace_back();
    job.name = name;
    job.group = group_;
    job.operation = operation;
    job.summary = summary;
    job.prepare = prepare;
    job.size = size;
    job.format = format;
    return job;
  }

  /// Adds a copy of an earlier case.
  Case& vary(const std::string& base, const std::string& name, const std::string& summary) {
    const auto named = [&](const Case& job) { return job.name == base; };
    Case job = *std::find_if(cases.begin(), cases.end(), named);
    job.name = name;
    job.group = group_;
    job.summary = summary;
    return cases.emplace_back(job);
  }

  void add_core() {
    group_ = "core";
    add("copy", "", copy_job, large, Format::gray16, "the driver's copy: the bandwidth ceiling");
    add("gray", "gray", gray_job, large, Format::bgr8, "colour to gray");
    add("lbp", "lbp", lbp_job, large, Format::gray8, "square LBP");
    vary("lbp", "lbp-circular", "P=8, R=1, uniform").lbp = {8, 1, LbpMapping::uniform};
    add("add", "add", add_job, large, Format::gray16, "a scalar, in place");
    add("minmax", "minmax", minmax_job, large, Format::gray16, "values and locations on the host");

    Case& match = add("match-large", "match", match_job, large, Format::gray16,
                      "sqdiff, template transform included");
    match.pattern = {4000, 4000};
    match.method = Method::sqdiff;
    for (const int side : {16, 64, 128}) {
      add("match-" + std::to_string(side), "match", match_job,
          side == 128 ? Size{3840, 2160} : full_hd, Format::gray8,
          "ccoeff_normed, template transform included")
          .pattern = {side, side};
    }
    add("lbp-small", "lbp", histogram_job, {463, 288}, Format::bgr8,
        "gray, LBP and a 10-bin histogram, host to host")
        .memory = Memory::ordinary;
  }

  void add_host() {
    group_ = "host";
    for (const std::string base : {"gray", "add", "minmax"}) {
      vary(base, base + "-host", "from and to ordinary memory").memory = Memory::ordinary;
      vary(base, base + "-pinned", "from and to pinned memory").memory = Memory::pinned;
    }
    for (Case& job : cases) {
      if (job.group == group_) job.operation = "transfer";
    }
  }

  void add_templates() {
    group_ = "templates";
    for (const std::string base : {"match-16", "match-64", "match-128"}) {
      vary(base, base + "-prepared", "with a Matcher").templates = Templates::together;
    }
    vary("match-64-prepared", "find-64", "the best hit, on the host").prepare = find_job;
    vary("match-64-prepared", "templates-together", "one Matcher of 16").pattern_count = 16;
    vary("templates-together", "templates-apart", "16 Matchers").templates = Templates::apart;
  }

  void add_streaming() {
    group_ = "streaming";
    for (const int side : {8000, 25000}) {
      Case& job = add("stream-" + std::to_string(side), "match", find_job, {side, side},
                      Format::gray16, "the best hit, from the host, in 512 MB");
      job.pattern = {256, 256};
      job.memory = Memory::ordinary;
      job.match.scratch_budget = 512'000'000;
    }
  }

  void add_engines() {
    group_ = "engines";
    for (const std::string base : {"match-16", "match-64", "match-large"}) {
      for (const Engine engine : {Engine::direct, Engine::fft, Engine::clfft}) {
        if (base == "match-large" && engine == Engine::direct) continue;
        const std::string name = reference::name_of(engine);
        Case& job = vary(base, std::string(base).append("-").append(name), "the engine " + name);
        job.match.engine = engine;
        job.foreign = engine == Engine::clfft;
      }
    }
    add_foreign("clfft-large", clfft_job, large, Format::gray32f, "clFFT: three bare transforms");
  }

  void add_baselines() {
    group_ = "baselines";
    add_foreign("boost-add", boost_add_job, large, Format::gray16, "Boost.Compute: transform");
    add_foreign("boost-minmax", boost_minmax_job, large, Format::gray16,
                "Boost.Compute: minmax_element");
    add_foreign("clfft-64", clfft_job, full_hd, Format::gray32f, "clFFT: three bare transforms");
  }

  void add_foreign(const char* name, Prepare* prepare, Size size, Format format,
                   const char* summary) {
    add(name, "", prepare, size, format, summary).foreign = true;
  }

  std::string group_;
};

}  // namespace

const std::vector<Case>& all_cases() {
  static const std::vector<Case> cases = Catalogue{}.cases;
  return cases;
}

const Case& case_named(const std::string& name) {
  const auto named = [&](const Case& job) { return job.name == name; };
  return all_cases().at(std::find_if(all_cases().begin(), all_cases().end(), named) -
                        all_cases().begin());
}

std::vector<Case> select_cases(const std::vector<std::string>& names) {
  std::vector<std::string> known{"all"};
  for (const Case& job : all_cases()) {
    if (std::count(known.begin(), known.end(), job.group) == 0) known.push_back(job.group);
    known.push_back(job.name);
  }
  std::vector<Case> chosen;
  for (const std::string& typed : names) {
    const std::string& name = known[tools::parse_name(typed, known)];
    for (const Case& job : all_cases()) {
      if (name != "all" && name != job.name && name != job.group) continue;
      const auto same = [&](const Case& other) { return other.name == job.name; };
      if (std::none_of(chosen.begin(), chosen.end(), same)) chosen.push_back(job);
    }
  }
  return chosen;
}

std::string describe_data(const Case& job) {
  std::string text = to_string(job.size) + " " + to_string(job.format);
  if (job.pattern.width == 0) return text;
  text += " by ";
  if (job.pattern_count > 1) text += std::to_string(job.pattern_count) + " of ";
  return text + to_string(job.pattern);
}

Case resized(Case job, Size size) {
  job.size = size;
  job.pattern = {std::min(job.pattern.width, (size.width + 1) / 2),
                 std::min(job.pattern.height, (size.height + 1) / 2)};
  return job;
}

Case scaled(const Case& job, double factor) {
  const auto scale = [&](int side) { return std::max(1, static_cast<int>(side * factor)); };
  return resized(job, {scale(job.size.width), scale(job.size.height)});
}

const std::vector<Comparison>& all_comparisons() {
  static const std::vector<Comparison> comparisons{{"templates-together", "templates-apart"},
                                                   {"stream-25000", "stream-8000"},
                                                   {"add", "boost-add"},
                                                   {"minmax", "boost-minmax"},
                                                   {"match-64", "clfft-64"},
                                                   {"match-large", "clfft-large"}};
  return comparisons;
}

}  // namespace clpix::bench
