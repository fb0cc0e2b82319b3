#include "shifts/fitter.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "match/arguments.hpp"
#include "runtime/basics.hpp"
#include "shared/warp.h"
#include "shifts/field.hpp"

namespace clpix::detail {
namespace {

/// A larger window's halves are cut from its middle, where the field bends less.
constexpr int widest_halved = 48;
/// The gradient's standard deviation before the pixels are seen. Even the free one matters under
/// heavy noise, where it keeps a small window from deforming to fit that noise.
constexpr float free_gradient = 0.07F, stiff_gradient = 0.005F;

template <int warp>
std::string fit_options(const Settings&) {
  return define("WARP", warp);
}

FitStart start_of(Rect window, const FitRequest& request) {
  if (request.side.x != 0 || request.side.y != 0) {
    const auto rim_of = [](int side) {
      return std::clamp((side - widest_halved) / 2, 0, side / 4);
    };
    const Point rim{rim_of(window.width), rim_of(window.height)};
    window = {window.x + rim.x, window.y + rim.y, window.width - 2 * rim.x,
              window.height - 2 * rim.y};
  }
  const int across = divide_up<int>(window.width, FIT_RUN);
  auto stride = static_cast<int>(divide_up<std::size_t>(area({across, window.height}), FIT_RUNS));
  while (stride > 1 && std::gcd(stride, across) != 1)
    ++stride;  // So that the runs visit every column.
  const auto width = static_cast<float>(window.width), height = static_cast<float>(window.height);
  // No image is this large, and the kernel's integers hold it.
  constexpr float furthest = 1 << 29;
  const auto bounded = [](float shift) { return std::abs(shift) < furthest ? shift : furthest; };
  const Motion& m = request.start;
  const float radius = std::sqrt(width * width + height * height) / 2;
  const float give = (request.is_stiff ? stiff_gradient : free_gradient) * radius;
  return {window.x,
          window.y,
          window.width,
          window.height,
          stride,
          radius,
          1 / (give * give),
          static_cast<float>(request.side.x),
          static_cast<float>(request.side.y),
          {bounded(m.dx), bounded(m.dy), m.dudx, m.dudy, m.dvdx, m.dvdy}};
}

}  // namespace

const std::array<Recipe, 3> fit_recipes{{
    {"shifts-translation", "match", "shifts/fit.cl", Elements::none, 1,
     fit_options<WARP_TRANSLATION>},
    {"shifts-affine", "match", "shifts/fit.cl", Elements::none, 1, fit_options<WARP_AFFINE>},
    {"shifts-quadratic", "match", "shifts/fit.cl", Elements::none, 1, fit_options<WARP_QUADRATIC>},
}};

Fitter::Fitter(Chain& chain, const FieldInput& input)
    : chain_(chain),
      input_(input),
      held_(chain.scratch_count()),
      room_(std::min<std::uint64_t>(
          {input.budget / 4 * 3, chain.runtime().device.max_allocation, most_level_floats})) {
  Problem problem{{input.first.image.format(), Method::ccoeff_normed}, nullptr, {}};
  problem.samples.has_holes = true;
  scenes_ = {scene_of(problem, input.options.nodata, input.first),
             scene_of(problem, input.options.nodata, input.second)};
}

std::size_t Fitter::bytes_of(const Parts& parts) const {
  const Format format = input_.first.image.format();
  const std::size_t uploaded = is_on_host(input_.first.image) ? pixel_bytes(format) + 1 : 0;
  std::size_t bytes = 0;
  for (const Rect part : parts) {
    const Size size{part.width, part.height};
    bytes +=
        level_floats(size, channels_of(format), {0})[0] * sizeof(float) + area(size) * uploaded;
  }
  return bytes;
}

Fitter::Parts Fitter::reach_of(const FitStart& start) const {
  const Size image = input_.first.image.size();
  const Motion& m = start.motion;
  const float gradient =
      std::max(std::abs(m.dudx) + std::abs(m.dudy), std::abs(m.dvdx) + std::abs(m.dvdy));
  const float deformed = gradient * static_cast<float>(std::max(start.width, start.height)) / 2;
  constexpr int taps = 6;  // Half of the sampler's, and the fraction of the shift.
  const float margin = std::fmin(deformed + 2 * fit_reach(start.radius), 1 << 28) + taps;
  const Rect moved{start.x + static_cast<int>(m.dx), start.y + static_cast<int>(m.dy), start.width,
                   start.height};
  return {widened({start.x, start.y, start.width, start.height}, 2, image),
          widened(moved, static_cast<int>(margin), image)};
}

void Fitter::release() {
  chain_.return_scratch(held_);
  parts_ = {};
}

std::size_t Fitter::share_budget() {
  if (input_.budget < 64 * mib || bytes_of(parts_) > input_.budget / 2) release();
  return parts_[0].width == 0 ? input_.budget : input_.budget / 2;
}

void Fitter::load(const Parts& parts) {
  if (bytes_of(parts) > room_) {
    throw Error(ErrorKind::out_of_memory,
                "the scratch budget is too small: refining one window needs " +
                    std::to_string(bytes_of(parts) / 2 * 3) + " bytes");
  }
  release();
  chain_.limit_scratch(input_.budget, true);
  PyramidOptions options{{0}};
  options.importer = &shifts_recipe;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    SceneReader reader(chain_, scenes_[i], {parts[i]});
    levels_[i] = build_pyramid(chain_, reader.read(0), options,
                               [&](std::size_t bytes) { return chain_.scratch(bytes); })[0];
  }
  parts_ = parts;
}

