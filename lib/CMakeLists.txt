add_library(clpix INTERFACE)
add_library(clpix::clpix ALIAS clpix)
target_include_directories(clpix INTERFACE include)
target_link_libraries(clpix INTERFACE clpix::cache)
