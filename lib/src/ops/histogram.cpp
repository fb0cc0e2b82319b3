#include "input/image_objects.hpp"
#include "input/reader.hpp"
#include "ops/binning.hpp"
#include "ops/grayscale.hpp"
#include "ops/lbp.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace {

enum class Given { codes, pictures };

/// One call, with its arguments checked. It takes a stack in parts that keep to the scratch budget.
class HistogramCall {
 public:
  HistogramCall(const Queue& queue, const View& view, Given given, const LbpPattern& pattern,
                const HistogramOptions& options, const WaitList& wait,
                const char* call = __builtin_FUNCTION())
      : queue_(queue),
        stack_(as_stack(view)),
        given_(given),
        pattern_(pattern),
        options_(options),
        pictures_(options.pictures * view.frames),
        wait_(wait),
        call_(call),
        inputs_{check_stack()},
        binning_(picture_size(stack_.image.size(), pictures_), pattern, options) {
    check_mask(options.mask);
    check_mask(stack_.mask);
  }

  std::vector<double> values() {
    if (has_image_object(stack_, options_.mask)) {
      BufferCopies copies(queue_, wait_);
      return on_copies(copies).values();
    }
    prepare();
    if (is_on_host(stack_.image) && given_ == Given::pictures && !is_given(mask_) &&
        pictures_ == 1) {
      Chain chain(queue_, wait_, call_);
      const int rows = binning_.small_rows(chain, stack_.image, pattern_);
      if (rows != 0) return binning_.fetch_small(chain, stack_.image, rows);
    }
    std::vector<double> all;
    all.reserve(area(binning_.shape(pictures_)));
    for_each_part([&](Chain& chain, const Coded& part, Rect) {
      binning_.fetch(chain, part, all);
      return Event{};
    });
    return all;
  }

  Event into(const Target& result) {
    const Checked out = check_view(queue_, result, "result", Use::write);
    expect_shape(out, binning_.shape(pictures_),
                 options_.normalize ? Format::gray32f : Format::gray32u);
    for (const Checked& in : inputs_) expect_apart(in, out);
    if (!is_on_host(result)) {
      check_view(queue_, result, "result", Use::read);  // Counting reads it too.
      if (is_on_host(stack_.image) || is_on_host(options_.mask))
        reject("a histogram that stays on the device needs its picture and its mask on the device");
    }
    if (has_image_object(stack_, options_.mask, result)) {
      BufferCopies copies(queue_, wait_);
      return copies.write_back(on_copies(copies).into(copies.of(result)));
    }
    prepare();
    return for_each_part([&](Chain& chain, const Coded& part, Rect rows) {
      const ImageView counts = is_on_host(result)
                                   ? chain.scratch_image({rows.width, rows.height}, result.format())
                                   : static_cast<ImageView>(result).region(rows);
      binning_.enqueue_result(chain, part, counts);
      if (is_on_host(result)) download_on(chain, counts, result.on_host().region(rows));
      if (!is_on_host(result) && !is_on_host(mask_)) return chain.end();
      chain.wait();
      return Event{};
    });
  }

 private:
  HistogramCall on_copies(BufferCopies& copies) const {
    HistogramOptions options = options_;
    options.mask = copies.of(options.mask);
    options.pictures = pictures_;
    return {queue_, copies.of(stack_), given_, pattern_, options, copies.wait(), call_};
  }

  Checked check_stack() const {
    const Checked checked = check_view(
        queue_, stack_.image, given_ == Given::codes ? "code image" : "picture", Use::read);
    given_ == Given::codes ? expect_shape(checked, checked.size(), pattern_.code_format())
                           : expect_pixels(checked);
    return checked;
  }

  void check_mask(const Surface& mask) {
    if (!is_given(mask)) return;
    inputs_.push_back(check_view(queue_, mask, "mask", Use::read));
    const bool for_each = mask.height() > binning_.picture().height;
    expect_shape(inputs_.back(), for_each ? stack_.image.size() : binning_.picture(),
                 Format::gray8);
  }

