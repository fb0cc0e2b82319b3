# Part of clpix's tests, and also a project of its own for an installed clpix. Then it leaves out
# the examples whose host library is missing.
cmake_minimum_required(VERSION 3.21)
if(TARGET clpix::clpix)
  set(required REQUIRED)
else()
  project(clpix_examples LANGUAGES C CXX)
  find_package(clpix REQUIRED)
  enable_testing()
endif()

# Each example checks its own result. Further arguments are the folders of its host's headers.
function(clpix_add_example name)
  add_executable(example_${name} ${name}.cpp)
  target_include_directories(example_${name} SYSTEM PRIVATE ${ARGN})
  target_link_libraries(example_${name} PRIVATE clpix::clpix)
  if(COMMAND clpix_configure_target)
    clpix_configure_target(example_${name})
  endif()
  add_test(NAME example.${name} COMMAND example_${name})
  # OpenCV takes only a GPU unless it is told otherwise.
  set(variables OPENCV_OPENCL_DEVICE=:ALL: CLPIX_CACHE_DIR=${PROJECT_BINARY_DIR}/test-data/cache)
  set_tests_properties(example.${name} PROPERTIES
    LABELS examples DEPENDS cache_priming ENVIRONMENT "${variables}")
endfunction()

clpix_add_example(c_api)
clpix_add_example(own_kernel)

find_path(CLPIX_CLHPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} ${required})
if(CLPIX_CLHPP_INCLUDE_DIR)
  clpix_add_example(clhpp_exceptions ${CLPIX_CLHPP_INCLUDE_DIR})
  clpix_add_example(clhpp_status ${CLPIX_CLHPP_INCLUDE_DIR})
endif()

find_path(CLPIX_BOOST_COMPUTE_INCLUDE_DIR boost/compute.hpp ${required})
if(CLPIX_BOOST_COMPUTE_INCLUDE_DIR)
  clpix_add_example(boost_compute ${CLPIX_BOOST_COMPUTE_INCLUDE_DIR})
endif()

find_path(CLPIX_OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5 ${required})
find_library(CLPIX_OPENCV_CORE_LIBRARY opencv_core ${required})
if(CLPIX_OPENCV_INCLUDE_DIR AND CLPIX_OPENCV_CORE_LIBRARY)
  clpix_add_example(opencv_umat ${CLPIX_OPENCV_INCLUDE_DIR})
  target_link_libraries(example_opencv_umat PRIVATE ${CLPIX_OPENCV_CORE_LIBRARY})
endif()

# It needs a video, so tests/packaging runs it.
find_package(PkgConfig ${required})
if(PkgConfig_FOUND)
  pkg_check_modules(CLPIX_FFMPEG ${required} IMPORTED_TARGET libavformat libavcodec libavutil)
endif()
if(CLPIX_FFMPEG_FOUND)
  add_executable(example_ffmpeg_follow ffmpeg_follow.c)
  target_link_libraries(example_ffmpeg_follow PRIVATE clpix::clpix PkgConfig::CLPIX_FFMPEG)
  if(COMMAND clpix_configure_target)
    clpix_configure_target(example_ffmpeg_follow)
  endif()
endif()
