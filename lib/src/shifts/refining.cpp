#include "shifts/refining.hpp"

#include "shifts/field_fits.hpp"

namespace clpix::detail {
namespace {

constexpr float none = std::numeric_limits<float>::quiet_NaN();

/// A window's motion, with its gradient averaged over those neighbours whose gradients differ from
/// it by no more than noise. That halves the noise where the strain is even, and blurs no step in
/// it.
Motion steadied(const FieldFits& field, std::uint32_t i) {
  const Fit& fit = field.windows[i].fit;
  const Size size = field.input.windows.size(i);
  const float limit = 10 * fit.error / static_cast<float>(std::min(size.width, size.height));
  const Motion& own = fit.motion;
  using Gradient = std::array<float, 4>;  // Compilers keep it in one register.
  const auto gradient_of = [](const Motion& m) { return Gradient{m.dudx, m.dudy, m.dvdx, m.dvdy}; };
  const Gradient mine = gradient_of(own);
  Gradient sum{};
  float count = 1;
  field.around.for_each_near(i, [&](std::uint32_t number) {
    Gradient way = gradient_of(field.windows[number].fit.motion);
    for (std::size_t k = 0; k < way.size(); ++k) way[k] -= mine[k];
    const float apart = squared(way[0], way[1]) + squared(way[2], way[3]);
    if (!field.windows[number].holds || apart > limit * limit) return;
    for (std::size_t k = 0; k < way.size(); ++k) sum[k] += way[k];
    ++count;
  });
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] = mine[k] + sum[k] / count;
  return {own.dx, own.dy, sum[0], sum[1], sum[2], sum[3]};
}

/// Under strain, a rigid window follows its strongest detail or slides along an outline, and
/// nothing in its fit shows that. So the field is found with windows that deform, and a rigid fit,
/// which noise moves less, replaces each that it confirms.
void make_rigid(FieldFits& field) {
  std::vector<FitRequest> requests;
  for (const std::uint32_t i : field.with_peaks) {
    const Motion& own = field.windows[i].fit.motion;
    if (field.windows[i].holds) requests.push_back({i, {own.dx, own.dy, 0, 0, 0, 0}});
  }
  const std::vector<Fit> fits = field.fitter.fit(requests, WindowShape::translation);
  for (std::size_t n = 0; n < fits.size(); ++n) {
    if (has_settled(fits[n]) && are_within(fits[n].motion, requests[n].start, 0.5F))
      field.windows[requests[n].window].fit = fits[n];
  }
}

void set_motion(Shift& shift, const Motion& motion, bool has_gradient) {
  shift.dx = motion.dx;
  shift.dy = motion.dy;
  shift.dudx = has_gradient ? motion.dudx : none;
  shift.dudy = has_gradient ? motion.dudy : none;
  shift.dvdx = has_gradient ? motion.dvdx : none;
  shift.dvdy = has_gradient ? motion.dvdy : none;
}

void fill_outliers(std::vector<Shift>& shifts, bool has_gradient) {
  const Interpolator good(shifts);
  if (good.is_empty()) return;
  for (Shift& shift : shifts) {
    if (shift.status != ShiftStatus::outlier && shift.status != ShiftStatus::edge) continue;
    set_motion(shift, good.at({shift.x, shift.y}), has_gradient);
    shift.status = ShiftStatus::filled;
  }
}

}  // namespace

void refine_field(Chain& chain, const Queue& queue, const FieldInput& input,
                  std::vector<Shift>& shifts) {
  FieldFits field(chain, input, shifts);
  grow_field(field, queue);
  review_field(field);
  const bool deforms = input.options.shape != WindowShape::translation;
  if (!deforms) make_rigid(field);
  for (const std::uint32_t i : field.with_peaks) {
    Shift& shift = shifts[i];
    if (field.windows[i].holds) {
      set_motion(shift, steadied(field, i), deforms);
      shift.fit = field.windows[i].fit.correlation;
      shift.status = ShiftStatus::ok;
    } else {
      shift.dudx = shift.dudy = none;  // They marked the rival.
      if (shift.status != ShiftStatus::edge) shift.status = ShiftStatus::outlier;
    }
  }
  if (input.options.fill) fill_outliers(shifts, deforms);
}

}  // namespace clpix::detail
