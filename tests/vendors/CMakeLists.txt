# For tools/dev/vendors.
foreach(program write_gpu_programs private_memory)
  add_executable(${program} ${program}.cpp)
  clpix_configure_target(${program})
  target_link_libraries(${program} PRIVATE clpix::clpix)
endforeach()
