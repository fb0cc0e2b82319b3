# The libraries behind the programs that users run, and the demo's picture maker.
add_subdirectory(os)
add_subdirectory(common)
add_subdirectory(imageio)
add_subdirectory(reference)
add_subdirectory(cases)
add_subdirectory(scene)
