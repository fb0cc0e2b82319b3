// Registration on the device. Both pictures are band-passed into planes of floats. The exact
// engines then match them as bytes, for all shifts, and the best few peaks are fitted on the
// floats.
#include "clpix/register.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "input/film.hpp"
#include "input/float_planes.hpp"
#include "input/image_objects.hpp"
#include "input/reader.hpp"
#include "input/wide.hpp"
#include "register/verdict.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix {
namespace detail {

extern const Recipe register_recipe{"register", "register", "register/register.cl", Elements::none,
                                    1};

namespace {

/// A candidate whose centre still moves after so many fits is left where it is.
constexpr int most_fits = 6;
constexpr std::size_t most_planes = 16384;

/// What is compared of some pictures of one size.
struct Detail {
  PlaneStack planes;
  cl_mem levels;
  ImageView bytes;
};

/// The reference, prepared for frames of one size.
class Registrar {
 public:
  Registrar(const Queue& queue, const View& first, Size second, const RegisterOptions& options)
      : queue_(queue),
        options_(options),
        range_(first.image.size(), second, options),
        radii_{{blur_radius(options.band.fine), blur_radius(options.band.coarse)}},
        budget_(runtime_of(queue).budget_for(options.scratch_budget)),
        chain_(queue, {}, "register") {
    if (!range_.overlaps) return;
    const std::size_t needed =
        2 * (bytes_for(range_.first_part, 1) + bytes_for(range_.second_part, 1));
    if (needed > budget_ || !planes_for(range_.first_part, 1).fits_kernels() ||
        !planes_for(range_.second_part, 1).fits_kernels()) {
      throw Error(ErrorKind::out_of_memory,
                  "registering these pictures needs a scratch budget of " + std::to_string(needed) +
                      " bytes, and under 2^30 pixels of each; a guess and a search need less, and "
                      "so do regions");
    }
    chain_.limit_scratch(budget_, false);
    std::vector<float> weights = gaussian(options.band.fine);
    for (const float weight : gaussian(options.band.coarse)) weights.push_back(weight);
    weights_ = chain_.send(std::move(weights));
    first_ = detail_of({first}, range_.first_part, range_.pattern);
    first_squares_ =
        squares_of(*first_, range_.pattern, {0, 0, range_.pattern.width, range_.pattern.height});
  }
  Registrar(const Registrar&) = delete;
  Registrar& operator=(const Registrar&) = delete;
  ~Registrar() {
    // Matching has a chain of its own, so this one cannot tell what still uses its memory.
    if (chain_.is_unwinding()) chain_.abandon_scratch();
  }

  std::size_t most_frames() const {
    if (!range_.overlaps) return 1;
    // A CPU works fastest on what stays in its cache.
    const std::size_t room = chain_.runtime().device.kind == DeviceKind::cpu ? 8 * mib : 1024 * mib;
    return std::clamp<std::size_t>(std::min(budget_ / 3, room) / bytes_for(range_.second_part, 1),
                                   1, most_planes);
  }

  /// Blocks.
  std::vector<Registration> results_for(const Stack& stack) {
    const auto count = static_cast<std::size_t>(stack.count);
    if (!range_.overlaps) return {count, no_registration(ShiftStatus::invalid)};
    const std::size_t held = chain_.scratch_count(), blocks = memory_.count();
    const Detail second = detail_of(stack, range_.second_part, range_.image);
    std::vector<ShiftCandidates> candidates = search(second);
    fit(second, candidates);
    if (!first_level_) first_level_ = chain_.fetch<PlaneLevel>(first_->levels, 1)[0];
    std::vector<Registration> results;
    for (const PlaneLevel& level : chain_.fetch<PlaneLevel>(second.levels, count)) {
      const bool is_empty = !(std::min(level.pixels, first_level_->pixels) > 0);
      const bool is_flat = !(std::min(level.spread, first_level_->spread) > 0);
      results.push_back(is_empty  ? no_registration(ShiftStatus::invalid)
                        : is_flat ? no_registration(ShiftStatus::flat)
                                  : judge(candidates[results.size()], range_, band_));
    }
    chain_.wait();
    chain_.return_scratch(held);
    memory_.free_after(blocks);
    return results;
  }

