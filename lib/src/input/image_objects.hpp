// Image objects reach the kernels as copies in scratch buffers, so no program is built twice. An
// operation checks its arguments, and then calls itself on those copies:
//
//   if (has_image_object(source, destination)) {
//     BufferCopies copies(queue, wait);
//     return copies.write_back(invert(queue, copies.of(source), copies.of(destination),
//     copies.wait()));
//   }
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/chain.hpp"

namespace clpix::detail {

inline bool has_image_object(const Surface& surface) {
  return surface.storage() == Storage::image_object;
}
inline bool has_image_object(const View& view) {
  return has_image_object(view.image) || has_image_object(view.mask);
}
template <class T>
bool has_image_object(const std::vector<T>& all) {
  return std::any_of(all.begin(), all.end(), [](const T& one) { return has_image_object(one); });
}
template <class First, class Second, class... Rest>
bool has_image_object(const First& first, const Second& second, const Rest&... rest) {
  return has_image_object(first) || has_image_object(second, rest...);
}

/// Of a region in its image object.
Point corner_of(const Surface& region);

/// The copies of one call. They stay on the device, and nothing here blocks.
class BufferCopies {
 public:
  BufferCopies(const Queue& queue, const WaitList& wait);
  BufferCopies(const BufferCopies&) = delete;
  BufferCopies& operator=(const BufferCopies&) = delete;
  ~BufferCopies();

  /// Inputs. What is no image object comes back as it is.
  Surface of(const Surface& input);
  View of(View input);
  std::vector<View> of(std::vector<View> inputs);
  /// Outputs, for write_back().
  Target of(const Target& output);
  Targets of(Targets outputs);

  /// What the work must wait for. The list follows later calls of of(), so their order is free.
  const WaitList& wait() const { return wait_; }
  /// Every call that does not block ends with this. `done` is the work's event.
  Event write_back(const Event& done);
  /// The same after a transfer. If it fails, the host's memory is no longer in use.
  Event end_transfer(const Event& done);

 private:
  /// Runs a kernel of convert.cl on the samples of `object`.
  void convert(const char* kernel, const Surface& object, cl_mem from, cl_mem to);

  Chain chain_;
  WaitList wait_;
  std::vector<std::pair<Surface, cl_mem>> outputs_;
};

}  // namespace clpix::detail
