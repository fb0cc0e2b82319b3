#include "match/run/float_units.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/background.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {
namespace {

/// More calls than this in flight wait for their surveys, instead of taking a thread each.
constexpr std::size_t most_threads = 64;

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
ImageStats survey_on_host(const Scene& scene) {
  const ConstHostView& image = scene.host_pixels;
  const auto channels = static_cast<std::size_t>(channels_of(image.format()));
  uint largest = 0;
  std::uint64_t tiers = 0;
  for (int y = 0; y < image.height(); ++y) {
    const char* const row = row_of(image, y);
    const char* const mask = is_given(scene.host_mask) ? row_of(scene.host_mask, y) : nullptr;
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
  const std::uint64_t occurring =
      template_tiers | image.low_tiers | std::uint64_t{image.high_tiers} << 32;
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
    return survey_on_host(scene);
  }
  TermImage image = scene.image;
  survey_image(chain, image);
  return chain.fetch<ImageStats>(image.stats, 1)[0];
}

void choose_units(Chain& chain, const FaintTemplates& faint, Problem& problem, Scene& scene) {
  if (!problem.samples.is_float) return;
  if (problem.streams && !scene.image.screens) {
    chain.wait_for_queue();
    const ImageStats quick = largest_on_host(scene.host_pixels);
    if (faint(field_of(quick.max_abs_bits)) == 0) return set_units(quick, faint, problem, scene);
  }
  set_units(fetch_stats(chain, scene), faint, problem, scene);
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
                         work(again, problem, scene);
                         again.wait();
                       });
}

}  // namespace clpix::detail
