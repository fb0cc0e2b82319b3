# Most of the time that the project's own full build takes goes into the same few system headers, so
# each target of many files reads those once. Users' builds have no tests, and leave this out.
set(common <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <mutex> <optional>
  <set> <string> <vector>)
set(of_library clpix)
set(of_tests clpix_tests clpix_test_support hosting_tests cache_tests)
set(others clpix_cache_core clpix_tool clbench clprime clpix_imageio clpix_cases clpix_reference)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  foreach(target IN LISTS of_library of_tests others)
    if(TARGET ${target})
      target_precompile_headers(${target} PRIVATE ${common})
    endif()
  endforeach()
  foreach(target IN LISTS of_tests)
    target_precompile_headers(${target} PRIVATE <gtest/gtest.h>)
  endforeach()
  target_precompile_headers(clpix PRIVATE ${PROJECT_SOURCE_DIR}/lib/src/runtime/opencl.hpp)
endif()
