// Refined fields against flows that are known at every point.
#include <algorithm>
#include <cmath>

#include "reference/flows.hpp"
#include "support/shifts.hpp"

namespace clpix::test {
namespace {

using reference::fine_particles;
using reference::Flow;
using reference::flow_pair;
using reference::speckle;
using reference::Texture;

constexpr Size size{224, 224};

Flow translation(double dx, double dy) {
  return [=](Position) { return Position{dx, dy}; };
}

Position vortex(Position at) {
  const double x = at.x - 110, y = at.y - 115, spread = (x * x + y * y + 1e-6) / (60 * 60);
  const double angle = -0.26 * std::expm1(-spread) / spread;
  return {x * std::cos(angle) - y * std::sin(angle) - x,
          x * std::sin(angle) + y * std::cos(angle) - y};
}

Flow shear_layer(double half_width) {
  return [=](Position at) { return Position{6 * std::tanh((at.y - 108) / half_width), 0}; };
}

Flow crack(double row, double slip) {
  return [=](Position at) { return Position{at.y > row ? slip : -slip, 0.3}; };
}

Shifts field_of(const Texture& texture, const Flow& flow, const ShiftOptions& options = {}) {
  const auto [first, second] = flow_pair(size, Format::gray8, texture, flow);
  return shifts(queue(), first, second, options);
}

struct Tally {
  Tally(const Shifts& field, const Flow& flow) {
    std::vector<double> gradient_errors;
    double inside = 0, kept = 0;
    for (const Shift& shift : field) {
      const bool is_ok = shift.status == ShiftStatus::ok;
      const double error = reference::error_of(shift, flow);
      wrong += is_ok && !(error <= 1) ? 1 / static_cast<double>(field.size()) : 0;
      if (!reference::stays_inside(shift, 32, flow, size)) continue;
      ++inside;
      if (!is_ok) continue;
      ++kept;
      rms += error * error;
      const Position left = flow({shift.x - 0.5, shift.y}), right = flow({shift.x + 0.5, shift.y});
      const Position above = flow({shift.x, shift.y - 0.5}), below = flow({shift.x, shift.y + 0.5});
      for (const double off : {right.x - left.x - shift.dudx, below.x - above.x - shift.dudy,
                               right.y - left.y - shift.dvdx, below.y - above.y - shift.dvdy}) {
        if (!std::isnan(off)) gradient_errors.push_back(std::abs(off));
      }
    }
    rms = std::sqrt(rms / kept);
    lost = 1 - kept / inside;
    std::sort(gradient_errors.begin(), gradient_errors.end());
    if (!gradient_errors.empty()) gradient = gradient_errors[gradient_errors.size() / 2];
  }

