#include "input/film.hpp"

#include <array>
#include <future>

#include "input/image_objects.hpp"
#include "input/reader.hpp"
#include "input/region.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/quirks.hpp"
#include "runtime/transfer.hpp"

namespace clpix::detail {
namespace {

/// Of a stack. On a CPU it should stay in the cache; elsewhere it must repay the threads.
constexpr std::size_t cpu_stack_bytes = 2 * mib, stack_bytes = 48 * mib;

/// `frame`, so many bytes further on and with so many rows.
Surface moved(const Surface& frame, std::size_t bytes, int rows) {
  const Size size{frame.width(), rows};
  if (is_on_host(frame))
    return ConstHostView{static_cast<const char*>(frame.data()) + bytes, size, frame.format(),
                         frame.pitch()};
  if (!has_image_object(frame))
    return ImageView{frame.buffer(), size, frame.format(), frame.pitch(), frame.offset() + bytes};
  if (bytes % frame.pitch() != 0 || bytes / frame.pitch() > INT32_MAX / 2)
    reject("frames in an image object must lie whole rows apart, and within it");
  const Point corner = corner_of(frame);
  return image_object(frame.buffer())
      .region({corner.x, corner.y + static_cast<int>(bytes / frame.pitch()), size.width, rows});
}

/// The film's frames one by one, each checked as it is taken.
class FrameCursor {
 public:
  FrameCursor(const Film& film, const FilmWork& operation)
      : film_(film), operation_(operation), size_(film.size), number_(film.first_number) {
    load();
  }

  /// Null at the end, or at a frame that is wrong.
  const View* frame() const { return frame_ ? &*frame_ : nullptr; }
  std::size_t number() const { return number_; }
  void advance() {
    ++number_;
    if (++within_ == film_.views[view_].frames) std::tie(view_, within_) = std::pair(view_ + 1, 0);
    load();
  }
  void throw_if_wrong() const {
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  void load() {
    frame_.reset();
    if (view_ == film_.views.size()) return;
    try {
      on_frame(number_, [&] { frame_ = checked_frame(film_.views[view_]); });
    } catch (const Error&) {
      fault_ = std::current_exception();
    }
  }

  View checked_frame(const View& view) {
    const Surface& first = view.image;
    if (view.frames < 1) reject("its view has " + std::to_string(view.frames) + " frames");
    const std::size_t step =
        view.frame_pitch != 0 ? view.frame_pitch : first.pitch() * first.height();
    if (step > SIZE_MAX / 2 / view.frames) reject("the frames reach beyond any memory");
    const View frame{within_ == 0 ? first : moved(first, within_ * step, first.height()),
                     view.mask};
    if (first.size() != size_.value_or(first.size()))
      reject("its size is " + to_string(first.size()) + ", but the earlier frames' is " +
             to_string(*size_));
    operation_.check(frame);
    size_ = first.size();
    return cut_to(frame, operation_.region);
  }

  const Film& film_;
  const FilmWork& operation_;
  std::optional<Size> size_;
  std::size_t number_, view_ = 0;
  int within_ = 0;
  std::optional<View> frame_;
  std::exception_ptr fault_;
};

/// The frames as one surface, if they lie so. Otherwise none.
Surface joined(const std::vector<Surface>& frames) {
  const Surface& first = frames[0];
  const auto start = [](const Surface& frame) {
    return reinterpret_cast<std::uintptr_t>(frame.data()) + frame.offset();
  };
  for (std::size_t i = 1; i < frames.size(); ++i) {
    if (frames[i].buffer() != first.buffer() || frames[i].pitch() != first.pitch() ||
        start(frames[i]) != start(first) + i * first.pitch() * first.height())
      return {};
  }
  return moved(first, 0, first.height() * static_cast<int>(frames.size()));
}

/// A stack on its way to the device. Its chain holds its memory.
class Arrival {
 public:
  /// Takes the cursor's next frames. With `in_background`, a thread uploads them.
  Arrival(const Queue& queue, FrameCursor& cursor, std::size_t budget, const FilmWork& operation,
          bool in_background)
      : chain_(queue, {}, "frames"), stack_{*cursor.frame(), cursor.number()} {
    const View first = stack_.view;
    const Size size = first.image.size();
    const bool is_cpu = chain_.runtime().device.kind == DeviceKind::cpu;
    const std::size_t bytes =
        area(size) * (pixel_bytes(first.image.format()) + (is_given(first.mask) ? 1 : 0));
    const std::size_t room =
        std::min<std::size_t>(budget / 16, chain_.runtime().device.max_allocation);
    if (is_wide(first.image) || has_image_object(first) || bytes > room) {
      cursor.advance();
      return;
    }
    capacity_ = std::max<std::size_t>(
        std::min(std::min(room, is_cpu ? cpu_stack_bytes : stack_bytes) / bytes,
                 operation.most_frames(size)),
        1);
    const auto kind = [](const View& frame) {
      return std::tuple(frame.image.format(), frame.image.storage(), frame.mask.storage());
    };
    std::vector<Surface> pixels, masks;
    for (; cursor.frame() != nullptr && kind(*cursor.frame()) == kind(first) &&
           pixels.size() < capacity_;
         cursor.advance()) {
      pixels.push_back(cursor.frame()->image);
      masks.push_back(cursor.frame()->mask);
    }
    stack_.count = static_cast<int>(pixels.size());
    stack_.view = {bring(pixels), is_given(first.mask) ? bring(masks) : Surface{}};
    chain_.wait_for_queue();  // Another queue will write the buffers.
    if (uploads_.empty()) return;
    // The task lets go of its pinned memory before it ends, so that the next one finds it free.
    arrived_ = std::async(in_background ? std::launch::async : std::launch::deferred, [this] {
      for (const auto& upload : std::exchange(uploads_, {})) upload();
    });
  }
  Arrival(const Arrival&) = delete;
  Arrival& operator=(const Arrival&) = delete;
  ~Arrival() {
    if (!chain_.is_unwinding()) return;
    // The work has chains of its own, so this one cannot tell what still reads the stack.
    if (arrived_.valid() &&
        arrived_.wait_for(std::chrono::seconds{0}) != std::future_status::deferred)
      arrived_.wait();
    if (chain_.is_in_order()) clFinish(chain_.queue());
    chain_.abandon_scratch();
  }

