#include "clpix/grayscale.hpp"

#include "ops/grayscale.hpp"
#include "ops/spans.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace detail {
extern const Recipe gray_recipe{"gray", "gray", "ops/gray.cl", Elements::pixels};
}

namespace {

template <class View>
void check_arguments(const Queue& queue, const View& source, const View& destination) {
  const Checked in = check_view(queue, source, "source", Use::read);
  const Checked out = check_view(queue, destination, "destination", Use::write);
  if (channels_of(in.format()) == 1) {
    reject("the source must have 3 or 4 channels, but its format is " + to_string(in.format()));
  }
  expect_shape(out, in.size(), make_format(element_of(in.format())));
  expect_apart(in, out);
}

}  // namespace

void detail::enqueue_grayscale(Chain& chain, const ImageView& source,
                               const ImageView& destination) {
  const Variant variant{gray_recipe, element_of(source.format())};
  const Spans spans = cut_into_spans(
      chain, variant, joined_rows(source.size(), {source, destination}), destination);
  chain.run(chain.kernel(variant, channels_of(source.format()) == 3 ? "gray_of_3" : "gray_of_4"),
            grid_of(spans), source, destination, spans, cl_int{has_blue_first(source.format())});
}

Event grayscale(const Queue& queue, const ImageView& source, const ImageView& destination,
                const WaitList& wait) {
  check_arguments(queue, source, destination);
  Chain chain(queue, wait);
  enqueue_grayscale(chain, source, destination);
  return chain.end();
}

void grayscale(const Queue& queue, const ConstHostView& source, const HostView& destination,
               const WaitList& wait) {
  check_arguments<ConstHostView>(queue, source, destination);
  Chain chain(queue, wait);
  for_each_band(chain, {source}, destination, 0, [](Chain& lane, const Band& band) {
    enqueue_grayscale(lane, band.inputs[0], band.output);
  });
}

}  // namespace clpix
