find_package(GTest REQUIRED)

add_library(cache_test_scratch STATIC scratch.cpp)
clpix_configure_target(cache_test_scratch)
target_link_libraries(cache_test_scratch PUBLIC GTest::gtest_main clpix::cache)

add_library(cache_test_opencl STATIC opencl.cpp)
clpix_configure_target(cache_test_opencl)
target_link_libraries(cache_test_opencl PUBLIC clpix::cache)

# The cache finds this under the real library's name because the test program has loaded it.
add_library(fake_ptx_compiler SHARED fake_ptx_compiler.cpp)
clpix_configure_target(fake_ptx_compiler)
target_link_libraries(fake_ptx_compiler PRIVATE clpix::cache)
set_target_properties(fake_ptx_compiler PROPERTIES
  OUTPUT_NAME nvidia-ptxjitcompiler
  SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(cache_tests
  concurrency_test.cpp damage_test.cpp fake_driver.cpp folder_test.cpp key_test.cpp process.cpp
  upkeep_test.cpp)
clpix_configure_target(cache_tests)
target_link_libraries(cache_tests PRIVATE clpix_cache_core cache_test_scratch fake_ptx_compiler)
target_link_options(cache_tests PRIVATE LINKER:--wrap=write LINKER:--no-as-needed)
add_test(NAME cache COMMAND cache_tests)

add_executable(cache_device_tests device_test.cpp)
clpix_configure_target(cache_device_tests)
target_link_libraries(cache_device_tests PRIVATE cache_test_scratch cache_test_opencl)
add_test(NAME cache_device COMMAND cache_device_tests)
