#include "match/run/templates.hpp"

#include <algorithm>

#include "match/run/gather.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix::detail {
namespace {

/// An atlas takes no further template beyond these. One launch takes all of them.
constexpr std::size_t atlas_bytes = 32 * mib;
constexpr int atlas_jobs = 16384;

void expect_room_for_weights(Size size, int channels, std::size_t number) {
  if (area(size) * channels <= most_weighted_samples) return;
  reject(template_name(number, number + 1) + " is too large for weights: it may have " +
         std::to_string(most_weighted_samples) + " samples, or else a mask that only selects");
}

[[noreturn]] void refuse(const Job& job, std::size_t number) {
  const std::string name = template_name(number, number + 1);
  if (job.stats.has_non_finite != 0) reject(name + " has a NaN or infinite pixel");
  reject("the mask of " + name + " is empty: it is all zero");
}

ImageView borrowed(Chain& chain, const Surface& view) {
  if (!is_on_host(view)) return view;
  const ImageView copy = chain.scratch_image(view.size(), view.format());
  upload_on(chain, view, copy);
  return copy;
}

}  // namespace

TemplateSet::TemplateSet(Chain& chain, const PatternGroup& group, const MatchOptions& its_options,
                         bool prepared)
    : samples(group.patterns[0].image.format(), group.comparison.method),
      options(its_options),
      prepared_(prepared),
      budget_(chain.runtime().budget_for(options.scratch_budget)) {
  const std::vector<View>& templates = group.patterns;
  list.masks_are_counted = true;
  bool has_masks = false;
  for (const View& given : templates) {
    Job& job = jobs.emplace_back(make_job(static_cast<int>(sizes.size()), {}, given.image.size()));
    if (const double largest = group.largest_weights[job.index]; largest > 0) {
      expect_room_for_weights(given.image.size(), samples.channels, group.members[job.index]);
      set_largest_weight(job, largest);
    }
    sizes.push_back(given.image.size());
    has_masks = has_masks || is_given(given.mask);
  }
  if (prepared_) {
    fill_atlases(chain, templates);
    list.table = own_buffer(chain, jobs.size() * sizeof(Job));
  } else {
    list.atlases = {
        {borrowed(chain, templates[0].image), borrowed(chain, templates[0].mask), samples.bias}};
    append_job(of_atlases, jobs[0], has_masks, 0);
  }
  for (TermImage& atlas : list.atlases) atlas.unit.field = 1;  // Each job has its own.
  if (samples.is_float || has_masks) survey(chain, group.members);
  sort_into_runs();
  if (prepared_) {
    chain.send(jobs, list.table);
    chain.wait();
    return;
  }
  list.table = nullptr;
  list.grid.first = jobs[0];
  list.grid.across = 1;
}

cl_mem TemplateSet::own_buffer(Chain& chain, std::size_t bytes) {
  const RuntimeState& runtime = chain.runtime();
  return owned_.emplace_back(allocate(runtime.context(), runtime.device, bytes))();
}

// Templates that are alike in size lie one above the other. Weighted ones come last.
void TemplateSet::fill_atlases(Chain& chain, const std::vector<View>& templates) {
  const auto atlas_kind = [&](const Job& job) {
    return std::tuple(is_weighted(job), size_class(size_of(job)),
                      is_given(templates[job.index].mask));
  };
  std::stable_sort(jobs.begin(), jobs.end(),
                   [&](const Job& a, const Job& b) { return atlas_kind(a) < atlas_kind(b); });
  for (auto first = jobs.begin(), job = first; first != jobs.end(); first = job) {
    const bool masked = is_given(templates[first->index].mask);
    JobRun run{{{}, 0, masked, is_weighted(*first)},
               0,
               static_cast<int>(of_atlases.size()),
               static_cast<int>(first - jobs.begin()),
               0};
    std::vector<Surface> pixels, masks;
    Size size;
    for (; job != jobs.end() && atlas_kind(*job) == atlas_kind(*first) && run.count < atlas_jobs;
         ++job) {
      const Size larger{std::max(size.width, job->width), size.height + job->height};
      if (job != first && area(larger) * pixel_bytes(samples.format) > atlas_bytes) break;
      job->y = std::exchange(size, larger).height;
      extend(run, {{size_of(*job)}, 0, 0, 0, 1});
      pixels.push_back(templates[job->index].image);
      masks.push_back(templates[job->index].mask);
    }
    const auto atlas_of = [&](const auto& views) {
      const Format format = views[0].format();
      const ImageView atlas{own_buffer(chain, area(size) * pixel_bytes(format)), size, format};
      gather(chain, views, atlas);
      return atlas;
    };
    list.atlases.push_back(
        {atlas_of(pixels), masked ? atlas_of(masks) : ImageView{}, samples.bias});
    of_atlases.push_back(run);
  }
}

void TemplateSet::survey(Chain& chain, const std::vector<std::size_t>& numbers) {
  list.table = chain.send(jobs, list.table);
  for (const JobRun& run : of_atlases) enqueue_survey(chain, list.batch_of(run), list.table);
  // Only what the survey found is taken back, so that a faulty device cannot spoil the rest.
  const std::vector<Job> surveyed = chain.fetch<Job>(list.table, jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].stats = surveyed[i].stats;
  const Job* faulty = nullptr;
  for (Job& job : jobs) {
    if (job.stats.has_non_finite == 0 && job.stats.samples != 0) {
      set_selected_pixels(job, job.stats.samples / samples.channels);
    } else if (faulty == nullptr || job.index < faulty->index) {
      faulty = &job;
    }
  }
  if (faulty != nullptr) refuse(*faulty, numbers[faulty->index]);
}

void TemplateSet::sort_into_runs() {
  const auto order_of = [](const Job& job) {
    const bool needs_mask = job.pixels < area(size_of(job)) || is_weighted(job);
    return std::tuple(needs_mask, job.width, job.height, job.index);
  };
  JobRuns runs;
  for (const JobRun& atlas : of_atlases) {
    const auto first = jobs.begin() + atlas.first, last = first + atlas.count;
    std::sort(first, last, [&](const Job& a, const Job& b) { return order_of(a) < order_of(b); });
    for (auto job = first; job != last; ++job) {
      append_job(runs, *job, std::get<0>(order_of(*job)), atlas.atlas);
    }
  }
  list.runs = std::make_shared<const JobRuns>(std::move(runs));
}

Problem TemplateSet::problem(Size image, bool has_gaps, Goal goal) const {
  Problem problem{samples, list.runs, image, options.engine, budget_, goal, prepared_};
  problem.extent = goal == Goal::maps ? options.extent : Extent::valid;
  problem.min_cover = options.min_cover;
  const bool has_holes = has_gaps || problem.overhangs();
  problem.samples.partial = options.min_cover < 1 && (has_holes || samples.is_float);
  problem.samples.has_holes = has_holes || problem.samples.partial;
  return problem;
}

}  // namespace clpix::detail
