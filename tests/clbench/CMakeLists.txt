find_package(GTest REQUIRED)
find_program(CLPIX_PYTHON python3 HINTS /usr/bin REQUIRED DOC "The Python that runs the tools' tests")

set(clbench ${PROJECT_SOURCE_DIR}/tools/clbench)
add_executable(clbench_search_tests conclusions_test.cpp search_test.cpp
  ${clbench}/conclusions.cpp ${clbench}/results.cpp ${clbench}/search.cpp)
clpix_configure_target(clbench_search_tests)
target_include_directories(clbench_search_tests PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(clbench_search_tests PRIVATE clpix_cases GTest::gtest_main)
add_test(NAME clbench.search COMMAND clbench_search_tests)

foreach(preload chatter lose_kernels)
  add_library(${preload} MODULE ${preload}.cpp)
  clpix_configure_target(${preload})
  target_link_libraries(${preload} PRIVATE clpix::cache ${CMAKE_DL_LIBS})
  set_target_properties(${preload} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_test(NAME clbench
  COMMAND ${CLPIX_PYTHON} -B -m pytest -q -p no:cacheprovider
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment
  CLBENCH=$<TARGET_FILE:clbench>
  CHATTER=$<TARGET_FILE:chatter>
  LOSE_KERNELS=$<TARGET_FILE:lose_kernels>
  CLPIX_CACHE_DIR=${PROJECT_BINARY_DIR}/test-data/cache)
set_tests_properties(clbench PROPERTIES LABELS tools ENVIRONMENT "${environment}")
set_tests_properties(clbench PROPERTIES FIXTURES_REQUIRED primed)
