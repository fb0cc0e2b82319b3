# Someone else's project. It fetches clpix from CLPIX_URL if that is set, and finds it otherwise.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C CXX)

if(CLPIX_URL)
  include(FetchContent)
  FetchContent_Declare(clpix GIT_REPOSITORY ${CLPIX_URL} GIT_TAG main)
  FetchContent_MakeAvailable(clpix)
else()
  find_package(clpix 0.1 REQUIRED)
endif()

add_executable(match match.cpp)
target_link_libraries(match PRIVATE clpix::clpix)
add_executable(own_kernel own_kernel.cpp)
target_link_libraries(own_kernel PRIVATE clpix::cache)
add_executable(c_own_kernel c_own_kernel.c)
target_link_libraries(c_own_kernel PRIVATE clpix::cache)
