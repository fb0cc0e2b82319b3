// What a set of templates keeps for its bounded searches.
#pragma once

#include <map>
#include <mutex>

#include "match/bounds/template_table.hpp"
#include "match/run/job_list.hpp"

namespace clpix::detail {

struct BoundTables {
  std::vector<TemplateTable> jobs;
  cl::Buffer owned;
  cl_mem rows = nullptr;  ///< The rows of all tables, each BoundJob, and each job's totals.
  cl_uint row_count = 0;
  int first_total = 0;  ///< In `rows`, as an array of totals.
};

/// Every member may be called from several threads.
class KeptBounds {
 public:
  /// The first call fetches the templates, and blocks. Unless they are `prepared`, the tables last
  /// as long as the chain's scratch memory.
  std::shared_ptr<const BoundTables> tables(Chain& chain, const SampleEncoding& samples,
                                            const JobList& list, const std::vector<Job>& jobs,
                                            bool prepared);

  /// After a search that the bounds failed, they sit out the next few like it: twice as many each
  /// time. Returns whether this is one of those.
  bool sits_out(Size image, const FindOptions& options);
  void note_outcome(Size image, const FindOptions& options, bool has_paid);

 private:
  using Query = std::tuple<int, int, std::size_t, std::optional<float>, bool>;
  static Query query_of(Size image, const FindOptions& options);

  std::mutex making_, noting_;
  std::shared_ptr<const BoundTables> tables_;
  struct Pause {
    int length, left;  // In searches.
  };
  std::map<Query, Pause> pauses_;
};

}  // namespace clpix::detail