 private:
  PlaneStack planes_for(Rect part, std::size_t count) const {
    return {{part.width, part.height}, count, std::max(radii_.s[0], radii_.s[1])};
  }

  /// The planes, their two blurs or their squares, the bytes and the map.
  std::size_t bytes_for(Rect part, std::size_t count) const {
    const ByteGrid& image = range_.image;
    return 4 * planes_for(part, count).bytes() +
           count * image.height * (image.width + sizeof(float) * range_.search.columns);
  }

  Kernel& kernel(const char* name) const { return chain_.kernel(register_recipe, name); }
  /// The work-items for so many rows of floats or bytes.
  std::size_t items(std::size_t rows, int pitch) const {
    return chain_.settings().gpu_shapes != 0 ? rows * pitch : rows;
  }

  void import(const Stack& stack, Rect part, const PlaneStack& planes) {
    const int frame_rows = stack.frame_size().height;
    part.height += (stack.count - 1) * frame_rows;
    View view{stack.view.image.region(part),
              is_given(stack.view.mask) ? stack.view.mask.region(part) : Surface{}};
    std::optional<double> nodata = options_.nodata;
    if (is_wide(view.image)) {
      const Levels levels = levels_of(view, nodata);
      const Colour offset = levels.is_far_from({}) ? levels.median : Colour{};
      view = View{narrowed(view, std::exchange(nodata, std::nullopt),
                           {offset, gain_for(levels, offset)}, "the picture", memory_)};
    }
    std::optional<BufferCopies> copies;
    if (has_image_object(view)) {
      view = copies.emplace(queue_, WaitList{}).of(view);
      for (const Event& copied : copies->wait()) chain_.after(copied);
    }
    const ImageView pixels = read_whole(chain_, view.image);
    import_planes(chain_, pixels, read_whole(chain_, view.mask), nodata, frame_rows, planes);
    if (copies) copies->write_back(chain_.end());
    // The other picture may lie in the same host memory, which only one buffer may wrap.
    if (is_on_host(view.image) && chain_.settings().zero_copy != 0) chain_.wait();
  }

  Detail detail_of(const Stack& stack, Rect part, const ByteGrid& grid) {
    const auto count = static_cast<std::size_t>(stack.count);
    Detail detail{planes_for(part, count), chain_.scratch(count * sizeof(PlaneLevel)),
                  chain_.scratch_image({grid.width, grid.height * stack.count}, Format::gray8)};
    PlaneStack& planes = detail.planes;
    const FloatPlanes layout = planes.layout;
    planes.buffer = chain_.scratch(planes.bytes());
    const std::size_t held = chain_.scratch_count();
    cl_mem fine = chain_.scratch(planes.bytes()), coarse = chain_.scratch(planes.bytes());
    PlaneStack imported = planes;
    if (radii_.s[0] != 0) imported.buffer = fine;
    import(stack, part, imported);
    if (imported.buffer == fine) {
      chain_.run(kernel("remove_spikes"), {items(planes.floats / layout.pitch, layout.pitch)}, fine,
                 layout.pitch, static_cast<cl_int>(planes.floats), planes.buffer);
    }
    chain_.run(kernel("blur_rows"), {items(planes.floats / layout.pitch, layout.pitch)},
               planes.buffer, layout.pitch, static_cast<cl_int>(planes.floats), weights_, radii_,
               fine, coarse);
    const int end = index_in(layout, stack.count - 1, 0, layout.height);
    chain_.run(kernel("blur_columns"), {items((end - layout.first) / layout.pitch, layout.pitch)},
               fine, coarse, layout.pitch, layout.first, end, weights_, radii_, planes.buffer);

    // A band's mean is about 0. Otherwise the spread needs a second round, from the first's mean.
    const cl_int has_means = radii_.s[1] == 0 ? 1 : 0,
                 strips = divide_up<int>(layout.height, LEVEL_ROWS);
    Kernel& sum_strips = kernel("sum_strips");
    for (cl_int round = 0; round <= has_means; ++round) {
      chain_.run(sum_strips, {sum_strips.group_size * strips, count}, planes.buffer, layout,
                 detail.levels, round, fine);
      chain_.run(kernel("join_strips"), {count}, fine, strips, stack.count, round, detail.levels);
    }
    chain_.run(kernel("normalise"), {items(layout.height, layout.pitch), count}, planes.buffer,
               layout, detail.levels, has_means);
    chain_.run(kernel("bin_planes"), {items(grid.height, grid.width), count}, planes.buffer, layout,
               grid, detail.bytes.buffer());
    chain_.return_scratch(held);
    return detail;
  }

