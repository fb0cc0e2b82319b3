// The fft engine for jobs that each search a region of their own, as a field's windows do. Each job
// is one tile, and a batch of tiles is transformed at once. The box sums, which overlapping regions
// share, are made once for the whole image.
#include <algorithm>
#include <set>

#include "match/engines/box_sums.hpp"
#include "match/engines/transform.hpp"
#include "match/model/primes.hpp"
#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// The term and the channel of a spectrum.
using SpectrumKey = std::pair<Term, int>;

int count_box_planes(const std::vector<Sum>& sums) {
  int planes = 0;
  for (const Sum& sum : sums) planes += sum.is_box ? sum.planes.digits : 0;
  return planes;
}

/// The sums of a template with no holes. The image's are then boxes.
std::vector<Sum> sums_unmasked(const SampleEncoding& samples, TemplateShape shape) {
  shape.masked = false;
  return list_sums(samples, shape, Engine::fft);
}

struct RegionEnginePlan : SumEnginePlan {
  std::unique_ptr<Scorer> start(const ScorerSetup& setup) const override;

  Tiling tiling;
  BoxWorkspace boxes;
  /// Each spectrum serves several sums, and so is kept until the next prime.
  bool shares_spectra = false;
  /// Unless 0, only the products are correlated, and each job has this many cl_int2 for
  /// cl/match/few_holes.cl, which makes the other sums.
  std::size_t holes_room = 0;
  std::size_t holes_bytes = 0;
  std::size_t tiles_bytes = 0;  ///< A tile for each job of a batch.
  std::size_t image_bytes = 0;
  std::size_t boxes_bytes = 0;
  std::size_t regions_bytes = 0;
  std::size_t unpacked_bytes = 0;
};

class RegionScorer : public SumScorer {
 public:
  RegionScorer(const ScorerSetup& setup, const RegionEnginePlan& engine_plan)
      : SumScorer(setup, engine_plan),
        plan_(engine_plan),
        reach_(setup.problem.own_reach),
        box_sums_(chain_, engine_plan.boxes),
        copy_(chain_.scratch(engine_plan.image_bytes)),
        boxes_(engine_plan.boxes_bytes != 0 ? chain_.scratch(engine_plan.boxes_bytes) : nullptr),
        regions_(chain_.scratch(engine_plan.regions_bytes)),
        work_(chain_.scratch(engine_plan.tiles_bytes)) {}

 private:
  /// The buffers for one side's spectra, and which of them are ready for the current prime.
  struct Spectra {
    std::map<SpectrumKey, cl_mem> buffers;
    std::set<SpectrumKey> ready;
  };

