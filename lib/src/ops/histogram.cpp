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

ImageView on_device(Chain& /*chain*/, const ImageView& view) {
  return view;
}

ImageView on_device(Chain& chain, const ConstHostView& view) {
  return show_to_device(chain, view,
                        [&] { return chain.scratch_image(view.size(), view.format()).buffer(); });
}

/// One call, with its arguments checked. It takes a stack in parts that keep to the scratch budget.
template <class View>
class HistogramCall {
 public:
  HistogramCall(const Queue& queue, const View& stack, Given given, const LbpPattern& pattern,
                const HistogramOptions& options, const char* call = __builtin_FUNCTION())
      : queue_(queue),
        stack_(stack),
        given_(given),
        pattern_(pattern),
        options_(options),
        call_(call),
        inputs_{check_stack()},
        binning_(picture_size(stack.size(), options.pictures), pattern, options) {
    std::visit([this](const auto& mask) { check_mask(mask); }, options.mask);
  }

  std::vector<double> values(const WaitList& wait) const {
    if constexpr (std::is_same_v<View, ConstHostView>) {
      if (given_ == Given::pictures && !is_masked() && options_.pictures == 1) {
        Chain chain(queue_, wait, call_);
        const int rows = binning_.small_rows(chain, stack_, pattern_);
        if (rows != 0) return binning_.fetch_small(chain, stack_, rows);
      }
    }
    std::vector<double> all;
    all.reserve(area(binning_.shape(options_.pictures)));
    for_each_part(wait, [&](Chain& chain, const Coded& part, Rect) {
      binning_.fetch(chain, part, all);
      return Event{};
    });
    return all;
  }

  Event into(const ImageView& result, const WaitList& wait) const {
    check_result(result);
    check_view(queue_, result, "result", Use::read);  // Counting reads it too.
    if (is_masked() && inputs_.back().memory == nullptr) {
      reject("a histogram that stays on the device needs its mask on the device");
    }
    return for_each_part(wait, [&](Chain& chain, const Coded& part, Rect rows) {
      binning_.enqueue_result(chain, part, result.region(rows));
      return chain.end();
    });
  }

  void into(const HostView& result, const WaitList& wait) const {
    check_result<ConstHostView>(result);
    for_each_part(wait, [&](Chain& chain, const Coded& part, Rect rows) {
      const ImageView counts = chain.scratch_image({rows.width, rows.height}, result.format());
      binning_.enqueue_result(chain, part, counts);
      download_on(chain, counts, result.region(rows));
      chain.wait();
      return Event{};
    });
  }

 private:
  Checked check_stack() const {
    const Checked checked =
        check_view(queue_, stack_, given_ == Given::codes ? "code image" : "picture", Use::read);
    given_ == Given::codes ? expect_shape(checked, stack_.size(), pattern_.code_format())
                           : expect_pixels(checked);
    return checked;
  }

  template <class Mask>
  void check_mask(const Mask& mask) {
    if (!is_given(mask)) return;
    inputs_.push_back(check_view(queue_, mask, "mask", Use::read));
    const bool for_each = mask.height() > binning_.picture().height;
    expect_shape(inputs_.back(), for_each ? stack_.size() : binning_.picture(), Format::gray8);
  }

  bool is_masked() const { return inputs_.size() > 1; }

  template <class Result>
  void check_result(const Result& result) const {
    const Checked out = check_view(queue_, result, "result", Use::write);
    expect_shape(out, binning_.shape(options_.pictures),
                 options_.normalize ? Format::gray32f : Format::gray32u);
    for (const Checked& in : inputs_) expect_apart(in, out);
  }

  /// Gives `work` the codes of some pictures at a time, with their rows of the result. It returns
  /// the event that ends it, unless it has blocked.
  Event for_each_part(const WaitList& wait,
                      const std::function<Event(Chain&, const Coded&, Rect)>& work) const {
    const Size picture = binning_.picture(), shape = binning_.shape(1);
    // At most a copy, its gray, its codes and its mask.
    const std::size_t pixel =
        2 * pixel_bytes(stack_.format()) + pixel_bytes(pattern_.code_format());
    const std::size_t bytes = area(picture) * (pixel + 1) + area(shape) * sizeof(cl_uint);
    Event done;
    for (int first = 0, count = 0; first < options_.pictures; first += count) {
      Chain chain(queue_, first == 0 ? wait : WaitList{done}, call_);
      count = fitting(chain, bytes, options_.pictures - first);
      const Rect rows{0, first * picture.height, picture.width, count * picture.height};
      const auto part_of_mask = [&](const auto& mask) {
        if (!is_given(mask)) return ImageView{};
        return on_device(chain, mask.size() == picture ? mask : mask.region(rows));
      };
      const ImageView mask = std::visit(part_of_mask, options_.mask);
      const ImageView source = on_device(chain, stack_.region(rows));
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
  const View& stack_;
  Given given_;
  const LbpPattern& pattern_;
  const HistogramOptions& options_;
  const char* call_;
  std::vector<Checked> inputs_;  ///< The stack, and any mask.
  Binning binning_;
};

}  // namespace

std::vector<double> histogram(const Queue& queue, const ImageView& codes, const LbpPattern& pattern,
                              const HistogramOptions& options, const WaitList& wait) {
  return HistogramCall(queue, codes, Given::codes, pattern, options).values(wait);
}

std::vector<double> histogram(const Queue& queue, const ConstHostView& codes,
                              const LbpPattern& pattern, const HistogramOptions& options,
                              const WaitList& wait) {
  return HistogramCall(queue, codes, Given::codes, pattern, options).values(wait);
}

Event histogram_into(const Queue& queue, const ImageView& codes, const LbpPattern& pattern,
                     const ImageView& result, const HistogramOptions& options,
                     const WaitList& wait) {
  return HistogramCall(queue, codes, Given::codes, pattern, options).into(result, wait);
}

std::vector<double> lbp_histogram(const Queue& queue, const ImageView& picture,
                                  const LbpPattern& pattern, const HistogramOptions& options,
                                  const WaitList& wait) {
  return HistogramCall(queue, picture, Given::pictures, pattern, options).values(wait);
}

std::vector<double> lbp_histogram(const Queue& queue, const ConstHostView& picture,
                                  const LbpPattern& pattern, const HistogramOptions& options,
                                  const WaitList& wait) {
  return HistogramCall(queue, picture, Given::pictures, pattern, options).values(wait);
}

Event lbp_histogram_into(const Queue& queue, const ImageView& picture, const LbpPattern& pattern,
                         const ImageView& result, const HistogramOptions& options,
                         const WaitList& wait) {
  return HistogramCall(queue, picture, Given::pictures, pattern, options).into(result, wait);
}

void lbp_histogram_into(const Queue& queue, const ConstHostView& picture, const LbpPattern& pattern,
                        const HostView& result, const HistogramOptions& options,
                        const WaitList& wait) {
  HistogramCall(queue, picture, Given::pictures, pattern, options).into(result, wait);
}

}  // namespace clpix
