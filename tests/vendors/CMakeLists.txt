# For tools/dev/vendors.
add_executable(write_gpu_programs write_gpu_programs.cpp)
clpix_configure_target(write_gpu_programs)
target_link_libraries(write_gpu_programs PRIVATE clpix::clpix)