  double wrong = 0;       ///< The share of all windows that is ok, yet over a pixel off.
  double lost = 0;        ///< The share of those inside both pictures that is not ok.
  double rms = 0;         ///< The error of the others,
  double gradient = NAN;  ///< and the median error of their gradients.
};

testing::AssertionResult is_within(double rms, const Shifts& field, const Flow& flow) {
  const Tally tally(field, flow);
  if (tally.wrong == 0 && tally.lost == 0 && tally.rms <= rms) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "wrong " << tally.wrong << ", lost " << tally.lost << ", rms " << tally.rms;
}

std::ptrdiff_t count_of(ShiftStatus status, const Shifts& field) {
  return std::count_if(field.begin(), field.end(),
                       [=](const Shift& shift) { return shift.status == status; });
}

TEST(Fields, FollowStrainAndRotationBeyondTheSearch) {
  const std::vector<std::pair<Texture, Flow>> scenes{
      {fine_particles, translation(3.3, -1.6)},
      {fine_particles, reference::strain(size, 0.1)},
      {fine_particles, reference::rotation(size, 15)},
      {speckle, reference::strain(size, 0.2)},
      {speckle, reference::rotation(size, 30)},
      {speckle, translation(25.3, 0.4)}};
  for (std::size_t i = 0; i < scenes.size(); ++i) {
    const auto& [texture, flow] = scenes[i];
    const Shifts field = field_of(texture, flow);
    EXPECT_TRUE(is_within(0.01, field, flow)) << i;
    EXPECT_LT(Tally(field, flow).gradient, 2e-4) << i;
  }
}

TEST(Fields, QuadraticWindowsFollowCurves) {
  ShiftOptions quadratic;
  quadratic.shape = WindowShape::quadratic;
  for (const Flow& flow : {Flow(vortex), shear_layer(24)}) {
    EXPECT_TRUE(is_within(0.25, field_of(fine_particles, flow), flow));
    EXPECT_TRUE(is_within(0.02, field_of(fine_particles, flow, quadratic), flow));
  }
}

TEST(Fields, RigidWindowsHaveNoGradient) {
  ShiftOptions options;
  options.shape = WindowShape::translation;
  const Shifts field = field_of(speckle, translation(-2.4, 5.7), options);
  EXPECT_TRUE(is_within(0.01, field, translation(-2.4, 5.7)));
  for (const Shift& shift : field) EXPECT_TRUE(std::isnan(shift.dvdx) && shift.fit > shift.score);
}

TEST(Fields, BearNoiseAndLostParticles) {
  const Flow flow = reference::strain(size, 0.1);
  EXPECT_TRUE(is_within(0.1, field_of(reference::noisy_particles, flow), flow));
}

TEST(Fields, UnrelatedOrRepeatingPicturesHaveNoVectors) {
  ShiftOptions options;
  options.fill = true;
  for (const Texture& texture : {speckle, Texture{4, 0.01, 55, true, 2}}) {
    const Pixels first = flow_pair(size, Format::gray8, texture, translation(0, 0), 1).first;
    const Pixels second = flow_pair(size, Format::gray8, texture, translation(0, 0), 2).first;
    const Shifts field = shifts(queue(), first, second, options);
    EXPECT_EQ(count_of(ShiftStatus::outlier, field) + count_of(ShiftStatus::edge, field), 121);
  }
  const auto dots = [](double dx) {
    Pixels picture{size, Format::gray8};
    for (const Point at : reference::sample_positions(size, reference::area(size)))
      reference::set_pixel(
          picture, at,
          std::round(128 + 50 * std::cos((at.x - dx) / 1.7) + 50 * std::cos(at.y / 1.5)));
    return picture;
  };
  EXPECT_EQ(count_of(ShiftStatus::ok, shifts(queue(), dots(0), dots(3.3))), 0);
}

TEST(Fields, ALatticeNeedsAMarkOrAGuess) {
  // Each search holds one repeat. The mark is a spot.
  const auto lattice = [](Position way, double mark) {
    Pixels picture{size, Format::gray8};
    for (const Point at : reference::sample_positions(size, reference::area(size))) {
      const double x = at.x - way.x, y = at.y - way.y;
      const double outside = std::hypot(std::remainder(x, 27.0), std::remainder(y, 27.0)) - 7;
      const double spot = mark * std::exp(-(std::pow(x - 95, 2) + std::pow(y - 120, 2)) / 40);
      reference::set_pixel(picture, at, std::round(40 + 140 / (1 + std::exp(outside)) + spot));
    }
    return picture;
  };
  const Flow flow = translation(29.3, -1.4);
  const Pixels first = lattice({}, 0), second = lattice(flow({}), 0);
  EXPECT_EQ(count_of(ShiftStatus::ok, shifts(queue(), first, second)), 0);
  EXPECT_EQ(count_of(ShiftStatus::ok, shifts(queue(), first, second, {16, 10})), 0);
  ShiftOptions guessed;
  guessed.guesses = {{27, 0}};
  EXPECT_TRUE(is_within(0.02, shifts(queue(), first, second, guessed), flow));
  EXPECT_TRUE(is_within(0.02, shifts(queue(), lattice({}, 150), lattice(flow({}), 150)), flow));
}

TEST(Fields, ASmallMatchAmidFailuresMustBeAlmostPerfect) {
  const Flow still = translation(0, 0);
  const auto count_with = [&](const Texture& object, Size extent, int window = 32) {
    const Pixels first = flow_pair(size, Format::gray8, speckle, still, 1).first;
    const Pixels second = flow_pair(size, Format::gray8, speckle, still, 2).first;
    const auto [one, other] = flow_pair(extent, Format::gray8, object, still, 3);
    reference::paste(one, first, {16, 80});
    reference::paste(other, second, {19, 78});
    return count_of(ShiftStatus::ok, shifts(queue(), first, second, {window}));
  };
  EXPECT_GE(count_with(speckle, {64, 64}), 9);
  constexpr Texture alike{1.5, 0.06, 55, true, 1, 0.15};
  EXPECT_EQ(count_with(alike, {64, 64}), 0);
  EXPECT_EQ(count_with({0.7, 0.08, 160, false, 1, 0.15}, {200, 32}, 16), 0);  // A row of them.
}

TEST(Fields, SmoothPicturesHaveVectorsOnlyIfTheirNoiseAllows) {
  const Flow flow = translation(2.3, -1.4);
  EXPECT_TRUE(is_within(0.3, field_of({4, 0.02, 12, true, 2}, flow), flow));
  EXPECT_LE(Tally(field_of({4, 0.02, 4, true, 2}, flow), flow).wrong, 0.01);
}

TEST(Fields, LargeWindowsDoNotSmearACrack) {
  const ShiftOptions options{64, 8, 12};
  for (const double slip : {1.6, 4.0}) {
    // Rows of windows have their centres at 111.5 and 123.5.
    const Flow near = crack(114, slip), between = crack(117.5, slip);
    EXPECT_LE(Tally(field_of(speckle, near, options), near).wrong, 0.01) << slip;
    const Tally tally(field_of(fine_particles, between, options), between);
    EXPECT_LE(tally.wrong, 0.01) << slip;
    EXPECT_LE(tally.lost, 0.05) << slip;
  }
}

TEST(Fields, ANarrowSlipIsNotTakenForAShear) {
  constexpr Texture coarse{2.5, 0.02, 55, true, 6}, noisy{1.5, 0.06, 55, true, 10};
  for (const Texture& texture : {coarse, noisy, reference::noisy_particles}) {
    // A row of windows has its centres at 111.5.
    const Flow flow = crack(114, 1.5);
    const Tally tally(field_of(texture, flow), flow);
    EXPECT_LE(tally.wrong, 0.01) << texture.sigma;
    EXPECT_LE(tally.lost, 0.08) << texture.sigma;
  }
}

TEST(Fields, WindowsDoNotSlideAlongOutlines) {
  const Flow flow = reference::rotation(size, 4);
  Random random{3};
  const auto discs = [&](bool is_first) {
    Pixels picture{size, Format::gray8};
    for (const Point at : reference::sample_positions(size, reference::area(size))) {
      const Position way = is_first ? flow({1.0 * at.x, 1.0 * at.y}) : Position{};
      double level = 90 + random.between(-5, 5);
      for (const Rect disc :
           {Rect{50, 60, 25, 90}, {70, 80, 30, -50}, {90, 50, 15, 60}, {40, 30, 150, -30}}) {
        const double outside =
            std::hypot(at.x + way.x - disc.x, at.y + way.y - disc.y) - disc.width;
        level += disc.height / (1 + std::exp(2 * outside));
      }
      reference::set_pixel(picture, at, std::round(level));
    }
    return picture;
  };
  const Pixels first = discs(true), second = discs(false);
  const Tally tally(shifts(queue(), first, second, {64, 12, 12}), flow);
  EXPECT_LE(tally.wrong, 0.01);
  EXPECT_LE(tally.lost, 0.75);  // Much of the picture is blank.
  ShiftOptions rigid{32, 12, 8};
  rigid.shape = WindowShape::translation;
  EXPECT_LE(Tally(shifts(queue(), first, second, rigid), flow).wrong, 0.01);
}

TEST(Fields, KeepBothSidesOfACrackOrAShearLayer) {
  for (const Flow& flow : {crack(105, 4.2), crack(118, 1.6), shear_layer(14)}) {
    for (const Texture& texture : {fine_particles, speckle}) {
      const Tally tally(field_of(texture, flow), flow);
      EXPECT_LE(tally.wrong, 0.01);
      EXPECT_LE(tally.lost, 0.05);
    }
  }
}

TEST(Fields, AListOfWindowsGrowsAsAGridDoes) {
  const Flow flow = reference::rotation(size, 12);
  Random random{5};
  ShiftOptions options;
  options.search = 8;
  while (options.windows.size() < 60) {
    const Point at = random.point_in({190, 190});
    options.windows.push_back({at.x, at.y, random.between(26, 32), random.between(26, 32)});
  }
  options.windows.push_back(options.windows[0]);
  EXPECT_TRUE(is_within(0.012, field_of(speckle, flow, options), flow));
}

TEST(Fields, OutliersAreFlaggedOrFilled) {
  const Flow flow = reference::strain(size, 0.05);
  const auto [first, second] = flow_pair(size, Format::gray8, speckle, flow);
  const Pixels other = flow_pair({90, 90}, Format::gray8, speckle, flow, 9).first;
  reference::paste(other, second, {70, 70});
  ShiftOptions options;
  const Shifts plain = shifts(queue(), first, second, options);
  options.fill = true;
  const Shifts filled = shifts(queue(), first, second, options);
  EXPECT_GE(count_of(ShiftStatus::outlier, plain), 9);
  EXPECT_LE(Tally(plain, flow).wrong, 0.01);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (plain[i].status == ShiftStatus::ok) {
      EXPECT_TRUE(same({filled[i]}, {plain[i]}));
      continue;
    }
    EXPECT_TRUE(plain[i].dx == std::round(plain[i].dx) && std::isnan(plain[i].dudx) &&
                std::isnan(plain[i].fit));
    EXPECT_EQ(filled[i].status, ShiftStatus::filled);
    EXPECT_LT(reference::error_of(filled[i], flow), 0.75);
  }
}

TEST(Fields, StartFromGuessesOrAnEarlierField) {
  ShiftOptions options{32, 2, 16, Method::ccoeff_normed, false};
  options.guesses = {{-21, 12}};
  for (const Shift& shift : field_of(speckle, translation(-20, 12), options)) {
    const bool is_inside = shift.x > 40 && shift.y < 190;
    EXPECT_TRUE(!is_inside ||
                (shift.dx == -20 && shift.dy == 12 && shift.status == ShiftStatus::ok));
  }
  // A film that ends turned further than any seed is sought.
  ShiftOptions next{32, 6, 29};
  for (const int degrees : {30, 45, 60}) {
    const Flow flow = reference::rotation(size, degrees);
    next.step -= 3;
    next.earlier = field_of(speckle, flow, next);
    const auto has_no_search = [](const Shift& shift) {
      return shift.status == ShiftStatus::invalid;
    };
    next.earlier.erase(std::remove_if(next.earlier.begin(), next.earlier.end(), has_no_search),
                       next.earlier.end());
    EXPECT_GT(next.earlier.size(), 30U);
    EXPECT_TRUE(is_within(0.01, next.earlier, flow)) << degrees;
  }
}

TEST(Fields, DoNotDependOnTheFormOfTheCallOrItsBudget) {
  const Flow flow = reference::strain({160, 120}, 0.15);
  const auto pair = flow_pair({160, 120}, Format::gray16, speckle, flow);
  const auto &first = pair.first, &second = pair.second;
  ShiftOptions options{24, 4, 16};
  const Shifts all = in_every_form({first, second}, options);
  EXPECT_GT(count_of(ShiftStatus::ok, all), 40);
  const Queue own = fresh_queue();
  options.scratch_budget = 200'000;
  EXPECT_TRUE(same(shifts(own, first, second, options), all));
  EXPECT_LE(own.runtime().scratch().peak_bytes, options.scratch_budget);
  options.scratch_budget = 60'000;
  EXPECT_TRUE(
      fails([&] { shifts(own, first, second, options); }, "budget", ErrorKind::out_of_memory));
}

TEST(Fields, ALargeWindowIsSampledEvenly) {
  const Flow flow = reference::strain(size, 0.01);
  ShiftOptions options{200, 4, 100};
  const Shift shift = field_of(speckle, flow, options).at(0);
  EXPECT_EQ(shift.status, ShiftStatus::ok);
  EXPECT_LT(reference::error_of(shift, flow), 0.005);
  EXPECT_NEAR(shift.dudx, 0.01, 1e-4);
}

}  // namespace
}  // namespace clpix::test
