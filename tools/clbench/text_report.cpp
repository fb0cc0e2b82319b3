#include <algorithm>
#include <cmath>
#include <cstdio>
#include <set>
#include <utility>

#include "clbench/conclusions.hpp"
#include "common/printable.hpp"
#include "common/values.hpp"

namespace clpix::bench {
namespace {

using Row = std::vector<std::string>;

void print_line(const std::string& line = {}) {
  std::puts(tools::printable(line, "\n").c_str());
}

void print_paragraph(std::string text) {
  constexpr std::size_t width = 96;
  for (std::size_t end = 0; text.size() > width; text.erase(0, end + 1)) {
    end = text.rfind(' ', width);
    if (end == std::string::npos) break;
    print_line(text.substr(0, end));
  }
  print_line(text);
}

/// The first `words` columns go to the left and the rest, which are numbers, to the right.
void print_table(const std::string& title, const std::vector<Row>& rows, std::size_t words) {
  if (rows.size() < 2) return;
  print_line("\n" + title);
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      line += "  " + (i < words ? row[i] + padding : padding + row[i]);
    }
    print_line(line.erase(line.find_last_not_of(' ') + 1));
  }
  const auto any_cell = [&](const auto& test) {
    return std::any_of(rows.begin(), rows.end(),
                       [&](const Row& row) { return std::any_of(row.begin(), row.end(), test); });
  };
  if (any_cell([](const std::string& cell) { return cell == "-"; }))
    print_line("  -  The device is no faster at the largest size tried, so there is no such side.");
  if (any_cell([](const std::string& cell) { return cell.rfind('?', 0) == 0; })) {
    print_line("  ?  Unreliable: its runs were too few, or spread by over " +
               std::to_string(std::lround(100 * most_spread)) + "%. Nothing is concluded from it.");
  }
}

std::string marked(const std::string& text, bool is_reliable) {
  return is_reliable || text.empty() ? text : "?" + text;
}

std::string cell(const std::optional<Estimate>& estimate) {
  return estimate ? marked(figure(estimate->value), estimate->is_reliable) : "";
}

std::string cell(const std::optional<double>& value) {
  return value ? figure(*value) : "";
}

std::string percent(const std::optional<double>& share) {
  return share ? std::to_string(std::lround(100 * *share)) + "%" : "";
}

std::string name_with(const std::string& name, const Tuning& settings) {
  return settings.empty() ? name : name + " " + describe(settings);
}

std::string remark_on(const CaseResult& result) {
  if (result.status == Status::skipped) return "skipped: " + result.reason;
  if (result.status == Status::failed) return "FAILED: " + result.reason;
  std::string remark;
  if (result.scaled_from) {
    remark = "scaled down from " + to_string(*result.scaled_from) + " to fit the memory; ";
  }
  if (result.error) remark += "error " + figure(*result.error) + " of the largest score; ";
  return remark.empty() ? remark : remark.substr(0, remark.size() - 2);
}

