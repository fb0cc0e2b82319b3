// The one way by which operations get a view's pixels onto the device.
#pragma once

#include <array>
#include <functional>
#include <future>
#include <vector>

#include "input/tiles.hpp"
#include "runtime/chain.hpp"

namespace clpix::detail {

/// Gives the same parts of some surfaces to kernels, one part after the other. Pixels in a buffer,
/// and host memory that the device shares, are used where they lie. Others go through scratch
/// memory, which the reader takes by its first read() and which must stay the chain's from then on.
class Reader {
 public:
  /// If it `reads_ahead`, each part is uploaded while the one before is worked on. That takes twice
  /// the memory.
  Reader(Chain& chain, const std::vector<Surface>& surfaces, std::vector<Rect> parts,
         bool reads_ahead = false);

  /// Whether reading ahead would gain anything for such parts of this surface.
  static bool gains_by_reading_ahead(const Chain& chain, const Surface& surface, Size part);

  /// A view for each surface, which lasts until the chain's next wait. That must come before the
  /// next part is read. Surfaces that are not given stay empty.
  std::vector<ImageView> read(std::size_t index);

 private:
  struct Stream {
    Surface surface;
    std::array<cl_mem, 2> buffers{};
    std::future<void> arrival = {};  ///< Of the next part, if its upload has begun.
  };

  cl_mem take_buffer(const Stream& stream) const;
  ImageView read_now(Stream& stream, Rect part);
  ImageView read_ahead(Stream& stream, std::size_t index);

  Chain& chain_;
  std::vector<Stream> streams_;
  std::vector<Rect> parts_;
  bool reads_ahead_;
};

/// All of a surface at once.
ImageView read_whole(Chain& chain, const Surface& surface);

/// Some rows or part of a row of the images, on the device.
struct Band {
  Point corner;
  std::vector<ImageView> inputs;  ///< Empty views where none was given.
  ImageView output;
  cl_mem workspace = nullptr;
};

/// For work on single pixels, of surfaces that have one size and lie on one side. On the device
/// that is one band. From the host, several threads take bands through at once, and bring the
/// output back if there is one; the call then blocks.
Event read_in_bands(Chain& chain, const std::vector<Surface>& inputs, const Target& output,
                    std::size_t workspace_bytes,
                    const std::function<void(Chain&, const Band&)>& work);

}  // namespace clpix::detail
