#include "results.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "common/json.hpp"
#include "common/printable.hpp"
#include "field.hpp"

namespace clpix::tools {
namespace {

bool is_whole(double value) {
  constexpr double largest_exact = 9007199254740992.0;
  return value == std::floor(value) && std::abs(value) <= largest_exact;
}

/// JSON has no infinity. Python's float() and JavaScript's Number() both take these strings.
Json number_json(double value) {
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return is_whole(value) ? Json(static_cast<std::int64_t>(value)) : Json(value);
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
          {"shares_host_memory", device.shares_host_memory},
          {"has_int64", device.has_int64},
          {"board", device.board}};
}

void print_device(std::size_t index, const DeviceInfo& device, bool chosen) {
  const auto gib = [](std::uint64_t bytes) { return std::ldexp(static_cast<double>(bytes), -30); };
  const std::string name = device.name + (device.board.empty() ? "" : " (" + device.board + ")");
  std::printf("%zu  %s%s\n", index, name.c_str(), chosen ? "  (default)" : "");
  std::printf("   %s, %u compute units, %.1f GiB (%.1f GiB in one buffer)\n",
              name_of(device.kind).text, device.compute_units, gib(device.global_memory),
              gib(device.max_allocation));
  std::printf("   %s, driver %s\n", device.platform.c_str(), device.driver.c_str());
}

void list_templates(JsonStream& out, const std::vector<TemplateFile>& templates) {
  out.begin_list("templates");
  for (const TemplateFile& file : templates) {
    const Picture& pattern = file.picture;
    out.element({{"file", pattern.path}, {"width", pattern.width()}, {"height", pattern.height()}});
  }
  out.end_list();
}

}  // namespace

std::string number_text(double value) {
  if (is_whole(value)) return std::to_string(static_cast<std::int64_t>(value));
  if (std::isfinite(value) && static_cast<float>(value) != value) return exact_text(value);
  std::array<char, 32> text{};
  for (int digits = 6; digits <= 9; ++digits) {
    std::snprintf(text.data(), text.size(), "%.*g", digits, value);
    if (std::strtof(text.data(), nullptr) == static_cast<float>(value)) break;
  }
  return text.data();
}

Result minmax_result(const MinMax& found, Point corner) {
  const Point min_at{corner.x + found.min_at.x, corner.y + found.min_at.y};
  const Point max_at{corner.x + found.max_at.x, corner.y + found.max_at.y};
  const auto json = [=](JsonStream& out) {
    const auto value = [&](double number) { return found.found ? number_json(number) : Json(); };
    const auto place = [&](Point at) { return found.found ? Json{at.x, at.y} : Json(); };
    out.member("found", found.found);
    out.member("min", value(found.min));
    out.member("max", value(found.max));
    out.member("min_at", place(min_at));
    out.member("max_at", place(max_at));
  };
  const auto text = [=](const char* start) {
    if (!found.found) {
      std::printf("%sno pixel found: all are masked out, nodata or NaN\n", start);
      return;
    }
    std::printf("%smin %s at x=%d y=%d\n", start, number_text(found.min).c_str(), min_at.x,
                min_at.y);
    std::printf("%smax %s at x=%d y=%d\n", start, number_text(found.max).c_str(), max_at.x,
                max_at.y);
  };
  return {json, text};
}

Result histogram_result(std::vector<double> histogram, std::size_t cells, bool normalized) {
  const std::size_t bins = histogram.size() / cells;
  const auto values = std::make_shared<const std::vector<double>>(std::move(histogram));
  const auto json = [=](JsonStream& out) {
    out.begin_list("histogram");
    for (const double value : *values) out.element(normalized ? Json(value) : number_json(value));
    out.end_list();
    out.member("bins", bins);
  };
  const auto text = [=](const char* start) {
    for (std::size_t i = 0; i < values->size(); ++i) {
      std::printf("%s%s%c", i % bins == 0 ? start : "", number_text((*values)[i]).c_str(),
                  (i + 1) % bins == 0 ? '\n' : ' ');
    }
  };
  return {json, text};
}

