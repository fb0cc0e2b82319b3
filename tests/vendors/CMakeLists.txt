# For tools/dev/vendors.
foreach(program write_gpu_programs private_memory)
  add_executable(${program} ${program}.cpp)
  clpix_configure_target(${program})
  target_link_libraries(${program} PRIVATE clpix::clpix)
endforeach()

foreach(suite launch in_place)
  add_executable(${suite}_tests ${suite}_test.cpp)
  clpix_configure_target(${suite}_tests)
  target_link_libraries(${suite}_tests PRIVATE clpix_test_support)
endforeach()
