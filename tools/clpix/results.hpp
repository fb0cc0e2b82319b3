// What each operation prints, as text or as JSON. The JSON keys never change.
#pragma once

#include <string>
#include <vector>

#include "clpix/match.hpp"
#include "clpix/minmax.hpp"
#include "match_inputs.hpp"
#include "report.hpp"

namespace clpix::tools {

// Positions are found in a region that starts at `corner`, and printed for the whole picture.

Result minmax_result(const MinMax& found, Point corner);

Result histogram_result(std::vector<double> histogram, std::size_t cells, bool normalized);

struct HitStyle {
  bool is_fractional = false;
  bool has_cover = false;
  Point corner;
};
/// It refers to `templates`.
Result match_result(std::vector<Match> matches, const std::vector<TemplateFile>& templates,
                    const HitStyle& style);

/// `chosen` is the device that operations would use, or null.
void report_devices(bool json, const std::vector<DeviceInfo>& devices, cl_device_id chosen,
                    const std::vector<std::string>& problems);

}  // namespace clpix::tools