  /// A summed-area table for each plane, unless the engines normalise the scores themselves.
  cl_mem squares_of(const Detail& detail, const ByteGrid& grid, Box box) {
    if (range_.search.is_normalised != 0) return nullptr;
    const std::size_t count = detail.planes.count,
                      entries = area({box.width + 1, box.height + 1}) * count;
    cl_mem table = chain_.scratch(entries * sizeof(cl_ulong));
    const std::size_t held = chain_.scratch_count();
    cl_mem columns = chain_.scratch(entries * sizeof(cl_uint));
    const std::size_t lanes = lanes_of(register_recipe, chain_.settings());
    chain_.run(kernel("sum_squares_down"), {divide_up<std::size_t>(box.width, lanes), count},
               detail.bytes.buffer(), grid, box, columns);
    chain_.run(kernel("sum_squares_across"), {std::size_t{1} + box.height, count}, columns, box,
               table);
    chain_.return_scratch(held);
    return table;
  }

  std::vector<ShiftCandidates> search(const Detail& second) {
    const CoarseSearch& how = range_.search;
    const ImageView& pattern = first_->bytes;
    const ImageView maps =
        chain_.scratch_image(map_size(second.bytes.size(), pattern.size()), Format::gray32f);
    std::vector<ShiftCandidates> all(second.planes.count);
    MatchOptions options{Engine::automatic, budget_ / 2};
    if (how.is_normalised != 0) {
      first_level_ = chain_.fetch<PlaneLevel>(first_->levels, 1)[0];
      if (!(first_level_->pixels > 0)) return all;  // Matching would refuse an empty mask.
      options.min_cover =
          std::min(0.25 * how.least_overlap / static_cast<double>(area(pattern.size())), 0.25);
      options.nodata = range_.image.hole;
    }
    chain_.after(match_template(queue_, second.bytes,
                                {pattern, how.is_normalised != 0 ? pattern : ImageView{}}, maps,
                                how.is_normalised != 0 ? Method::ccoeff_normed : Method::ccoeff,
                                options, chain_.hand_over()));

    Box box = how.second_box;
    box.x -= how.first_box.x + how.left;
    box.y -= how.first_box.y + how.top;
    chain_.run(kernel("rate_scores"), {items(how.rows, how.columns), all.size()}, maps, how,
               first_squares_, squares_of(second, range_.image, box));

    const std::size_t cells =
        area({divide_up<int>(how.columns, PEAK_CELL), divide_up<int>(how.rows, PEAK_CELL)});
    cl_mem list = chain_.scratch(all.size() * cells * sizeof(CellPeaks));
    Kernel& list_peaks = kernel("list_peaks");
    chain_.run(list_peaks, {list_peaks.group_size * cells, all.size()}, maps, how, list);
    const std::vector<CellPeaks> peaks = chain_.fetch<CellPeaks>(list, all.size() * cells);
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = choose_candidates(&peaks[i * cells], cells, range_);
    return all;
  }

