#include "clbench/conclusions.hpp"
#include "common/json.hpp"

namespace clpix::bench {
namespace {

using tools::Json;

template <class T>
void put(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

void put(Json& object, const char* key, const std::optional<Estimate>& figure) {
  if (figure) object[key] = figure->value;
}

Json json_of(Size size) {
  return {size.width, size.height};
}

Json json_of(const DeviceInfo& device) {
  return {{"name", device.name},
          {"vendor", device.vendor},
          {"platform", device.platform},
          {"version", device.version},
          {"driver", device.driver},
          {"compute_units", device.compute_units},
          {"global_memory", device.global_memory},
          {"max_allocation", device.max_allocation}};
}

Json json_of(const CaseResult& result) {
  Json out{{"name", result.job.name}};
  if (!result.settings.empty()) out["settings"] = result.settings;
  if (result.status != Status::verified) {
    out["reason"] = result.reason;
    return out;
  }
  out["median_ms"] = result.wall.median;
  out["spread_ms"] = result.wall.spread;
  out["min_ms"] = result.wall.min;
  out["samples"] = result.wall.samples;
  out["reliable"] = result.wall.is_reliable();
  out["verified"] = true;
  out["size"] = json_of(result.job.size);
  out["format"] = to_string(result.job.format);
  if (result.job.pattern.width != 0) out["template"] = json_of(result.job.pattern);
  if (result.job.pattern_count > 1) out["templates"] = result.job.pattern_count;
  if (result.job.margin > 0) out["margin"] = result.job.margin;
  if (result.scaled_from) out["scaled_from"] = json_of(*result.scaled_from);
  put(out, "device_ms", result.device_ms);
  put(out, "upload_ms", result.upload_ms);
  put(out, "download_ms", result.download_ms);
  put(out, "gb_per_s", result.gb_per_s);
  put(out, "ceiling_share", result.ceiling_share);
  put(out, "error", result.error);
  out["peak_device_bytes"] = result.peak_device_bytes;
  for (const KernelTime& kernel : result.kernels) {
    out["kernels"].push_back(
        {{"name", kernel.name}, {"launches", kernel.launches}, {"ms", kernel.ms}});
  }
  return out;
}

Json json_of(const Gain& gain) {
  return {{"gain", gain.at_largest.value},
          {"reliable", gain.at_largest.is_reliable},
          {"pays_from", gain.pays_from ? Json(*gain.pays_from) : Json()},
          {"surely_from", gain.surely_from ? Json(*gain.surely_from) : Json()}};
}

Json json_of(const Worth& worth) {
  return {{"name", worth.name},
          {"side", worth.largest_side},
          {"host_ms", worth.host_ms.value},
          {"on_device", json_of(worth.on_device)},
          {"pinned", json_of(worth.pinned)},
          {"ordinary", json_of(worth.ordinary)}};
}

Json json_of(const Ratio& ratio) {
  Json out{{"of", ratio.names.of},
           {"to", ratio.names.to},
           {"ratio", ratio.time.value},
           {"reliable", ratio.time.is_reliable}};
  out["faster"] = faster_side(ratio) != nullptr ? Json(faster_side(ratio)) : Json();
  if (!ratio.settings.empty()) out["settings"] = ratio.settings;
  return out;
}

Json json_of(const FirstResult& state) {
  return {{"cached", state.state},
          {"first_ms", state.first_ms},
          {"warm_ms", state.warm_ms},
          {"context_ms", state.context_ms},
          {"compiled", state.compiled},
          {"loaded", state.loaded},
          {"driver_cached", state.driver_cached},
          {"processor_ms", state.processor_ms}};
}

Json json_of(const CheckedPath& path) {
  Json failures = Json::array();
  for (const CheckFailure& failure : path.failures) {
    failures.push_back(
        {{"case", failure.label},
         {"fault", failure.fault},
         {"kernels", failure.kernels},
         {"avoided_by", failure.avoided_by.empty() ? Json() : Json(failure.avoided_by)}});
  }
  return {{"settings", path.settings}, {"cases", path.cases}, {"failures", failures}};
}

Json json_of(const SideTimes& times) {
  Json out{{"side", times.side}, {"auto_ms", times.automatic.value}, {"fft_ms", times.fft.value}};
  put(out, "direct_ms", times.direct);
  put(out, "fused_ms", times.fused);
  out["reliable"] = (times.automatic / times.direct.value_or(times.fft) /
                     times.fused.value_or(times.fft) / times.fft)
                        .is_reliable;
  return out;
}

Json json_of(const ShiftTime& time) {
  return {{"window", time.window},
          {"margin", time.margin},
          {"count", time.count},
          {"median_ms", time.ms.value},
          {"ps_per_product", time.ps_per_product().value},
          {"reliable", time.ms.is_reliable}};
}

Json json_of(const ShiftTypeTime& type) {
  return {{"window", type.window},      {"pixels", type.pixels},
          {"median_ms", type.ms.value}, {"slowdown", type.slowdown.value},
          {"work", type.work},          {"reliable", type.slowdown.is_reliable}};
}

Json json_of(const LayoutTime& layout) {
  return {{"name", layout.name},
          {"width", layout.width},
          {"offset", layout.offset},
          {"median_ms", layout.ms.value},
          {"slowdown", layout.slowdown.value},
          {"reliable", layout.slowdown.is_reliable}};
}

Json json_of(const VariantTime& variant) {
  return {{"name", variant.name},          {"change", variant.change},
          {"median_ms", variant.ms.value}, {"slowdown", variant.slowdown.value},
          {"work", variant.work},          {"reliable", variant.slowdown.is_reliable}};
}

Json json_of(const TunedSetting& setting) {
  return {{"name", setting.name},
          {"before", setting.before},
          {"after", setting.after},
          {"speedup", setting.speedup},
          {"refused", setting.refused}};
}

template <class T>
Json json_of(const std::vector<T>& items) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(json_of(item));
  return list;
}

}  // namespace

void print_json(const Report& report) {
  Json out{{"version", CLPIX_VERSION},
           {"device", json_of(report.device)},
           {"host_cores", report.host_cores},
           {"tuning", report.tuning}};
  if (!report.checked.empty()) {
    out["check"] = json_of(report.checked);
    return tools::print_json(out, 1);
  }
  put(out, "copy_gb_per_s", report.copy_gb_per_s);
  put(out, "ceiling_gb_per_s", report.ceiling_gb_per_s);
  for (const auto& [key, status] : {std::pair{"cases", Status::verified},
                                    {"skipped", Status::skipped},
                                    {"failed", Status::failed}}) {
    out[key] = Json::array();
    for (const CaseResult& result : report.cases) {
      if (result.status == status) out[key].push_back(json_of(result));
    }
  }
  out["comparisons"] = json_of(report.ratios);
  if (!report.worth.empty()) out["worth"] = json_of(report.worth);
  if (report.startup) {
    out["startup"] = {{"data", report.startup->data}, {"states", json_of(report.startup->states)}};
    for (const RunSeries& series : report.startup->series)
      out["startup"]["series"][series.name] = json_of(series.runs);
    for (const ColdStart& cold : report.startup->cold)
      (out["startup"]["cold"][cold.name] = json_of(cold.run))["data"] = cold.data;
  }
  if (report.sweep) {
    const ShiftSweep& shifts = report.sweep->shifts;
    out["sweep"] = {{"data", report.sweep->data},
                    {"sides", json_of(report.sweep->sides)},
                    {"layouts", json_of(report.sweep->layouts)},
                    {"variants", json_of(report.sweep->variants)},
                    {"shifts",
                     {{"data", shifts.data},
                      {"windows", json_of(shifts.windows)},
                      {"margins", json_of(shifts.margins)},
                      {"types", json_of(shifts.types)},
                      {"counts", json_of(shifts.counts)}}},
                    {"cliffs", report.sweep->cliffs}};
  }
  if (report.tuned) out["tuned"] = json_of(*report.tuned);
  out["conclusions"] = conclusions(report);
  tools::print_json(out, 1);
}

}  // namespace clpix::bench
