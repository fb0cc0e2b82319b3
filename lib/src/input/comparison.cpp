#include "input/comparison.hpp"

#include <cmath>

#include "input/reader.hpp"
#include "input/transparency.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {

const Recipe derive_recipe{"match-derive", "match", "input/derive.cl", Elements::pixels, 1};

namespace {

/// In a distance of 8 bits. One of floats has NaN instead.
constexpr double distance_nodata = 255;

/// An offset copy at the image's own level is found as well as an exact one, unless the image has
/// both levels, far apart. Then the templates' is the one that f32 resolves.
Rebasing rebasing_for(const Comparison& comparison, const View& image,
                      std::optional<double> nodata) {
  Rebasing rebasing{comparison.offset};
  if (comparison.silhouette ||
      !(takes_off_mean(comparison.method) || ignores_gain(comparison.method)))
    return rebasing;
  Levels levels = levels_of(image, nodata);
  if (takes_off_mean(comparison.method) && levels.is_far_from(rebasing.offset)) {
    const bool has_both = comparison.levels.is_far_from(levels.median) &&
                          count_detail(image, comparison.levels) > comparison.least_detail;
    if (has_both) levels = comparison.levels;
    rebasing.offset = levels.median;
  }
  if (ignores_gain(comparison.method)) rebasing.gain = gain_for(levels, rebasing.offset);
  return rebasing;
}

void enqueue_derive(Chain& chain, const Comparison& comparison, std::optional<double> nodata,
                    const ImageView& from, const ImageView& to) {
  const Variant variant{derive_recipe, element_of(from.format())};
  const std::size_t per_row = chain.settings().gpu_shapes != 0 ? from.width() : 1;
  const Grid grid{per_row * from.height()};
  const cl_int2 size{{from.width(), from.height()}};
  if (!comparison.silhouette)
    return chain.run(chain.kernel(variant, "drop_alpha"), grid, from, to, size);
  cl_float4 colour{};
  std::copy(comparison.silhouette->begin(), comparison.silhouette->end(), colour.s);
  chain.run(chain.kernel(variant, "distance_from"), grid, from, to, size,
            cl_int{channels_of(from.format())}, cl_int{channels_of(comparison.format)}, colour,
            static_cast<float>(nodata.value_or(NAN)));
}

}  // namespace

Format compared_format(Format given, bool alpha) {
  const Element element = is_wide(element_of(given)) ? Element::f32 : element_of(given);
  return make_format(element, layout_of(alpha ? without_alpha(given) : given));
}

void Comparison::check(const Checked& image) const {
  const Format own = compared_format(image.format(), alpha);
  if (own == format) return;
  reject("the image is " + to_string(image.format()) + " but the template is " + to_string(format) +
         (channels_of(own) != channels_of(format) ? "; they must have as many channels" : ""));
}

ComparedImage compared_image(Chain& chain, const Comparison& comparison, const View& image,
                             std::optional<double> nodata, std::size_t room, HostMemory& memory) {
  View view = image;
  const bool shares_offset = comparison.method == Method::sqdiff && comparison.offset != Colour{};
  if (is_wide(view.image) || shares_offset) {
    view = memory.fetch_now(chain, view);
    if (comparison.alpha && has_alpha(view.image.format()))
      view.image = split_alpha(view.image, memory).colour;
    view.image =
        narrowed(view, nodata, rebasing_for(comparison, view, nodata), "the image", memory);
    nodata.reset();
  }
  if (view.image.format() == comparison.format && !comparison.silhouette) return {view, nodata};

  const Size size = view.image.size();
  const Element element = element_of(comparison.format);
  const Format format =
      comparison.silhouette ? make_format(distance_element(element)) : comparison.format;
  const auto derive = [&](Chain& on, const ImageView& from, const ImageView& to) {
    enqueue_derive(on, comparison, nodata, from, to);
  };
  ComparedImage result{view, nodata};
  if (comparison.silhouette && nodata)
    result.nodata = element == Element::f32 ? std::nullopt : std::optional{distance_nodata};
  const std::size_t bytes =
      area(size) * (pixel_bytes(format) + pixel_bytes(view.image.format()) + 1);
  if (is_on_host(view.image) && bytes > room) {
    const HostView derived = memory.allocate(size, format);
    read_in_bands(chain, {view.image}, derived, 0, [&](Chain& lane, const Band& band) {
      derive(lane, band.inputs[0], band.output);
    });
    result.view.image = derived;
    return result;
  }
  const ImageView derived = chain.scratch_image(size, format);
  derive(chain, read_whole(chain, view.image), derived);
  result.view = {derived, read_whole(chain, view.mask)};
  result.scratch_bytes = is_on_host(view.image) ? bytes : area(size) * pixel_bytes(format);
  return result;
}

}  // namespace clpix::detail
