// An offline device compiles for a card that is not there. AMD's ROCm has such devices, and clprime
// makes one of Intel's compiler. Their entries have keys of their own, without the fields that only
// a card can answer. A card looks for that key after its own, so that if the driver refuses the
// entry, what the card then compiles takes its place.
#pragma once

#include <optional>
#include <string>

#include "key.hpp"

namespace clpix::cache {

bool is_offline(const Key& key);

/// For this device's key of a machine or a program, that of its offline device, if it can have one.
std::optional<Key> offline_key(const Driver& driver, cl_device_id device, Key key);

/// Whether two of AMD's names differ only in features, as "gfx900:xnack+" and "gfx900:xnack-" do.
bool differ_in_features(const std::string& name, const std::string& other);

/// Lines for the start of a source. ROCm's offline devices give a few macros other values than the
/// card does, and a source that uses one must fail, where it would silently compile to other code.
std::string offline_preamble(const Driver& driver, cl_device_id device);

}  // namespace clpix::cache
