#include "support/environment.hpp"

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <random>
#include <sstream>

namespace clpix::test {
namespace {

std::unique_ptr<Queue> shared_queue;

std::string variable(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

std::string test_directory() {
  return variable("CLPIX_TEST_DIR", CLPIX_TEST_DIRECTORY);
}

Tuning tuning_from_environment() {
  // Bounds would not pay on the tests' small pictures.
  Tuning tuning{{"bound_cost_percent", 0}};
  std::istringstream list{variable("CLPIX_TEST_TUNING", "")};
  for (std::string setting; std::getline(list, setting, ',');) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw std::invalid_argument("CLPIX_TEST_TUNING needs name=value, not " + setting);
    }
    tuning[setting.substr(0, equals)] = std::stoi(setting.substr(equals + 1));
  }
  return tuning;
}

}  // namespace

const Runtime& runtime() {
  return shared_queue->runtime();
}

const Queue& queue() {
  return *shared_queue;
}

bool clfft_is_known_good() {
  const DeviceInfo& device = runtime().device();
  return device.platform == "NVIDIA CUDA" || device.platform == "rusticl" ||
         device.driver.rfind("3.1", 0) == 0;  // PoCL's.
}

RuntimeOptions runtime_options() {
  RuntimeOptions options;
  options.cache.directory = test_directory() + "/cache";
  options.tuning = tuning_from_environment();
  return options;
}

Queue fresh_queue(const RuntimeOptions& options) {
  return Queue{Runtime{runtime().context(), runtime().device().id, options}};
}

Queue unordered_queue(const Runtime& on) {
  cl_command_queue_properties offered = 0;
  check(clGetDeviceInfo(on.device().id, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered,
                        nullptr),
        "clGetDeviceInfo");
  return Queue{on, offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
}

void open_device() {
  shared_queue = std::make_unique<Queue>(Runtime{"", runtime_options()});
}

void close_device() {
  shared_queue.reset();
}

TemporaryFolder::TemporaryFolder()
    : path_(test_directory() + "/temporary-" + std::to_string(std::random_device{}())) {
  const auto folder = std::filesystem::u8path(path_);
  std::filesystem::create_directories(folder);
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(std::filesystem::u8path(path_), ignored);
}

}  // namespace clpix::test
