// The fft engine's candidates: the tiles, their memory and their time.
#include <algorithm>
#include <set>

#include "match/engines/fft_engine.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// One way to tile one axis.
struct Axis {
  int log_length, piece, pieces, step;
};

/// `blank` pixels at both ends of the image are zero in every term.
std::vector<Axis> list_axes(int pattern, int outputs, int blank, int least_log, int most_log) {
  std::vector<Axis> axes;
  for (int log = least_log; log <= most_log; ++log) {
    const int length = 1 << log;
    const int step = length - pattern + 1;
    // One tile can be shorter than the windows' reach, if they wrap round from zeros to zeros.
    if (step + blank >= outputs && length >= std::max(outputs, pattern)) {
      axes.push_back({log, pattern, 1, std::max(step, outputs)});
      break;
    }
    if (step >= std::min(outputs, 3)) axes.push_back({log, pattern, 1, step});
    if (pattern > length / 2) {
      const int pieces = divide_up(pattern, std::max(length / 2, length - outputs + 1));
      const int piece = divide_up(pattern, pieces);
      axes.push_back({log, piece, divide_up(pattern, piece), length - piece + 1});
    }
  }
  return axes;
}

/// The work for one piece of every template, counted over all their sums.
struct WorkCounts {
  WorkCounts(const Planner& planner, Engine engine) {
    const SampleEncoding& samples = planner.problem.samples;
    std::set<std::tuple<Term, int, int>> of_image, of_any_template;
    for (const JobRun& run : planner.runs) {
      const std::vector<Sum> sums = list_sums(samples, run.shape, engine);
      std::set<std::tuple<Term, int, int>> of_template;
      for (const Sum& sum : sums) {
        if (sum.is_box) continue;
        for (int prime = 0; prime < sum.planes.digits; ++prime) {
          for (int c = sum.channel; c < sum.channel + sum.channels; ++c) {
            of_image.emplace(sum.image_term, image_channel(samples, sum, c), prime);
            of_template.emplace(sum.template_term, template_channel(sum, c), prime);
          }
        }
        products += 1.0 * run.count * sum.planes.digits * sum.channels;
        outputs += 1.0 * run.count * sum.planes.digits;
        needs_primes = needs_primes || sum.planes.form != FORM_BINARY;
      }
      template_spectra += static_cast<double>(of_template.size()) * run.count;
      of_any_template.insert(of_template.begin(), of_template.end());
      longest_run = std::max(longest_run, run.count);
      boxes.include(sums, run.shape.size);
      box_runs += run.shape.masked ? 0 : 1;
      const auto same_planes = [&](const std::vector<Sum>& other) {
        return plane_count(other, 1) == plane_count(sums, 1) &&
               plane_count(other, 2) == plane_count(sums, 2);
      };
      if (std::none_of(kinds.begin(), kinds.end(), same_planes)) kinds.push_back(sums);
    }
    weight_kinds = static_cast<int>(of_any_template.size());
    image_spectra = static_cast<int>(of_image.size());
  }

  std::vector<std::vector<Sum>> kinds;
  double products = 0;  ///< Of spectra.
  double outputs = 0;   ///< Inverse transforms.
  double template_spectra = 0;
  int image_spectra = 0;
  int weight_kinds = 0;  ///< The spectra that one template may have.
  int longest_run = 0;
  int box_runs = 0;
  bool needs_primes = false;
  BoxWorkspace boxes;
};

/// Templates that share their boxes are better off with those in memory.
bool suits_box_scores(const Planner& planner, const std::vector<Sum>& sums) {
  const SampleEncoding& samples = planner.problem.samples;
  const auto is_plain_box = [&](const Sum& sum) {
    return sum.is_box && (sum.planes.digits == 1 || element_of(samples.format) != Element::u8) &&
           (sum.image_term == TERM_VALUE || sum.image_term == TERM_SQUARE);
  };
  return planner.gpu_shapes() && planner.job_count() == 1 && samples.channels == 1 &&
         sums.size() > 1 && std::all_of(sums.begin(), sums.end() - 1, is_plain_box) &&
         sums.back().planes.digits < 3 && !samples.needs_wide_scores(planner.runs[0].shape.pixels);
}

