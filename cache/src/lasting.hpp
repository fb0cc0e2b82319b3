// Keys without what changes though the entry stays good. Entries are stored under these.
#pragma once

#include "key.hpp"

namespace clpix::cache {

/// For a program, a machine or settings. A key that is lasting already stays as it is.
Key lasting(Key key);

}  // namespace clpix::cache
