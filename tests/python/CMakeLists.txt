find_program(CLPIX_PYTHON python3 HINTS /usr/bin REQUIRED DOC "The Python that runs the tests")

add_executable(cpp_front_end front_end.cpp)
clpix_configure_target(cpp_front_end)
target_link_libraries(cpp_front_end PRIVATE clpix_imageio)

add_test(NAME python
  COMMAND ${CLPIX_PYTHON} -B -m pytest -q -p no:cacheprovider test_pip.py
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES
  LABELS python DEPENDS cache_priming COST 500
  ENVIRONMENT "CLPIX_CACHE_DIR=${PROJECT_BINARY_DIR}/test-data/cache;CLPIX_BIN=$<TARGET_FILE_DIR:cpp_front_end>;CXX=${CMAKE_CXX_COMPILER}")
