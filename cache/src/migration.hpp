// What earlier releases stored differently, and how it is still found. Nothing else in the cache
// knows those forms. The old files stay as they are, since their folder may be read-only: a program
// is stored again in today's form once it has been loaded.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "key.hpp"
#include "os.hpp"

namespace clpix::cache {

/// The first release stored entries under their full keys, not the lasting ones. These are the keys
/// to try once `lasting(full)` has missed. `stored_settings` lists the keys of all settings.
std::vector<Key> released_keys(const Key& full,
                               const std::function<std::vector<Key>()>& stored_settings);

/// For an entry that has just been imported. If it has a key of the first release, this removes the
/// older entry that a look-up would find before it, unless the bundle's `files` hold that one too.
void unhide_released(const os::Path& folder, const Key& imported,
                     const std::set<std::string>& files);

/// On PoCL, release 0.2 stored compiled objects, which must be linked, in the place of executables.
bool is_released_object(std::string_view content);
/// Turns such contents into the driver's binaries, and returns whether they were objects. Throws if
/// only some are.
bool unwrap_released_objects(std::vector<std::string>& contents);

}  // namespace clpix::cache