  /// Narrows wide pictures, and makes one mask of the codes from that of the pixels and its own.
  void prepare() {
    const bool narrows = given_ == Given::pictures && is_wide(stack_.image);
    mask_ = options_.mask;
    if (!narrows && !is_given(stack_.mask)) return;
    Chain chain(queue_, wait_, call_);
    const Surface of_pixels = memory_.fetch(chain, stack_.mask),
                  of_codes = memory_.fetch(chain, mask_);
    chain.wait_for_queue();
    if (narrows) stack_.image = narrowed_for(pattern_, {stack_.image, of_pixels}, memory_);
    if (!is_given(of_pixels)) return;
    const int height = binning_.picture().height;
    const Surface clear = mask_ = eroded(of_pixels, height, reach_of(pattern_), memory_);
    if (!is_given(of_codes)) return;
    const HostView both = memory_.allocate(
        {clear.width(), std::max(clear.height(), of_codes.height())}, Format::gray8);
    for (int y = 0; y < both.height(); ++y) {
      const std::uint8_t* const first = row_at(clear, y % clear.height());
      std::transform(first, first + both.width(), row_at(of_codes, y % of_codes.height()),
                     static_cast<std::uint8_t*>(both.data()) + area({both.width(), y}),
                     std::logical_and{});
    }
    mask_ = both;
  }

  /// Gives `work` the codes of some pictures at a time, with their rows of the result. It returns
  /// the event that ends it, unless it has blocked.
  Event for_each_part(const std::function<Event(Chain&, const Coded&, Rect)>& work) const {
    const Size picture = binning_.picture(), shape = binning_.shape(1);
    // At most a copy, its gray, its codes and its mask.
    const std::size_t pixel =
        2 * pixel_bytes(stack_.image.format()) + pixel_bytes(pattern_.code_format());
    const std::size_t bytes = area(picture) * (pixel + 1) + area(shape) * sizeof(cl_uint);
    Event done;
    for (int first = 0, count = 0; first < pictures_; first += count) {
      Chain chain(queue_, first == 0 ? wait_ : WaitList{done}, call_);
      count = fitting(chain, bytes, pictures_ - first);
      const Rect rows{0, first * picture.height, picture.width, count * picture.height};
      const bool mask_is_whole = !is_given(mask_) || mask_.size() == picture;
      const ImageView mask = read_whole(chain, mask_is_whole ? mask_ : mask_.region(rows));
      const ImageView source = read_whole(chain, stack_.image.region(rows));
      done = work(chain, {given_ == Given::codes ? source : codes_of(chain, source), mask},
                  {0, first * shape.height, shape.width, count * shape.height});
    }
    return done;
  }

  ImageView codes_of(Chain& chain, ImageView pictures) const {
    if (channels_of(pictures.format()) != 1) {
      const ImageView gray =
          chain.scratch_image(pictures.size(), make_format(element_of(pictures.format())));
      enqueue_grayscale(chain, pictures, gray);
      pictures = gray;
    }
    const ImageView codes = chain.scratch_image(pictures.size(), pattern_.code_format());
    enqueue_lbp(chain, pictures, codes, binning_.picture().height, pattern_);
    return codes;
  }

  const Queue& queue_;
  View stack_;
  Given given_;
  const LbpPattern& pattern_;
  HistogramOptions options_;
  int pictures_;
  const WaitList& wait_;
  const char* call_;
  std::vector<Checked> inputs_;  ///< The stack, and any masks.
  Binning binning_;
  HostMemory memory_;
  Surface mask_;  ///< Of the codes that count.
};

}  // namespace

std::vector<double> histogram(const Queue& queue, const View& codes, const LbpPattern& pattern,
                              const HistogramOptions& options, const WaitList& wait) {
  return HistogramCall(queue, codes, Given::codes, pattern, options, wait).values();
}

Event histogram_into(const Queue& queue, const View& codes, const LbpPattern& pattern,
                     const Target& result, const HistogramOptions& options, const WaitList& wait) {
  return HistogramCall(queue, codes, Given::codes, pattern, options, wait).into(result);
}

std::vector<double> lbp_histogram(const Queue& queue, const View& picture,
                                  const LbpPattern& pattern, const HistogramOptions& options,
                                  const WaitList& wait) {
  return HistogramCall(queue, picture, Given::pictures, pattern, options, wait).values();
}

Event lbp_histogram_into(const Queue& queue, const View& picture, const LbpPattern& pattern,
                         const Target& result, const HistogramOptions& options,
                         const WaitList& wait) {
  return HistogramCall(queue, picture, Given::pictures, pattern, options, wait).into(result);
}

}  // namespace clpix
