find_path(CLPIX_BOOST_COMPUTE_INCLUDE_DIR boost/compute.hpp REQUIRED)

add_executable(hosting_tests
  boost_compute_test.cpp c_client.cpp c_interface_test.cpp faults_test.cpp huge_test.cpp jobs.cpp
  sharing_test.cpp spy.cpp)
clpix_configure_target(hosting_tests)
target_include_directories(hosting_tests SYSTEM PRIVATE ${CLPIX_BOOST_COMPUTE_INCLUDE_DIR})
target_link_libraries(hosting_tests PRIVATE clpix_test_support ${CMAKE_DL_LIBS})
if(CLPIX_WITH_CLFFT)
  set_source_files_properties(faults_test.cpp spy.cpp PROPERTIES
    COMPILE_DEFINITIONS CLPIX_TEST_WITH_CLFFT)
  target_include_directories(hosting_tests SYSTEM PRIVATE ${CLPIX_CLFFT_INCLUDE_DIR})
  target_link_libraries(hosting_tests PRIVATE ${CLPIX_CLFFT_LIBRARY})
endif()
# The time goes into the library and the driver; optimising assertions only slows the build.
target_compile_options(hosting_tests PRIVATE -O0)

add_test(NAME hosting COMMAND hosting_tests --gtest_filter=-*Faults*:Huge.*)
add_test(NAME hosting.faults COMMAND hosting_tests --gtest_filter=*Faults*)
add_test(NAME hosting.huge COMMAND hosting_tests --gtest_filter=Huge.*)
set_tests_properties(hosting hosting.faults hosting.huge PROPERTIES
  LABELS hosting DEPENDS cache_priming)
# It is long, and would otherwise run alone at the end.
set_tests_properties(hosting.faults PROPERTIES COST 400)

if(BUILD_SHARED_LIBS)
  add_test(NAME hosting.spy COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/spy-misses-nothing
    $<TARGET_FILE:hosting_tests> $<TARGET_FILE:clpix> $<TARGET_FILE:clpix_cache>)
  set_tests_properties(hosting.spy PROPERTIES LABELS hosting)
endif()

# A program of its own: OpenCV loads OpenCL itself, past the spy. examples/ has found it.
add_executable(opencv_tests opencv_test.cpp)
clpix_configure_target(opencv_tests)
target_include_directories(opencv_tests SYSTEM PRIVATE ${CLPIX_OPENCV_INCLUDE_DIR})
target_link_libraries(opencv_tests PRIVATE clpix_test_support ${CLPIX_OPENCV_CORE_LIBRARY})
target_compile_options(opencv_tests PRIVATE -O0)
add_test(NAME hosting.opencv COMMAND opencv_tests)
# OpenCV then copies a Mat to the device, as it does on a GPU.
add_test(NAME hosting.opencv-copying COMMAND opencv_tests)
set_tests_properties(hosting.opencv hosting.opencv-copying PROPERTIES
  LABELS hosting DEPENDS cache_priming ENVIRONMENT OPENCV_OPENCL_DEVICE=:ALL:)
set_property(TEST hosting.opencv-copying APPEND PROPERTY
  ENVIRONMENT OPENCV_OPENCL_ENABLE_MEM_USE_HOST_PTR=0)