class Tiler {
 public:
  Tiler(Planner& planner, Engine engine, const std::function<void(FftEnginePlan&)>& more,
        const std::function<void(const FftEnginePlan&)>& submit)
      : planner_(planner), counts_(planner, engine), more_(more), submit_(submit) {
    engine_plan_.engine = engine;
    engine_plan_.parts_maps = true;
    engine_plan_.boxes = counts_.boxes;
    engine_plan_.boxes.are_scored =
        engine == Engine::fft && suits_box_scores(planner, counts_.kinds.front());
    engine_plan_.runs = planner.runs;
  }

  void list() {
    // The GPU's kernels need 256 columns and 8192 points. clFFT plans each size slowly, so it gets
    // few of them.
    const Frame& frame = planner_.frame;
    const int least = is_clfft() ? 8 : 5, most = is_clfft() ? 12 : LONGEST_TRANSFORM_LOG2;
    const auto across = list_axes(frame.widest.width, frame.map.width, frame.blank.width,
                                  planner_.gpu_shapes() ? 8 : least, most);
    const auto down =
        list_axes(frame.widest.height, frame.map.height, frame.blank.height, least, most);
    for (const Axis& x : across) {
      for (const Axis& y : down) {
        if (is_clfft() && std::abs(x.log_length - y.log_length) > 1 && planner_.best()) continue;
        engine_plan_.tiling = {x.log_length, y.log_length, {x.piece, y.piece}, {x.step, y.step}};
        pieces_ = static_cast<double>(x.pieces) * y.pieces;
        if (!planner_.may_keep || is_clfft() || !consider_sharing(true)) consider_sharing(false);
      }
    }
  }

 private:
  bool is_clfft() const { return engine_plan_.engine == Engine::clfft; }

  bool consider_sharing(bool keep) {
    if (pieces_ == 1 && counts_.products > counts_.image_spectra) consider(true, keep);
    return consider(false, keep);
  }

  bool consider(bool share, bool keep) {
    engine_plan_.shares_spectra = share;
    engine_plan_.shares_weights =
        share && !keep && !is_clfft() && counts_.products > counts_.template_spectra;
    const std::size_t points = area(engine_plan_.tiling.tile());
    // A batch's tiles are one axis of a launch, and are best kept within the device's cache.
    // Where none fits that, a few together still read what they share only once.
    const std::size_t most_points = planner_.wanted_points();
    const std::size_t map_points = std::max(points, area(planner_.frame.map));
    const auto most_jobs = static_cast<int>(
        share && !is_clfft()
            ? std::min<std::size_t>(std::max<std::size_t>(most_points / 4 / map_points, 4),
                                    counts_.longest_run)
            : 1);
    if (!planner_.fit(engine_plan_, engine_plan_.tiling.step, points,
                      std::min(most_points, 60000 * points), most_jobs,
                      [&] { add_buffers(keep); })) {
      return false;
    }
    const SampleEncoding& samples = planner_.problem.samples;
    const Tiling& tiling = engine_plan_.tiling;
    engine_plan_.fuses_weights =
        share && !keep && !engine_plan_.shares_weights && area(engine_plan_.blocking.tiles) == 1;
    engine_plan_.kept_form = {tiling.log_width,    tiling.log_height, tiling.piece.width,
                              tiling.piece.height, samples.partial,   samples.has_holes,
                              samples.tiered};
    engine_plan_.nanoseconds = estimate();
    submit_(engine_plan_);
    return true;
  }

