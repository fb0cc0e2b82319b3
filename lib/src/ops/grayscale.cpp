#include "clpix/grayscale.hpp"

#include "input/image_objects.hpp"
#include "input/reader.hpp"
#include "input/wide.hpp"
#include "ops/grayscale.hpp"
#include "ops/spans.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix {

using namespace detail;

namespace detail {
extern const Recipe gray_recipe{"gray", "gray", "ops/gray.cl", Elements::pixels};
}

void detail::enqueue_grayscale(Chain& chain, const ImageView& source,
                               const ImageView& destination) {
  const Variant variant{gray_recipe, element_of(source.format())};
  const Spans spans = cut_into_spans(
      chain, variant, joined_rows(source.size(), {source, destination}), destination);
  chain.run(chain.kernel(variant, channels_of(source.format()) == 3 ? "gray_of_3" : "gray_of_4"),
            grid_of(spans), source, destination, spans, cl_int{has_blue_first(source.format())});
}

Event grayscale(const Queue& queue, const View& source, const Target& destination,
                const WaitList& wait) {
  const Checked in = check_input(queue, source, "source")[0];
  const Checked out = check_output(queue, destination, "destination", in);
  if (channels_of(in.format()) == 1) {
    reject("the source must have 3 or 4 channels, but its format is " + to_string(in.format()));
  }
  expect_shape(out, in.size(), make_format(device_element(in)));
  expect_apart(in, out);
  if (has_image_object(source, destination)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(
        grayscale(queue, copies.of(source), copies.of(destination), copies.wait()));
  }
  HostMemory memory;
  Chain chain(queue, wait);
  if (is_wide(in)) chain.wait_for_queue();
  const Surface colour =
      is_wide(in) ? Surface{narrowed_as_it_is(source, "the source", memory)} : source.image;
  return read_in_bands(chain, {colour}, destination, 0, [](Chain& lane, const Band& band) {
    enqueue_grayscale(lane, band.inputs[0], band.output);
  });
}

}  // namespace clpix
