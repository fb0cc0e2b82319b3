add_executable(demo_scene main.cpp)
clpix_configure_target(demo_scene)
target_link_libraries(demo_scene PRIVATE clpix_imageio)
