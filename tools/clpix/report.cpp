#include "report.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "common/json.hpp"

namespace clpix::tools {
namespace {

bool is_whole(double value) {
  constexpr double largest_exact = 9007199254740992.0;
  return value == std::floor(value) && std::abs(value) <= largest_exact;
}

/// Whole numbers in full; others with the fewest digits that give the same f32 back.
std::string number_text(double value) {
  if (is_whole(value)) return std::to_string(static_cast<std::int64_t>(value));
  std::array<char, 32> text{};
  for (int digits = 6; digits <= 9; ++digits) {
    std::snprintf(text.data(), text.size(), "%.*g", digits, value);
    if (std::strtof(text.data(), nullptr) == static_cast<float>(value)) break;
  }
  return text.data();
}

/// JSON has no infinity. Python's float() and JavaScript's Number() both take these strings.
Json number_json(double value) {
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return is_whole(value) ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

void print_result(Session& session, const Files& files, Json result) {
  const Runtime& runtime = session.queue().runtime();
  const CacheStatistics cache = runtime.cache().statistics();
  result["input"] = files.input;
  result["outputs"] = files.outputs;
  result["device"] = runtime.device().name;
  result["cache"] = {{"compiled", cache.compiled}, {"loaded", cache.loaded}};
  session.end_steps();
  print_json(result);
}

struct KindName {
  const char* key;
  const char* text;
};

KindName name_of(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::discrete_gpu: return {"discrete_gpu", "discrete GPU"};
    case DeviceKind::integrated_gpu: return {"integrated_gpu", "integrated GPU"};
    case DeviceKind::cpu: return {"cpu", "CPU"};
    default: return {"other", "accelerator"};
  }
}

Json device_json(std::size_t index, const DeviceInfo& device, bool chosen) {
  return {{"index", index},
          {"name", device.name},
          {"kind", name_of(device.kind).key},
          {"default", chosen},
          {"vendor", device.vendor},
          {"platform", device.platform},
          {"version", device.version},
          {"driver", device.driver},
          {"compute_units", device.compute_units},
          {"max_group_size", device.max_group_size},
          {"local_memory", device.local_memory},
          {"global_memory", device.global_memory},
          {"max_allocation", device.max_allocation},
          {"shares_host_memory", device.shares_host_memory}};
}

void print_device(std::size_t index, const DeviceInfo& device, bool chosen) {
  const auto gib = [](std::uint64_t bytes) { return std::ldexp(static_cast<double>(bytes), -30); };
  std::printf("%zu  %s%s\n", index, device.name.c_str(), chosen ? "  (default)" : "");
  std::printf("   %s, %u compute units, %.1f GiB (%.1f GiB in one buffer)\n",
              name_of(device.kind).text, device.compute_units, gib(device.global_memory),
              gib(device.max_allocation));
  std::printf("   %s, driver %s\n", device.platform.c_str(), device.driver.c_str());
}

}  // namespace

void report_files(Session& session, const Files& files) {
  if (session.wants_json()) print_result(session, files, Json::object());
}

void report_minmax(Session& session, const Files& files, const MinMax& result) {
  session.end_steps();
  if (session.wants_json()) {
    const auto value = [&](double number) { return result.found ? number_json(number) : Json(); };
    const auto place = [&](Point at) { return result.found ? Json{at.x, at.y} : Json(); };
    print_result(session, files,
                 {{"found", result.found},
                  {"min", value(result.min)},
                  {"max", value(result.max)},
                  {"min_at", place(result.min_at)},
                  {"max_at", place(result.max_at)}});
  } else if (result.found) {
    std::printf("min %s at x=%d y=%d\n", number_text(result.min).c_str(), result.min_at.x,
                result.min_at.y);
    std::printf("max %s at x=%d y=%d\n", number_text(result.max).c_str(), result.max_at.x,
                result.max_at.y);
  } else {
    std::puts("no pixel found: all are masked out or NaN");
  }
}

void report_histogram(Session& session, const Files& files, const std::vector<double>& histogram,
                      std::size_t cells, bool normalized) {
  session.end_steps();
  const std::size_t bins = histogram.size() / cells;
  if (session.wants_json()) {
    Json result = {{"histogram", Json::array()}, {"bins", bins}};
    Json& values = result["histogram"];
    for (const double value : histogram)
      values.push_back(normalized ? Json(value) : number_json(value));
    print_result(session, files, std::move(result));
    return;
  }
  for (std::size_t i = 0; i < histogram.size(); ++i) {
    std::printf("%s%c", number_text(histogram[i]).c_str(), (i + 1) % bins == 0 ? '\n' : ' ');
  }
}

void report_matches(Session& session, const Files& files, const std::vector<Picture>& templates,
                    const std::vector<Match>& matches, bool subpixel) {
  session.end_steps();
  if (session.wants_json()) {
    Json result = {{"matches", Json::array()}, {"templates", Json::array()}};
    for (const Match& match : matches) {
      result["matches"].push_back({{"template", match.template_index},
                                   {"x", subpixel ? Json(match.subpixel_x) : Json(match.x)},
                                   {"y", subpixel ? Json(match.subpixel_y) : Json(match.y)},
                                   {"score", number_json(match.score)}});
    }
    for (const Picture& pattern : templates) {
      result["templates"].push_back(
          {{"file", pattern.path}, {"width", pattern.width()}, {"height", pattern.height()}});
    }
    print_result(session, files, std::move(result));
    return;
  }
  if (matches.empty()) print_note("no match was found");
  const int decimals = subpixel ? 2 : 0;
  for (const Match& match : matches) {
    std::printf("x=%.*f y=%.*f score=%s %s\n", decimals, match.subpixel_x, decimals,
                match.subpixel_y, number_text(match.score).c_str(),
                templates[match.template_index].path.c_str());
  }
}

void report_devices(bool json, const std::vector<DeviceInfo>& devices, cl_device_id chosen,
                    const std::vector<std::string>& problems) {
  Json list = Json::array();
  for (std::size_t i = 0; i < devices.size(); ++i) {
    list.push_back(device_json(i, devices[i], devices[i].id == chosen));
    if (!json) print_device(i, devices[i], devices[i].id == chosen);
  }
  if (json) print_json({{"devices", list}, {"problems", problems}});
  std::fflush(stdout);
  for (const std::string& problem : problems) print_note(problem);
}

}  // namespace clpix::tools
