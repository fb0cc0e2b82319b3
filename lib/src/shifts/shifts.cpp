// The public side of `shifts`: it checks the arguments, and takes the windows a portion at a time,
// so that their table and their results keep to the budget.
#include "clpix/shifts.hpp"

#include <algorithm>

#include "input/image_objects.hpp"
#include "match/arguments.hpp"
#include "runtime/background.hpp"
#include "runtime/basics.hpp"
#include "shifts/field.hpp"
#include "shifts/holes.hpp"
#include "shifts/refining.hpp"

namespace clpix {

using namespace detail;

namespace {

constexpr std::size_t shift_words = sizeof(Shift) / sizeof(uint);
/// More calls than this in flight block, instead of taking a thread each.
constexpr std::size_t most_threads = 64;

std::vector<Checked> check_images(const Queue& queue, const View& first, const View& second) {
  std::vector<Checked> views = check_input(queue, first, "first image", "first image's mask");
  const std::vector<Checked> others =
      check_input(queue, second, "second image", "second image's mask");
  const Format format = second.image.format();
  const bool is_alike = compared_format(format, false) == compared_format(views[0].format(), false);
  expect_shape(others[0], views[0].size(), is_alike ? format : views[0].format());
  expect_same_side(others[0], views[0]);
  views.insert(views.end(), others.begin(), others.end());
  return views;
}

/// For two images on the host, of which one is wide.
void narrow_both(View& first, View& second, ShiftOptions& options, HostMemory& memory) {
  const Method method = options.method;
  Rebasing rebasing;
  for (View* view : {&first, &second}) {
    const Levels levels = levels_of(*view, options.nodata);
    const bool has_own_offset =
        takes_off_mean(method) || (ignores_offset(method) && view == &first);
    if (has_own_offset && levels.is_far_from(rebasing.offset)) rebasing.offset = levels.median;
    if (ignores_gain(method)) rebasing.gain = gain_for(levels, rebasing.offset);
    const char* const name = view == &first ? "the first image" : "the second image";
    if (view == &first) expect_resolved(first, levels, rebasing, name);
    view->image = narrowed(*view, options.nodata, rebasing, name, memory);
  }
  options.nodata.reset();
}

/// What the forms that block and that which does not work from. The images have been checked.
struct Call {
  Call(const Queue& queue, const View& first, const View& second, const ShiftOptions& options)
      : windows(first.image, options),
        problem{{first.image.format(), options.method},
                nullptr,
                first.image.size(),
                options.engine,
                runtime_of(queue).budget_for(options.scratch_budget),
                Goal::tables},
        portion(std::clamp<std::size_t>(problem.budget / 8 / (sizeof(Job) + sizeof(Shift)), 1,
                                        1 << 20)),
        reserved(std::min(portion, windows.count()) * (sizeof(Job) + sizeof(Shift)) + kib) {
    check_options(options.method, {options.engine, 0, options.min_cover});
    if (options.engine == Engine::clfft) reject("the engine of shifts cannot be clfft");
    if (options.shape < WindowShape::translation || options.shape > WindowShape::quadratic)
      reject("the windows' shape is unknown");
    if (options.fill && !options.refine)
      reject("only refining finds outliers, so whole pixels cannot be filled");
    budget = problem.budget;
    problem.budget -= std::min(reserved, problem.budget);
    problem.min_cover = options.min_cover;
    problem.own_windows = {2 * windows.search().width + 1, 2 * windows.search().height + 1};
    SampleEncoding& samples = problem.samples;
    const bool has_holes = is_given(first.mask) || is_given(second.mask) || options.nodata;
    const bool may_overhang =
        !options.windows.empty() || !options.guesses.empty() || !options.earlier.empty();
    samples.partial = options.min_cover < 1 && (has_holes || may_overhang || samples.is_float);
    samples.has_holes = has_holes || samples.partial;
    samples.own_windows = true;
    windows_have_holes =
        samples.partial && (is_given(first.mask) || options.nodata || samples.is_float);
    if (samples.has_holes || element_of(samples.format) != Element::u8) keep_to_bands();
    first_scene = scene_of(problem, options.nodata, first);
    second_scene = scene_of(problem, options.nodata, second);
    first_scene.image.screens = first_scene.image.screens || samples.is_float;
    first_scene.image.unit.field = 1;  // Each window has its own.
  }

