find_path(CLPIX_XXHASH_INCLUDE_DIR xxhash.h REQUIRED DOC "The folder that holds xxhash.h")

# What the library and the loader layer share. It reaches OpenCL only through a table of functions.
add_library(clpix_cache_core OBJECT
  src/builder.cpp
  src/driver.cpp
  src/entry.cpp
  src/error.cpp
  src/format.cpp
  src/hash.cpp
  src/includes.cpp
  src/key.cpp
  src/lasting.cpp
  src/lock.cpp
  src/mesa.cpp
  src/migration.cpp
  src/pocl.cpp src/pocl_cache.cpp
  src/ptx.cpp
  src/request.cpp
  src/store.cpp
  src/upkeep.cpp
  src/usage.cpp
  src/vendors.cpp
  src/os_$<IF:$<BOOL:${WIN32}>,windows,posix>.cpp)
clpix_configure_target(clpix_cache_core)
target_include_directories(clpix_cache_core PUBLIC include private src)
target_include_directories(clpix_cache_core SYSTEM
  PUBLIC $<TARGET_PROPERTY:OpenCL::OpenCL,INTERFACE_INCLUDE_DIRECTORIES>
  PRIVATE ${CLPIX_XXHASH_INCLUDE_DIR})

add_library(clpix_cache src/c_interface.cpp src/cache.cpp src/cache_folder.cpp
  $<TARGET_OBJECTS:clpix_cache_core>)
add_library(clpix::cache ALIAS clpix_cache)
clpix_configure_library(clpix_cache)
set_target_properties(clpix_cache PROPERTIES EXPORT_NAME cache)
# The headers in private/ serve the library and the tools too, and are not installed.
target_include_directories(clpix_cache PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/private>)
target_link_libraries(clpix_cache PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# macOS has no OpenCL loader, and old headers do not know layers.
find_file(CLPIX_LAYER_HEADER CL/cl_layer.h HINTS ${OpenCL_INCLUDE_DIRS} DOC "The header for layers")
if(CLPIX_LAYER_HEADER AND NOT APPLE)
  add_library(clpix_layer MODULE
    layer/builds.cpp layer/handles.cpp layer/layer.cpp layer/registry.cpp)
  clpix_configure_target(clpix_layer)
  target_link_libraries(clpix_layer PRIVATE clpix_cache_core Threads::Threads ${CMAKE_DL_LIBS})
  if(WIN32)
    target_sources(clpix_layer PRIVATE layer/exports.def)
  else()
    target_link_options(clpix_layer PRIVATE
      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/layer/exports.map)
  endif()
endif()
