#include "match/run/float_units.hpp"

#include <algorithm>
#include <cstring>

#include "match/run/job_list.hpp"
#include "runtime/background.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {
namespace {

/// More calls than this in flight wait for their surveys, instead of taking a thread each.
constexpr std::size_t most_threads = 64;
constexpr std::size_t most_cells = 4096;

const char* row_of(const ConstHostView& view, int y) {
  return static_cast<const char*>(view.data()) + static_cast<std::size_t>(y) * view.pitch();
}

std::int32_t bits_at(const char* row, std::size_t sample) {
  std::int32_t bits = 0;
  std::memcpy(&bits, row + sample * sizeof bits, sizeof bits);
  return bits;
}

/// The common case of survey_on_host(), at the speed of memory and with no tiers.
ImageStats largest_on_host(const ConstHostView& image) {
  std::int32_t largest = 0;
  for (int y = 0; y < image.height(); ++y) {
    const char* const row = row_of(image, y);
    for (std::size_t i = 0, end = image.row_bytes() / sizeof(float); i < end; ++i) {
      const std::int32_t magnitude = bits_at(row, i) & INT32_MAX;
      largest = std::max(largest, magnitude < INFINITY_BITS ? magnitude : 0);
    }
  }
  return {static_cast<uint>(largest), 0, 0, 0, 0};
}

/// What the kernel `survey` would find.
ImageStats survey_on_host(const Scene& scene, Rect part) {
  const ConstHostView image = scene.host_pixels.region(part);
  const ConstHostView masks =
      is_given(scene.host_mask) ? scene.host_mask.region(part) : ConstHostView{};
  const auto channels = static_cast<std::size_t>(channels_of(image.format()));
  uint largest = 0;
  std::uint64_t tiers = 0;
  for (int y = 0; y < image.height(); ++y) {
    const char* const row = row_of(image, y);
    const char* const mask = is_given(masks) ? row_of(masks, y) : nullptr;
    for (std::size_t x = 0; x < static_cast<std::size_t>(image.width()); ++x) {
      uint own_largest = 0;
      std::uint64_t own_tiers = 0;
      bool all_finite = true, has_data = false;
      for (std::size_t c = 0; c < channels; ++c) {
        const std::int32_t bits = bits_at(row, x * channels + c);
        const uint magnitude = bits & INT32_MAX;
        has_data = has_data || scene.image.nodata != (magnitude == 0 ? 0 : bits);
        all_finite = all_finite && magnitude < INFINITY_BITS;
        if (magnitude >= INFINITY_BITS) continue;
        own_largest = std::max(own_largest, magnitude);
        own_tiers |= std::uint64_t{1} << tier_of(static_cast<int>(magnitude >> 23));
      }
      if ((mask != nullptr && mask[x] == 0) || (scene.image.screens && !(all_finite && has_data)))
        continue;
      largest = std::max(largest, own_largest);
      tiers |= own_tiers;
    }
  }
  return {largest, 0, 0, static_cast<uint>(tiers), static_cast<uint>(tiers >> 32)};
}

/// Points `image.stats` at the result.
void survey_image(Chain& chain, TermImage& image) {
  cl_mem stats = chain.scratch(sizeof(Job));
  chain.clear(stats, sizeof(ImageStats));
  enqueue_survey(chain, whole_image(image), stats);
  image.stats = stats;
}

std::uint64_t tiers_in(const ImageStats& stats) {
  return stats.low_tiers | std::uint64_t{stats.high_tiers} << 32;
}

/// Cuts the image into squares, and gives each as a job with its stats. Blocks.
std::vector<Job> survey_cells(Chain& chain, const Problem& problem, const Scene& scene) {
  const std::size_t most = std::clamp<std::size_t>(problem.budget / 4 / sizeof(Job), 1, most_cells);
  const Size image = problem.image;
  int side = 32;
  while (side < 1 << 30 &&
         area({divide_up(image.width, side), divide_up(image.height, side)}) > most)
    side += side / 2;
  if (problem.streams) chain.wait_for_queue();  // Earlier commands may still be writing the image.
  std::vector<Job> cells;
  for (const Rect cell : list_blocks(image, {side, side}, false)) {
    cells.push_back(make_job(0, {cell.x, cell.y}, {cell.width, cell.height}));
    if (problem.streams) cells.back().stats = survey_on_host(scene, cell);
  }
  if (problem.streams) return cells;
  const std::size_t held = chain.scratch_count();
  const TemplateShape shape{{cells[0].width, cells[0].height}, cells[0].pixels};
  const JobBatch batch{
      {shape, 1, 0, 0, static_cast<int>(cells.size())}, {}, chain.send(cells), scene.image};
  enqueue_survey(chain, batch, batch.table);
  const std::vector<Job> surveyed = chain.fetch<Job>(batch.table, cells.size());
  chain.return_scratch(held);
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i].stats = surveyed[i].stats;
  return cells;
}

ImageStats joined(const std::vector<Job>& cells) {
  ImageStats all{};
  for (const Job& cell : cells) {
    all.max_abs_bits = std::max(all.max_abs_bits, cell.stats.max_abs_bits);
    all.low_tiers |= cell.stats.low_tiers;
    all.high_tiers |= cell.stats.high_tiers;
  }
  return all;
}