  void add_buffers(bool keep) {
    const SampleEncoding& samples = planner_.problem.samples;
    const Blocking& blocking = engine_plan_.blocking;
    Footprint& memory = engine_plan_.memory;
    const Size reach = planner_.frame.reach_of({0, 0, blocking.block.width, blocking.block.height});
    engine_plan_.add_sum_buffers(counts_.kinds);
    engine_plan_.boxes.add_buffers(memory, planner_, blocking.block, reach);
    engine_plan_.holes_bytes =
        memory.add(samples.has_holes ? area(reach) * samples.channels * 4 : 0);
    if (more_) more_(engine_plan_);
    if (!counts_.needs_primes) return;

    const Size tile = engine_plan_.tiling.tile();
    engine_plan_.tile_bytes =
        area({tile.width + (planner_.gpu_shapes() ? 0 : SPARE_COLUMNS), tile.height}) * 4;
    const bool accumulates = pieces_ > 1 || samples.channels > 1;
    engine_plan_.spectra_bytes = memory.add(engine_plan_.tile_bytes * area(blocking.tiles),
                                            engine_plan_.shares_spectra ? counts_.image_spectra
                                            : accumulates               ? 1
                                                                        : 0);
    memory.add(engine_plan_.spectra_bytes * blocking.jobs);
    memory.add(engine_plan_.tile_bytes * (keep ? counts_.longest_run : blocking.jobs),
               keep                          ? 0
               : engine_plan_.shares_weights ? counts_.weight_kinds
                                             : 1);
    const double kept =
        static_cast<double>(engine_plan_.tile_bytes) * counts_.template_spectra * pieces_;
    memory.kept = keep ? static_cast<std::size_t>(std::min(kept, 1e18)) : 0;
  }

  double estimate() const {
    const Costs& costs = planner_.costs;
    const Tiling& tiling = engine_plan_.tiling;
    const auto [x, y] = planner_.count(engine_plan_.blocking, tiling.step);
    // Further units of floats take small parts of the image, each at the price of a whole tile.
    const double of_parts = planner_.problem.samples.tiered && !is_clfft() ? 12 : 0;
    const double blocks = x.blocks * y.blocks, tiles = x.steps * y.steps + of_parts;
    const double products = counts_.products * pieces_;
    const double forward = engine_plan_.shares_spectra ? counts_.image_spectra : products;
    const double of_templates = engine_plan_.memory.kept != 0 ? 0
                                : engine_plan_.shares_weights ? counts_.template_spectra
                                                              : products;
    const double transforms = tiles * (forward + counts_.outputs) + (is_clfft()      ? tiles
                                                                     : products == 1 ? 1
                                                                                     : blocks) *
                                                                        of_templates;
    const double samples =
        planner_.pixels_read(engine_plan_.blocking) * planner_.problem.samples.channels;
    const double time = samples * counts_.box_runs * counts_.boxes.terms * costs.pass() +
                        static_cast<double>(area(tiling.tile())) *
                            (transforms * costs.transform(tiling.log_width, tiling.log_height) +
                             tiles * products * costs.pass() / 2);

    const int column_passes = costs.column_passes(tiling.log_width, tiling.log_height);
    const double of_jobs = (counts_.outputs + of_templates) * column_passes + products +
                           (engine_plan_.fuses_weights ? 0 : of_templates);
    const double launches =
        is_clfft() ? 10 * transforms
                   : blocks * (2 * counts_.box_runs + forward * column_passes +
                               of_jobs * planner_.batches(engine_plan_) / planner_.job_count());
    const std::vector<Sum>& sums = counts_.kinds.back();
    const int planes_read =
        engine_plan_.boxes.are_scored ? sums.back().planes.digits : plane_count(sums, 1);
    return time + launches * costs.launch() + engine_plan_.scoring_time(planner_, planes_read);
  }

  Planner& planner_;
  WorkCounts counts_;
  const std::function<void(FftEnginePlan&)>& more_;
  const std::function<void(const FftEnginePlan&)>& submit_;
  FftEnginePlan engine_plan_;
  double pieces_ = 1;
};

}  // namespace

void list_tilings(Planner& planner, Engine engine, const std::function<void(FftEnginePlan&)>& more,
                  const std::function<void(const FftEnginePlan&)>& submit) {
  Tiler(planner, engine, more, submit).list();
}

void plan_fft(Planner& planner) {
  if (planner.problem.own_windows != Size{}) return plan_regions(planner);
  list_tilings(planner, Engine::fft, {},
               [&](const FftEnginePlan& engine_plan) { planner.submit(engine_plan); });
}

}  // namespace clpix::detail
