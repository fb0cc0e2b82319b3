// Getting from a built program to binaries that leave the driver nothing to compile.
// Everything that is particular to one vendor is behind this header.
#pragma once

#include <functional>
#include <string>

#include "driver.hpp"
#include "entry.hpp"

namespace clpix::cache {

enum class Purpose {
  use,      ///< An application is waiting for the program.
  priming,  ///< Only the entry matters.
};

struct BuiltProgram {
  const Driver& driver;
  cl_context context;
  const Devices& built_for;
  cl_device_id device;
  cl_program program;
  const std::string& options;

  std::string binary() const { return driver.binary(program, built_for, device); }
};

using Note = std::function<void(const std::string&)>;

/// Whether the driver has a cache of its own that costs an application less than getting a binary.
bool has_cheaper_cache(const Driver& driver, cl_device_id device);

/// An entry without its name and key. `note` hears why the driver is left some work after all.
Entry extract(const BuiltProgram& built, Purpose purpose, const Note& note);

/// Completes an entry from its content, where the vendor allows that. Returns whether it changed.
bool add_machine_code(const BuiltProgram& built, Entry& entry, const Note& note);

/// Whether priming now would add nothing to the entry.
bool is_primed(const Entry& entry);

/// Driver::load or Driver::link, with what some drivers need done to a binary first.
Program load_stored(const Driver& driver, cl_context context, const Devices& devices,
                    const std::vector<std::string_view>& binaries, const std::string& options);

/// False if CLPIX_CACHE_MACHINE_CODE is 0.
bool machine_code_allowed();

}  // namespace clpix::cache
