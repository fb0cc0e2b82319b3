find_package(GTest REQUIRED)
if(NOT TARGET clpix_reference)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tools/support/reference reference)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tools/support/cases cases)
endif()

# What tests of the library share, main() included.
add_library(clpix_test_support STATIC
  checks.cpp environment.cpp guarded.cpp main.cpp matching.cpp trial.cpp)
clpix_configure_target(clpix_test_support)
target_include_directories(clpix_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_compile_definitions(clpix_test_support PRIVATE
  CLPIX_TEST_DIRECTORY="${PROJECT_BINARY_DIR}/test-data")
target_link_libraries(clpix_test_support PUBLIC clpix_cases GTest::gtest Threads::Threads)