  /// Blocks until it is there.
  const Stack& stack() {
    if (arrived_.valid()) arrived_.get();
    return stack_;
  }

 private:
  Surface bring(const std::vector<Surface>& frames) {
    const Surface& first = frames[0];
    const Surface whole = joined(frames);
    if (is_given(whole) && !is_on_host(whole)) return whole;
    if (is_given(whole) && chain_.settings().zero_copy != 0) return read_whole(chain_, whole);
    // A last, shorter stack takes a block of the usual size, which the pool has already.
    const std::size_t frame_bytes = area(first.size()) * pixel_bytes(first.format());
    const ImageView to{
        chain_.scratch(frame_bytes * std::min(capacity_, std::size_t{1} << log2_up(frames.size()))),
        {first.width(), first.height() * stack_.count},
        first.format()};
    if (is_on_host(first)) {
      uploads_.push_back(
          staged_upload(chain_.runtime(),
                        is_given(whole) ? std::vector<ConstHostView>{whole}
                                        : std::vector<ConstHostView>(frames.begin(), frames.end()),
                        to));
    } else {
      for (int i = 0; i < stack_.count; ++i)
        chain_.copy(frames[i], to.region({0, i * first.height(), first.width(), first.height()}));
    }
    return to;
  }

  Chain chain_;
  Stack stack_;
  std::size_t capacity_ = 1;
  std::vector<std::function<void()>> uploads_;
  std::future<void> arrived_;
};

}  // namespace

View Stack::frames(int first, int how_many) const {
  const Size size = frame_size();
  const Rect rows{0, first * size.height, size.width, how_many * size.height};
  return {view.image.region(rows), is_given(view.mask) ? view.mask.region(rows) : Surface{}};
}

void on_frame(std::size_t number, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_argument) throw;
    reject("frame " + std::to_string(number) + ": " + error.what());
  }
}

void read_film(const Queue& queue, const Film& film, std::size_t budget, const FilmWork& operation,
               const WaitList& wait, const char* call) {
  Chain whole_call(queue, wait, call);
  whole_call.wait_for_queue();
  FrameCursor cursor(film, operation);
  const bool has_threads = !quirks::needs_one_thread(queue.runtime().device());
  std::array<std::optional<Arrival>, 2> arrivals;
  if (cursor.frame() != nullptr) arrivals[0].emplace(queue, cursor, budget, operation, false);
  for (std::size_t turn = 0; arrivals.at(turn); turn = 1 - turn) {
    const Stack& stack = arrivals.at(turn)->stack();
    // Memory that the device shares is wrapped, and a film may show the same frame twice.
    const bool reads_ahead = runtime_of(queue).settings.zero_copy == 0;
    if (reads_ahead && cursor.frame() != nullptr)
      arrivals.at(1 - turn).emplace(queue, cursor, budget, operation, has_threads);
    operation.work(stack);
    arrivals.at(turn).reset();
    if (!reads_ahead && cursor.frame() != nullptr)
      arrivals.at(1 - turn).emplace(queue, cursor, budget, operation, false);
  }
  cursor.throw_if_wrong();
}

}  // namespace clpix::detail
