#include "ops/binning.hpp"
#include "ops/grayscale.hpp"
#include "ops/lbp.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace {

Checked check_codes(const Queue& queue, const ImageView& codes, const LbpPattern& pattern) {
  const Checked checked = check_view(queue, codes, "code image", Use::read);
  expect_shape(checked, codes.size(), pattern.code_format());
  return checked;
}

std::vector<double> picture_histogram(Chain& chain, ImageView picture, const LbpPattern& pattern,
                                      const Binning& binning) {
  if (channels_of(picture.format()) != 1) {
    const ImageView gray =
        chain.scratch_image(picture.size(), make_format(element_of(picture.format())));
    enqueue_grayscale(chain, picture, gray);
    picture = gray;
  }
  const ImageView codes = chain.scratch_image(picture.size(), pattern.code_format());
  enqueue_lbp(chain, picture, codes, pattern);
  return binning.fetch(chain, codes);
}

}  // namespace

std::vector<double> histogram(const Queue& queue, const ImageView& codes, const LbpPattern& pattern,
                              const HistogramOptions& options, const WaitList& wait) {
  check_codes(queue, codes, pattern);
  const Binning binning(codes.size(), pattern, options);
  Chain chain(queue, wait);
  return binning.fetch(chain, codes);
}

Event histogram_into(const Queue& queue, const ImageView& codes, const LbpPattern& pattern,
                     const ImageView& result, const HistogramOptions& options,
                     const WaitList& wait) {
  const Checked in = check_codes(queue, codes, pattern);
  const Binning binning(codes.size(), pattern, options);
  const Checked out = check_view(queue, result, "result", Use::write);
  check_view(queue, result, "result", Use::read);  // Counting reads it too.
  expect_shape(out, binning.shape(), options.normalize ? Format::gray32f : Format::gray32u);
  expect_apart(in, out);
  Chain chain(queue, wait);
  binning.enqueue(chain, codes, result);
  if (options.normalize) {
    Kernel& kernel =
        chain.kernel({histogram_recipe, element_of(codes.format())}, "histogram_normalize");
    chain.run(kernel, {kernel.group_size * result.height()}, result, result.width());
  }
  return chain.end();
}

std::vector<double> lbp_histogram(const Queue& queue, const ImageView& picture,
                                  const LbpPattern& pattern, const HistogramOptions& options,
                                  const WaitList& wait) {
  expect_pixels(check_view(queue, picture, "picture", Use::read));
  const Binning binning(picture.size(), pattern, options);
  Chain chain(queue, wait);
  return picture_histogram(chain, picture, pattern, binning);
}

std::vector<double> lbp_histogram(const Queue& queue, const ConstHostView& picture,
                                  const LbpPattern& pattern, const HistogramOptions& options,
                                  const WaitList& wait) {
  expect_pixels(check_view(queue, picture, "picture", Use::read));
  const Binning binning(picture.size(), pattern, options);
  Chain chain(queue, wait);
  if (const int rows = binning.small_rows(chain, picture, pattern); rows != 0) {
    return binning.fetch_small(chain, picture, rows);
  }
  const ImageView shown = show_to_device(chain, picture, [&] {
    return chain.scratch_image(picture.size(), picture.format()).buffer();
  });
  return picture_histogram(chain, shown, pattern, binning);
}

}  // namespace clpix
