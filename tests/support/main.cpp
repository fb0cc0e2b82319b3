#include <gtest/gtest.h>

#include <iostream>

#include "support/environment.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  try {
    clpix::test::open_device();
    const clpix::DeviceInfo& device = clpix::test::runtime().device();
    std::cout << "Device: " << device.name << " (" << device.platform << ", driver "
              << device.driver << ")\n";
    for (const auto& [name, value] : clpix::test::runtime_options().tuning) {
      std::cout << "Tuning: " << name << '=' << value << '\n';
    }
    const int status = RUN_ALL_TESTS();
    // Drivers may already be unloaded when static objects are destroyed.
    clpix::test::close_device();
    return status;
  } catch (const std::exception& error) {
    std::cerr << "Cannot run the tests: " << error.what() << '\n';
    return 1;
  }
}
