# Users include "os/<name>.hpp".
if(WIN32)
  add_library(clpix_os STATIC windows.cpp)
else()
  add_library(clpix_os STATIC posix.cpp posix_workers.cpp)
endif()
clpix_configure_target(clpix_os)
target_include_directories(clpix_os PUBLIC ..)
target_link_libraries(clpix_os PRIVATE ${CMAKE_DL_LIBS})
