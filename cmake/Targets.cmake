# The language level, warnings and symbol visibility of every target in this project.
function(clpix_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_definitions(${target} PRIVATE CL_TARGET_OPENCL_VERSION=120)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 99
    C_EXTENSIONS OFF
    CXX_STANDARD 17
    CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${CLPIX_WARNINGS_AS_ERRORS}>:-Werror>)
  endif()
endfunction()

# A library for users. Hidden visibility alone would still export the standard library's templates.
function(clpix_configure_library target)
  clpix_configure_target(${target})
  set_target_properties(${target} PROPERTIES
    VERSION 2.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
    SOVERSION 2  # Rises whenever the layout of a public type changes.
    WINDOWS_EXPORT_ALL_SYMBOLS ON)
  if(BUILD_SHARED_LIBS AND UNIX AND NOT APPLE)
    set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
  endif()
endfunction()
