// The parts of a run. Each is made of many measurements.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "clbench/measure.hpp"

namespace clpix::bench {

/// Applies the user's sizes, and pictures, to a case of the catalogue.
using Adapt = std::function<Case(const Case&)>;

/// Measures each case under each set of settings, and compares them with the ceiling and each
/// other.
void run_cases(const Session& session, const std::vector<Case>& cases,
               const std::vector<Tuning>& variations, Report& report);

/// The most GB/s that bare kernels move, over two bytes for each pixel of this size. Nothing if
/// they give a wrong result.
std::optional<double> study_ceiling(const Session& session, Size size);

/// The device against host code, on square images of rising size up to `largest_side`.
std::vector<Worth> study_worth(const Session& session, int largest_side);

/// Part of the next: cases with other element types, colour, masks and circles.
std::vector<VariantTime> time_variants(const Session& session, Rig& rig, const Adapt& adapt);

/// Looks for template sides, widths and offsets, and windows and margins of shifts, that are much
/// slower than their neighbours.
Sweep study_cliffs(const Session& session, const Adapt& adapt);

/// Times the first of `jobs` in new processes of `program`, under each state of the caches, and the
/// others with nothing cached.
Startup study_startup(const Session& session, const std::string& program,
                      const std::vector<Case>& jobs);

/// The work of one such process. The driver's cache and the result go into `folder`.
void first_result(const std::string& folder, const std::string& device, RuntimeOptions options,
                  const Case& job);

/// Searches the launch settings for those that run `cases` fastest, and saves them.
std::vector<TunedSetting> tune(const Session& session, const std::vector<Case>& cases);

/// Saves the settings in force, with these changes.
void save_settings(const Session& session, const Tuning& changes);

/// Runs the tiny and the pinned cases of these operations, or of all. Where the session overrides
/// settings, theirs is the only path.
std::vector<CheckedPath> check_device(const Session& session,
                                      const std::vector<std::string>& operations);

/// The settings in force.
Tuning tuning_of(const Runtime& runtime);

}  // namespace clpix::bench