/// A window's unit is that of the largest float in it or in its template.
void place_units(const std::vector<Job>& cells, const FaintTemplates& faint, const Problem& problem,
                 Scene& scene) {
  const std::uint64_t of_templates = faint(512);  // Beside such an image, all are faint.
  const auto add = [&](std::uint64_t tiers) {
    std::vector<Rect>& places = scene.unit_places.emplace_back();
    if ((of_templates & tiers) != 0)
      return places.push_back({0, 0, problem.image.width, problem.image.height});
    for (const Job& cell : cells) {
      if ((tiers_in(cell.stats) & tiers) != 0)
        places.push_back({cell.x, cell.y, cell.width, cell.height});
    }
  };
  add(~std::uint64_t{0} << tier_of(scene.finer_units[0].ceiling + 1));
  for (const FloatUnit unit : scene.finer_units) add(std::uint64_t{1} << tier_of(unit.field));
}

/// For an image on the device whose units are set.
void place_any_units(Chain& chain, const FaintTemplates& faint, const Problem& problem,
                     Scene& scene) {
  if (problem.samples.tiered && problem.own_windows == Size{})
    place_units(survey_cells(chain, problem, scene), faint, problem, scene);
}

}  // namespace

FaintTemplates faint_templates(const std::vector<Job>& jobs) {
  return [&jobs](int image_field) {
    std::uint64_t tiers = 0;
    for (const Job& job : jobs) {
      const int field = field_of(job.stats.max_abs_bits);
      if (field < image_field - SERVED_EXPONENTS) tiers |= std::uint64_t{1} << tier_of(field);
    }
    return tiers;
  };
}

void set_units(const ImageStats& image, const FaintTemplates& faint, Problem& problem,
               Scene& scene) {
  const int field = field_of(image.max_abs_bits), ceiling = field - SERVED_EXPONENTS - 1;
  const std::uint64_t template_tiers = faint(field);
  scene.image.unit = {field, 0};
  scene.image.stats = nullptr;
  const std::uint64_t occurring = template_tiers | tiers_in(image);
  // No window needs a finer unit than its template does.
  for (int tier = tier_of(std::max(ceiling, 1)); template_tiers % (std::uint64_t{2} << tier) != 0;
       --tier) {
    if ((occurring >> tier & 1) == 0) continue;
    scene.finer_units.push_back({tier * TIER_EXPONENTS, std::min(tier * TIER_EXPONENTS, ceiling)});
  }
  problem.samples.tiered = !scene.finer_units.empty();
}

ImageStats fetch_stats(Chain& chain, const Scene& scene) {
  if (is_given(scene.host_pixels)) {
    chain.wait_for_queue();  // Earlier commands may still be writing the image.
    return survey_on_host(scene, {0, 0, scene.host_pixels.width(), scene.host_pixels.height()});
  }
  TermImage image = scene.image;
  survey_image(chain, image);
  return chain.fetch<ImageStats>(image.stats, 1)[0];
}

void choose_units(Chain& chain, const FaintTemplates& faint, Problem& problem, Scene& scene) {
  if (!problem.samples.is_float) return;
  if (!problem.streams) {
    set_units(fetch_stats(chain, scene), faint, problem, scene);
    return place_any_units(chain, faint, problem, scene);
  }
  if (!scene.image.screens) {
    chain.wait_for_queue();
    const ImageStats quick = largest_on_host(scene.host_pixels);
    if (faint(field_of(quick.max_abs_bits)) == 0) return set_units(quick, faint, problem, scene);
  }
  const std::vector<Job> cells = survey_cells(chain, problem, scene);
  set_units(joined(cells), faint, problem, scene);
  if (problem.samples.tiered) place_units(cells, faint, problem, scene);
}

Event in_all_units(Chain& chain, FaintTemplates faint, Problem problem, Scene scene,
                   const std::vector<cl_mem>& outputs, SceneWork work) {
  RuntimeState& runtime = chain.runtime();
  if (!problem.samples.is_float || !can_work_in_background(runtime, most_threads)) {
    choose_units(chain, faint, problem, scene);
    work(chain, problem, scene);
    return chain.end();
  }
  survey_image(chain, scene.image);
  const auto stats = chain.receive<ImageStats>(scene.image.stats);
  const Event surveyed = chain.end();
  work(chain, problem, scene);

  std::vector<cl_mem> buffers = outputs;
  buffers.insert(buffers.end(), {scene.image.pixels.buffer(), scene.image.mask.buffer()});
  return in_background(chain, surveyed, buffers,
                       [=, &runtime, faint = std::move(faint), work = std::move(work),
                        scored = chain.end()]() mutable {
                         set_units(*stats, faint, problem, scene);
                         if (!problem.samples.tiered) return;
                         scored.wait();
                         const auto queue = runtime.borrow_queue();
                         Chain again(runtime, *queue);
                         place_any_units(again, faint, problem, scene);
                         work(again, problem, scene);
                         again.wait();
                       });
}

}  // namespace clpix::detail
