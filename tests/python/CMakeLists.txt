find_program(CLPIX_PYTHON python3 HINTS /usr/bin REQUIRED DOC "The Python that runs the tests")

add_test(NAME python
  COMMAND ${CLPIX_PYTHON} -B -m pytest -q -p no:cacheprovider test_pip.py
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES
  LABELS python DEPENDS cache_priming COST 500
  ENVIRONMENT "CLPIX_CACHE_DIR=${PROJECT_BINARY_DIR}/test-data/cache;CXX=${CMAKE_CXX_COMPILER}")