  void enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) override {
    if (std::exchange(serial_, block.serial) != block.serial) {
      image_ = blank_holes(chain_, block.image, {reach_.x, reach_.y}, {reach_.width, reach_.height},
                           copy_);
      boxed_ = {};
    }
    chain_.run(chain_.kernel(regions_recipe, "list_regions"), {batch.count()}, batch.jobs(),
               batch.run.count, cl_int2{{reach_.x, reach_.y}},
               samples_.is_float ? image_.unit.field : 1, image_.stats, regions_);
    const bool has_few_holes = plan_.holes_room != 0;
    has_few_holes ? sum_beside_holes(batch, to) : copy_boxes(batch, to);
    for (int prime = 0; prime < static_cast<int>(primes.size()); ++prime) {
      of_image_.ready.clear();
      of_templates_.ready.clear();
      for (const Sum& sum : to.sums) {
        if ((has_few_holes ? sum.is_product() : !sum.is_box) && prime < sum.planes.digits)
          correlate(block, batch, sum, prime, to);
      }
    }
  }

  /// Makes `boxes_` hold those of `sums`, for every window of the image.
  Planes make_boxes(Size size, const std::vector<Sum>& sums) {
    const Planes planes = planes_for(map_size(image_.pixels.size(), size));
    if (std::exchange(boxed_, size) != size)
      box_sums_.enqueue(image_, size, {sums, boxes_, planes});
    return planes;
  }

  void copy_boxes(const JobBatch& batch, const SumTarget& to) {
    const int count = count_box_planes(to.sums);
    if (count == 0) return;
    const Planes planes = make_boxes(batch.run.shape.size, to.sums);
    chain_.run(chain_.kernel(regions_recipe, "copy_boxes"),
               plane_grid(chain_, to.planes, UNPACKED_ROWS, batch.count()), regions_, boxes_,
               planes, count, to.buffer, to.planes, to.sums.back().planes.per_job);
  }

  void sum_beside_holes(const JobBatch& batch, const SumTarget& to) {
    const auto planes_of = [&](Term of_image, Term of_template) {
      const auto sum = std::find_if(to.sums.begin(), to.sums.end(), [&](const Sum& one) {
        return one.image_term == of_image && one.template_term == of_template;
      });
      return sum != to.sums.end() ? sum->planes : SumPlanes{};
    };
    const Planes planes =
        make_boxes(batch.run.shape.size, sums_unmasked(samples_, batch.run.shape));
    if (holes_ == nullptr) holes_ = chain_.scratch(plan_.holes_bytes);
    chain_.run(
        chain_.kernel(few_holes_recipe, "sum_beside_holes"), {batch.count()},
        batch.templates.term(0, TERM_VALUE), batch.jobs(), regions_, copy_, reach_.width, boxes_,
        planes, holes_, static_cast<cl_int>(plan_.holes_room),
        planes_of(TERM_PRESENT, TERM_PRESENT),
        SideSums{planes_of(TERM_VALUE, TERM_PRESENT), planes_of(TERM_SQUARE, TERM_PRESENT), {}},
        SideSums{planes_of(TERM_PRESENT, TERM_VALUE), planes_of(TERM_PRESENT, TERM_SQUARE), {}},
        cl_uint2{{primes[0], primes[1]}}, to.buffer, to.planes);
  }

  /// The buffer for a spectrum, and whether the spectrum has yet to be made.
  std::pair<cl_mem, bool> buffer_for(Spectra& spectra, SpectrumKey key) {
    cl_mem& buffer = spectra.buffers[plan_.shares_spectra ? key : SpectrumKey{}];
    if (buffer == nullptr) buffer = chain_.scratch(plan_.tiles_bytes);
    return {buffer, !plan_.shares_spectra || spectra.ready.insert(key).second};
  }

  cl_mem template_spectra(const JobBatch& batch, Term term, int channel, int prime) {
    const auto [buffer, is_new] = buffer_for(of_templates_, {term, channel});
    if (!is_new) return buffer;
    const Size size = batch.run.shape.size;
    const Rect all{0, 0, size.width, size.height};
    Transform transform(chain_, plan_.tiling, batch.count(), prime);
    if (samples_.partial && batch.templates.screens) {
      // ntt_load knows masks but no screens, so it reads the terms, each job's below the last.
      if (unpacked_ == nullptr) unpacked_ = chain_.scratch(plan_.unpacked_bytes);
      const Planes planes = planes_for(size);
      unpack_templates(chain_, batch, all, channel, term, unpacked_, planes);
      const auto rows = static_cast<int>(planes.size / planes.pitch);
      JobBatch terms = whole_image({{unpacked_,
                                     {size.width, rows * batch.run.count},
                                     Format::gray32u,
                                     planes.pitch * sizeof(uint)}});
      terms.params.first.height = size.height;
      terms.params.step = rows;
      transform.load(terms, all, 0, TERM_VALUE, buffer);
    } else {
      transform.load(batch, all, channel, term, buffer);
    }
    transform.middle_of_each(buffer, buffer, STEP_FORWARD, nullptr, batch.count());
    return buffer;
  }

  void correlate(const Block& block, const JobBatch& batch, const Sum& sum, int prime,
                 const SumTarget& to) {
    const Size size = batch.run.shape.size;
    const Size region{size.width + block.windows.width - 1, size.height + block.windows.height - 1};
    Transform transform(chain_, plan_.tiling, block.size(), prime);
    for (const PieceChannel& part : list_piece_channels(samples_, sum, size, size)) {
      cl_mem weights = template_spectra(batch, sum.template_term, part.template_channel, prime);
      const auto [from, is_new] = buffer_for(of_image_, {sum.image_term, part.image_channel});
      if (is_new) {
        transform.load_each({batch.run, {}, regions_, image_}, region, part.image_channel,
                            sum.image_term, from);
      }
      if (is_new && plan_.shares_spectra)
        transform.middle_of_each(from, from, STEP_FORWARD, nullptr, batch.count());
      const cl_int steps = (plan_.shares_spectra ? 0 : STEP_FORWARD) | STEP_MULTIPLY |
                           (part.first ? 0 : STEP_ACCUMULATE) | (part.last ? STEP_INVERSE : 0);
      transform.middle_of_each(from, work_, steps, weights, batch.count());
    }
    SumPlanes digit = sum.planes;
    digit.first += prime;
    transform.store(work_, to, digit, batch.count());
  }

  const RegionEnginePlan& plan_;
  Rect reach_;
  BoxSums box_sums_;
  cl_mem copy_, boxes_, regions_, work_, unpacked_ = nullptr, holes_ = nullptr;
  Spectra of_image_, of_templates_;
  int serial_ = -1;
  TermImage image_;  // In `copy_`: the pixels of all regions, with their holes blanked.
  Size boxed_;       // The template whose box sums `boxes_` holds.
};

