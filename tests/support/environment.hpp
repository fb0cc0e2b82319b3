// The one runtime that all tests share, so that each program is built once.
//
// CLPIX_DEVICE chooses the device, CLPIX_TEST_TUNING=name=value,... overrides tuning settings,
// and CLPIX_TEST_DIR moves the tests' files out of the build folder.
#pragma once

#include <string>

#include "clpix/clpix.hpp"

namespace clpix::test {

const Runtime& runtime();
const Queue& queue();

/// Whether clFFT is known to be right on this device, so that a refusal would be our own fault.
bool clfft_is_known_good();

/// The shared runtime's options.
RuntimeOptions runtime_options();
/// A queue of a new runtime on the shared context, so that all buffers suit both.
Queue fresh_queue(const RuntimeOptions& options = runtime_options());
/// Out of order wherever the device offers it.
Queue unordered_queue(const Runtime& on);

/// Creates the shared runtime. Throws if there is no device.
void open_device();
void close_device();

/// A new folder, removed with all it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace clpix::test
