add_executable(convert_picture convert.cpp)
clpix_configure_target(convert_picture)
target_link_libraries(convert_picture PRIVATE clpix_imageio)

add_library(fake_card MODULE fake_card.cpp)
clpix_configure_target(fake_card)
target_link_libraries(fake_card PRIVATE clpix::cache)
set_target_properties(fake_card PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The tests need Debian's Python packages, which a pyenv or conda Python on the PATH would not see.
find_program(CLPIX_PYTHON python3 HINTS /usr/bin REQUIRED DOC "The Python that runs the tools' tests")

function(clpix_add_tool_test name)
  add_test(NAME tools.${name}
    COMMAND ${CLPIX_PYTHON} -B -m pytest -q -p no:cacheprovider ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(tools.${name} PROPERTIES
    LABELS tools
    ENVIRONMENT "CLPIX_BIN=$<TARGET_FILE_DIR:convert_picture>")
endfunction()

clpix_add_tool_test(files test_read.py test_read_tiff.py test_read_parts.py test_damage.py test_write.py)
clpix_add_tool_test(fuzz test_fuzz.py)
clpix_add_tool_test(commands test_operations.py test_match.py test_register.py test_devices.py test_peers.py test_demo.py
  test_batches.py test_cover.py test_icons.py test_locate.py test_replacing.py test_shapes.py
  test_shifts.py test_streams.py test_subpixel.py test_trace.py)
set_property(TEST tools.commands APPEND PROPERTY
  ENVIRONMENT CLPIX_CACHE_DIR=${PROJECT_BINARY_DIR}/test-data/cache FAKE_CARD=$<TARGET_FILE:fake_card>)
set_tests_properties(tools.commands PROPERTIES DEPENDS cache_priming)