std::unique_ptr<Scorer> RegionEnginePlan::start(const ScorerSetup& setup) const {
  return std::make_unique<RegionScorer>(setup, *this);
}

/// The least tile that holds a region, and that the kernels can take.
Tiling tiling_for(const Planner& planner) {
  const Frame& frame = planner.frame;
  Tiling tiling{std::max(log2_up(frame.padded.width), 5), std::max(log2_up(frame.padded.height), 5),
                frame.widest, frame.map};
  if (!planner.gpu_shapes()) return tiling;
  // A pass down the columns takes 4096 points, and so 256 columns if it has only four levels.
  const int levels = tiling.log_height > COLUMN_PASS_LEVELS ? 4 : tiling.log_height;
  tiling.log_width = std::max(tiling.log_width, 12 - levels);
  return tiling;
}

/// The work for one job.
struct RegionWork {
  RegionWork(const SampleEncoding& samples, const std::vector<Sum>& sums) {
    std::set<std::tuple<SpectrumKey, int>> image, pattern;
    for (const Sum& sum : sums) {
      if (sum.is_box) continue;
      outputs += sum.planes.digits;
      products += sum.planes.digits * sum.channels;
      for (int prime = 0; prime < sum.planes.digits; ++prime) {
        for (int c = sum.channel; c < sum.channel + sum.channels; ++c) {
          buffers +=
              image.insert({{sum.image_term, image_channel(samples, sum, c)}, prime}).second &&
              prime == 0;
          buffers +=
              pattern.insert({{sum.template_term, template_channel(sum, c)}, prime}).second &&
              prime == 0;
        }
      }
    }
    spectra = static_cast<int>(image.size() + pattern.size());
  }

  int outputs = 0;   ///< Inverse transforms.
  int products = 0;  ///< Of spectra.
  int spectra = 0;   ///< Different ones,
  int buffers = 0;   ///< and those of one prime.
};

