#include "ops/lbp.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/spans.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace detail {
extern const Recipe lbp_recipe{
    "lbp", "lbp", "ops/lbp.cl", Elements::pixels, 0, [](const Settings&) {
      return define("PLAIN", LbpMapping::plain) + define("ROR", LbpMapping::ror) +
             define("UNIFORM", LbpMapping::uniform);
    }};
}

namespace {

constexpr int most_points = 32;
constexpr double steps_per_pixel = 1e5;   // scikit-image rounds positions to five decimals.
constexpr double largest_radius = 20000;  // In those steps it still fits an int.

/// Sample positions in steps, sixteen to a vector.
struct Circle {
  std::array<cl_int16, 2> x{};
  std::array<cl_int16, 2> y{};

  explicit Circle(const LbpPattern& pattern) {
    constexpr double pi = 3.14159265358979323846;
    const auto in_steps = [&](double unit) {
      return static_cast<cl_int>(std::nearbyint(pattern.radius() * unit * steps_per_pixel));
    };
    for (int p = 0; p < pattern.points(); ++p) {
      const double angle = 2 * pi * p / pattern.points();
      x.at(p / 16).s[p % 16] = in_steps(std::cos(angle));
      y.at(p / 16).s[p % 16] = in_steps(-std::sin(angle));
    }
  }
};

template <class View>
void check_arguments(const Queue& queue, const View& source, const View& codes,
                     const LbpPattern& pattern) {
  const Checked in = check_view(queue, source, "source", Use::read);
  const Checked out = check_view(queue, codes, "code image", Use::write);
  expect_pixels(in);
  expect_one_channel(in);
  expect_shape(out, in.size(), pattern.code_format());
  expect_apart(in, out);
}

}  // namespace

int detail::fitting(const Chain& chain, std::size_t bytes, int count) {
  // Enough to keep every thread of a transfer busy.
  const Settings& settings = chain.settings();
  const std::size_t enough = 4 * kib * settings.transfer_band_kib * settings.transfer_threads;
  const std::size_t room = std::min(enough, chain.runtime().default_budget() / 4);
  return static_cast<int>(std::clamp<std::size_t>(room / bytes, 1, count));
}

LbpPattern::LbpPattern(int points, double radius, LbpMapping mapping)
    : points_(points), radius_(radius), mapping_(mapping) {
  if (points < 1 || points > most_points) {
    reject("an LBP circle has 1 to 32 points, not " + std::to_string(points));
  }
  if (!(radius > 0 && radius <= largest_radius)) {
    reject("an LBP radius must be above 0 and at most 20000");
  }
  if (mapping < LbpMapping::plain || mapping > LbpMapping::nri_uniform) {
    reject("the LBP mapping is unknown");
  }
}

std::uint64_t LbpPattern::code_count() const {
  const auto points = static_cast<std::uint64_t>(points_);
  if (mapping_ == LbpMapping::uniform) return points + 2;
  if (mapping_ == LbpMapping::nri_uniform) return points * (points - 1) + 3;
  return std::uint64_t{1} << points;
}

Format LbpPattern::code_format() const {
  if (code_count() <= 256) return Format::gray8;
  return code_count() <= 65536 ? Format::gray16 : Format::gray32u;
}

void detail::enqueue_lbp(Chain& chain, const ImageView& source, const ImageView& codes,
                         const LbpPattern& pattern) {
  const Variant variant{lbp_recipe, element_of(source.format())};
  const Spans spans = cut_into_spans(chain, variant, source.size(), codes);
  const auto mapping = static_cast<cl_int>(pattern.mapping());
  if (pattern.is_square()) {
    chain.run(chain.kernel(variant, "lbp_square"), grid_of(spans), source, codes, spans,
              source.height());
  } else if (variant.element == Element::u8 && pattern.points() == 8 && pattern.radius() == 1) {
    chain.run(chain.kernel(variant, "lbp_unit_circle"), grid_of(spans), source, codes, spans,
              source.height(), mapping);
  } else {
    const Circle circle(pattern);
    chain.run(chain.kernel(variant, "lbp_circle"), grid_of(spans), source, codes, spans,
              source.height(), mapping, pattern.points(),
              static_cast<cl_int>(pixel_bytes(codes.format())), circle.x[0], circle.x[1],
              circle.y[0], circle.y[1]);
  }
}

Event lbp(const Queue& queue, const ImageView& source, const ImageView& codes,
          const LbpPattern& pattern, const WaitList& wait) {
  check_arguments(queue, source, codes, pattern);
  Chain chain(queue, wait);
  enqueue_lbp(chain, source, codes, pattern);
  return chain.end();
}

void lbp(const Queue& queue, const ConstHostView& source, const HostView& codes,
         const LbpPattern& pattern, const WaitList& wait) {
  check_arguments<ConstHostView>(queue, source, codes, pattern);
  Chain chain(queue, wait);
  // Each band goes with the rows around it that its samples reach, whose codes are dropped.
  const int reach = pattern.is_square() ? 1 : static_cast<int>(std::ceil(pattern.radius()));
  const int width = source.width(), height = source.height();
  const int rows = std::max(reach, fitting(chain, source.row_bytes() + codes.row_bytes(), height));
  const Size most{width, static_cast<int>(std::min<std::int64_t>(height, rows + 2LL * reach))};
  const ImageView found = chain.scratch_image(most, codes.format());
  cl_mem pixels = nullptr;
  const auto buffer = [&] {
    return pixels != nullptr ? pixels
                             : pixels = chain.scratch_image(most, source.format()).buffer();
  };
  for (int top = 0, count = 0; top < height; top += count) {
    count = std::min(rows, height - top);
    const int above = std::min(reach, top), below = std::min(reach, height - top - count);
    const int all = above + count + below;
    const ImageView band =
        show_to_device(chain, source.region({0, top - above, width, all}), buffer);
    enqueue_lbp(chain, band, found.region({0, 0, width, all}), pattern);
    download_on(chain, found.region({0, above, width, count}),
                codes.region({0, top, width, count}));
    chain.wait();
  }
}

}  // namespace clpix