  void fit(const Detail& second, std::vector<ShiftCandidates>& all) {
    std::vector<std::pair<int, ShiftCandidate*>> open;
    for (std::size_t plane = 0; plane < all.size(); ++plane) {
      for (std::optional<ShiftCandidate>& candidate : all[plane]) {
        if (candidate) open.emplace_back(static_cast<int>(plane), &*candidate);
      }
    }
    const Size room{std::min(range_.first_part.width, range_.second_part.width),
                    std::min(range_.first_part.height, range_.second_part.height)};
    const Size grid{divide_up<int>(room.width, PRODUCT_BLOCK),
                    divide_up<int>(room.height, PRODUCT_BLOCK)};
    const std::size_t strips = divide_up<int>(room.height, FIT_ROWS),
                      sums_each = strips * FIT_SIDE * FIT_SIDE;
    const std::size_t most = all.size() * ShiftCandidates{}.size();
    cl_mem on_device = chain_.scratch(most * sizeof(Overlay));
    cl_mem of_shifts = chain_.scratch(most * sums_each * sizeof(PairSums));
    cl_mem of_blocks = chain_.scratch(most * area(grid) * sizeof(cl_float4));
    const std::tuple planes(first_->planes.buffer, first_->planes.layout, second.planes.buffer,
                            second.planes.layout);
    Kernel& sum_shifts = kernel("sum_shifts");
    for (int round = 0; round < most_fits && !open.empty(); ++round) {
      std::vector<Overlay> overlays;
      overlays.reserve(open.size());
      for (const auto& [plane, candidate] : open)
        overlays.push_back(range_.overlay(plane, candidate->centre));
      // An upload would wait on the bus behind the next frames.
      const PinnedBlock* const in_reach = chain_.host_visible(most * sizeof(Overlay));
      if (in_reach != nullptr)
        std::memcpy(in_reach->data(), overlays.data(), overlays.size() * sizeof(Overlay));
      cl_mem table =
          in_reach != nullptr ? in_reach->buffer() : chain_.send(std::move(overlays), on_device);
      chain_.run(sum_shifts, {sum_shifts.group_size * strips, FIT_SIDE, open.size()}, planes, table,
                 of_shifts);
      chain_.run(kernel("sum_blocks"), {area(grid), open.size()}, planes, table,
                 cl_int2{{grid.width, grid.height}}, of_blocks);
      const std::vector<PairSums> shifts =
          chain_.fetch<PairSums>(of_shifts, open.size() * sums_each);
      const std::vector<cl_float4> blocks =
          chain_.fetch<cl_float4>(of_blocks, open.size() * area(grid));
      std::size_t still_open = 0;
      for (std::size_t i = 0; i < open.size(); ++i) {
        const CandidateSums sums{&shifts[i * sums_each], strips, &blocks[i * area(grid)], grid};
        if (!fit_candidate(*open[i].second, sums, range_, band_)) open[still_open++] = open[i];
      }
      open.resize(still_open);
    }
  }

  const Queue& queue_;
  const RegisterOptions& options_;
  ShiftRange range_;
  BandFacts band_{options_.band};
  cl_int2 radii_;
  std::size_t budget_;
  HostMemory memory_;  // Outlives the chain, which waits for transfers.
  Chain chain_;
  cl_mem weights_ = nullptr, first_squares_ = nullptr;
  std::optional<Detail> first_;
  std::optional<PlaneLevel> first_level_;
};

}  // namespace
}  // namespace detail

using namespace detail;

Registration register_pair(const Queue& queue, const View& first, const View& second,
                           const RegisterOptions& options, const WaitList& wait) {
  check_input(queue, first, "first image", "first image's mask");
  check_input(queue, second, "second image", "second image's mask");
  check_options(options);
  Chain(queue, wait).wait_for_queue();
  return Registrar(queue, first, second.image.size(), options).results_for({second})[0];
}

void register_each(const Queue& queue, const View& reference, const Film& film,
                   const EachFrame<Registration>& take, const RegisterOptions& options,
                   const WaitList& wait) {
  check_input(queue, reference, "reference", "reference's mask");
  check_options(options);
  std::optional<Registrar> registrar;
  const auto prepared_for = [&](Size frame) -> Registrar& {
    return registrar ? *registrar : registrar.emplace(queue, reference, frame, options);
  };
  const auto work = [&](const Stack& stack) {
    std::vector<Registration> results;
    on_frame(stack.first_number,
             [&] { results = prepared_for(stack.frame_size()).results_for(stack); });
    for (std::size_t i = 0; i < results.size(); ++i) take(stack.first_number + i, results[i]);
  };
  read_film(queue, film, runtime_of(queue).budget_for(options.scratch_budget),
            {[&](const View& frame) { check_input(queue, frame, "image", "image's mask"); },
             [&](Size frame) { return prepared_for(frame).most_frames(); }, work},
            wait);
}

}  // namespace clpix
