# The parts of matching that need no device. They are private, so this links the library's objects.
find_package(GTest REQUIRED)
add_executable(plan_tests plan_test.cpp suppression_test.cpp $<TARGET_OBJECTS:clpix>)
clpix_configure_target(plan_tests)
target_include_directories(plan_tests PRIVATE $<TARGET_PROPERTY:clpix,INCLUDE_DIRECTORIES>)
target_link_libraries(plan_tests PRIVATE clpix_reference GTest::gtest_main Threads::Threads
  $<$<BOOL:${CLPIX_WITH_CLFFT}>:${CLPIX_CLFFT_LIBRARY}>)
if(NOT MSVC)
  target_compile_options(plan_tests PRIVATE -O0)
endif()
add_test(NAME lib-plan COMMAND plan_tests)
