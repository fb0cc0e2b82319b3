#include "runtime/chain.hpp"

#include <array>
#include <cstring>

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/quirks.hpp"

namespace clpix::detail {
namespace {

using Triple = std::array<std::size_t, 3>;
constexpr Triple zero{0, 0, 0};

Triple origin_of(const ImageView& view) {
  return {view.offset() % view.pitch(), view.offset() / view.pitch(), 0};
}

/// Moves all rows but the last, and then that one.
template <class From, class To>
void in_two_parts(Chain& chain, void (Chain::*move)(const From&, const To&), const From& from,
                  const To& to) {
  for (const Rect part :
       {Rect{0, 0, to.width(), to.height() - 1}, Rect{0, to.height() - 1, to.width(), 1}}) {
    (chain.*move)(from.region(part), to.region(part));
  }
}

Triple region_of(const ViewShape& view) {
  return {view.row_bytes(), static_cast<std::size_t>(view.height()), 1};
}

}  // namespace

Chain::Chain(const Queue& queue, const WaitList& wait, const char* call)
    : runtime_(runtime_of(queue)),
      queue_(Access::state(queue).handle),
      in_order_(Access::state(queue).in_order) {
  if (runtime_.timeline != nullptr) span_.emplace(call, "call");
  for (const Event& event : wait) {
    if (event.get() == nullptr) continue;
    if (query<cl_context>(clGetEventInfo, event.get(), CL_EVENT_CONTEXT, "asking about an event") !=
        runtime_.context()) {
      reject("an event in the wait list belongs to another context than the queue's");
    }
    after(event);
    gated_ = gated_ || (!in_order_ && !runtime_.own_events.contains(event) && !has_ended(event));
  }
}

Chain::Chain(RuntimeState& runtime, cl::CommandQueue queue)
    : runtime_(runtime), queue_(std::move(queue)) {}

Chain::~Chain() {
  catch_up();
  if (cl_event last = last_.get(); last != nullptr && uses_host_memory_ && is_unwinding()) {
    quirks::wait_for(last);
  }
  for (const Event& event : handed_over_) runtime_.own_events.remove(event);
  return_scratch(0);
}

void Chain::return_scratch(std::size_t count) noexcept {
  if (count < blocks_.size()) catch_up();
  for (std::size_t i = count; i < blocks_.size(); ++i) {
    ScratchBlock& block = blocks_[i];
    try {
      // A block that no command reached may still be in its last owner's use.
      if (last_.get() != nullptr && (in_order_ || waiting_.empty() || !block.last_use.get())) {
        block.last_use = last_;
        if (block.last_queue() != queue()) block.last_queue = queue_;
        block.gated = gated_;
      }
      runtime_.scratch.give_back(std::move(block));
    } catch (const std::exception&) {
      runtime_.scratch.forget(block.bytes);  // Nobody would know when it is free again.
    }
  }
  blocks_.resize(std::min(count, blocks_.size()));
}

void Chain::after(const Event& event) {
  if (event.get() != nullptr) waiting_.push_back(event);
}

std::vector<cl_event> Chain::dependencies() const {
  std::vector<cl_event> events;
  for (const Event& event : waiting_) events.push_back(event.get());
  if (!in_order_ && last_.get() != nullptr) events.push_back(last_.get());
  return events;
}

void Chain::bind(Kernel& kernel, cl_uint& index, const ImageView& view) {
  bind(kernel, index, view.buffer());
  bind(kernel, index, cl_ulong{view.offset()});
  bind(kernel, index, cl_ulong{view.buffer() != nullptr ? view.pitch() : 0});
}

void Chain::bind_bytes(Kernel& kernel, cl_uint index, const void* value, std::size_t bytes) {
  const cl_int status = clSetKernelArg(kernel.handle(), index, bytes, value);
  if (status == CL_SUCCESS) return;
  check(status, ("setting argument " + std::to_string(index) + " of " + kernel.name).c_str());
}

void Chain::launch(Kernel& kernel, Grid grid) {
  const Triple global{round_up(grid.x, kernel.group_size), grid.y, grid.z};
  const Triple local{kernel.group_size, 1, 1};
  enqueue(
      kernel.action.c_str(),
      [&](auto... events) {
        return clEnqueueNDRangeKernel(queue(), kernel.handle(), 3, nullptr, global.data(),
                                      local.data(), events...);
      },
      needs_event());
}

cl_mem Chain::scratch(std::size_t bytes) {
  blocks_.reserve(blocks_.size() + 1);
  blocks_.push_back(runtime_.scratch.take(
      bytes, {queue(), in_order_, gated_, scratch_limit_, scratch_is_tight_, scratch_is_apart_}));
  try {
    if (!in_order_) after(blocks_.back().last_use);
  } catch (const std::exception&) {
    abandon_scratch();
    throw;
  }
  return blocks_.back().buffer();
}

// OpenCL keeps a released buffer alive until the commands that use it have ended.
void Chain::abandon_scratch() {
  for (const ScratchBlock& block : blocks_) runtime_.scratch.forget(block.bytes);
  blocks_.clear();
}

ImageView Chain::scratch_image(Size size, Format format) {
  return {scratch(area(size) * pixel_bytes(format)), size, format};
}

void Chain::write(const ConstHostView& from, const ImageView& to) {
  if (quirks::refuses_rectangle(to)) return in_two_parts(*this, &Chain::write, from, to);
  enqueue("uploading", [&](auto... events) {
    if (is_contiguous(from) && is_contiguous(to)) {
      return clEnqueueWriteBuffer(queue(), to.buffer(), CL_FALSE, to.offset(), span_bytes(to),
                                  from.data(), events...);
    }
    return clEnqueueWriteBufferRect(queue(), to.buffer(), CL_FALSE, origin_of(to).data(),
                                    zero.data(), region_of(to).data(), to.pitch(), 0, from.pitch(),
                                    0, from.data(), events...);
  });
  note_host_use();
}

void Chain::read(const ImageView& from, const HostView& to) {
  if (quirks::refuses_rectangle(from)) return in_two_parts(*this, &Chain::read, from, to);
  enqueue("downloading", [&](auto... events) {
    if (is_contiguous(from) && is_contiguous(to)) {
      return clEnqueueReadBuffer(queue(), from.buffer(), CL_FALSE, from.offset(), span_bytes(from),
                                 to.data(), events...);
    }
    return clEnqueueReadBufferRect(queue(), from.buffer(), CL_FALSE, origin_of(from).data(),
                                   zero.data(), region_of(from).data(), from.pitch(), 0, to.pitch(),
                                   0, to.data(), events...);
  });
  note_host_use();
}

void Chain::copy(const ImageView& source, const ImageView& to) {
  const ImageView from = quirks::as_copy_source(source);
  if (quirks::refuses_rectangle(from) || quirks::refuses_rectangle(to))
    return in_two_parts(*this, &Chain::copy, from, to);
  enqueue("copying", [&](auto... events) {
    if (is_contiguous(from) && is_contiguous(to)) {
      return clEnqueueCopyBuffer(queue(), from.buffer(), to.buffer(), from.offset(), to.offset(),
                                 span_bytes(from), events...);
    }
    return clEnqueueCopyBufferRect(queue(), from.buffer(), to.buffer(), origin_of(from).data(),
                                   origin_of(to).data(), region_of(from).data(), from.pitch(), 0,
                                   to.pitch(), 0, events...);
  });
}

void Chain::fill(cl_mem buffer, std::size_t bytes, cl_uint pattern) {
  enqueue(
      "filling a buffer",
      [&](auto... events) {
        return clEnqueueFillBuffer(queue(), buffer, &pattern, sizeof pattern, 0, bytes, events...);
      },
      needs_event());
}

cl_mem Chain::send_bytes(const std::shared_ptr<const void>& data, std::size_t bytes, cl_mem to) {
  cl_mem buffer = to != nullptr ? to : scratch(bytes);
  enqueue("uploading a table", [&](auto... events) {
    return clEnqueueWriteBuffer(queue(), buffer, CL_FALSE, 0, bytes, data.get(), events...);
  });
  keep_for_last_command(data);
  return buffer;
}

void Chain::keep_for_last_command(const std::shared_ptr<const void>& data) {
  try {
    runtime_.keep_until(last_, data);
  } catch (const std::exception&) {
    quirks::wait_for(last_.get());  // The data is about to be freed.
    throw;
  }
}

void Chain::fetch_bytes(cl_mem buffer, void* to, std::size_t bytes) {
  void* landing = nullptr;
  for (const auto& block : pinned_) {
    if (block->buffer() == buffer) landing = block->data();
  }
  if (landing == nullptr) {
    landing = settings().zero_copy == 0 && bytes <= mib ? pinned(bytes)->data() : to;
    note_host_use();
    // Not a blocking read: see quirks.hpp.
    enqueue("reading a result", [&](auto... events) {
      return clEnqueueReadBuffer(queue(), buffer, CL_FALSE, 0, bytes, landing, events...);
    });
  }
  await();
  if (landing != to) std::memcpy(to, landing, bytes);
  pinned_.clear();
}

std::shared_ptr<PinnedBlock> Chain::pinned(std::size_t bytes) {
  return pinned_.emplace_back(runtime_.borrow_pinned(bytes));
}

const PinnedBlock* Chain::host_visible(std::size_t bytes) {
  auto block = runtime_.borrow_host_visible(bytes);
  if (!block) return nullptr;
  note_host_use();
  return pinned_.emplace_back(std::move(block)).get();
}

cl_mem Chain::hold(cl::Buffer buffer) {
  note_host_use();
  return held_.emplace_back(std::move(buffer))();
}

void Chain::wait() {
  await();
  held_.clear();
  pinned_.clear();
}

void Chain::wait_for_queue() {
  if (!in_order_ || !waiting_.empty()) await();
  if (in_order_) check(quirks::finish_queue(queue(), runtime_.device), "waiting for the queue");
}

Event Chain::end() {
  if (is_ahead_ || !waiting_.empty()) add_marker();
  return last_;
}

WaitList Chain::hand_over() {
  WaitList wait{end()};
  if (!in_order_ && !gated_) runtime_.own_events.add(handed_over_.emplace_back(wait[0]));
  return wait;
}

Event Chain::enqueue_marker() {
  // With no list, a marker would wait for everything on an out-of-order queue.
  if (in_order_ || !waiting_.empty()) add_marker();
  return last_;
}

// Not through end(), whose copy of the event could fail and leave a transfer running.
void Chain::await() {
  if (is_ahead_ || !waiting_.empty()) add_marker();
  last_.wait();
}

void Chain::catch_up() noexcept {
  try {
    if (is_ahead_) add_marker();
  } catch (const std::exception&) {
    quirks::finish_queue(queue(), runtime_.device);
    is_ahead_ = false;
  }
}

void Chain::add_marker() {
  enqueue("enqueueing a marker",
          [&](auto... events) { return clEnqueueMarkerWithWaitList(queue(), events...); });
}

}  // namespace clpix::detail
