# For tools/dev/vendors.
foreach(program write_gpu_programs private_memory)
  add_executable(${program} ${program}.cpp)
  clpix_configure_target(${program})
  target_link_libraries(${program} PRIVATE clpix::clpix)
endforeach()

add_executable(launch_tests launch_test.cpp)
clpix_configure_target(launch_tests)
target_link_libraries(launch_tests PRIVATE clpix_test_support)
