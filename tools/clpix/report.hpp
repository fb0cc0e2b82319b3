// Everything that the tool prints on stdout, as text or as JSON. The JSON keys never change.
#pragma once

#include <string>
#include <vector>

#include "clpix/match.hpp"
#include "clpix/minmax.hpp"
#include "session.hpp"

namespace clpix::tools {

/// The files of a command, as the user named them.
struct Files {
  std::string input;
  std::vector<std::string> outputs;
};

/// For a command whose result is a file: prints only with --json.
void report_files(Session& session, const Files& files);

void report_minmax(Session& session, const Files& files, const MinMax& result);

void report_histogram(Session& session, const Files& files, const std::vector<double>& histogram,
                      std::size_t cells, bool normalized);

void report_matches(Session& session, const Files& files, const std::vector<Picture>& templates,
                    const std::vector<Match>& matches, bool subpixel);

/// `chosen` is the device that operations would use, or null.
void report_devices(bool json, const std::vector<DeviceInfo>& devices, cl_device_id chosen,
                    const std::vector<std::string>& problems);

}  // namespace clpix::tools
