// What each operation prints, as text or as JSON. The JSON keys never change.
#pragma once

#include <string>
#include <vector>

#include "clpix/locate.hpp"
#include "clpix/minmax.hpp"
#include "clpix/register.hpp"
#include "match_inputs.hpp"
#include "report.hpp"

namespace clpix::tools {

/// Whole numbers in full; others with the fewest digits that give the same f32 back.
std::string number_text(double value);

// Positions are found in a region that starts at `corner`, and printed for the whole picture.

Result minmax_result(const MinMax& found, Point corner);

Result histogram_result(std::vector<double> histogram, std::size_t cells, bool normalized);

struct HitStyle {
  int decimals = 0;  ///< Of positions in text. With none, they are whole pixels in JSON too.
  bool has_cover = false;
  Point corner;
};
/// It refers to `templates`.
Result match_result(std::vector<Match> matches, const std::vector<TemplateFile>& templates,
                    const HitStyle& style);

/// It refers to `templates` too.
Result locate_result(std::vector<Pose> poses, const std::vector<TemplateFile>& templates,
                     Point corner);

Result register_result(const Registration& found);

Result shifts_result(std::vector<Shift> field, Size grid);

/// `chosen` is the device that operations would use, or null.
void report_devices(bool json, const std::vector<DeviceInfo>& devices, cl_device_id chosen,
                    const std::vector<std::string>& problems);

}  // namespace clpix::tools
