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
  WorkCounts(const Tender& tender, Engine engine) {
    const SampleEncoding& samples = tender.problem.samples;
    std::set<std::tuple<Term, int, int>> of_image, of_any_template;
    for (const JobRun& run : tender.runs) {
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
bool suits_box_scores(const Tender& tender, const std::vector<Sum>& sums) {
  const SampleEncoding& samples = tender.problem.samples;
  const auto is_plain_box = [&](const Sum& sum) {
    return sum.is_box && (sum.planes.digits == 1 || element_of(samples.format) != Element::u8) &&
           (sum.image_term == TERM_VALUE || sum.image_term == TERM_SQUARE);
  };
  return tender.gpu_shapes() && tender.job_count() == 1 && samples.channels == 1 &&
         sums.size() > 1 && std::all_of(sums.begin(), sums.end() - 1, is_plain_box) &&
         sums.back().planes.digits < 3 && !samples.needs_wide_scores(tender.runs[0].shape.pixels);
}

class Tiler {
 public:
  Tiler(Tender& tender, Engine engine, const std::function<void(FftOffer&)>& more,
        const std::function<void(const FftOffer&)>& submit)
      : tender_(tender), counts_(tender, engine), more_(more), submit_(submit) {
    offer_.engine = engine;
    offer_.parts_maps = true;
    offer_.boxes = counts_.boxes;
    offer_.boxes.are_scored =
        engine == Engine::fft && suits_box_scores(tender, counts_.kinds.front());
    offer_.runs = tender.runs;
  }

  void list() {
    // The GPU's kernels need 256 columns and 8192 points. clFFT plans each size slowly, so it gets
    // few of them.
    const Frame& frame = tender_.frame;
    const int least = is_clfft() ? 8 : 5, most = is_clfft() ? 12 : LONGEST_TRANSFORM_LOG2;
    const auto across = list_axes(frame.widest.width, frame.map.width, frame.blank.width,
                                  tender_.gpu_shapes() ? 8 : least, most);
    const auto down =
        list_axes(frame.widest.height, frame.map.height, frame.blank.height, least, most);
    for (const Axis& x : across) {
      for (const Axis& y : down) {
        if (is_clfft() && std::abs(x.log_length - y.log_length) > 1 && tender_.best()) continue;
        offer_.tiling = {x.log_length, y.log_length, {x.piece, y.piece}, {x.step, y.step}};
        pieces_ = static_cast<double>(x.pieces) * y.pieces;
        if (!tender_.may_keep || is_clfft() || !consider_sharing(true)) consider_sharing(false);
      }
    }
  }

 private:
  bool is_clfft() const { return offer_.engine == Engine::clfft; }

  bool consider_sharing(bool keep) {
    if (pieces_ == 1 && counts_.products > counts_.image_spectra) consider(true, keep);
    return consider(false, keep);
  }

  bool consider(bool share, bool keep) {
    offer_.shares_spectra = share;
    offer_.shares_weights =
        share && !keep && !is_clfft() && counts_.products > counts_.template_spectra;
    const std::size_t points = area(offer_.tiling.tile());
    // A batch's tiles are one axis of a launch, and are best kept within the device's cache.
    // Where none fits that, a few together still read what they share only once.
    const std::size_t most_points = tender_.wanted_points();
    const std::size_t map_points = std::max(points, area(tender_.frame.map));
    const auto most_jobs = static_cast<int>(
        share && !is_clfft()
            ? std::min<std::size_t>(std::max<std::size_t>(most_points / 4 / map_points, 4),
                                    counts_.longest_run)
            : 1);
    if (!tender_.fit(offer_, offer_.tiling.step, points, std::min(most_points, 60000 * points),
                     most_jobs, [&] { add_buffers(keep); })) {
      return false;
    }
    const SampleEncoding& samples = tender_.problem.samples;
    const Tiling& tiling = offer_.tiling;
    offer_.fuses_weights = share && !keep && !offer_.shares_weights && area(offer_.cut.tiles) == 1;
    offer_.kept_form = {tiling.log_width,    tiling.log_height, tiling.piece.width,
                        tiling.piece.height, samples.partial,   samples.has_holes,
                        samples.tiered};
    offer_.nanoseconds = estimate();
    submit_(offer_);
    return true;
  }

  void add_buffers(bool keep) {
    const SampleEncoding& samples = tender_.problem.samples;
    const Cut& cut = offer_.cut;
    Footprint& memory = offer_.memory;
    const Size reach = tender_.frame.reach_of({0, 0, cut.block.width, cut.block.height});
    offer_.add_sum_buffers(counts_.kinds);
    offer_.boxes.add_buffers(memory, tender_, cut.block, reach);
    offer_.holes_bytes = memory.add(samples.has_holes ? area(reach) * samples.channels * 4 : 0);
    if (more_) more_(offer_);
    if (!counts_.needs_primes) return;

    const Size tile = offer_.tiling.tile();
    offer_.tile_bytes =
        area({tile.width + (tender_.gpu_shapes() ? 0 : SPARE_COLUMNS), tile.height}) * 4;
    const bool accumulates = pieces_ > 1 || samples.channels > 1;
    offer_.spectra_bytes = memory.add(offer_.tile_bytes * area(cut.tiles),
                                      offer_.shares_spectra ? counts_.image_spectra
                                      : accumulates         ? 1
                                                            : 0);
    memory.add(offer_.spectra_bytes * cut.jobs);
    memory.add(offer_.tile_bytes * (keep ? counts_.longest_run : cut.jobs),
               keep                    ? 0
               : offer_.shares_weights ? counts_.weight_kinds
                                       : 1);
    const double kept = static_cast<double>(offer_.tile_bytes) * counts_.template_spectra * pieces_;
    memory.kept = keep ? static_cast<std::size_t>(std::min(kept, 1e18)) : 0;
  }

  double estimate() const {
    const Costs& costs = tender_.costs;
    const Tiling& tiling = offer_.tiling;
    const auto [x, y] = tender_.count(offer_.cut, tiling.step);
    const double blocks = x.blocks * y.blocks, tiles = x.steps * y.steps;
    const double products = counts_.products * pieces_;
    const double forward = offer_.shares_spectra ? counts_.image_spectra : products;
    const double of_templates = offer_.memory.kept != 0 ? 0
                                : offer_.shares_weights ? counts_.template_spectra
                                                        : products;
    const double transforms = tiles * (forward + counts_.outputs) + (is_clfft()      ? tiles
                                                                     : products == 1 ? 1
                                                                                     : blocks) *
                                                                        of_templates;
    const double samples = tender_.pixels_read(offer_.cut) * tender_.problem.samples.channels;
    const double time = samples * counts_.box_runs * counts_.boxes.terms * costs.pass() +
                        static_cast<double>(area(tiling.tile())) *
                            (transforms * costs.transform(tiling.log_width, tiling.log_height) +
                             tiles * products * costs.pass() / 2);

    const int column_passes = costs.column_passes(tiling.log_width, tiling.log_height);
    const double of_jobs = (counts_.outputs + of_templates) * column_passes + products +
                           (offer_.fuses_weights ? 0 : of_templates);
    const double launches =
        is_clfft() ? 10 * transforms
                   : blocks * (2 * counts_.box_runs + forward * column_passes +
                               of_jobs * tender_.batches(offer_) / tender_.job_count());
    const std::vector<Sum>& sums = counts_.kinds.back();
    const int planes_read =
        offer_.boxes.are_scored ? sums.back().planes.digits : plane_count(sums, 1);
    return time + launches * costs.launch() + offer_.scoring_time(tender_, planes_read);
  }

  Tender& tender_;
  WorkCounts counts_;
  const std::function<void(FftOffer&)>& more_;
  const std::function<void(const FftOffer&)>& submit_;
  FftOffer offer_;
  double pieces_ = 1;
};

}  // namespace

void list_tilings(Tender& tender, Engine engine, const std::function<void(FftOffer&)>& more,
                  const std::function<void(const FftOffer&)>& submit) {
  // Its jobs share the transforms of one block.
  if (tender.problem.own_windows == Size{}) Tiler(tender, engine, more, submit).list();
}

void offer_fft(Tender& tender) {
  list_tilings(tender, Engine::fft, {}, [&](const FftOffer& offer) { tender.submit(offer); });
}

}  // namespace clpix::detail
