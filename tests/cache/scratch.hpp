// Files, variables and messages for the cache's tests.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clpix/cache.hpp"

namespace clpix::test {

namespace fs = std::filesystem;

std::string read_bytes(const fs::path& file);
void write_bytes(const fs::path& file, const std::string& bytes);
/// Those in the folder and below it, sorted.
std::vector<fs::path> files_in(const fs::path& folder, const std::string& extension = ".program");
void set_age(const fs::path& file, std::chrono::seconds age);

testing::AssertionResult mentions(const std::string& text, const std::string& part);
/// The message of the Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

/// Changes the process's working folder for as long as it lives.
class WorkingFolder {
 public:
  explicit WorkingFolder(const fs::path& folder) { fs::current_path(folder); }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code gone;
    fs::current_path(before_, gone);
  }

 private:
  fs::path before_ = fs::current_path();
};

/// Gives each test a folder of its own, and undoes its changes to the environment.
class ScratchTest : public testing::Test {
 protected:
  ScratchTest();
  ~ScratchTest() override;

  /// Null unsets it.
  void set_variable(const std::string& name, const char* value);
  /// For `folder`, with no system folders. Messages are kept for log().
  CacheOptions options();
  /// The messages since the last call, one a line, each after its level.
  std::string log();

  const fs::path root;
  const fs::path folder = root / "cache";

 private:
  std::map<std::string, std::optional<std::string>> old_variables_;
  std::mutex mutex_;
  std::string log_;
};

}  // namespace clpix::test