void print_cases(const Report& report) {
  std::vector<Row> rows{{"case", "data", "median", "spread", "device", "upload", "download", "GB/s",
                         "of ceiling", "peak MB"}};
  for (const CaseResult& result : report.cases) {
    if (result.status != Status::verified) continue;
    rows.push_back({name_with(result.job.name, result.settings), describe_data(result.job),
                    cell(result.wall.estimate()), percent(result.wall.spread / result.wall.median),
                    cell(result.device_ms), cell(result.upload_ms), cell(result.download_ms),
                    marked(cell(result.gb_per_s), result.wall.is_reliable()),
                    marked(percent(result.ceiling_share), result.wall.is_reliable()),
                    std::to_string((result.peak_device_bytes + 500'000) / 1'000'000)});
  }
  print_table("Times in ms, warm. Each result was checked before it was timed.", rows, 2);
  for (const CaseResult& result : report.cases) {
    const std::string remark = remark_on(result);
    if (!remark.empty()) print_line(name_with(result.job.name, result.settings) + ": " + remark);
  }

  rows = {{"case", "against", "for each pixel"}};
  for (const Ratio& ratio : report.ratios) {
    rows.push_back({name_with(ratio.names.of, ratio.settings), ratio.names.to, verdict(ratio)});
  }
  print_table("Comparisons", rows, 3);
}

void print_kernels(const Report& report) {
  std::vector<Row> rows{{"case", "kernel", "launches", "ms", "share"}};
  for (const CaseResult& result : report.cases) {
    std::string name = name_with(result.job.name, result.settings);
    for (const KernelTime& kernel : result.kernels) {
      rows.push_back({std::exchange(name, ""), kernel.name, std::to_string(kernel.launches),
                      figure(kernel.ms),
                      percent(kernel.ms / result.device_ms.value_or(kernel.ms))});
    }
  }
  print_table("Device time by kernel", rows, 2);
}

void print_worth(const Report& report) {
  std::vector<Row> rows{{"case", "side", "host ms", "data on device", "pays from", "pinned",
                         "pays from", "ordinary", "pays from"}};
  for (const Worth& worth : report.worth) {
    Row row{worth.name, std::to_string(worth.largest_side), cell(worth.host_ms)};
    for (const Gain& gain : {worth.on_device, worth.pinned, worth.ordinary}) {
      row.push_back(cell(gain.at_largest) + "x");
      row.push_back(gain.pays_from ? marked(std::to_string(*gain.pays_from), gain.is_start_reliable)
                    : gain.at_largest.is_reliable ? "-"
                                                  : "?");
    }
    rows.push_back(row);
  }
  print_table("Is this device worth it? Its gain over vectorised host loops on up to " +
                  std::to_string(report.host_cores) +
                  " cores, on square images,\nwithout transfers and with them from pinned and "
                  "ordinary memory, and the side from which it wins.",
              rows, 1);
}

void print_startup(const Startup& startup) {
  std::vector<Row> rows{
      {"cached", "first result", "warm", "context", "compiled", "loaded", "driver cached"}};
  for (const FirstResult& state : startup.states) {
    rows.push_back({state.state, figure(state.first_ms), figure(state.warm_ms),
                    figure(state.context_ms), std::to_string(state.compiled),
                    std::to_string(state.loaded), std::to_string(state.driver_cached)});
  }
  print_table(
      "A new process, " + startup.data + ": ms after the context and the upload, of one run each",
      rows, 1);

  rows = {{"case", "data", "first result", "processor", "warm", "compiled"}};
  for (const auto& [name, data, run] : startup.cold) {
    rows.push_back({name, data, figure(run.first_ms), figure(run.processor_ms), figure(run.warm_ms),
                    std::to_string(run.compiled)});
  }
  print_table("The same with nothing cached, for three kinds of call", rows, 2);

  rows = {{"run"}};
  for (const RunSeries& series : startup.series) {
    Row& row = rows.emplace_back(Row{series.name});
    for (const FirstResult& run : series.runs) {
      if (rows[0].size() == row.size()) rows[0].push_back(std::to_string(row.size()));
      row.push_back(figure(run.processor_ms));
    }
    row.resize(rows[0].size());
  }
  print_table(
      "Processor ms of the first result, run after run: without clpix's cache, with it, and with "
      "it "
      "while\nthe driver's is wiped each time",
      rows, 1);
}

void print_shifts(const std::string& title, const std::vector<ShiftTime>& times) {
  std::vector<Row> rows{{"window", "margin", "count", "ms", "ps per product"}};
  for (const ShiftTime& time : times) {
    rows.push_back({std::to_string(time.window), std::to_string(time.margin),
                    std::to_string(time.count), cell(time.ms), cell(time.ps_per_product())});
  }
  print_table(title, rows, 0);
}

void print_sweep(const Sweep& sweep) {
  std::vector<Row> rows{{"side", "auto", "fft", "direct", "fused"}};
  for (const SideTimes& times : sweep.sides) {
    rows.push_back({std::to_string(times.side), cell(times.automatic), cell(times.fft),
                    cell(times.direct), cell(times.fused)});
  }
  print_table("Square templates on " + sweep.data + ", in ms", rows, 0);
  rows = {{"case", "width", "offset", "ms", "time per pixel"}};
  for (const LayoutTime& layout : sweep.layouts) {
    rows.push_back({layout.name, std::to_string(layout.width), std::to_string(layout.offset),
                    cell(layout.ms),
                    marked(percent(layout.slowdown.value), layout.slowdown.is_reliable)});
  }
  print_table("Odd widths and offsets", rows, 1);
  rows = {{"case", "with", "ms", "times as long", "times the work"}};
  for (const VariantTime& variant : sweep.variants) {
    rows.push_back({variant.name, variant.change, cell(variant.ms), cell(variant.slowdown),
                    figure(variant.work)});
  }
  print_table("Types, colour, masks and circles", rows, 2);
  print_shifts("Shifts on " + sweep.shifts.data + ", by window", sweep.shifts.windows);
  print_shifts("Shifts on " + sweep.shifts.data + ", by margin", sweep.shifts.margins);
  rows = {{"pixels", "window", "ms", "against u8"}};
  for (const ShiftTypeTime& type : sweep.shifts.types)
    rows.push_back({type.pixels, std::to_string(type.window), cell(type.ms), cell(type.slowdown)});
  print_table("Shifts by type and window, searched and spaced by half of it", rows, 1);
  print_shifts("Shifts of ten times the windows", sweep.shifts.counts);
  print_line(sweep.cliffs.empty() ? "\nThe reliable figures show no cliffs." : "\nCliffs:");
  for (const std::string& cliff : sweep.cliffs) print_line("  " + cliff);
}

void print_tuned(const std::vector<TunedSetting>& settings) {
  std::vector<Row> rows{{"setting", "was", "is", "speed-up"}};
  for (const TunedSetting& setting : settings) {
    rows.push_back({setting.name, std::to_string(setting.before), std::to_string(setting.after),
                    setting.after == setting.before ? "" : figure(setting.speedup) + "x"});
  }
  print_table("Launch settings", rows, 1);
  for (const TunedSetting& setting : settings) {
    for (const std::string& refusal : setting.refused) {
      print_line("refused " + setting.name + "=" + refusal);
    }
  }
  print_line("\nThe settings are saved beside the cache. Run clprime to compile for them.");
}

void print_check(const Report& report) {
  constexpr std::size_t most_failures = 5;  // Of different kinds, for each path.
  print_paragraph("Settings: " + describe(report.tuning));
  bool is_right = true;
  for (const CheckedPath& path : report.checked) {
    const std::size_t wrong = path.failures.size();
    is_right = is_right && wrong == 0;
    print_line("With " + path.name() + ": " + std::to_string(path.cases - wrong) + " of " +
               std::to_string(path.cases) + " right");
    std::set<std::pair<std::vector<std::string>, std::string>> shown;
    for (const CheckFailure& failure : path.failures) {
      if (shown.size() == most_failures) break;
      if (!shown.emplace(failure.kernels, failure.avoided_by).second) continue;
      print_line("  " + failure.label + ": " + failure.fault);
      if (!failure.kernels.empty()) print_line("    in " + tools::join(failure.kernels, " or "));
      print_line(failure.avoided_by.empty() ? "    No setting that was tried avoids it."
                                            : "    It is right with " + failure.avoided_by + ".");
    }
    if (wrong > shown.size())
      print_line("  and " + std::to_string(wrong - shown.size()) + " more, which --json lists");
  }
  print_line(is_right ? "PASSED"
                      : "FAILED. To keep a setting: clbench --check --set NAME=VALUE --save");
}

}  // namespace

void print_text(const Report& report, bool with_kernels) {
  const DeviceInfo& device = report.device;
  print_line("clbench " CLPIX_VERSION " on " + device.name + " (" + device.platform + ", driver " +
             device.driver + ")");
  if (!report.checked.empty()) return print_check(report);
  if (report.tuned) print_tuned(*report.tuned);
  print_cases(report);
  if (with_kernels) print_kernels(report);
  print_worth(report);
  if (report.startup) print_startup(*report.startup);
  if (report.sweep) print_sweep(*report.sweep);
  print_line();
  for (const std::string& conclusion : conclusions(report)) print_paragraph(conclusion);
}

}  // namespace clpix::bench
