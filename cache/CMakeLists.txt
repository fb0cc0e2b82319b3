add_library(clpix_cache INTERFACE)
add_library(clpix::cache ALIAS clpix_cache)
target_include_directories(clpix_cache INTERFACE include)
target_link_libraries(clpix_cache INTERFACE OpenCL::OpenCL)
