#include "clpix/add.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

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

template <class View>
void check_operand(const Queue& queue, const View& operand, const char* name, const View& sum) {
  const Checked in = check_view(queue, operand, name, Use::read);
  const Checked out = check_view(queue, sum, "sum", Use::write);
  expect_pixels(in);
  expect_shape(out, in.size(), in.format());
  expect_same_or_apart(in, out);
}

template <class View>
void check_operands(const Queue& queue, const View& a, const View& b, const View& sum) {
  check_operand(queue, a, "first image", sum);
  expect_shape(check_view(queue, b, "second image", Use::read), a.size(), a.format());
  check_operand(queue, b, "second image", sum);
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

}  // namespace

Event add(const Queue& queue, const ImageView& a, const ImageView& b, const ImageView& sum,
          const WaitList& wait) {
  check_operands(queue, a, b, sum);
  Chain chain(queue, wait);
  enqueue_add(chain, a, b, sum);
  return chain.end();
}

Event add(const Queue& queue, const ImageView& a, const Scalar& b, const ImageView& sum,
          const WaitList& wait) {
  check_operand(queue, a, "image", sum);
  const Addend addend(b, a.format());
  Chain chain(queue, wait);
  enqueue_add(chain, a, addend, sum);
  return chain.end();
}

void add(const Queue& queue, const ConstHostView& a, const ConstHostView& b, const HostView& sum,
         const WaitList& wait) {
  check_operands<ConstHostView>(queue, a, b, sum);
  Chain chain(queue, wait);
  for_each_band(chain, {a, b}, sum, 0, [](Chain& lane, const Band& band) {
    enqueue_add(lane, band.inputs[0], band.inputs[1], band.output);
  });
}

void add(const Queue& queue, const ConstHostView& a, const Scalar& b, const HostView& sum,
         const WaitList& wait) {
  check_operand<ConstHostView>(queue, a, "image", sum);
  const Addend addend(b, a.format());
  Chain chain(queue, wait);
  for_each_band(chain, {a}, sum, 0, [&](Chain& lane, const Band& band) {
    enqueue_add(lane, band.inputs[0], addend, band.output);
  });
}

}  // namespace clpix
