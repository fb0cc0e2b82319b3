# Part of clpix's tests, and also a project of its own for an installed clpix.
cmake_minimum_required(VERSION 3.21)
if(NOT TARGET clpix::clpix)
  project(clpix_examples LANGUAGES CXX)
  find_package(clpix REQUIRED)
  enable_testing()
endif()

find_path(CLPIX_BOOST_COMPUTE_INCLUDE_DIR boost/compute.hpp REQUIRED)
find_path(CLPIX_OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)
find_library(CLPIX_OPENCV_CORE_LIBRARY opencv_core REQUIRED)

# OpenCV takes only a GPU unless it is told otherwise.
set(variables OPENCV_OPENCL_DEVICE=:ALL: CLPIX_CACHE_DIR=${PROJECT_BINARY_DIR}/test-data/cache)

# Each example checks its own result.
foreach(name c_api own_kernel clhpp_exceptions clhpp_status boost_compute opencv_umat)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE clpix::clpix)
  if(COMMAND clpix_configure_target)
    clpix_configure_target(example_${name})
  endif()
  add_test(NAME example.${name} COMMAND example_${name})
  set_tests_properties(example.${name} PROPERTIES
    LABELS examples DEPENDS cache_priming ENVIRONMENT "${variables}")
endforeach()

target_include_directories(example_boost_compute SYSTEM PRIVATE ${CLPIX_BOOST_COMPUTE_INCLUDE_DIR})
target_include_directories(example_opencv_umat SYSTEM PRIVATE ${CLPIX_OPENCV_INCLUDE_DIR})
target_link_libraries(example_opencv_umat PRIVATE ${CLPIX_OPENCV_CORE_LIBRARY})
