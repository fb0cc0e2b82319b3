add_subdirectory(support)
add_subdirectory(clpix)
add_subdirectory(clbench)
add_subdirectory(clprime)
