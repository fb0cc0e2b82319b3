find_path(CLPIX_CLHPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} REQUIRED
  DOC "The folder that holds CL/opencl.hpp")

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl/*.cl ${PROJECT_SOURCE_DIR}/cl/*.h)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/generated/kernel_sources.hpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${PROJECT_SOURCE_DIR}/cl -DOUTPUT=${embedded}
    -P ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake
  DEPENDS ${kernels} ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake
  COMMENT "Embedding the OpenCL sources" VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/*.cpp)
list(FILTER sources EXCLUDE REGEX /clfft_)
add_library(clpix ${embedded} ${sources})
add_library(clpix::clpix ALIAS clpix)
clpix_configure_library(clpix)
target_include_directories(clpix
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE src ${PROJECT_SOURCE_DIR}/cl ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(clpix SYSTEM PRIVATE ${CLPIX_CLHPP_INCLUDE_DIR})
target_link_libraries(clpix PUBLIC clpix::cache PRIVATE Threads::Threads)

if(CLPIX_WITH_CLFFT)
  find_path(CLPIX_CLFFT_INCLUDE_DIR clFFT.h REQUIRED DOC "The folder that holds clFFT.h")
  find_library(CLPIX_CLFFT_LIBRARY clFFT REQUIRED DOC "The clFFT library")
  target_sources(clpix PRIVATE src/match/engines/clfft_engine.cpp src/match/engines/clfft_plan.cpp)
  target_include_directories(clpix SYSTEM PRIVATE ${CLPIX_CLFFT_INCLUDE_DIR})
  target_link_libraries(clpix PRIVATE
    $<BUILD_INTERFACE:${CLPIX_CLFFT_LIBRARY}> $<INSTALL_INTERFACE:clpix::found_clfft>)
else()
  target_sources(clpix PRIVATE src/match/engines/clfft_absent.cpp)
endif()
