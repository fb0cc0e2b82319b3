# Slow, obvious host code. The tests and clbench check the library's results against it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clpix_reference STATIC ${sources})
clpix_configure_target(clpix_reference)
target_include_directories(clpix_reference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(clpix_reference PUBLIC clpix::clpix)
if(NOT MSVC)
  # Float results are defined with every step rounded.
  target_compile_options(clpix_reference PRIVATE -ffp-contract=off)
endif()
