// Templates on the device, checked and ready to be matched.
#pragma once

#include "input/patterns.hpp"
#include "match/bounds/kept_bounds.hpp"
#include "match/run/job_list.hpp"

namespace clpix::detail {

class TemplateSet {
 public:
  /// With `prepared`, copies the templates into atlases, and blocks. Otherwise there is one, which
  /// it borrows or, from the host, puts in the chain's scratch memory.
  TemplateSet(Chain& chain, const PatternGroup& group, const MatchOptions& its_options,
              bool prepared);

  /// The problem of matching them with an image, which may have gaps: a mask or a nodata value.
  Problem problem(Size image, bool has_gaps, Goal goal) const;

  const SampleEncoding samples;
  const MatchOptions options;
  std::vector<Size> sizes;  ///< In the caller's order.
  /// Ordered by size, so that neighbours make batches and share their window sums.
  std::vector<Job> jobs;
  JobList list;
  JobRuns of_atlases;  ///< Each covers all jobs of an atlas.
  mutable KeptByPlan kept;
  mutable KeptBounds bounds;

 private:
  void fill_atlases(Chain& chain, const std::vector<View>& templates);
  void survey(Chain& chain, const std::vector<std::size_t>& numbers);
  void sort_into_runs();
  cl_mem own_buffer(Chain& chain, std::size_t bytes);

  bool prepared_;
  std::size_t budget_;
  std::vector<cl::Buffer> owned_;
};

}  // namespace clpix::detail
