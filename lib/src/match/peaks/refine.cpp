#include "match/peaks/refine.hpp"

#include <algorithm>

#include "match/programs.hpp"
#include "runtime/basics.hpp"
#include "shared/refine.h"

namespace clpix::detail {
namespace {

/// The positions that one launch may refine.
std::size_t most_in_a_launch(const Chain& chain, const JobBatch& batch) {
  constexpr std::size_t cell = std::size_t{REFINE_CELL_WIDTH} * REFINE_CELL_HEIGHT, per_pixel = 64;
  const std::size_t pixels =
      std::min(round_up(area(batch.run.shape.size), cell), REFINE_CELLS * cell);
  const std::size_t each =
      pixels * channels_of(batch.templates.pixels.format()) * REFINE_STEPS * per_pixel;
  return std::max<std::size_t>(Costs(chain.runtime().device, true).most_products() / each, 1);
}

auto images_of(const JobBatch& batch, const TermImage& image) {
  const TermArguments second = image.term(0, TERM_VALUE);
  return std::tuple(batch.templates.term(0, TERM_VALUE), image.pixels, image.mask,
                    std::get<TermParams>(second));
}

}  // namespace

void refine_records(Chain& chain, const TemplateSet& templates, const TermImage& image,
                    Records hits, std::size_t count) {
  Kernel& kernel = chain.kernel({refine_recipe, image.element()}, "refine_hits");
  for (const JobRun& atlas : templates.of_atlases) {
    const JobBatch batch = templates.list.batch_of(atlas);
    const std::size_t most = most_in_a_launch(chain, batch);
    for (std::size_t done = 0; done < count; done += most) {
      chain.run(kernel, {kernel.group_size * std::min(most, count - done)}, images_of(batch, image),
                batch.jobs(), atlas.first + atlas.count, hits.buffer,
                cl_ulong{hits.first_word + done * sizeof(DeviceMatch) / sizeof(uint)},
                cl_int2{{hits.origin.x, hits.origin.y}});
    }
  }
}

void refine_hits(Chain& chain, const Problem& problem, const TemplateSet& templates,
                 const Scene& scene, std::vector<Match>& hits) {
  std::vector<int> job_of(templates.jobs.size());
  for (std::size_t i = 0; i < job_of.size(); ++i)
    job_of[templates.jobs[i].index] = static_cast<int>(i);
  std::vector<Rect> reaches;
  reaches.reserve(hits.size());
  for (const Match& hit : hits) {
    const Size size = templates.sizes[hit.template_index];
    reaches.push_back(
        widened({hit.x, hit.y, size.width, size.height}, REFINE_REACH, problem.image));
  }
  // An image on the device takes no memory here, so its bands may be of any size.
  const std::size_t most_pixels =
      problem.streams ? problem.budget / 2 / (pixel_bytes(problem.samples.format) + 1) : SIZE_MAX;
  const std::vector<Tile> tiles =
      tiles_around(reaches, most_pixels, problem.budget / 4 / sizeof(DeviceMatch));
  SceneReader reader(chain, scene, parts_of(tiles));
  for (std::size_t index = 0; index < tiles.size(); ++index) {
    const Tile& band = tiles[index];
    const TermImage image = reader.read(index);
    const std::size_t held = chain.scratch_count();
    std::vector<DeviceMatch> records;
    records.reserve(band.members.size());
    for (const std::size_t i : band.members) {
      const Match& hit = hits[i];
      records.push_back(
          {0, hit.x - band.part.x, hit.y - band.part.y, 0, 0, 0, 0, job_of[hit.template_index]});
    }
    cl_mem buffer = chain.send(std::move(records));
    refine_records(chain, templates, image, {buffer}, band.members.size());
    records = chain.fetch<DeviceMatch>(buffer, band.members.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      Match& hit = hits[band.members[i]];
      hit.subpixel_x = hit.x + double{records[i].subpixel_x};
      hit.subpixel_y = hit.y + double{records[i].subpixel_y};
    }
    chain.wait();
    chain.return_scratch(held);
  }
}

}  // namespace clpix::detail
