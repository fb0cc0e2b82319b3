#include "match/arguments.hpp"

#include <cfloat>
#include <cmath>
#include <cstring>

#include "input/region.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// The sample, or a float's bits. Nothing if no sample can equal the value.
std::optional<int> as_sample(double value, Element element) {
  if (element != Element::f32) {
    const bool is_whole = std::abs(value) <= UINT16_MAX && value == std::floor(value);
    return is_whole ? std::optional(static_cast<int>(value)) : std::nullopt;
  }
  // Files give the largest float with a few digits, which can round up.
  if (!(std::abs(value) <= FLT_MAX * (1 + 1e-6))) return {};
  const float sample =
      value == 0 ? 0 : static_cast<float>(std::fmax(std::fmin(value, FLT_MAX), -FLT_MAX));
  int bits = 0;
  std::memcpy(&bits, &sample, sizeof bits);
  return bits;
}

}  // namespace

void check_options(Method method, const MatchOptions& options) {
  if (method < Method::sqdiff || method > Method::ccoeff_normed) reject("the method is unknown");
  if (options.engine < Engine::automatic || options.engine > Engine::fused) {
    reject("the engine is unknown");
  }
  if (!(options.min_cover > 0 && options.min_cover <= 1)) {
    reject("the least cover must be above 0 and at most 1");
  }
  if (options.extent < Extent::valid || options.extent > Extent::full)
    reject("the extent is unknown");
}

void check_options(const FindOptions& options) {
  if (!(options.overlap >= 0 && options.overlap <= 1)) reject("the overlap must be from 0 to 1");
  if (options.threshold && std::isnan(*options.threshold)) reject("the threshold is NaN");
  if (!(options.max_difference.value_or(0) >= 0)) reject("max_difference must be 0 or more");
  check_region(options.region);
}

void check_template_size(Format format, Size size, const char* name) {
  const SampleEncoding samples(format, Method::sqdiff);
  if (area(size) * samples.channels <= samples.most_samples()) return;
  reject(std::string("the ") + name + " is too large: one of " + to_string(element_of(format)) +
         " may have " + std::to_string(samples.most_samples()) + " samples");
}

void expect_runtime(const Queue& queue, const Runtime& runtime, const char* owner) {
  if (&Access::state(runtime) == &runtime_of(queue)) return;
  reject(std::string("the queue belongs to another runtime or context than the ") + owner + "'s");
}

void expect_fit(const Checked& image, Size pattern, bool overhangs) {
  const auto is_too_long = [](std::int64_t side, std::int64_t of_template) {
    return side + 2 * of_template > INT32_MAX / 4;
  };
  if (overhangs &&
      (is_too_long(image.width(), pattern.width) || is_too_long(image.height(), pattern.height))) {
    reject(
        "the image is too large for windows that overhang it: a side, with twice the template's, "
        "may be " +
        std::to_string(INT32_MAX / 4));
  }
  if (!overhangs && (pattern.width > image.width() || pattern.height > image.height())) {
    reject("the template, " + to_string(pattern) + ", is larger than the image, " +
           to_string(image.size()));
  }
}

Records check_records(const Queue& queue, cl_mem buffer, std::size_t offset, std::size_t count,
                      std::size_t bytes, const std::vector<Checked>& inputs) {
  if (count > INT32_MAX) reject("the result would have too many records");
  const Size size{static_cast<int>(bytes / sizeof(uint)), static_cast<int>(count)};
  const ImageView words{buffer, size, Format::gray32u, 0, offset};
  const Checked out = check_view(queue, words, "result", Use::write);
  check_view(queue, words, "result", Use::read);
  for (const Checked& input : inputs) expect_apart(input, out);
  return {buffer, offset / sizeof(uint)};
}

Progress share_of(const Progress& whole, std::size_t index, std::size_t count) {
  if (!whole || count == 1) return whole;
  return
      [=](double done) { whole((static_cast<double>(index) + done) / static_cast<double>(count)); };
}

Scene scene_of(const Problem& problem, std::optional<double> nodata, const View& given) {
  const SampleEncoding& samples = problem.samples;
  Scene scene{{{}, {}, samples.bias}};
  TermImage& image = scene.image;
  if (is_on_host(given.image)) {
    scene.host_pixels = given.image;
    scene.host_mask = given.mask;
  } else {
    image.pixels = given.image;
    image.mask = given.mask;
  }
  if (nodata) image.nodata = as_sample(*nodata, element_of(samples.format));
  image.screens = image.nodata || (samples.is_float && samples.has_holes);
  return scene;
}

}  // namespace clpix::detail
