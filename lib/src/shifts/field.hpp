// Some windows on the device, from their pixels to their Shifts in whole pixels.
#pragma once

#include "match/peaks/refine.hpp"
#include "match/run/float_units.hpp"
#include "shifts/windows.hpp"

namespace clpix::detail {

extern const Recipe shifts_recipe;

/// The windows of `first` as jobs on the device. Floats are surveyed.
JobList send_jobs(Chain& chain, const WindowJobs& windows, const TermImage& first);

/// For floats. It may be called once the chain's last command has ended.
FaintTemplates faint_windows(Chain& chain, const JobList& jobs);

/// Writes each job's Shift at its index in `results`. `reserved` is the scratch memory that the
/// caller holds beside the problem's budget. With `marks_rivals`, dudx and dudy hold the rival's
/// shift, or NaN.
void enqueue_shifts(Chain& chain, const Problem& problem, const JobList& jobs, const Scene& second,
                    bool marks_rivals, Records results, std::size_t reserved);

}  // namespace clpix::detail
