#include "clbench/cases.hpp"

#include <algorithm>

#include "clbench/jobs.hpp"
#include "common/values.hpp"

namespace clpix::bench {
namespace {

Case baseline(const char* group, Case job, const char* summary) {
  job.group = group;
  job.summary = summary;
  job.foreign = job.name != "copy";
  return job;
}

std::vector<Case> gather_cases() {
  std::vector<Case> all{
      baseline("core", {"copy", copy_job, large_size, Format::gray16}, "the driver's own copy")};
  for (const Description& operation : all_descriptions()) {
    all.insert(all.end(), operation.benchmarks.begin(), operation.benchmarks.end());
  }
  const char* const bare = "clFFT: three bare transforms";
  all.insert(all.end(),
             {baseline("engines", {"clfft-large", clfft_job, large_size, Format::gray32f}, bare),
              baseline("baselines", {"boost-add", boost_add_job, large_size, Format::gray16},
                       "Boost.Compute: transform"),
              baseline("baselines", {"boost-minmax", boost_minmax_job, large_size, Format::gray16},
                       "Boost.Compute: minmax_element"),
              baseline("baselines", {"clfft-64", clfft_job, full_hd, Format::gray32f}, bare),
              baseline("baselines",
                       {"loop-lbp-small", loop_lbp_job, {463, 288}, Format::bgr8, Memory::ordinary},
                       "plain C++ loops on one core")});

  // Group by group, in the order of their first cases.
  for (auto first = all.begin(); first != all.end();) {
    first = std::stable_partition(
        first, all.end(), [group = first->group](const Case& job) { return job.group == group; });
  }
  return all;
}

}  // namespace

const std::vector<Case>& all_cases() {
  static const std::vector<Case> all = gather_cases();
  return all;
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
                                                   {"lbp-small", "loop-lbp-small"},
                                                   {"match-64", "clfft-64"},
                                                   {"match-large", "clfft-large"}};
  return comparisons;
}

}  // namespace clpix::bench
