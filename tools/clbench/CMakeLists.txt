add_executable(clbench
  boost_jobs.cpp cases.cpp ceiling.cpp check.cpp clfft_job.cpp conclusions.cpp copy_job.cpp
  host_code.cpp json_report.cpp loop_job.cpp main.cpp measure.cpp options.cpp pictures.cpp results.cpp
  run_cases.cpp search.cpp fixture.cpp startup.cpp sweep.cpp variants.cpp text_report.cpp
  tune.cpp worth.cpp)
clpix_configure_target(clbench)
target_include_directories(clbench PRIVATE ..)
target_compile_definitions(clbench PRIVATE CLPIX_VERSION="${PROJECT_VERSION}")
target_link_libraries(clbench PRIVATE clpix_cases clpix_imageio clpix_tool_common Threads::Threads)
if(NOT MSVC)
  # The device is compared with the host code, which must be at its best in any type of build.
  set_source_files_properties(host_code.cpp pictures.cpp PROPERTIES
    COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
endif()

# The baselines are skipped, with a reason, where their libraries are missing.
find_path(CLPIX_BOOST_COMPUTE_INCLUDE_DIR boost/compute.hpp)
if(CLPIX_BOOST_COMPUTE_INCLUDE_DIR)
  target_include_directories(clbench SYSTEM PRIVATE ${CLPIX_BOOST_COMPUTE_INCLUDE_DIR})
  set_source_files_properties(boost_jobs.cpp PROPERTIES COMPILE_DEFINITIONS CLBENCH_WITH_BOOST)
endif()
if(CLPIX_WITH_CLFFT)
  find_path(CLPIX_CLFFT_INCLUDE_DIR clFFT.h REQUIRED)
  find_library(CLPIX_CLFFT_LIBRARY clFFT REQUIRED)
  target_include_directories(clbench SYSTEM PRIVATE ${CLPIX_CLFFT_INCLUDE_DIR})
  target_link_libraries(clbench PRIVATE ${CLPIX_CLFFT_LIBRARY})
  set_source_files_properties(clfft_job.cpp PROPERTIES COMPILE_DEFINITIONS CLBENCH_WITH_CLFFT)
endif()
