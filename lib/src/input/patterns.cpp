#include "input/patterns.hpp"

#include <algorithm>
#include <cmath>

#include "input/transparency.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

bool is_float_mask(const Surface& mask) {
  return is_given(mask) && (mask.format() == Format::gray32f || mask.format() == Format::gray64f);
}

/// Makes a mask of floats gray8, and returns what 255 then stands for. It returns 0 if no value has
/// a fraction: such a mask only selects.
double round_weights(Surface& mask, const std::string& name, HostMemory& memory) {
  bool has_fractions = false, is_sound = true;
  double largest = 0;
  all_selected(mask, [&](const auto* sample, int, int) {
    const auto value = static_cast<double>(*sample);
    has_fractions = has_fractions || (std::isfinite(value) && value != std::floor(value));
    is_sound = is_sound && std::isfinite(value) && value >= 0;
    largest = std::max(largest, value);
    return true;
  });
  if (has_fractions && !is_sound)
    reject("the weights of " + name + " must be finite and not negative");
  const HostView rounded = memory.allocate(mask.size(), Format::gray8);
  auto* to = static_cast<std::uint8_t*>(rounded.data());
  all_selected(mask, [&](const auto* sample, int, int) {
    const auto value = static_cast<double>(*sample);
    *to++ =
        static_cast<std::uint8_t>(has_fractions ? std::lround(255 * value / largest) : value != 0);
    return true;
  });
  mask = rounded;
  return has_fractions ? largest : 0;
}

bool scores_zero_everywhere(const View& pattern, Method method) {
  if (lower_is_better(method)) return false;
  const std::optional<Colour> colour = one_colour(pattern, 0);
  return colour && (takes_off_mean(method) || *colour == Colour{});
}

/// One template on its way.
struct Pattern {
  View view;
  double largest_weight = 0;
  std::optional<Colour> silhouette = {};
  View coloured = {};  ///< The opaque pixels that a silhouette stands for.
};

/// A mask that says more than the alpha does overrules it.
void apply_alpha(Pattern& pattern, Method method, HostMemory& memory) {
  const Layers layers = split_alpha(pattern.view.image, memory);
  const Surface mask = pattern.view.mask;
  pattern.view.image = layers.colour;
  if (!is_given(layers.opacity)) return;
  if (is_given(mask) && !restates(mask, pattern.largest_weight > 0, layers.opacity)) return;
  pattern = {{layers.colour, opaque_pixels(layers.opacity, memory)}};
  if (!takes_off_mean(method)) return;
  const Element element = distance_element(device_element(layers.colour));
  if (const auto shape = silhouette_of(layers, pattern.view.mask, element, memory))
    pattern = {shape->pattern, 0, shape->colour, pattern.view};
}

/// The group that a template can join, which may be a new one. Wide templates share a group, and so
/// an offset, with those at about their level.
PatternGroup& group_for(std::vector<PatternGroup>& groups, Comparison wanted, bool needs_offset) {
  for (PatternGroup& group : groups) {
    const Comparison& other = group.comparison;
    const bool suits =
        needs_offset ? !wanted.levels.is_far_from(other.offset) : other.offset == Colour{};
    if (suits && other.silhouette == wanted.silhouette) return group;
  }
  if (needs_offset && wanted.levels.is_far_from({})) wanted.offset = wanted.levels.median;
  return groups.emplace_back(PatternGroup{wanted, {}, {}, {}});
}

}  // namespace

std::string template_name(std::size_t index, std::size_t count) {
  return count == 1 ? "the template" : "template " + std::to_string(index);
}

std::vector<Checked> check_templates(const Queue& queue, const std::vector<View>& templates,
                                     bool alpha) {
  if (templates.empty()) reject("the list of templates is empty");
  const Format format = compared_format(templates[0].image.format(), alpha);
  std::vector<Checked> views;
  for (const View& given : templates) {
    const Checked pixels =
        views.emplace_back(check_view(queue, given.image, "template", Use::read));
    if (given.frames != 1) reject("a template must have one frame");
    expect_pixels(pixels, /*may_be_gray_alpha=*/alpha);
    if (compared_format(pixels.format(), alpha) != format)
      expect_shape(pixels, pixels.size(), templates[0].image.format());
    if (!is_given(given.mask)) continue;
    views.push_back(check_view(queue, given.mask, "mask", Use::read));
    expect_shape(views.back(), pixels.size(),
                 is_float_mask(given.mask) ? given.mask.format() : Format::gray8);
  }
  return views;
}

Patterns prepare_patterns(Chain& chain, const std::vector<View>& templates, Method method,
                          bool alpha, bool looked_at, HostMemory& memory) {
  const auto has_its_alpha = [&](const View& view) {
    return alpha && has_alpha(view.image.format());
  };
  looked_at = looked_at || std::any_of(templates.begin(), templates.end(), [&](const View& view) {
                return has_its_alpha(view) || is_float_mask(view.mask) || is_wide(view.image);
              });
  std::vector<View> on_host;
  if (looked_at) {
    for (const View& given : templates)
      on_host.emplace_back(memory.fetch(chain, given.image), memory.fetch(chain, given.mask));
    chain.wait_for_queue();
  }

  Patterns all;
  for (std::size_t i = 0; i < templates.size(); ++i) {
    const View& given = templates[i];
    Pattern pattern{looked_at ? on_host[i] : given};
    const std::string name = template_name(i, templates.size());
    if (is_float_mask(given.mask))
      pattern.largest_weight = round_weights(pattern.view.mask, name, memory);
    if (has_its_alpha(given)) apply_alpha(pattern, method, memory);
    if (looked_at && scores_zero_everywhere(pattern.view, method)) all.flat.push_back(i);

    Comparison comparison{compared_format(given.image.format(), alpha), method, alpha,
                          pattern.silhouette};
    if (looked_at && !pattern.silhouette && device_element(given.image) == Element::f32) {
      comparison.levels = levels_of(pattern.view);
      comparison.least_detail = count_detail(pattern.view, comparison.levels) / 2;
    }
    const bool narrows = is_wide(pattern.view.image);
    PatternGroup& group = group_for(all.groups, comparison, narrows && ignores_offset(method));
    if (looked_at) {
      group.appearances.push_back(
          {pattern.silhouette ? pattern.coloured : pattern.view, pattern.largest_weight > 0});
    }
    if (narrows) {
      const Colour offset = group.comparison.offset;
      const double gain = ignores_gain(method) ? gain_for(comparison.levels, offset) : 1;
      expect_resolved(pattern.view, comparison.levels, {offset, gain}, name);
      pattern.view.image = narrowed(pattern.view, {}, {offset, gain}, name, memory);
    }
    // What has not changed is used where the caller has it.
    if (looked_at && pattern.view.image.data() == on_host[i].image.data())
      pattern.view.image = given.image;
    if (looked_at && pattern.view.mask.data() == on_host[i].mask.data())
      pattern.view.mask = given.mask;
    group.members.push_back(i);
    group.patterns.push_back(pattern.view);
    group.largest_weights.push_back(pattern.largest_weight);
  }
  return all;
}

}  // namespace clpix::detail
