# Each file of operations/ describes the cases of one operation, for the tests and for clbench.
file(GLOB descriptions CONFIGURE_DEPENDS operations/*.cpp)
set(list "")
foreach(file IN LISTS descriptions)
  cmake_path(GET file STEM name)
  string(APPEND list "OPERATION(${name})\n")
endforeach()
file(CONFIGURE OUTPUT generated/operations.inc CONTENT "${list}")

add_library(clpix_cases STATIC description.cpp fixture.cpp templates.cpp ${descriptions})
clpix_configure_target(clpix_cases)
target_include_directories(clpix_cases PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(clpix_cases PUBLIC clpix_reference)
if(NOT MSVC)
  # The time goes into the library and the reference code.
  target_compile_options(clpix_cases PRIVATE -O0)
endif()
