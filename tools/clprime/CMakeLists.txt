add_executable(clprime main.cpp ocloc.cpp offline.cpp prime.cpp upkeep.cpp)
clpix_configure_target(clprime)
target_link_libraries(clprime PRIVATE clpix_tool_common Threads::Threads)
