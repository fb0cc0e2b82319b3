find_package(GTest REQUIRED)
find_program(CLPIX_PYTHON python3 HINTS /usr/bin REQUIRED DOC "The Python that runs the tools' tests")

add_executable(clbench_search_tests search_test.cpp ${PROJECT_SOURCE_DIR}/tools/clbench/search.cpp)
clpix_configure_target(clbench_search_tests)
target_include_directories(clbench_search_tests PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(clbench_search_tests PRIVATE clpix_reference GTest::gtest_main)
add_test(NAME clbench.search COMMAND clbench_search_tests)

add_library(lose_kernels MODULE lose_kernels.cpp)
clpix_configure_target(lose_kernels)
target_link_libraries(lose_kernels PRIVATE clpix::cache)
set_target_properties(lose_kernels PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME clbench
  COMMAND ${CLPIX_PYTHON} -B -m pytest -q -p no:cacheprovider
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment
  CLBENCH=$<TARGET_FILE:clbench>
  LOSE_KERNELS=$<TARGET_FILE:lose_kernels>
  CLPIX_CACHE_DIR=${PROJECT_BINARY_DIR}/test-data/cache)
set_tests_properties(clbench PROPERTIES LABELS tools ENVIRONMENT "${environment}")
set_tests_properties(clbench PROPERTIES FIXTURES_REQUIRED primed)
