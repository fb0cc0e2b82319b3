#include "clpix/add.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "input/host_pixels.hpp"
#include "input/image_objects.hpp"
#include "input/reader.hpp"
#include "input/wide.hpp"
#include "ops/spans.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace detail {
extern const Recipe add_recipe{"add", "add", "ops/add.cl", Elements::pixels};
}

namespace {

void check_operand(const Queue& queue, const View& operand, const char* name, const Target& sum) {
  const Checked in = check_input(queue, operand, name)[0];
  const Checked out = check_output(queue, sum, "sum", in);
  expect_shape(out, in.size(), make_format(device_element(in), layout_of(in.format())));
  is_wide(in) ? expect_apart(in, out) : expect_same_or_apart(in, out);
}

/// Whatever the caller's rounding mode is.
double round_half_to_even(double value) {
  return value - std::remainder(value, 1.0);
}

/// The scalar as the kernel takes it: four ints, or the bits of four floats.
struct Addend {
  cl_int4 values{};
  cl_int period = 1;

  Addend(const Scalar& scalar, Format format) : period(scalar.count()) {
    if (period != 1 && period != channels_of(format)) {
      reject("the scalar has " + std::to_string(period) + " values, but a " + to_string(format) +
             " image has " + std::to_string(channels_of(format)) + " channel(s)");
    }
    constexpr double always_saturates = 65536;
    for (int c = 0; c < 4; ++c) {
      if (element_of(format) == Element::f32) {
        const auto value = static_cast<float>(scalar[c]);
        std::memcpy(&values.s[c], &value, sizeof value);
      } else if (std::isnan(scalar[c])) {
        reject("the scalar is NaN, which cannot be added to integers");
      } else {
        values.s[c] = static_cast<cl_int>(
            round_half_to_even(std::clamp(scalar[c], -always_saturates, always_saturates)));
      }
    }
  }
};

Spans spans_of(const Chain& chain, const ImageView& a, const ImageView& b, const ImageView& sum) {
  const Size samples{sum.width() * channels_of(sum.format()), sum.height()};
  return cut_into_spans(chain, {add_recipe, element_of(sum.format())},
                        joined_rows(samples, {a, b, sum}), sum);
}

void enqueue_add(Chain& chain, const ImageView& a, const ImageView& b, const ImageView& sum) {
  const Spans spans = spans_of(chain, a, b, sum);
  chain.run(chain.kernel({add_recipe, element_of(a.format())}, "add_images"), grid_of(spans), a, b,
            sum, spans);
}

void enqueue_add(Chain& chain, const ImageView& a, const Addend& b, const ImageView& sum) {
  const Spans spans = spans_of(chain, a, {}, sum);
  chain.run(chain.kernel({add_recipe, element_of(a.format())}, "add_scalar"), grid_of(spans), a,
            sum, spans, b.values, b.period);
}

/// A transfer would cost more than the sums, so the host makes them, and rounds each once.
/// `b` may be no image.
template <class Exact>
void add_on_host(const View& a, const View& b, const Scalar& scalar, const Target& sum) {
  const std::size_t channels = channels_of(sum.format()), samples = sum.width() * channels;
  const auto is_whole = [](const Surface& image) {
    return !is_given(image) || (element_of(image.format()) != Element::f32 &&
                                element_of(image.format()) != Element::f64);
  };
  const bool are_integers = is_whole(a.image) && is_whole(b.image);
  HostMemory memory;
  const HostView result = memory.allocate(sum.size(), sum.format());
  const HostView wide =
      are_integers
          ? HostView{}
          : memory.allocate(sum.size(), make_format(Element::f64, layout_of(sum.format())));
  std::vector<Exact> scalars(samples), row;
  for (std::size_t i = 0; i < samples; ++i) scalars[i] = scalar[static_cast<int>(i % channels)];
  for (int y = 0; y < sum.height(); ++y) {
    row = scalars;
    for (const Surface& image : {a.image, b.image}) {
      if (!is_given(image)) continue;
      with_type(element_of(image.format()), [&](auto type) {
        for (std::size_t i = 0; i < samples; ++i) row[i] += row_at<decltype(type)>(image, y)[i];
      });
    }
    if (!are_integers)
      std::copy(row.begin(), row.end(), static_cast<double*>(wide.data()) + y * samples);
    float* const rounded = static_cast<float*>(result.data()) + y * samples;
    for (std::size_t i = 0; i < samples; ++i) {
      rounded[i] = static_cast<float>(row[i]);
      const bool is_spoilt = are_integers ? std::abs(rounded[i] - row[i]) >= 0.5
                                          : std::isinf(rounded[i]) && std::isfinite(row[i]);
      const auto counts = [&](const Surface& mask) {
        return !is_given(mask) || row_at(mask, y)[i / channels] != 0;
      };
      if (!is_spoilt || !counts(a.mask) || !counts(b.mask)) continue;
      reject("the sum at (" + std::to_string(i / channels) + ", " + std::to_string(y) + ") is " +
             (are_integers ? "beyond 2^24, where float32 cannot hold it exactly"
                           : "too large for float32"));
    }
  }
  if (!are_integers) expect_resolved({wide, a.mask}, levels_of({wide, a.mask}), {}, "the sum");
  copy_rows(result, sum.on_host());
}

Event add_wide(Chain& chain, const View& a, const View& b, const Scalar& scalar,
               const Target& sum) {
  chain.wait_for_queue();
  const auto exceeds_double = [](const View& view) {
    const Element element = element_of(view.image.format());
    return element == Element::u64 || element == Element::s64;
  };
  (exceeds_double(a) || exceeds_double(b) ? add_on_host<long double>
                                          : add_on_host<double>)(a, b, scalar, sum);
  return {};
}

}  // namespace

Event add(const Queue& queue, const View& a, const View& b, const Target& sum,
          const WaitList& wait) {
  check_operand(queue, a, "first image", sum);
  const Checked second = check_view(queue, b.image, "second image", Use::read);
  expect_shape(second, sum.size(), is_wide(second) ? second.format() : sum.format());
  check_operand(queue, b, "second image", sum);
  if (has_image_object(a, b, sum)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(add(queue, copies.of(a), copies.of(b), copies.of(sum), copies.wait()));
  }
  Chain chain(queue, wait);
  if (is_wide(a.image) || is_wide(b.image)) return add_wide(chain, a, b, 0, sum);
  return read_in_bands(chain, {a.image, b.image}, sum, 0, [](Chain& lane, const Band& band) {
    enqueue_add(lane, band.inputs[0], band.inputs[1], band.output);
  });
}

Event add(const Queue& queue, const View& a, const Scalar& b, const Target& sum,
          const WaitList& wait) {
  check_operand(queue, a, "image", sum);
  const Addend addend(b, sum.format());
  if (has_image_object(a, sum)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(add(queue, copies.of(a), b, copies.of(sum), copies.wait()));
  }
  Chain chain(queue, wait);
  if (is_wide(a.image)) return add_wide(chain, a, {}, b, sum);
  return read_in_bands(chain, {a.image}, sum, 0, [&](Chain& lane, const Band& band) {
    enqueue_add(lane, band.inputs[0], addend, band.output);
  });
}

}  // namespace clpix
