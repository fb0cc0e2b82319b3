#include "scratch.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>

namespace clpix::test {
namespace {

fs::path make_folder() {
  umask(022);
  std::string name = fs::temp_directory_path() / "clpix-cache-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error{"cannot create " + name};
  return name;
}

void put_variable(const std::string& name, const char* value) {
  if (value != nullptr) {
    setenv(name.c_str(), value, 1);
  } else {
    unsetenv(name.c_str());
  }
}

}  // namespace

std::string read_bytes(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream{file, std::ios::binary}.rdbuf();
  return bytes.str();
}

void write_bytes(const fs::path& file, const std::string& bytes) {
  fs::create_directories(file.parent_path());
  std::ofstream{file, std::ios::binary} << bytes;
}

std::vector<fs::path> files_in(const fs::path& folder, const std::string& extension) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const auto& item : fs::recursive_directory_iterator{folder, absent}) {
    if (item.path().extension() == extension) files.push_back(item.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

void set_age(const fs::path& file, std::chrono::seconds age) {
  fs::last_write_time(file, fs::file_time_type::clock::now() - age);
}

testing::AssertionResult mentions(const std::string& text, const std::string& part) {
  return testing::AssertionResult{text.find(part) != std::string::npos} << "looked for `" << part
                                                                        << "` in:\n"
                                                                        << text;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

ScratchTest::ScratchTest() : root(make_folder()) {
  for (const char* name : {"CLPIX_CACHE_DIR", "CLPIX_CACHE_MAX_SIZE", "CLPIX_CACHE_SYSTEM_DIRS",
                           "CLPIX_CACHE_MACHINE_CODE"}) {
    set_variable(name, nullptr);
  }
}

ScratchTest::~ScratchTest() {
  for (const auto& [name, value] : old_variables_) {
    put_variable(name, value ? value->c_str() : nullptr);
  }
  std::error_code ignored;
  fs::permissions(folder, fs::perms::owner_all, ignored);
  fs::remove_all(root, ignored);
}

void ScratchTest::set_variable(const std::string& name, const char* value) {
  const char* old = std::getenv(name.c_str());
  old_variables_.emplace(name, old != nullptr ? std::optional<std::string>{old} : std::nullopt);
  put_variable(name, value);
}

CacheOptions ScratchTest::options() {
  CacheOptions options;
  options.directory = folder;
  options.system_directories.emplace();
  options.log = [this](LogLevel level, const std::string& message) {
    constexpr std::array levels{"debug: ", "info: ", "warning: "};
    const std::lock_guard lock{mutex_};
    log_ += levels.at(static_cast<std::size_t>(level)) + message + "\n";
  };
  return options;
}

std::string ScratchTest::log() {
  const std::lock_guard lock{mutex_};
  return std::exchange(log_, {});
}

}  // namespace clpix::test
