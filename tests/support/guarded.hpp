// Images surrounded by guard bytes. They move by plain OpenCL calls, not by the code under test.
#pragma once

#include <array>
#include <memory>
#include <ostream>
#include <vector>

#include "reference/pixels.hpp"
#include "support/environment.hpp"

namespace clpix::test {

using reference::Pixels;

enum class Placement {
  tight,    ///< Fills its buffer exactly.
  shifted,  ///< No gaps between rows, at an offset of one element.
  aligned,  ///< Offset and pitch are multiples of 256, with guards all round.
  odd,      ///< Offset and pitch are odd numbers of elements, with guards all round.
  at_end,   ///< Like odd, but the last pixel is the last of the buffer.
};

constexpr std::array<Placement, 5> all_placements{
    Placement::tight, Placement::shifted, Placement::aligned, Placement::odd, Placement::at_end};

std::ostream& operator<<(std::ostream& out, Placement placement);

/// A view of host memory. Copies share it.
class GuardedHost : public HostView {
 public:
  /// The pixels start as guard bytes too, which shows any that were not written.
  GuardedHost(Size size, Format format, Placement placement = Placement::odd);
  explicit GuardedHost(const ConstHostView& pixels, Placement placement = Placement::odd);

  /// Fails the test if a guard byte has changed.
  Pixels read() const;

 private:
  friend class Guarded;
  std::size_t offset_;
  std::shared_ptr<std::vector<unsigned char>> bytes_;
};

/// A view of a device buffer. Copies share it.
class Guarded : public ImageView {
 public:
  Guarded(Size size, Format format, Placement placement = Placement::odd);
  /// No pixels give no view, as for an absent mask.
  explicit Guarded(const ConstHostView& pixels, Placement placement = Placement::odd);

  /// Fails the test if a guard byte has changed. Work on other queues must have finished.
  Pixels read() const;
  void write(const ConstHostView& pixels) const;

 private:
  void allocate();

  GuardedHost mirror_;
  std::shared_ptr<void> owner_;
};

}  // namespace clpix::test