  /// The fft engine holds sums for every pixel that a portion reaches, so a large grid goes through
  /// a few rows at a time.
  void keep_to_bands() {
    constexpr std::size_t bytes_per_sample = 40;
    const std::size_t rows =
        problem.budget / 3 / bytes_per_sample / problem.samples.channels / problem.image.width;
    const std::size_t region = windows.window(0).height + problem.own_windows.height;
    if (windows.grid() == Size{} || rows < 2 * region) return;
    const std::size_t grid_rows = 1 + (rows - region) / windows.step().height;
    portion = std::min(portion, grid_rows * windows.grid().width);
  }

  /// Calls `work(jobs, index of the first)` for each portion, with the problem set for it.
  template <class Work>
  void for_each_portion(Chain& chain, const Work& work) {
    const std::size_t held = chain.scratch_count();
    for (std::size_t first = 0; first < windows.count(); first += portion) {
      const std::size_t count = std::min(portion, windows.count() - first);
      WindowJobs jobs = windows.jobs(first, count, windows_have_holes);
      problem.runs = jobs.runs;
      problem.own_reach = jobs.reach;
      work(std::move(jobs), first);
      chain.return_scratch(held);
    }
  }

  Windows windows;
  Problem problem;
  std::size_t portion;
  std::size_t reserved;
  std::size_t budget = 0;  ///< Of the whole call.
  bool windows_have_holes = false;
  Scene first_scene, second_scene;
};

/// Some windows, and the parts of the images that they lie in.
struct Portion {
  WindowJobs jobs;
  std::size_t first_index;
  TermImage first_image;
  Scene second;
  std::size_t reserved;
};

/// Appends the portion's Shifts. `stats` are the second image's, if it is of floats. Blocks.
void fetch_shifts(Chain& chain, const Call& call, const Portion& portion, const ImageStats& stats,
                  bool marks_rivals, std::vector<Shift>& out) {
  const auto count = static_cast<std::size_t>(portion.jobs.count());
  cl_mem buffer = chain.scratch(count * sizeof(Shift));
  NearHoles near;
  const auto search = [&](const WindowJobs& windows, bool heeds_holes) {
    Problem problem = call.problem;
    problem.runs = windows.runs;
    problem.own_reach = windows.reach;
    if (heeds_holes) problem.hole_share = near.share;
    TermImage first = portion.first_image;
    Scene second = portion.second;
    if (!heeds_holes) {
      problem.samples.has_holes = problem.samples.partial = false;
      JobRuns runs = *windows.runs;
      for (JobRun& run : runs) run.shape.masked = false;
      problem.runs = std::make_shared<const JobRuns>(std::move(runs));
      first.mask = second.image.mask = {};
      first.screens = second.image.screens = false;
    }
    const std::size_t held = chain.scratch_count();
    JobList jobs = send_jobs(chain, windows, portion.first_image);
    jobs.runs = problem.runs;
    std::fill(jobs.atlases.begin(), jobs.atlases.end(), first);
    if (problem.samples.is_float) {
      const FaintTemplates faint = faint_windows(chain, jobs);
      chain.end().wait();
      set_units(stats, faint, problem, second);
    }
    // Indices count from the call's first window, so the buffer's words start before it.
    enqueue_shifts(chain, problem, jobs, second, marks_rivals,
                   {buffer, 0 - cl_ulong{portion.first_index * shift_words}}, portion.reserved);
    chain.return_scratch(held);
  };

  // Unless many windows are near holes, all are searched as if there were none, and those again.
  if (call.problem.samples.has_holes) {
    near = jobs_near_holes(chain, portion.jobs, call.windows.search(), portion.first_image,
                           portion.second.image,
                           call.problem.samples.partial ? count * 2 / 3 : count / 3);
  }
  search(portion.jobs, !near.jobs);
  if (near.jobs && !near.jobs->empty())
    search(listed(std::move(*near.jobs), call.windows.search(), call.windows_have_holes), true);
  std::vector<Shift> found = chain.fetch<Shift>(buffer, count);
  if (out.empty()) return out.swap(found);
  out.insert(out.end(), found.begin(), found.end());
}

std::vector<Shift> shifts_in_tiles(Chain& chain, Call& call, const View& first,
                                   const ShiftOptions& options, const ImageStats& stats) {
  const Size image = first.image.size();
  const int margin = std::max(call.windows.search().width, call.windows.search().height);
  std::vector<Rect> reaches(call.windows.count());
  for (std::size_t i = 0; i < reaches.size(); ++i) {
    reaches[i] = bounds_of(call.windows.window(i), widened(call.windows.guessed(i), margin, image));
  }
  // Half of the budget is for the tiles of both images and their masks.
  const std::size_t bytes_each = 2 * (pixel_bytes(first.image.format()) + 1);
  const std::size_t for_tiles =
      std::min<std::size_t>(call.problem.budget / 2, chain.runtime().device.max_allocation);
  call.problem.budget -= for_tiles;

  const std::vector<Tile> tiles = tiles_around(reaches, for_tiles / bytes_each, call.portion);
  for (const Tile& tile : tiles) {
    const std::size_t bytes = area({tile.part.width, tile.part.height}) * bytes_each;
    if (bytes <= for_tiles) continue;
    throw Error(ErrorKind::out_of_memory,
                "the scratch budget is too small: one window and its search need " +
                    std::to_string(3 * bytes) + " bytes");
  }
  SceneReader firsts(chain, call.first_scene, parts_of(tiles));
  SceneReader seconds(chain, call.second_scene, parts_of(tiles));
  std::vector<Shift> all(reaches.size()), found;
  for (std::size_t index = 0; index < tiles.size(); ++index) {
    const auto& [part, core, members] = tiles[index];
    WindowJobs jobs = call.windows.jobs(members, {part.x, part.y}, call.windows_have_holes);
    call.problem.image = {part.width, part.height};
    const TermImage first_part = firsts.read(index), second_part = seconds.read(index);
    const std::size_t held = chain.scratch_count();
    found.clear();
    fetch_shifts(chain, call,
                 {std::move(jobs), 0, first_part, {second_part}, call.reserved + for_tiles}, stats,
                 options.refine, found);
    chain.wait();
    chain.return_scratch(held);
    for (std::size_t i = 0; i < found.size(); ++i) {
      found[i].x += static_cast<float>(part.x);
      found[i].y += static_cast<float>(part.y);
      all[members[i]] = found[i];
    }
  }
  return all;
}

/// Blocks. The images have been checked, and are not wide.
std::vector<Shift> measure(Chain& chain, const Queue& queue, Call& call, const View& first,
                           const View& second, const ShiftOptions& options) {
  chain.limit_scratch(call.budget, true);
  const ImageStats stats =
      call.problem.samples.is_float ? fetch_stats(chain, call.second_scene) : ImageStats{};
  std::vector<Shift> all;
  if (is_on_host(first.image)) {
    all = shifts_in_tiles(chain, call, first, options, stats);
  } else {
    call.for_each_portion(chain, [&](WindowJobs jobs, std::size_t start) {
      fetch_shifts(
          chain, call,
          {std::move(jobs), start, call.first_scene.image, call.second_scene, call.reserved}, stats,
          options.refine, all);
    });
  }
  if (options.refine) {
    chain.return_scratch(0);
    refine_field(chain, queue, {first, second, options, call.windows, call.budget}, all);
  }
  return all;
}

/// Blocks, since the host decides after each round of fits which windows to fit next.
void refine_into(Chain& chain, const Queue& queue, const View& first, const View& second,
                 cl_mem result, std::size_t offset, const ShiftOptions& options) {
  Call call(queue, first, second, options);
  const std::vector<Shift> all = measure(chain, queue, call, first, second, options);
  const Size words{static_cast<int>(shift_words), static_cast<int>(all.size())};
  chain.write({all.data(), words, Format::gray32u}, {result, words, Format::gray32u, 0, offset});
  chain.wait();
}

}  // namespace

std::vector<Shift> shifts(const Queue& queue, const View& first, const View& second,
                          const ShiftOptions& options, const WaitList& wait) {
  check_images(queue, first, second);
  if (has_image_object(first, second)) {
    BufferCopies copies(queue, wait);
    return shifts(queue, copies.of(first), copies.of(second), options, copies.wait());
  }
  if (is_wide(first.image) || is_wide(second.image)) {
    check_options(options.method, {});
    Chain(queue, wait).wait_for_queue();
    View before = first, after = second;
    ShiftOptions narrow = options;
    HostMemory memory;
    narrow_both(before, after, narrow, memory);
    return shifts(queue, before, after, narrow);
  }
  Call call(queue, first, second, options);
  Chain chain(queue, wait);
  return measure(chain, queue, call, first, second, options);
}

Event shifts_into(const Queue& queue, const View& first, const View& second, cl_mem result,
                  std::size_t offset, const ShiftOptions& options, const WaitList& wait) {
  const std::vector<Checked> inputs = check_images(queue, first, second);
  expect_on_device(inputs[0]);
  if (has_image_object(first, second)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(shifts_into(queue, copies.of(first), copies.of(second), result, offset,
                                         options, copies.wait()));
  }
  Call call(queue, first, second, options);
  const Records results =
      check_records(queue, result, offset, call.windows.count(), sizeof(Shift), inputs);
  Chain chain(queue, wait);
  if (options.refine && !can_work_in_background(chain.runtime(), most_threads)) {
    refine_into(chain, queue, first, second, result, offset, options);
    return chain.end();
  }
  if (options.refine) {
    // A build that fails on the thread could not give its log to the caller.
    for (const WindowShape shape : {options.shape, deforming(options.shape)})
      chain.kernel(fit_recipes.at(static_cast<std::size_t>(shape)), "fit_windows");
    return in_background(chain, chain.enqueue_marker(),
                         {result, first.image.buffer(), first.mask.buffer(), second.image.buffer(),
                          second.mask.buffer()},
                         [=, runtime = Access::unowned(queue.runtime())] {
                           const auto handle = Access::state(runtime).borrow_queue();
                           Chain own(Access::state(runtime), *handle);
                           own.keep_scratch_apart();
                           refine_into(own, Queue(runtime, (*handle)()), first, second, result,
                                       offset, options);
                         });
  }
  chain.limit_scratch(call.budget, true);
  const TermImage first_image = call.first_scene.image;
  call.for_each_portion(chain, [&](WindowJobs windows, std::size_t) {
    const JobList jobs = send_jobs(chain, windows, first_image);
    // Floats in several units may be done after this call has returned its scratch memory.
    const auto work = [=, windows = std::move(windows), reserved = call.reserved](
                          Chain& on, const Problem& problem, const Scene& scene) {
      enqueue_shifts(on, problem,
                     problem.samples.tiered ? send_jobs(on, windows, first_image) : jobs, scene,
                     false, results, reserved);
    };
    in_all_units(chain, call.problem.samples.is_float ? faint_windows(chain, jobs) : nullptr,
                 call.problem, call.second_scene,
                 {result, first.image.buffer(), first.mask.buffer()}, work);
  });
  return chain.end();
}

}  // namespace clpix
