file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_executable(clpix_tests ${sources})
clpix_configure_target(clpix_tests)
target_include_directories(clpix_tests PRIVATE ${PROJECT_SOURCE_DIR}/cl)
target_link_libraries(clpix_tests PRIVATE clpix_test_support ${CMAKE_DL_LIBS})
if(NOT MSVC)
  # The time goes into kernels and reference code; optimising assertions only slows the build.
  target_compile_options(clpix_tests PRIVATE -O0)
endif()
set_source_files_properties(runtime_test.cpp PROPERTIES
  COMPILE_DEFINITIONS CLPIX_RELEASED_FILES="${PROJECT_SOURCE_DIR}/tests/released")
if(CLPIX_WITH_CLFFT)
  set_source_files_properties(clfft_test.cpp PROPERTIES COMPILE_DEFINITIONS CLPIX_TEST_WITH_CLFFT)
  find_path(CLPIX_CLFFT_INCLUDE_DIR clFFT.h REQUIRED)
  find_library(CLPIX_CLFFT_LIBRARY clFFT REQUIRED)
  target_include_directories(clpix_tests SYSTEM PRIVATE ${CLPIX_CLFFT_INCLUDE_DIR})
  target_link_libraries(clpix_tests PRIVATE ${CLPIX_CLFFT_LIBRARY})
endif()

# The library has kernel shapes for CPUs and for GPUs. Any device can run both.
add_test(NAME lib COMMAND clpix_tests --gtest_filter=-SmallDevice.*)
# PoCL's handler would also hide a division by zero in the host's code.
set_tests_properties(lib PROPERTIES ENVIRONMENT POCL_SIGFPE_HANDLER=0)
add_test(NAME lib-gpu-shapes COMMAND clpix_tests --gtest_filter=-PeerFaults.MatchLarge*:SmallDevice.*)
# The longest of all tests, so it starts first.
set_tests_properties(lib-gpu-shapes PROPERTIES ENVIRONMENT CLPIX_TEST_TUNING=gpu_shapes=1 COST 1000)
add_test(NAME lib-small-device COMMAND clpix_tests --gtest_filter=SmallDevice.*)
set_tests_properties(lib-small-device PROPERTIES ENVIRONMENT POCL_MEMORY_LIMIT=1)
if(CLPIX_BUILD_TOOLS)
  # With clprime's programs in the cache, none is compiled twice.
  set_tests_properties(lib lib-small-device PROPERTIES FIXTURES_REQUIRED primed)
endif()
