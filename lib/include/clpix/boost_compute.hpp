// An adapter for Boost.Compute's queues, vectors and events. It copies no pixels, and only the
// programs that include it need Boost.
#pragma once

#include "clpix/clpix.hpp"  // First: it chooses the version of the OpenCL header.

#include <boost/compute/command_queue.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/event.hpp>
#include <boost/compute/type_traits/scalar_type.hpp>
#include <boost/compute/utility/wait_list.hpp>
#include <type_traits>

namespace clpix::boost_compute {

/// With a new runtime on the queue's context and device. Keep it: the runtime holds the programs.
inline Queue make_queue(const boost::compute::command_queue& queue,
                        const RuntimeOptions& options = {}) {
  return {Runtime{queue.get_context().get(), queue.get_device().id(), options}, queue.get()};
}

/// A further queue for a runtime that exists.
inline Queue make_queue(const Runtime& runtime, const boost::compute::command_queue& queue) {
  return {runtime, queue.get()};
}

/// The element type of T, which is a sample or a vector of samples such as uchar4_.
template <class T>
constexpr Element element_for() {
  using Sample = typename boost::compute::scalar_type<T>::type;
  if constexpr (std::is_same_v<Sample, boost::compute::uchar_>) {
    return Element::u8;
  } else if constexpr (std::is_same_v<Sample, boost::compute::ushort_>) {
    return Element::u16;
  } else if constexpr (std::is_same_v<Sample, boost::compute::short_>) {
    return Element::s16;
  } else if constexpr (std::is_same_v<Sample, boost::compute::uint_>) {
    return Element::u32;
  } else {
    static_assert(std::is_same_v<Sample, float>, "samples are uchar, ushort, short, uint or float");
    return Element::f32;
  }
}

/// The vector's pixels, with the pitch in bytes. Throws unless they lie within its size().
/// Like an iterator, the view is void once the vector has grown or died.
template <class T, class Allocator>
ImageView view(const boost::compute::vector<T, Allocator>& pixels, Size size,
               Layout layout = Layout::gray, std::size_t pitch = 0) {
  const ImageView result{pixels.get_buffer().get(), size, make_format(element_for<T>(), layout),
                         pitch};
  // The operations check against the buffer, which is as large as the vector's capacity.
  const std::size_t bytes = pixels.size() * sizeof(T);
  if (size.width <= 0 || size.height <= 0 || result.row_bytes() > bytes ||
      static_cast<std::size_t>(size.height - 1) > (bytes - result.row_bytes()) / result.pitch()) {
    throw Error(ErrorKind::invalid_argument,
                "a " + to_string(size) + " " + to_string(result.format()) +
                    " image does not fit in a vector of " + std::to_string(bytes) + " bytes");
  }
  return result;
}

/// Each side of these conversions holds a reference of its own.
inline Event from_boost(const boost::compute::event& event) {
  return {event.get()};
}

inline WaitList from_boost(const boost::compute::wait_list& events) {
  WaitList result;
  for (const boost::compute::event& event : events) result.push_back(from_boost(event));
  return result;
}

inline boost::compute::event to_boost(const Event& event) {
  return boost::compute::event{event.get()};
}

/// Leaves out empty events, which OpenCL would refuse.
inline boost::compute::wait_list to_boost(const WaitList& events) {
  boost::compute::wait_list result;
  for (const Event& event : events) {
    if (event.get() != nullptr) result.insert(to_boost(event));
  }
  return result;
}

}  // namespace clpix::boost_compute