void consider(Planner& planner, const TemplateShape& shape, bool has_few_holes) {
  const SampleEncoding& samples = planner.problem.samples;
  const Size reach{planner.problem.own_reach.width, planner.problem.own_reach.height};
  RegionEnginePlan plan;
  plan.engine = Engine::fft;
  const Tiling& tiling = plan.tiling = tiling_for(planner);
  constexpr int longest_reach = 1 << 18;  // The box sums' launches have an axis for each side.
  if (std::max(tiling.log_width, tiling.log_height) > LONGEST_TRANSFORM_LOG2 ||
      std::max(reach.width, reach.height) > longest_reach) {
    return;
  }
  const std::vector<Sum> sums = list_sums(samples, shape, Engine::fft);
  const std::vector<Sum> boxes = has_few_holes ? sums_unmasked(samples, shape) : sums;
  const RegionWork work(samples, has_few_holes ? std::vector{sums.back()} : sums);
  plan.shares_spectra = work.spectra < 2 * work.products;
  plan.boxes.include(boxes, shape.size);
  if (has_few_holes) {
    const auto padded = [](Size size) {
      return area({round_up(size.width, 16) + 32, size.height});
    };
    plan.holes_room =
        2 * area(planner.frame.padded) + (padded(planner.frame.padded) + padded(shape.size)) / 2;
  }

  const Size tile = tiling.tile();
  const std::size_t tile_bytes =
      area({tile.width + (planner.gpu_shapes() ? 0 : SPARE_COLUMNS), tile.height}) * sizeof(uint);
  const int box_planes = count_box_planes(boxes);
  const auto workspace = [&] {
    Footprint& memory = plan.memory;
    const int jobs = plan.blocking.jobs;
    plan.add_sum_buffers({sums});
    plan.boxes.add_buffers(memory, planner, reach, reach);
    constexpr std::size_t overshoot = 64;  // Of the last vector.
    plan.image_bytes = memory.add(area(reach) * samples.channels * sizeof(uint) + overshoot);
    plan.boxes_bytes = memory.add(plane_bytes(reach, box_planes) + overshoot);
    plan.regions_bytes = memory.add(jobs * sizeof(Job));
    plan.tiles_bytes =
        memory.add(tile_bytes * round_up(jobs, 2), 1 + (plan.shares_spectra ? work.buffers : 2));
    plan.unpacked_bytes = memory.add(samples.partial ? plane_bytes(shape.size, jobs) : 0);
    plan.holes_bytes = memory.add(plan.holes_room * jobs * sizeof(cl_int2));
  };
  // A CPU's batch should stay in its cache, but give each core a few jobs.
  const std::size_t most_points =
      planner.gpu_shapes()
          ? planner.wanted_points()
          : std::max(planner.wanted_points() / 4,
                     2 * static_cast<std::size_t>(planner.costs.units()) * area(tile));
  if (!planner.fit(plan, tiling.step, area(tile), most_points, planner.job_count(), workspace))
    return;

  const Costs& costs = planner.costs;
  const auto sizes = static_cast<double>(planner.runs.size());
  const double holes =
      has_few_holes ? 2 * planner.problem.hole_share * static_cast<double>(area(shape.size)) : 0;
  const double for_each =
      static_cast<double>(area(tile)) *
          ((work.spectra + work.outputs) * costs.transform(tiling.log_width, tiling.log_height) +
           work.products * costs.pass() / 2) +
      static_cast<double>(area(planner.frame.map)) *
          (box_planes * costs.pass() + holes * costs.product(3));
  const double for_all = static_cast<double>(area(reach)) * samples.channels *
                         (1 + 2 * sizes * plan.boxes.terms) * costs.pass();
  const double launches =
      1 + 2 * sizes + planner.batches(plan) * (2 + 2 * work.spectra + work.outputs);
  plan.nanoseconds = for_each * planner.job_count() + for_all + launches * costs.launch() +
                     plan.scoring_time(planner, plane_count(sums, 1));
  planner.submit(plan);
}

}  // namespace

void plan_regions(Planner& planner) {
  const SampleEncoding& samples = planner.problem.samples;
  JobRun all = planner.runs.front();
  for (const JobRun& run : planner.runs) extend(all, run);
  consider(planner, all.shape, false);
  if (!planner.gpu_shapes() && samples.partial && samples.format == Format::gray8 &&
      area(all.shape.size) * samples.bound * samples.bound <= std::uint64_t{1} << 30) {
    consider(planner, all.shape, true);
  }
}

}  // namespace clpix::detail
