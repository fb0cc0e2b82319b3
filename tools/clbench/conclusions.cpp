#include "clbench/conclusions.hpp"

#include <algorithm>
#include <cmath>

namespace clpix::bench {
namespace {

using Words = std::vector<std::string>;

/// "a, b and c"
std::string listed(const Words& words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i)
    text += (i == 0 ? "" : i + 1 == words.size() ? " and " : ", ") + words[i];
  return text;
}

std::string square(int side) {
  return to_string(Size{side, side});
}

std::string kind_of_device(const Report& report) {
  const DeviceInfo& device = report.device;
  std::string text = "This device is ";
  switch (device.kind) {
    case DeviceKind::cpu:
      text += "a CPU, not a GPU: it has the same cores and memory as your own code.";
      break;
    case DeviceKind::integrated_gpu:
      text += "an integrated GPU, which shares the host's memory.";
      break;
    case DeviceKind::discrete_gpu:
      text += "a discrete GPU with " + figure(std::ldexp(device.global_memory, -30)) +
              " GiB of its own memory, so images must be sent to it.";
      break;
    default: text += "neither a GPU nor a CPU.";
  }
  if (!report.ceiling_gb_per_s) return text;
  return text + " Bare kernels moved up to " + figure(*report.ceiling_gb_per_s) + " GB/s on it.";
}

/// The operations by how the device compares with the host, for one place of the data.
struct Standing {
  Standing(const Report& report, Gain Worth::*place) {
    for (const Worth& worth : report.worth) {
      const Gain& gain = worth.*place;
      if (!gain.at_largest.is_reliable) {
        unknown.push_back(worth.name);
      } else if (gain.surely_from) {
        faster.push_back(worth.name + " from " + square(*gain.surely_from) + " (" +
                         figure(gain.at_largest.value) + " times at " + square(worth.largest_side) +
                         ")");
      } else {
        no_faster.push_back(worth.name);
      }
    }
  }

  /// Empty if nothing is known.
  std::string sentence(const std::string& start) const {
    if (faster.empty())
      return no_faster.empty()
                 ? ""
                 : start + ", it is no faster than host code at " + listed(no_faster) + ".";
    return start + ", it speeds up " + listed(faster) +
           (no_faster.empty() ? "." : "; it is no faster at " + listed(no_faster) + ".");
  }

  Words faster, no_faster, unknown;
};

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + " " + second;
}

std::string speed_ups(const Report& report) {
  if (report.worth.empty()) return "This run did not compare it with host code.";
  const Standing standing(report, &Worth::on_device);
  std::string known = standing.sentence("With the images already on it");
  if (standing.unknown.empty()) return known;
  return joined(known, "The times of " + listed(standing.unknown) +
                           " vary too much to say whether it beats host code there.");
}

/// Of the operation that they slow the most.
std::string transfer_cost(const Report& report) {
  const Worth* worst = nullptr;
  const auto slowdown = [](const Worth& worth) { return worth.ordinary.ms / worth.on_device.ms; };
  for (const Worth& worth : report.worth) {
    if (!slowdown(worth).is_reliable) continue;
    if (worst == nullptr || slowdown(worth).value > slowdown(*worst).value) worst = &worth;
  }
  if (worst != nullptr) {
    if (slowdown(*worst).value <= least_difference) return "Transfers cost next to nothing.";
    const Estimate pinned = worst->pinned.ms / worst->on_device.ms;
    return "Transfers make a call take up to " + figure(slowdown(*worst).value) +
           " times as long (" + worst->name + " at " + square(worst->largest_side) + ")" +
           (pinned.is_reliable ? ", or " + figure(pinned.value) + " times from pinned memory."
                               : ".");
  }
  bool has_tried = !report.worth.empty();
  for (const CaseResult& result : report.cases) {
    has_tried = has_tried || result.upload_ms;
    if (!result.upload_ms || !result.upload_ms->is_reliable || !result.wall.is_reliable()) continue;
    return "Uploading the image of " + result.job.name + " takes " +
           figure(result.upload_ms->value) + " ms, beside " + figure(result.wall.median) +
           " ms for the work.";
  }
  return has_tried ? "The times vary too much to say what transfers cost."
                   : "This run timed no transfers.";
}

bool has_unreliable_figures(const Report& report) {
  const auto unsteady_case = [](const CaseResult& result) {
    return result.status == Status::verified && !result.wall.is_reliable();
  };
  const auto unsteady_gain = [](const Worth& worth) {
    return !worth.on_device.at_largest.is_reliable || !worth.ordinary.at_largest.is_reliable;
  };
  return std::any_of(report.cases.begin(), report.cases.end(), unsteady_case) ||
         std::any_of(report.worth.begin(), report.worth.end(), unsteady_gain);
}

std::string next_steps(const Report& report) {
  const auto failed = [](const CaseResult& result) { return result.status == Status::failed; };
  if (std::any_of(report.cases.begin(), report.cases.end(), failed))
    return "Next: a case failed, so do not rely on this device; send us this run with --json.";
  Words steps;
  if (has_unreliable_figures(report))
    steps.emplace_back("measure again on an idle machine, or with a longer --time");
  if (report.worth.empty()) steps.emplace_back("run 'clbench --worth' to see where it pays");
  if (report.device.kind == DeviceKind::cpu) {
    steps.emplace_back("see whether 'clpix devices' finds a GPU");
  } else if (report.device.kind == DeviceKind::discrete_gpu) {
    steps.emplace_back("keep images on the device between operations, and upload from a HostImage");
  }
  if (!report.tuned) steps.emplace_back("try 'clbench --tune'");
  steps.emplace_back("run 'clprime' so that no first call has to compile");
  std::string text;
  for (const std::string& step : steps) text += (text.empty() ? "Next: " : "; ") + step;
  return text + ".";
}

}  // namespace

std::vector<std::string> conclusions(const Report& report) {
  return {kind_of_device(report), speed_ups(report),
          joined(transfer_cost(report),
                 Standing(report, &Worth::ordinary).sentence("From and to ordinary memory")),
          next_steps(report)};
}

const char* faster_side(const Ratio& ratio) {
  if (!ratio.time.is_reliable) return nullptr;
  if (ratio.time.value > least_difference) return ratio.names.to;
  return ratio.time.value < 1 / least_difference ? ratio.names.of : nullptr;
}

std::string verdict(const Ratio& ratio) {
  const char* faster = faster_side(ratio);
  if (faster == nullptr)
    return ratio.time.is_reliable ? "about equally fast" : "the times vary too much to say";
  return faster + (" is " + figure(std::max(ratio.time.value, 1 / ratio.time.value))) +
         " times as fast";
}

}  // namespace clpix::bench
