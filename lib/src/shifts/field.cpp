#include "shifts/field.hpp"

#include <cmath>

#include "match/programs.hpp"
#include "match/run/pipeline.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {

const Recipe shifts_recipe{"shifts",         "match", "shifts/peaks.cl",
                           Elements::pixels, 1,       define_results};

namespace {

float worst_score(Method method) {
  if (method == Method::sqdiff_normed) return 1;
  if (method == Method::ccorr_normed || method == Method::ccoeff_normed) return -1;
  return lower_is_better(method) ? HUGE_VALF : -HUGE_VALF;
}

class ShiftSink : public Sink {
 public:
  ShiftSink(Chain& chain, const Problem& problem, bool marks_rivals, Records results)
      : chain_(chain), samples_(problem.samples), marks_rivals_(marks_rivals), results_(results) {}

  void take(const Step& step) override {
    const JobBatch& batch = step.batch;
    Kernel& kernel = chain_.kernel({shifts_recipe, batch.templates.element()}, "shift_peaks");
    chain_.run(kernel, {kernel.group_size * batch.count()}, batch.templates.term(0, TERM_VALUE),
               batch.jobs(), step.target.scores, step.target.covers,
               cl_int{lower_is_better(samples_.method)}, cl_int{!samples_.partial},
               worst_score(samples_.method), cl_int{marks_rivals_}, results_.buffer,
               results_.first_word);
  }

 private:
  Chain& chain_;
  const SampleEncoding& samples_;
  bool marks_rivals_;
  Records results_;
};

int job_count(const JobList& jobs) {
  return jobs.runs->back().first + jobs.runs->back().count;
}

}  // namespace

JobList send_jobs(Chain& chain, const WindowJobs& windows, const TermImage& first) {
  JobList jobs{windows.runs, std::vector(windows.runs->back().atlas + 1, first), nullptr,
               windows.grid};
  if (!windows.table.empty()) jobs.table = chain.send(windows.table);
  if (first.element() != Element::f32) return jobs;
  if (jobs.table == nullptr) {
    const auto count = static_cast<std::size_t>(job_count(jobs));
    jobs.table = chain.scratch(count * sizeof(Job));
    chain.run(chain.kernel({shifts_recipe, Element::f32}, "list_grid"), {count},
              std::exchange(jobs.grid, {}), job_count(jobs), jobs.table);
  }
  constexpr int longest_axis = 60000;
  for (auto run = jobs.runs->begin(); run != jobs.runs->end();) {
    JobRun alike = *run;
    while (++run != jobs.runs->end() && run->atlas == alike.atlas) extend(alike, *run);
    for (const int end = alike.first + alike.count; alike.first < end;
         alike.first += longest_axis) {
      alike.count = std::min(longest_axis, end - alike.first);
      enqueue_survey(chain, jobs.batch_of(alike), jobs.table);
    }
  }
  return jobs;
}

FaintTemplates faint_windows(Chain& chain, const JobList& jobs) {
  cl_mem buffer = chain.scratch(sizeof(ImageStats));
  chain.clear(buffer, sizeof(ImageStats));
  chain.run(chain.kernel({shifts_recipe, Element::f32}, "summarise_templates"),
            {static_cast<std::size_t>(job_count(jobs))}, jobs.table, job_count(jobs), buffer);
  return [summary = chain.receive<ImageStats>(buffer)](int image_field) {
    const bool any = field_of(~summary->max_abs_bits) < image_field - SERVED_EXPONENTS;
    return any ? summary->low_tiers | std::uint64_t{summary->high_tiers} << 32 : 0;
  };
}

void enqueue_shifts(Chain& chain, const Problem& problem, const JobList& jobs, const Scene& second,
                    bool marks_rivals, Records results, std::size_t reserved) {
  ShiftSink sink(chain, problem, marks_rivals, results);
  Pipeline(chain, problem, jobs, second, nullptr, reserved).run(sink);
}

}  // namespace clpix::detail
