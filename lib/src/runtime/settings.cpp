#include "runtime/settings.hpp"

#include <algorithm>
#include <locale>
#include <sstream>

#include "runtime/basics.hpp"
#include "runtime/quirks.hpp"

namespace clpix::detail {
namespace {

constexpr const char* tuning_header = "clpix-tuning 1";

struct Knob {
  const char* name;
  const char* operation;
  int Settings::*field;
  int lowest;
  int highest;
  std::vector<int> gpu_candidates;
  std::vector<int> cpu_candidates;
};

std::vector<Knob> knobs() {
  // clang-format off
  return {
    {"gpu_shapes",          "",         &Settings::gpu_shapes,          0,  1,       {}, {}},
    {"zero_copy",           "",         &Settings::zero_copy,           0,  1,       {}, {}},
    {"zero_copy_alignment", "",         &Settings::zero_copy_alignment, 1,  4096,    {}, {}},
    {"group_size",          "add",      &Settings::group_size,          32, 256,     {64, 128, 256}, {}},
    {"span_run",            "add",      &Settings::span_run,            1,  1 << 20, {}, {1024, 4096, 16384}},
    {"reduction_groups",    "minmax",   &Settings::reduction_groups,    1,  256,     {2, 3, 4, 8}, {4, 8, 32}},
    {"transfer_threads",    "transfer", &Settings::transfer_threads,    1,  32,      {2, 4, 8, 12}, {}},
    {"transfer_band_kib",   "transfer", &Settings::transfer_band_kib,   1,  1 << 16, {1024, 2048, 4096, 8192}, {}},
    {"match_block_log2",    "match",    &Settings::match_block_log2,    12, 28,      {22, 24, 26}, {19, 20, 21, 22}},
    {"direct_cost_percent", "match",    &Settings::direct_cost_percent, 1,  10000,   {50, 100, 200}, {50, 100, 200}},
    {"bound_cost_percent",  "",         &Settings::bound_cost_percent,  0,  1 << 30, {}, {}},
    {"packed_products",     "",         &Settings::packed_products,     0,  1,       {}, {}},
    {"matrix_products",     "",         &Settings::matrix_products,     0,  1,       {}, {}},
    {"parallel_builds",     "",         &Settings::parallel_builds,     0,  1,       {}, {}},
  };
  // clang-format on
}

/// GPU shapes need the baseline of 256 work-items and 32 KiB of local memory.
bool can_run_gpu_shapes(const DeviceInfo& device) {
  return device.max_group_size >= 256 && device.local_memory >= 32 * kib;
}

bool wants_gpu_shapes(const DeviceInfo& device) {
  return can_run_gpu_shapes(device) &&
         (device.kind != DeviceKind::cpu || quirks::needs_gpu_shapes(device));
}

Settings built_in(const DeviceInfo& device, bool gpu_shapes) {
  Settings settings;
  settings.gpu_shapes = gpu_shapes ? 1 : 0;
  // A CPU that is told to act as a GPU does so in its transfers too.
  settings.zero_copy = device.shares_host_memory && gpu_shapes == wants_gpu_shapes(device) ? 1 : 0;
  settings.zero_copy_alignment = quirks::zero_copy_alignment(device);
  settings.parallel_builds = quirks::gains_by_parallel_builds(device) ? 1 : 0;
  if (!gpu_shapes) {
    settings.reduction_groups = 8;
    settings.match_block_log2 = 21;
  }
  return settings;
}

/// Why a value cannot be used, or nothing.
std::string objection(const Knob& knob, int value, const DeviceInfo& device) {
  if (value < knob.lowest || value > knob.highest) {
    return "must be from " + std::to_string(knob.lowest) + " to " + std::to_string(knob.highest);
  }
  if ((knob.field == &Settings::group_size || knob.field == &Settings::zero_copy_alignment) &&
      (value & (value - 1)) != 0) {
    return "must be a power of two";
  }
  if (knob.field == &Settings::gpu_shapes && value == 1 && !can_run_gpu_shapes(device)) {
    return "needs work-groups of 256 and 32 KiB of local memory";
  }
  if (knob.field == &Settings::gpu_shapes && value == 0 && quirks::needs_gpu_shapes(device)) {
    return "must be 1 on this device";
  }
  return {};
}

}  // namespace

Settings choose_settings(const DeviceInfo& device, const Tuning& saved, const Tuning& overrides) {
  const std::vector<Knob> table = knobs();
  Tuning wanted = overrides;
  for (const auto& entry : overrides) {
    const auto knob = std::find_if(table.begin(), table.end(),
                                   [&](const Knob& k) { return entry.first == k.name; });
    const std::string fault =
        knob == table.end() ? "is unknown" : objection(*knob, entry.second, device);
    if (!fault.empty()) reject("the tuning setting \"" + entry.first + "\" " + fault);
  }
  for (const Knob& knob : table) {
    const auto entry = saved.find(knob.name);
    if (entry != saved.end() && objection(knob, entry->second, device).empty()) {
      wanted.insert(*entry);
    }
  }
  const auto shapes = wanted.find("gpu_shapes");
  Settings settings =
      built_in(device, shapes != wanted.end() ? shapes->second != 0 : wants_gpu_shapes(device));
  for (const Knob& knob : table) {
    const auto entry = wanted.find(knob.name);
    if (entry != wanted.end()) settings.*knob.field = entry->second;
  }
  const Products allowed = settings.packed_products == 0   ? PRODUCTS_PORTABLE
                           : settings.matrix_products == 0 ? PRODUCTS_PACKED
                                                           : PRODUCTS_MATRIX;
  settings.must_inline = quirks::shares_struct_arguments(device);
  settings.products = std::min(allowed, quirks::products_of(device, settings.gpu_shapes != 0));
  settings.is_intel_gpu = quirks::is_intel_gpu(device);
  return settings;
}

std::vector<TuningChoice> list_choices(const DeviceInfo& device, const Settings& settings) {
  std::vector<TuningChoice> choices;
  for (const Knob& knob : knobs()) {
    TuningChoice choice{knob.name, knob.operation, settings.*knob.field, {}};
    for (const int value : settings.gpu_shapes != 0 ? knob.gpu_candidates : knob.cpu_candidates) {
      if (objection(knob, value, device).empty()) choice.candidates.push_back(value);
    }
    if (choice.candidates.empty()) choice.candidates = {choice.value};
    choices.push_back(choice);
  }
  return choices;
}

std::string write_tuning(const Tuning& tuning) {
  std::string text = std::string(tuning_header) + "\n";
  for (const auto& [name, value] : tuning) text += name + " " + std::to_string(value) + "\n";
  return text;
}

Tuning read_tuning(const std::string& text) {
  std::istringstream lines(text);
  lines.imbue(std::locale::classic());
  std::string name;
  if (!std::getline(lines, name) || name != tuning_header) return {};
  Tuning tuning;
  for (int value = 0; lines >> name >> value;) tuning[name] = value;
  return tuning;
}

}  // namespace clpix::detail
