find_path(CLPIX_CLHPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} REQUIRED
  DOC "The folder that holds CL/opencl.hpp")

file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl/*.cl)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/generated/kernel_sources.hpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${PROJECT_SOURCE_DIR}/cl -DOUTPUT=${embedded}
    -P ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake
  DEPENDS ${kernels} ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake
  COMMENT "Embedding the OpenCL sources" VERBATIM)

add_library(clpix
  ${embedded}
  src/core/chain.cpp
  src/core/checks.cpp
  src/core/device.cpp
  src/core/event.cpp
  src/core/format.cpp
  src/core/memory.cpp
  src/core/programs.cpp
  src/core/reachable.cpp
  src/core/runtime.cpp
  src/core/settings.cpp
  src/core/spans.cpp
  src/core/state.cpp
  src/core/transfer.cpp
  src/core/variants.cpp
  src/match/box_sums.cpp
  src/match/costs.cpp
  src/match/direct_engine.cpp
  src/match/engine.cpp
  src/match/fft_engine.cpp
  src/match/geometry.cpp
  src/match/hits.cpp
  src/match/matcher.cpp
  src/match/plan.cpp
  src/match/primes.cpp
  src/match/scorer.cpp
  src/match/search.cpp
  src/match/source.cpp
  src/match/sums.cpp
  src/match/templates.cpp
  src/match/transform.cpp
  src/ops/add.cpp
  src/ops/binning.cpp
  src/ops/grayscale.cpp
  src/ops/histogram.cpp
  src/ops/image.cpp
  src/ops/lbp.cpp
  src/ops/minmax.cpp)
add_library(clpix::clpix ALIAS clpix)
clpix_configure_library(clpix)
target_include_directories(clpix
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE src ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(clpix SYSTEM PRIVATE ${CLPIX_CLHPP_INCLUDE_DIR})
target_link_libraries(clpix PUBLIC clpix::cache PRIVATE Threads::Threads)

if(CLPIX_WITH_CLFFT)
  find_path(CLPIX_CLFFT_INCLUDE_DIR clFFT.h REQUIRED DOC "The folder that holds clFFT.h")
  find_library(CLPIX_CLFFT_LIBRARY clFFT REQUIRED DOC "The clFFT library")
  target_sources(clpix PRIVATE src/match/clfft_engine.cpp src/match/clfft_plan.cpp)
  target_include_directories(clpix SYSTEM PRIVATE ${CLPIX_CLFFT_INCLUDE_DIR})
  target_link_libraries(clpix PRIVATE
    $<BUILD_INTERFACE:${CLPIX_CLFFT_LIBRARY}> $<INSTALL_INTERFACE:clpix::found_clfft>)
else()
  target_sources(clpix PRIVATE src/match/clfft_absent.cpp)
endif()
