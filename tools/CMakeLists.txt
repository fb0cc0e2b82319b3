add_subdirectory(common)
add_subdirectory(imageio)
add_subdirectory(clpix EXCLUDE_FROM_ALL)
add_subdirectory(scene)
