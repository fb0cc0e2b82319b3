// The argument checks that the calls of matching share.
#pragma once

#include "match/peaks/refine.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {

void check_options(Method method, const MatchOptions& options);
void check_options(const FindOptions& options);
void check_template_size(Format format, Size size, const char* name);

/// `owner` names what was prepared on `runtime`.
void expect_runtime(const Queue& queue, const Runtime& runtime, const char* owner);
/// Unless windows may overhang, the template must fit in the image.
void expect_fit(const Checked& image, Size pattern, bool overhangs);

/// `count` records of `bytes` each, which kernels write and read, and which overlap no input.
Records check_records(const Queue& queue, cl_mem buffer, std::size_t offset, std::size_t count,
                      std::size_t bytes, const std::vector<Checked>& inputs);

/// Progress through one of several groups of templates.
Progress share_of(const Progress& whole, std::size_t index, std::size_t count);

/// How the kernels read an image of this problem.
Scene scene_of(const Problem& problem, std::optional<double> nodata, const View& image);

}  // namespace clpix::detail
