find_program(CLPIX_PYTHON python3 HINTS /usr/bin REQUIRED DOC "The Python that runs the tests")

# Built here too, so that compiler warnings and the linters reach them.
foreach(source match.cpp own_kernel.cpp c_own_kernel.c)
  cmake_path(GET source STEM program)
  add_library(consumer_${program} OBJECT consumer/${source})
  clpix_configure_target(consumer_${program})
  target_link_libraries(consumer_${program} PRIVATE clpix::clpix)
endforeach()

set(routes fetched)
if(BUILD_SHARED_LIBS AND CLPIX_INSTALL AND CLPIX_BUILD_TOOLS)
  list(APPEND routes installed c_clients)
endif()
set(variables
  CLPIX_BUILD_DIR=${PROJECT_BINARY_DIR}
  CLPIX_CACHE_DIR=${PROJECT_BINARY_DIR}/test-data/cache
  CLPIX_WITH_CLFFT=${CLPIX_WITH_CLFFT}
  CC=${CMAKE_C_COMPILER}
  CXX=${CMAKE_CXX_COMPILER})
foreach(route IN LISTS routes)
  add_test(NAME packaging.${route}
    COMMAND ${CLPIX_PYTHON} -B -m pytest -q -p no:cacheprovider test_${route}.py
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(packaging.${route} PROPERTIES
    LABELS packaging DEPENDS cache_priming ENVIRONMENT "${variables}")
endforeach()
