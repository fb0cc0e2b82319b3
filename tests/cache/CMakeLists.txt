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
  concurrency_test.cpp damage_test.cpp fake_driver.cpp folder_test.cpp key_test.cpp
  machine_code_test.cpp mesa_test.cpp pocl_test.cpp process.cpp released_test.cpp scale_test.cpp
  upkeep_test.cpp)
set_source_files_properties(released_test.cpp PROPERTIES
  COMPILE_DEFINITIONS CLPIX_RELEASED_FILES="${PROJECT_SOURCE_DIR}/tests/released")
clpix_configure_target(cache_tests)
target_link_libraries(cache_tests PRIVATE clpix_cache_core cache_test_scratch fake_ptx_compiler)
target_link_options(cache_tests PRIVATE LINKER:--wrap=write LINKER:--no-as-needed)
add_test(NAME cache COMMAND cache_tests)

add_executable(cache_device_tests device_test.cpp)
clpix_configure_target(cache_device_tests)
target_link_libraries(cache_device_tests PRIVATE cache_test_scratch cache_test_opencl)
add_test(NAME cache_device COMMAND cache_device_tests)

find_program(CLPIX_PYTHON python3 HINTS /usr/bin REQUIRED DOC "The Python that runs the tests")

# Further arguments set variables.
function(clpix_add_cache_script name)
  add_test(NAME cache_${name}
    COMMAND ${CLPIX_PYTHON} -B -m pytest -q -p no:cacheprovider test_${name}.py
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(variables CLPIX_BIN=$<TARGET_FILE_DIR:cache_tests> ${ARGN})
  set_tests_properties(cache_${name} PROPERTIES ENVIRONMENT "${variables}")
endfunction()

clpix_add_cache_script(fuzz)
if(CLPIX_BUILD_TOOLS)
  clpix_add_cache_script(clprime)

  add_library(fake_rocm MODULE fake_rocm.cpp)
  clpix_configure_target(fake_rocm)
  target_link_libraries(fake_rocm PRIVATE clpix::cache)
  set_target_properties(fake_rocm PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  clpix_add_cache_script(offline FAKE_ROCM=$<TARGET_FILE:fake_rocm>)

  # The library's tests use this folder too, so each program is compiled for only one of them.
  set(primed ${PROJECT_BINARY_DIR}/test-data/cache)
  add_test(NAME cache_priming COMMAND clprime --cache-dir ${primed})
  set_tests_properties(cache_priming PROPERTIES FIXTURES_SETUP primed)
  add_executable(cache_primed_tests primed_test.cpp)
  clpix_configure_target(cache_primed_tests)
  target_link_libraries(cache_primed_tests PRIVATE cache_test_scratch clpix::clpix)
  add_test(NAME cache_primed COMMAND cache_primed_tests)
  set_tests_properties(cache_primed PROPERTIES
    FIXTURES_REQUIRED primed
    ENVIRONMENT CLPIX_TEST_PRIMED_DIR=${primed})
endif()

if(TARGET clpix_layer)
  add_executable(cache_layer_tests layer_test.cpp)
  clpix_configure_target(cache_layer_tests)
  target_link_libraries(cache_layer_tests PRIVATE cache_test_scratch cache_test_opencl)
  add_dependencies(cache_layer_tests clpix_layer)
  add_test(NAME cache_layer_api COMMAND cache_layer_tests)
  set_tests_properties(cache_layer_api PROPERTIES
    ENVIRONMENT OPENCL_LAYERS=$<TARGET_FILE:clpix_layer>)

  foreach(host file unloading)
    add_executable(cache_${host}_host hosts/${host}_host.cpp)
    clpix_configure_target(cache_${host}_host)
    target_link_libraries(cache_${host}_host PRIVATE cache_test_opencl ${CMAKE_DL_LIBS})
  endforeach()
  target_include_directories(cache_unloading_host PRIVATE ${PROJECT_SOURCE_DIR}/cache/layer)

  find_path(CLPIX_BOOST_COMPUTE_INCLUDE_DIR boost/compute.hpp REQUIRED)
  add_executable(cache_boost_host hosts/boost_host.cpp)
  clpix_configure_target(cache_boost_host)
  target_include_directories(cache_boost_host SYSTEM PRIVATE ${CLPIX_BOOST_COMPUTE_INCLUDE_DIR})
  target_link_libraries(cache_boost_host PRIVATE OpenCL::OpenCL)
  set(hosts "boost pyopencl")

  if(CLPIX_WITH_CLFFT)
    find_path(CLPIX_CLFFT_INCLUDE_DIR clFFT.h REQUIRED)
    find_library(CLPIX_CLFFT_LIBRARY clFFT REQUIRED)
    add_executable(cache_clfft_host hosts/clfft_host.cpp)
    clpix_configure_target(cache_clfft_host)
    target_include_directories(cache_clfft_host SYSTEM PRIVATE ${CLPIX_CLFFT_INCLUDE_DIR})
    target_link_libraries(cache_clfft_host PRIVATE cache_test_opencl ${CLPIX_CLFFT_LIBRARY})
    string(APPEND hosts " clfft")
  endif()
  clpix_add_cache_script(layer CLPIX_LAYER_FILE=$<TARGET_FILE:clpix_layer> CLPIX_LAYER_HOSTS=${hosts})
endif()

# The time goes into drivers and the cache; optimising assertions only slows the build.
get_directory_property(targets BUILDSYSTEM_TARGETS)
foreach(target IN LISTS targets)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
