// The images of a call, which are all on the host or all on the device.
#pragma once

#include "binding.hpp"

namespace clpix::python {

/// Borrows pixels from None, from a NumPy array whose rows have no gaps, or from the tuple that a
/// DeviceImage gives. The caller keeps them alive.
struct Operand {
  explicit Operand(nb::handle object, bool is_bgr = false);

  bool on_device() const { return device.buffer() != nullptr; }
  Size size() const { return on_device() ? device.size() : host.size(); }

  ImageView device;
  HostView host;
};

/// From a pair of those: an image and its mask.
struct MaskedOperand : Operand {
  explicit MaskedOperand(nb::handle pair, bool is_bgr = false)
      : Operand(pair[0], is_bgr), mask(pair[1]) {}

  Operand mask;
};

/// These pick an operand's view. The one for the host also picks the library's host forms.
struct OnDevice {
  ImageView operator()(const Operand& operand) const { return operand.device; }
  MaskedImage operator()(const MaskedOperand& image) const {
    return {image.device, image.mask.device};
  }
};
struct OnHost {
  HostView operator()(const Operand& operand) const { return operand.host; }
  MaskedHostImage operator()(const MaskedOperand& image) const {
    return {image.host, image.mask.host};
  }
};

/// The short way into a call, whose Python steps would be much of a small one's time. `given` holds
/// what `begin` in _call.py is given. If those are exactly of `array_type`, with no masks, alike
/// and fit for use as they are, this returns them and their pairs. Otherwise it returns None.
nb::object as_they_are(nb::handle array_type, const nb::tuple& given);

/// From a list of pairs on the host.
std::vector<MaskedHostImage> host_templates(const nb::list& templates);

/// Runs `work(view)`, which writes an image, where `first` is.
template <class Work>
void write_beside(const Operand& first, Caller& caller, const Work& work) {
  caller.run(first.on_device() ? Blocks::no : Blocks::yes, [&] {
    if (first.on_device()) return work(OnDevice{});
    work(OnHost{});
    return Event{};
  });
}

/// The same for work that returns a value.
template <class Work>
auto fetch_beside(const Operand& first, Caller& caller, const Work& work) {
  return caller.fetch([&] { return first.on_device() ? work(OnDevice{}) : work(OnHost{}); });
}

/// PyOpenCL's `int_ptr`, both ways.
template <class Handle>
Handle handle_at(std::intptr_t address) {
  return reinterpret_cast<Handle>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline std::intptr_t address_of(const void* handle) {
  return reinterpret_cast<std::intptr_t>(handle);
}

}  // namespace clpix::python
