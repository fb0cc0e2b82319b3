// Templates on the device, checked and ready to be matched.
#pragma once

#include "match/run/job_list.hpp"

namespace clpix::detail {

class TemplateSet {
 public:
  /// With `prepared`, copies the templates into atlases, and blocks. Otherwise there is one, which
  /// it borrows or, from the host, puts in the chain's scratch memory.
  ///
  /// `largest_weights` is empty, or has a finite number for each template. Above 0, the bytes of
  /// that template's mask are weights, and 255 stands for the number. At 0 the mask only selects.
  TemplateSet(Chain& chain, const std::vector<Template>& templates, Method method,
              const MatchOptions& its_options, bool prepared,
              const std::vector<double>& largest_weights = {});
  TemplateSet(Chain& chain, const std::vector<MaskedHostImage>& templates, Method method,
              const MatchOptions& its_options, bool prepared,
              const std::vector<double>& largest_weights = {});

  /// The problem of matching them with an image that has a mask or not.
  Problem problem(Size image, bool has_mask, Goal goal) const;

  const SampleEncoding samples;
  const MatchOptions options;
  std::vector<Size> sizes;  ///< In the caller's order.
  /// Ordered by size, so that neighbours make batches and share their window sums.
  std::vector<Job> jobs;
  JobList list;
  JobRuns of_atlases;  ///< Each covers all jobs of an atlas.
  mutable KeptByPlan kept;

 private:
  TemplateSet(const Chain& chain, Format format, Method method, const MatchOptions& its_options,
              bool prepared);
  template <class Given>
  void take(Chain& chain, const std::vector<Given>& templates,
            const std::vector<double>& largest_weights);
  template <class Given>
  void fill_atlases(Chain& chain, const std::vector<Given>& templates);
  void survey(Chain& chain);
  void sort_into_runs();
  cl_mem own_buffer(Chain& chain, std::size_t bytes);

  bool prepared_;
  std::size_t budget_;
  std::vector<cl::Buffer> owned_;
};

}  // namespace clpix::detail
