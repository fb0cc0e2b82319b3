#include "cases/description.hpp"

#include <algorithm>

namespace clpix::cases {

#define OPERATION(name) void describe_##name(Description&);
#include "operations.inc"
#undef OPERATION

const std::vector<Description>& all_descriptions() {
  static const std::vector<Description> descriptions = [] {
    std::vector<Description> all;
#define OPERATION(its_name)            \
  all.emplace_back().name = #its_name; \
  describe_##its_name(all.back());
#include "operations.inc"
#undef OPERATION
    std::stable_sort(all.begin(), all.end(),
                     [](const Description& a, const Description& b) { return a.rank < b.rank; });
    return all;
  }();
  return descriptions;
}

Case& Description::benchmark(const std::string& group, Case job, const std::string& summary) {
  job.group = group;
  job.summary = summary;
  if (job.operation.empty()) job.operation = name;
  return benchmarks.emplace_back(std::move(job));
}

Case& Description::vary(const std::string& base, const std::string& group,
                        const std::string& new_name, const std::string& summary) {
  const auto named = [&](const Case& job) { return job.name == base; };
  Case job =
      benchmarks.at(std::find_if(benchmarks.begin(), benchmarks.end(), named) - benchmarks.begin());
  job.name = new_name;
  return benchmark(group, job, summary);
}

void Description::vary_memory(const std::string& base) {
  Case& ordinary = vary(base, "host", base + "-host", "from and to ordinary memory");
  Case& pinned = vary(base, "host", base + "-pinned", "from and to pinned memory");
  ordinary.memory = Memory::ordinary;
  pinned.memory = Memory::pinned;
  ordinary.operation = pinned.operation = "transfer";
}

std::vector<Format> formats_in(const std::vector<Layout>& layouts) {
  std::vector<Format> formats;
  for (const Element element : {Element::u8, Element::u16, Element::s16, Element::f32}) {
    for (const Layout layout : layouts) formats.push_back(make_format(element, layout));
  }
  return formats;
}

std::vector<Case> in_formats(const Case& job, const std::vector<Format>& formats) {
  std::vector<Case> copies(formats.size(), job);
  for (std::size_t i = 0; i < formats.size(); ++i) copies[i].format = formats[i];
  return copies;
}

}  // namespace clpix::cases
