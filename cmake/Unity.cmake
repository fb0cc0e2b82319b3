# CMAKE_UNITY_BUILD compiles the libraries several times faster, and CI's extra builds rely on it.
# These files have private names that another file of their library has too, so they stay apart.
set_source_files_properties(
  cache/src/includes.cpp
  cache/src/pocl.cpp
  cache/src/upkeep.cpp
  cache/src/os_posix.cpp
  cache/src/os_windows.cpp
  cache/src/c_interface.cpp
  lib/src/runtime/device.cpp
  lib/src/ops/minmax.cpp
  lib/src/shifts/shifts.cpp
  DIRECTORY cache lib PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(clpix clpix_cache_core PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# The tools and the tests are always compiled file by file.
set(CMAKE_UNITY_BUILD OFF)