std::vector<Fit> Fitter::launch(std::vector<FitStart> starts, WindowShape shape) {
  const std::size_t count = starts.size(), held = chain_.scratch_count();
  Kernel& kernel = chain_.kernel(fit_recipes.at(static_cast<std::size_t>(shape)), "fit_windows");
  const cl_int4 corners{{parts_[0].x, parts_[0].y, parts_[1].x, parts_[1].y}};
  // Blocks of a few sizes serve every round.
  const std::size_t room = std::size_t{1} << log2_up(std::max<std::size_t>(count, 16));
  const PinnedBlock* in = chain_.host_visible(room * sizeof(FitStart));
  const PinnedBlock* out = chain_.host_visible(room * sizeof(Fit));
  if (in != nullptr) std::memcpy(in->data(), starts.data(), count * sizeof(FitStart));
  cl_mem fits = out != nullptr ? out->buffer() : chain_.scratch(room * sizeof(Fit));
  cl_mem sent = in != nullptr
                    ? in->buffer()
                    : chain_.send(std::move(starts), chain_.scratch(room * sizeof(FitStart)));
  chain_.run(kernel, {kernel.group_size * count}, levels_[0].arguments(), levels_[1].arguments(),
             corners, least_cover(), sent, fits);
  std::vector<Fit> found = chain_.fetch<Fit>(fits, count);
  chain_.return_scratch(held);
  return found;
}

std::vector<Fit> Fitter::fit(const std::vector<FitRequest>& requests, WindowShape shape) {
  if (requests.empty()) return {};
  const Windows& windows = input_.windows;
  const Size image = input_.first.image.size();
  const Rect all{0, 0, image.width, image.height};
  // A few windows of large images are not worth converting those whole.
  if (bytes_of({all, all}) <= room_ &&
      area(image) / 256 < windows.count() * area(windows.size(0))) {
    if (parts_[0].width == 0) load({all, all});
    return fit_in_batches(requests, shape, false);
  }
  std::vector<std::size_t> order(requests.size());
  std::iota(order.begin(), order.end(), 0);
  const auto place_of = [&](std::size_t i) {
    const Rect window = windows.window(requests[i].window);
    return std::pair(window.y, window.x);
  };
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return place_of(a) < place_of(b); });
  std::vector<FitRequest> sorted;
  sorted.reserve(order.size());
  for (const std::size_t i : order) sorted.push_back(requests[i]);
  const std::vector<Fit> found = fit_in_batches(sorted, shape, true);
  std::vector<Fit> fits(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) fits[order[i]] = found[i];
  return fits;
}

std::vector<Fit> Fitter::fit_in_batches(const std::vector<FitRequest>& requests, WindowShape shape,
                                        bool loads_parts) {
  constexpr std::size_t products_per_run = std::size_t{FIT_RUN} * FIT_STEPS * 64;
  const std::size_t most_runs = Costs(chain_.runtime().device, true).most_products() /
                                products_per_run / channels_of(input_.first.image.format());
  const std::size_t most_starts = input_.budget / 8 / (sizeof(FitStart) + sizeof(Fit));
  std::vector<Fit> fits;
  for (auto next = requests.begin(); next != requests.end();) {
    std::vector<FitStart> batch;
    batch.reserve(std::min(requests.size() - fits.size(), most_starts));
    Parts parts{};
    std::size_t runs = 0, needed = 0;
    do {
      const FitStart start = start_of(input_.windows.window(next->window), *next);
      if (loads_parts) {
        const Parts own = reach_of(start);
        const Parts joined{bounds_of(parts[0], own[0]), bounds_of(parts[1], own[1])};
        needed += 16 * bytes_of(own);
        if (!batch.empty() && bytes_of(joined) > std::min(room_, std::max(needed, 4 * mib))) break;
        parts = batch.empty() ? own : joined;
      }
      runs += std::min<std::size_t>(area({divide_up<int>(start.width, FIT_RUN), start.height}),
                                    FIT_RUNS);
      batch.push_back(start);
    } while (++next != requests.end() && runs < most_runs && batch.size() < most_starts);
    if (loads_parts) load(parts);
    std::vector<Fit> found = launch(std::move(batch), shape);
    if (found.size() == requests.size()) return found;
    fits.insert(fits.end(), found.begin(), found.end());
  }
  return fits;
}

}  // namespace clpix::detail