Result match_result(std::vector<Match> matches, const std::vector<TemplateFile>& templates,
                    const HitStyle& style) {
  const auto hits = std::make_shared<const std::vector<Match>>(std::move(matches));
  const bool fractional = style.decimals > 0;
  const Point corner = style.corner;
  const auto json = [=, &templates](JsonStream& out) {
    out.begin_list("matches");
    for (const Match& hit : *hits) {
      Json fields{{"template", hit.template_index},
                  {"x", fractional ? Json(corner.x + hit.subpixel_x) : Json(corner.x + hit.x)},
                  {"y", fractional ? Json(corner.y + hit.subpixel_y) : Json(corner.y + hit.y)},
                  {"score", number_json(hit.score)}};
      if (style.has_cover) fields["cover"] = number_json(hit.cover);
      out.element(fields);
    }
    out.end_list();
    list_templates(out, templates);
  };
  const auto text = [=, &templates](const char* start) {
    const int decimals = style.decimals;
    for (const Match& hit : *hits) {
      std::printf("%sx=%.*f y=%.*f score=%s ", start, decimals, corner.x + hit.subpixel_x, decimals,
                  corner.y + hit.subpixel_y, number_text(hit.score).c_str());
      if (style.has_cover) std::printf("cover=%.3g ", static_cast<double>(hit.cover));
      std::puts(printable(templates[hit.template_index].picture.path).c_str());
    }
  };
  return {json, text};
}

Result locate_result(std::vector<Pose> poses, const std::vector<TemplateFile>& templates,
                     Point corner) {
  const auto parts = std::make_shared<const std::vector<Pose>>(std::move(poses));
  const auto json = [=, &templates](JsonStream& out) {
    out.begin_list("poses");
    for (const Pose& pose : *parts) {
      Json corners = Json::array();
      for (const Position at : pose.corners) corners.push_back({corner.x + at.x, corner.y + at.y});
      const Matrix& m = pose.matrix;
      const Json matrix{{m[0], m[1], corner.x + m[2]}, {m[3], m[4], corner.y + m[5]}};
      out.element({{"template", pose.template_index},
                   {"x", corner.x + pose.x},
                   {"y", corner.y + pose.y},
                   {"angle", pose.angle},
                   {"scale", pose.scale},
                   {"score", number_json(pose.score)},
                   {"cover", number_json(pose.cover)},
                   {"corners", corners},
                   {"matrix", matrix}});
    }
    out.end_list();
    list_templates(out, templates);
  };
  const auto text = [=, &templates](const char* start) {
    for (const Pose& pose : *parts) {
      std::printf("%sx=%.3f y=%.3f angle=%.3f scale=%.4f score=%.4f ", start, corner.x + pose.x,
                  corner.y + pose.y, std::round(pose.angle * 1000) / 1000 + 0.0, pose.scale,
                  static_cast<double>(pose.score));
      if (pose.cover < 1) std::printf("cover=%.3g ", static_cast<double>(pose.cover));
      std::puts(printable(templates[pose.template_index].picture.path).c_str());
    }
  };
  return {json, text};
}

Result shifts_result(std::vector<Shift> field, Size grid) {
  const auto windows = std::make_shared<const std::vector<Shift>>(std::move(field));
  const auto json = [=](JsonStream& out) {
    out.begin_list("windows");
    for (const Shift& shift : *windows) {
      Json fields;
      for (const auto& [name, value] : shift_columns)
        fields[name] = std::isnan(shift.*value) ? Json() : number_json(shift.*value);
      fields["status"] = name_of(shift.status);
      out.element(fields);
    }
    out.end_list();
    out.member("grid", {grid.width, grid.height});
  };
  const auto text = [=](const char* start) {
    for (const Shift& shift : *windows) {
      std::fputs(start, stdout);
      for (const auto& [name, value] : shift_columns) {
        if (!std::isnan(shift.*value))
          std::printf("%s=%s ", name, number_text(shift.*value).c_str());
      }
      std::puts(name_of(shift.status));
    }
  };
  return {json, text};
}

Result register_result(const Registration& found) {
  const std::array<std::pair<const char*, double>, 4> numbers{
      {{"dx", found.dx}, {"dy", found.dy}, {"score", found.score}, {"cover", found.cover}}};
  const auto json = [=](JsonStream& out) {
    for (const auto& [name, value] : numbers)
      out.member(name, std::isnan(value) ? Json() : Json(value));
    out.member("status", name_of(found.status));
  };
  const auto text = [=](const char* start) {
    std::fputs(start, stdout);
    for (const auto& [name, value] : numbers) {
      if (!std::isnan(value)) std::printf("%s=%.3f ", name, std::round(value * 1000) / 1000 + 0.0);
    }
    std::puts(name_of(found.status));
  };
  return {json, text};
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
